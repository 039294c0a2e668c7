"""Mask what the first release masked, except for the code that it mistook for secrets.

This uses that release's own patterns, which are frozen. So its rules find in the result just what was spared here,
and a message's hash stays what it was.
"""

import re

from hotwash import first_masking as first
from hotwash.first_masking import MASK
from hotwash.masking import code
from hotwash.patterns import lazily

_BRANCH = lazily(r"sk-\d{1,6}(?:-[a-z]{1,15}){3,20}")
# What follows a flag that is only mentioned, as in "pass `mysql -p`, and type it".
_NO_VALUE = lazily(r"`[.,;:)]{0,3}|[.,;:)\"']{1,3}|<[a-z_-]{1,30}>[`.,;:)]{0,3}")
_NAME_START = lazily(r"[^\w-]")
_NAME_LENGTH = 40


def mask_tokens(text: str) -> str:
    """Mask private keys, and tokens in a known format."""
    text = first._PRIVATE_KEY.sub(MASK, text) if "-----BEGIN " in text else text
    return first._KNOWN_TOKEN.sub(lambda it: it[0] if _BRANCH.fullmatch(it[0]) else MASK, text)


def mask_named(text: str, lower: str) -> str:
    """Mask what follows a header, a flag or a name that announces a secret. `lower` is the text in lower case."""
    if text.isascii() and not any(map(lower.__contains__, first._HINTS)):
        return text
    for pattern in first._AFTER_PREFIX:
        text = pattern.sub(_masked_after_prefix, text)
    return _mask_assignments(text)


def _masked_after_prefix(match: re.Match[str]) -> str:
    is_mention = match[1].rstrip().endswith((" -p", " -a")) and _NO_VALUE.fullmatch(match[0], len(match[1]))
    return match[0] if is_mention else match[1] + MASK


def _mask_assignments(text: str) -> str:
    pieces, copied, position = [], 0, 0
    while match := first._ASSIGNMENT.search(text, position):
        group = "quoted" if match["quote"] else "bare"
        value = match[group] if match["quote"] else match[group].rstrip(first._TRAILING_PUNCTUATION)
        is_open = not value or match[group].startswith(MASK) or first._PLACEHOLDER.match(value[:100])
        if is_open or not first._is_secret(match, value):
            # What was taken for a value may hold the next name.
            position = max(match.end("link"), match.end() - 100)
            continue
        position = match.end()
        if not _is_code(match, value):
            pieces += [text[copied : match.start(group)], MASK]
            copied = match.start(group) + len(value)
    return "".join([*pieces, text[copied:]])


def _is_code(match: re.Match[str], value: str) -> bool:
    before = match.string[max(0, match.start() - _NAME_LENGTH) : match.start()]
    name = _NAME_START.split(before)[-1] + match["word"]
    before = before[: len(before) + len(match["word"]) - len(name)]
    if match["word"].lower() == "key" and not first._SURE_NAME.search(name) and code.is_key_of_data(value, name=name):
        return True
    if match["quote"] not in (None, "`") or before.endswith(("?", "&", ";")):  # A literal, or part of an address.
        return False
    if ":" in match["link"] and code.is_type(value):
        return True
    end = match.start("quoted" if match["quote"] else "bare") + len(value)
    is_argument = before.endswith(("(", ", ")) and match.string.startswith((")", ","), end)
    return code.is_reference(value) or code.is_variable(value, name=name, is_argument=is_argument)
