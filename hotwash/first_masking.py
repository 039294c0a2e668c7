"""The masking rules of the first release. They are frozen, as the content hash of every stored message rests on them.

To mask more or less, change `hotwash.redaction`. Masking twice gives what masking once gives. Every pattern starts
at a word's edge or is bounded, which keeps the time linear.
"""

import re
from functools import lru_cache
from typing import Any

from hotwash.patterns import lazily

_PLAIN_LENGTH = 40
MASK = "[REDACTED]"

_PRIVATE_KEY = lazily(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,50}-----|(?:\s|\\n|[A-Za-z0-9+/=]{16,}+)*+)"
)
_KNOWN_TOKEN = lazily(
    r"""(?:(?<![\w-])|(?<=\\[nt]))(?:
        sk-(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}+
      | [sr]k_(?:live|test)_\w{10,}+ | whsec_\w{16,}+
      | gh[pousr]_\w{20,}+ | github_pat_\w{20,}+ | glpat-[\w-]{16,}+
      | xox[abeprs]-[\w-]{10,}+ | xapp-\d-[\w-]{10,}+
      | (?:AKIA|ASIA)[0-9A-Z]{16}\b | AIza[\w-]{30,}+ | ya29\.[\w-]{20,}+
      | (?:hf|hwt|npm|gsk|r8|dop_v1|shpat)_[A-Za-z0-9]{30,}+ | (?:pypi|xai)-[\w-]{40,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+ | hvs\.[\w-]{20,}+
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    )""",
    re.VERBOSE | re.ASCII,
)
_PASSWORD = r"pass(?:word|wd|phrase)"
_NAMED_KEY = r"(?:api|access|secret|private|account|signing|encryption|license|master)[ _-]?key"
# Any value of such a name is a secret. Other names, such as `pad_token`, need a value that looks like one.
_SURE_NAME = lazily(
    rf"""(?: (?i: {_PASSWORD} | secret | {_NAMED_KEY}
                | (?:access|auth|api|refresh|bearer|session|bot|private)[_-]?token | ;pwd )
           | _(?:TOKEN|PASS|PWD) | ^TOKEN )s?$""",
    re.VERBOSE,
)
_SECRET_KEY = lazily(r"(?i)^(?:tokens?|pwd|(?:proxy-)?authorization|(?:set-)?cookie)$")
_ASSIGNMENT = lazily(
    rf"""(?P<word>{_PASSWORD}|secret|token|credentials?|authorization|pwd|(?<=[_-])pass|(?<=[_-])key|{_NAMED_KEY})
        (?P<suffix>(?:_[a-z0-9]{{1,20}}){{0,3}})
        (?P<link>(?:\\?["']|\*\*)?[ \t]{{0,8}}(?:=>|:=|=(?!=)|:(?:\*\*)?)[ \t]{{0,8}}|>|[ ](?:is[ ]|was[ ]|to[ ])?)
        (?:(?P<quote>\\?["'`])(?P<quoted>[^\n]{{1,500}}?)(?P=quote)
          | (?P<bare>(?:[^\s"'`\\,;&<]|<(?!/)|[,;&](?![\s"']|\w{{1,40}}=|$)){{1,4096}}+))""",
    re.VERBOSE | re.IGNORECASE,
)
# In each of these, the first group stays and the rest of the match is the secret.
_AFTER_PREFIX = [
    lazily(
        r"(://[^\s:/@]{0,256}+:)(?!\d{1,5}[/?#]|\$\{?[A-Z_]+\}?@)"
        r"(?:[^\s@:]|:(?!//)){1,256}+(?:@[^\s@?:\"',]{1,256}+){0,8}(?=@)"
    ),
    lazily(r"(://)[A-Za-z0-9_-]{24,256}+(?=@)"),
    lazily(r"(?i)(authorization\\?[\"']?[ \t]{0,8}[:=][ \t]{0,8}\\?[\"']?(?:bearer|basic|token) )[\w.~+/=-]++"),
    lazily(r"(?i)(\bbearer )(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{12,}+"),
    lazily(r"(?i)(\bcookie: [\w.-]{1,80}=)[^\n\"']++"),
    lazily(r"(?i)([?&](?:sig|signature|x-amz-signature|key)=)[\w%+/=.-]{16,}+"),
    lazily(r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?[^\s:]{1,100}:)(?!\$)[^\s\"']++"),
    lazily(
        r"(\bredis-cli\b[^\n]{0,200}? -a |\bsshpass -p ?|\bmysql\w{0,5}\b[^\n]{0,200}? -p"
        r"|\bdocker login\b[^\n]{0,200}? -p )(?!\$)\S++"
    ),
    lazily(r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]++"),
]
# Each match of `_ASSIGNMENT` or `_AFTER_PREFIX` holds one of these. Most text has none, and is spared those patterns.
_HINTS = (
    *("pass", "secret", "token", "credential", "authorization", "pwd", "key", "://", "bearer", "cookie", "sig"),
    *("curl", "redis-cli", "mysql", "docker login", "hooks"),
)
_PLACEHOLDER = lazily(
    r"\$[{(]|\$[A-Z_]+$|[<{]|\*+$|(?i:none|null|true|false|undefined)\W*$|[\w.]*(?:environ|getenv|env\.)"
)
_LOOKS_RANDOM = lazily(r"(?=.*\d)(?=.*[A-Za-z])[^(/][^(]{5,}|(?=(?:[^a-z]*+[a-z][^A-Z]*+[A-Z]){2})[\w+/=-]{20,}")
_IN_PROSE = ("", "is", "was", "to")
_TRAILING_PUNCTUATION = ".:)]}"


def _is_secret(match: re.Match[str], value: str) -> bool:
    before = match.string[max(0, match.start() - 12) : match.start()]
    link, word = match["link"], match["word"].lower()
    is_prose, is_password = link.strip() in _IN_PROSE, word.startswith(("pass", "pwd"))
    if _LOOKS_RANDOM.fullmatch(value[:100]) and len(value) >= (6 if is_password else 20 if is_prose else 12):
        return True
    name = re.split(r"[^\w;-]", before)[-1] + match["word"]
    is_quoted_key = link.lstrip("\\")[:1] in ("'", '"')
    if match["suffix"] or not (_SURE_NAME.search(name) or (_SECRET_KEY.match(name) and (is_quoted_key or link == "="))):
        return False
    if is_prose:
        return is_password and name.startswith("--") and not value.startswith("-")
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\n", "\r") and value == match["bare"]
    # "The secret: cache it" and `token = get_token()` are not assignments of a secret.
    return (
        bool(match["quote"]) or link in ("=", ">") or (ends_line and (is_password or "_" in name) and "(" not in value)
    )


def _mask_assignments(text: str) -> str:
    pieces, copied, position = [], 0, 0
    while match := _ASSIGNMENT.search(text, position):
        group = "quoted" if match["quote"] else "bare"
        value = match[group] if match["quote"] else match[group].rstrip(_TRAILING_PUNCTUATION)
        if (
            not value
            or match[group].startswith(MASK)
            or _PLACEHOLDER.match(value[:100])
            or not _is_secret(match, value)
        ):
            # What was taken for a value may hold the next name, as in "the secret password=...".
            position = max(match.end("link"), match.end() - 100)
            continue
        pieces += [text[copied : match.start(group)], MASK]
        copied, position = match.start(group) + len(value), match.end()
    return "".join([*pieces, text[copied:]])


def _mask_once(text: str) -> str:
    text = _KNOWN_TOKEN.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    # Beyond ASCII, a letter can match another in a way that `lower` does not show.
    if text.isascii() and not any(map(text.lower().__contains__, _HINTS)):
        return text
    for pattern in _AFTER_PREFIX:
        text = pattern.sub(rf"\1{MASK}", text)
    return _mask_assignments(text)


def redact(text: str) -> str:
    """Replace tokens, keys and passwords with `[REDACTED]`."""
    return text if len(text) <= _PLAIN_LENGTH and _is_plain(text) else _mask_all(text)


@lru_cache(maxsize=4096)
def _is_plain(text: str) -> bool:
    """Whether a text needs no masking. It is cached, as keys and short values come again in every message."""
    return _mask_once(text) == text


def _mask_all(text: str) -> str:
    for _ in range(4):  # One mask can put another secret at a word's edge.
        masked = _mask_once(text)
        if masked == text:
            break
        text = masked
    return text


def _names_a_secret(name: object) -> bool:
    return isinstance(name, str) and " " not in name and bool(_SURE_NAME.search(name[-40:]) or _SECRET_KEY.match(name))


def redact_json(value: Any, *, is_secret: bool = False) -> Any:
    """Mask every string in parsed JSON, and the whole of any value that is named as a secret."""
    if isinstance(value, dict):
        names_its_value = _names_a_secret(value.get("name") or value.get("key"))
        return {
            redact(key): redact_json(
                item, is_secret=is_secret or _names_a_secret(key) or (key == "value" and names_its_value)
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        # The arguments of a command, such as ["--password", "..."].
        follows_flag = [
            False,
            *(isinstance(it, str) and it.startswith("--") and _names_a_secret(it[2:]) for it in value),
        ]
        return [redact_json(item, is_secret=is_secret or flag) for item, flag in zip(value, follows_flag, strict=False)]
    if is_secret and isinstance(value, str | int) and not isinstance(value, bool):
        return MASK
    return redact(value) if isinstance(value, str) else value
