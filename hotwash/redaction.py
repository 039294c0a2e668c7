"""Mask secrets and private text, in text and in JSON, by today's rules.

These rules may change without changing a message's key: `hotwash.envelope` hashes their result only after it has
also gone through the first release's rules. Masking twice must give what masking once gives, so that a message has
one content hash whether or not a client masked it first.
"""

import re
from typing import Any

from hotwash import first_masking
from hotwash.first_masking import MASK

__all__ = ["MASK", "PRIVATE", "both_ends", "redact", "redact_json"]

PRIVATE = "[private]"
_PRIVATE_TAG = re.compile(r"<(/?)private>", re.IGNORECASE)
# A secret that a cut goes through would no longer look like one, so masking sees this much more.
_MASKING_MARGIN = 300
_GAP = "\n[…]\n"


def _without_private(text: str) -> str:
    """Replace what stands in `<private>` tags. Tags may nest, and one that is never closed hides all that follows."""
    if "<" not in text:
        return text
    kept, depth, start = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            kept += [] if depth else [text[start : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth, start = depth - 1, tag.end()
    return "".join(kept) + ("" if depth else text[start:])


def _without_private_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_private(key): _without_private_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_private_json(item) for item in value]
    return _without_private(value) if isinstance(value, str) else value


def redact(text: str) -> str:
    """Replace tokens, keys and passwords with `[REDACTED]`, and text in `<private>` tags with `[private]`."""
    return first_masking.redact(_without_private(text))


def redact_json(value: Any) -> Any:
    """Mask every string in parsed JSON, and the whole of any value that is named as a secret."""
    return first_masking.redact_json(_without_private_json(value))


def both_ends(text: str, length: int) -> str:
    """Mask a text and cut its middle out, down to `length`. What matters in a long text is mostly at one end."""
    text = _without_private(text)
    if len(text) <= length + 2 * _MASKING_MARGIN:
        head = tail = redact(text)
        if len(head) <= length:
            return head
    else:
        head, tail = redact(text[: length // 2 + _MASKING_MARGIN]), redact(text[-length // 2 - _MASKING_MARGIN :])
    half = max(1, (length - len(_GAP)) // 2)
    return f"{head[:half]}{_GAP}{tail[-half:]}"
