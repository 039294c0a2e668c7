"""Mask secrets in text.

Masking twice gives what masking once gives, so a message has one content hash whether or not a client masked it
first. For the same reason these rules are part of that hash: a change here must keep the golden hashes.
Every pattern starts at a word's edge or is bounded, which keeps the time linear.
"""

import re
from typing import Any

MASK = "[REDACTED]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,50}-----|(?:\s|\\n|[A-Za-z0-9+/=]{16,}+)*+)"
)
_KNOWN_TOKEN = re.compile(
    r"""(?:(?<![\w-])|(?<=\\[nt]))(?:
        sk-(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}+
      | [sr]k_(?:live|test)_\w{10,}+ | whsec_\w{16,}+
      | gh[pousr]_\w{20,}+ | github_pat_\w{20,}+ | glpat-[\w-]{16,}+
      | xox[abeprs]-[\w-]{10,}+ | xapp-\d-[\w-]{10,}+
      | (?:AKIA|ASIA)[0-9A-Z]{16}\b | AIza[\w-]{30,}+ | ya29\.[\w-]{20,}+
      | (?:hf|npm|gsk|r8|dop_v1|shpat)_[A-Za-z0-9]{30,}+ | (?:pypi|xai)-[\w-]{40,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+ | hvs\.[\w-]{20,}+
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    )""",
    re.VERBOSE | re.ASCII,
)
_SECRET_WORD = (
    r"pass(?:word|wd|phrase)|(?<=[_-])(?:pass|pwd)|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|signing|encryption|license|master)[ _-]?key"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD}|authorization|cookie)$", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    rf"""(?P<name>{_SECRET_WORD})
        (?P<link>\\?["']?[ \t]{{0,8}}(?:=>|:=|=(?!=)|:)[ \t]{{0,8}}|[ ](?:is[ ]|was[ ])?)
        (?:(?P<quote>\\?["'`])(?P<quoted>[^\n]{{1,500}}?)(?P=quote)
          | (?P<bare>(?:[^\s"'`\\,;&]|[,;&](?![\s"']|\w{{1,40}}=)){{1,4096}}+))""",
    re.VERBOSE | re.IGNORECASE,
)
# In each of these, the first group stays and the rest of the match is the secret.
_AFTER_PREFIX = [
    re.compile(r"(://[^\s:/@]{0,256}:)(?!\d{1,5}/|\$\{?[A-Z_]+\}?@)[^\s@]{1,256}(?:@[^\s@?:\"',]{1,256}){0,8}(?=@)"),
    re.compile(r"(://)[A-Za-z0-9_-]{24,256}(?=@)"),
    re.compile(r"(?i)(authorization\\?[\"']?[ \t]{0,8}[:=][ \t]{0,8}\\?[\"']?(?:bearer|basic|token) )[\w.~+/=-]++"),
    re.compile(r"(?i)(\bbearer )(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{12,}+"),
    re.compile(r"(?i)(\bcookie: [\w.-]{1,80}=)[^\n\"']++"),
    re.compile(r"(?i)([?&](?:sig|signature|x-amz-signature|key)=)[\w%+/=.-]{16,}+"),
    re.compile(r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?[^\s:]{1,100}:)(?!\$)[^\s\"']++"),
    re.compile(r"(\bredis-cli\b[^\n]{0,200}? -a |\bsshpass -p ?|\bmysql\w{0,5}\b[^\n]{0,200}? -p)(?!\$)\S++"),
    re.compile(r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]++"),
]
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Z_]+$|[<{]|\*+$|(?i:none|null|true|false|undefined)\W*$|[\w.]*(?:environ|getenv|env\.)"
)
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^(]{6,}|(?=.*[a-z].*[A-Z].*[a-z].*[A-Z])[\w+/=-]{20,}")
_TRAILING_PUNCTUATION = ".:)]}"


def _mask_assignment(match: re.Match[str]) -> str:
    name, link, quote = match["name"], match["link"], match["quote"] or ""
    given = match["quoted"] or match["bare"]
    if given.startswith(MASK) or _PLACEHOLDER.match(given[:100]):
        return match[0]
    value = given if quote else given.rstrip(_TRAILING_PUNCTUATION)
    before = match.string[max(0, match.start() - 2) : match.start()]
    is_password = name.lower().startswith("pass")
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\n", "\r") and value == given
    # Prose says "token expired" and "the secret: cache it", so there the value has to look like a secret.
    is_syntax = (
        (before == "--" and not value.startswith("-"))
        or (link.endswith("=") and not link.startswith(" "))
        or (
            link.strip() not in ("", "is", "was")
            and (bool(quote) or before.endswith("_") or (is_password and ends_line))
        )
    )
    looks_secret = _LOOKS_RANDOM.fullmatch(value[:100]) and (is_password or len(value) >= 12)
    if value and (is_syntax or looks_secret):
        return f"{name}{link}{quote}{MASK}{given[len(value) :]}{quote}"
    return match[0]


def _mask_assignments(text: str) -> str:
    pieces, copied, position = [], 0, 0
    while match := _ASSIGNMENT.search(text, position):
        masked = _mask_assignment(match)
        if masked == match[0]:
            # What was taken for a value may hold the next name, as in "the secret password=...".
            position = max(match.end("link"), match.end() - 100)
            continue
        pieces += [text[copied : match.start()], masked]
        copied = position = match.end()
    return "".join([*pieces, text[copied:]])


def _mask_once(text: str) -> str:
    text = _KNOWN_TOKEN.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    for pattern in _AFTER_PREFIX:
        text = pattern.sub(rf"\1{MASK}", text)
    return _mask_assignments(text)


def redact(text: str) -> str:
    """Replace tokens, keys and passwords with `[REDACTED]`."""
    for _ in range(4):  # One mask can put another secret at a word's edge.
        masked = _mask_once(text)
        if masked == text:
            break
        text = masked
    return text


def redact_json(value: Any, name: str = "") -> Any:
    """Mask every string in parsed JSON, and the whole of any value whose key names a secret."""
    if isinstance(value, dict):
        return {redact(key): redact_json(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_json(item, name) for item in value]
    if isinstance(value, str | int) and not isinstance(value, bool) and _SECRET_NAME.search(name[-40:]):
        return MASK
    return redact(value) if isinstance(value, str) else value
