"""Fit a prompt to a model's context, and notice a server that cut one without saying so."""

import json
from typing import Any

from workers.judgement.prompting import as_json

# Fewer than is usual, so that what is said to fit does.
BYTES_PER_TOKEN = 3
_SHORTEST_CUT, _GAP = 60, " […] "
_NEAR = 8
_SMALL_CONTEXTS = (2048, 4096)
_MORE_BYTES_THAN_A_TOKEN_HOLDS = 5


def size_of(*texts: str) -> int:
    """Return the length of these texts in bytes, which follows tokens more closely than characters do."""
    return sum(len(text.encode(errors="replace")) for text in texts)


def shortened(data: str, size: int) -> str | None:
    """Cut the middle out of the longest strings of a JSON text until it has at most `size` bytes.

    Returns None where that would leave too little of them.
    """
    if size_of(data) <= size:
        return data
    value, best, low, high = json.loads(data), None, _SHORTEST_CUT, size
    while low <= high:
        length = (low + high) // 2
        if size_of(text := as_json(_capped(value, length))) <= size:
            best, low = text, length + 1
        else:
            high = length - 1
    return best


def _capped(value: Any, length: int) -> Any:
    if isinstance(value, dict):
        return {key: _capped(it, length) for key, it in value.items()}
    if isinstance(value, list):
        return [_capped(it, length) for it in value]
    if isinstance(value, str) and len(value) > length:
        keep = (length - len(_GAP)) // 2
        return f"{value[:keep]}{_GAP}{value[-keep:]}"
    return value


def was_cut_silently(*, size: int, tokens: int, context: int | None) -> bool:
    """Whether a server that counted `tokens` in a prompt of `size` bytes read only a part of it.

    Ollama keeps as much as its context holds, or half of that, and counts what it kept.
    """
    if context and tokens >= context - _NEAR:
        return True
    limits = [context // 2] if context else _SMALL_CONTEXTS
    return any(abs(tokens - it) <= _NEAR for it in limits) and size > _MORE_BYTES_THAN_A_TOKEN_HOLDS * tokens
