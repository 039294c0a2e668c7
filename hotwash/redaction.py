"""Mask secrets and private text, in text and in JSON, by today's rules.

These rules may change without changing a message's key: `hotwash.envelope` hashes their result only after it has
also gone through the first release's rules. Masking twice must give what masking once gives, so that a message has
one content hash whether or not a client masked it first.
"""

import re
from functools import lru_cache
from typing import Any

from hotwash.first_masking import MASK, _names_a_secret
from hotwash.masking import dotted, languages, named, tools
from hotwash.patterns import lazily

__all__ = ["MASK", "PRIVATE", "both_ends", "redact", "redact_json"]

PRIVATE = "[private]"
_PRIVATE_TAG = lazily(r"<(/?)private>", re.IGNORECASE)
# A secret that a cut goes through would no longer look like one, so masking sees this much more.
_MASKING_MARGIN = 300
_SHORT_LENGTH = 40
_MAX_PASSES = 8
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


def _mask_once(text: str) -> str:
    lower = text.lower()
    # Arguments go before names, whose rules would mask only the first word of a quoted password.
    text = named.mask_named(tools.mask_arguments(named.mask_tokens(text), lower), lower)
    text = languages.mask_after_its_owner(languages.mask_after_the_word(text, lower), lower)
    return dotted.mask_dotted(text, lower)


@lru_cache(maxsize=4096)
def _is_plain(text: str) -> bool:
    """Whether a text needs no masking. It is cached, as keys and short values come again in every message."""
    return _mask_once(text) == text


def redact(text: str) -> str:
    """Replace tokens, keys and passwords with `[REDACTED]`, and text in `<private>` tags with `[private]`."""
    text = _without_private(text)
    if len(text) <= _SHORT_LENGTH and _is_plain(text):
        return text
    for _ in range(_MAX_PASSES):  # One mask can put another secret at a word's edge.
        if (masked := _mask_once(text)) == text:
            break
        text = masked
    return text


def _is_a_secrets_name(name: object) -> bool:
    if not isinstance(name, str):
        return False
    return _is_a_secrets_key(name) if len(name) <= _SHORT_LENGTH else _is_a_secrets_key.__wrapped__(name)


@lru_cache(maxsize=1024)
def _is_a_secrets_key(name: str) -> bool:
    name = _without_private(name)
    return _names_a_secret(name) or languages.names_a_password(name)


def _follows_a_secrets_flag(command: list[Any], place: int) -> bool:
    flag = command[place - 1] if place else None
    if not (isinstance(flag, str) and flag.startswith("-")):
        return False
    return (flag.startswith("--") and _is_a_secrets_name(flag[2:])) or tools.is_password_argument(command, place)


def redact_json(value: Any, *, is_secret: bool = False) -> Any:
    """Mask every string in parsed JSON, and the whole of any value that is named as a secret."""
    if isinstance(value, dict):
        names_its_value = _is_a_secrets_name(value.get("name") or value.get("key"))
        return {
            redact(key): redact_json(
                item, is_secret=is_secret or _is_a_secrets_name(key) or (key == "value" and names_its_value)
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [
            redact_json(item, is_secret=is_secret or _follows_a_secrets_flag(value, place))
            for place, item in enumerate(value)
        ]
    if is_secret and isinstance(value, str | int) and not isinstance(value, bool):
        return MASK
    return redact(value) if isinstance(value, str) else value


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
