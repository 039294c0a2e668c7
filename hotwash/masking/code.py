"""Tell code from a secret: `token=self.token` says where a token is kept, and gives nothing away."""

import re

from hotwash.patterns import lazily

_SEPARATORS = lazily(r"[_.:/#-]+")
_WORDS = lazily(r"(?:[A-Z]?[a-z]{1,16}+|[A-Z]{1,16}+)(?:[A-Z][a-z]{2,16}+){0,6}(?:[A-Z]{2,4})?\d{0,2}|\d{1,8}")
_REFERENCE = lazily(r"(?P<name>[A-Za-z_][\w.]{0,99}+)(?P<use>[(\[][\w.()\[\]]{0,60})?", re.ASCII)
_HOLDERS = frozenset(
    """self cls this settings config cfg conf args opts options env request req ctx context secrets var vars local
    params props creds credentials os process app form data response session""".split()  # noqa: SIM905
)
_ENDS_AS_A_SECRETS_NAME = lazily(r"(?i)(?:token|key|secret|password|passwd|pwd|credentials?)$")
_MADE_UP = lazily(r"(?i)my|super|top|very|change")
_TYPE = lazily(r"str|[sS]tring|bytes|int|bool|boolean|Secret(?:Str|Bytes)|(?:Optional|Annotated|Mapped)\[\w{1,20}")
_KEY_OF_DATA = lazily(
    r"(?i)(?<![a-z])(?:partition|sort|range|primary|foreign|cache|routing|shard|sharding|idempotency|object|row|lookup"
    r"|group|dedupe?|lock|unique|index|join|message|translation|issue)[_-]key$"
)
_SECRET_WORD = lazily(r"(?i)secret|pass|token|key")
_MAX_LENGTH = 100


def _is_made_of_words(value: str) -> bool:
    parts = [it for it in _SEPARATORS.split(value) if it]
    return len(value) <= _MAX_LENGTH and bool(parts) and all(map(_WORDS.fullmatch, parts))


def is_reference(value: str) -> bool:
    """Whether a value is an attribute, a call or a look-up, such as `settings.API_KEY` or `read_token()`."""
    found = _REFERENCE.fullmatch(value)
    if not found or not _is_made_of_words(found["name"]):
        return False
    holder, *attributes = found["name"].split(".")
    if found["use"]:
        return len(found["use"]) == 1 or holder in _HOLDERS or bool(attributes) or "_" in holder
    names_a_secret = bool(_ENDS_AS_A_SECRETS_NAME.search(value)) and not _MADE_UP.match(holder)
    return bool(attributes) and (holder in _HOLDERS or names_a_secret)


def is_variable(value: str, *, name: str, is_argument: bool) -> bool:
    """Whether a value is a variable that is named for the secret which it holds, as in `token=access_token`.

    People do choose `db_password` as a password, so that counts as a variable only among a call's arguments.
    """
    if not (value.isidentifier() and _is_made_of_words(value) and _ENDS_AS_A_SECRETS_NAME.search(value)):
        return False
    if value.isupper() and "_" in value:
        return True
    is_plain = not (name.isupper() or name.startswith("-") or "pass" in name.lower() or _MADE_UP.match(value))
    return is_argument or (is_plain and (value == name or "_" in value))


def is_type(value: str) -> bool:
    """Whether a value is a type, as in `access_token: str`."""
    return bool(_TYPE.fullmatch(value))


def is_key_of_data(value: str, *, name: str) -> bool:
    """Whether a key finds data and opens nothing, going by its name or by a value that is a few plain words."""
    if _KEY_OF_DATA.search(name):
        return True
    has_words = len(_SEPARATORS.split(value)) > 2 and _is_made_of_words(value)
    return has_words and not name.isupper() and not _SECRET_WORD.search(value)
