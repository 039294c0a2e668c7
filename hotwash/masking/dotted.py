"""Mask keys that have dots in them, and keys whose names do."""

import re

from hotwash.first_masking import MASK
from hotwash.patterns import lazily

_DOTTED_TOKEN = lazily(
    r"""(?<![\w.-])(?:
        sk-[\w-]{2,19}+(?=\.[\w-]{0,80}\d)\.[\w-]{16,}+ | sk\.eyJ[\w-]{16,}+\.[\w-]{16,}+
      | pat[A-Za-z0-9]{14}\.[0-9a-f]{64} | dp\.(?:st|pt|sa|ct)\.(?:[a-z0-9_-]{1,35}\.)?[A-Za-z0-9]{40,}+
      | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b | [MNO][\w-]{23,27}+\.[\w-]{6}\.(?=[\w-]{0,40}\d)[\w-]{27,}+
    )""",
    re.VERBOSE | re.ASCII,
)
# A token's format ends at a dot. What follows is more of it unless it reads as a word, such as a file's extension.
_REST_OF_A_KEY = lazily(
    r"\[REDACTED\](?:(?:\.[\w-]{1,7}+){0,3}\.(?=[\w+/-]{0,80}\d|[A-Za-z]{16})[\w+/=-]{8,}+)++", re.ASCII
)
_DOTTED_NAME = lazily(
    r"""((?i:(?:api|access|secret|private|signing|encryption|license|master)\.key)\\?["']?[ \t]{0,8}[:=][ \t]{0,8}"""
    r"""\\?["']?)(?=[\w+/.-]{0,80}\d)(?![/.]|[\w/.-]{1,200}\.(?:pem|key|p12|json)\b)[\w+/=.-]{12,}+""",
    re.ASCII,
)


def mask_dotted(text: str, lower: str) -> str:
    """Mask keys with dots, whole. `lower` is the text in lower case."""
    if "." not in text:
        return text
    if ".key" in lower:
        text = _DOTTED_NAME.sub(rf"\1{MASK}", text)
    return _REST_OF_A_KEY.sub(MASK, _DOTTED_TOKEN.sub(MASK, text))
