"""Find the JSON in what a language model says."""

import json
import re
from collections.abc import Collection
from typing import Any

from hotwash.errors import InvalidMessage
from hotwash.json_input import plain_json
from hotwash.redaction import redact_json

_MAX_OBJECTS_TRIED = 200
_TRAILING_COMMA = re.compile(r",\s{0,100}([}\]])")
_DECODER = json.JSONDecoder(strict=False)


class UnusableReply(Exception):
    """A model's reply cannot be used. Its text says what is wrong, to the model and then to the operator."""


def find_object(reply: str, *, with_any_of: Collection[str]) -> dict[str, Any]:
    """Return the last JSON object in a reply that has one of these keys, masked, or raise `UnusableReply`.

    Models wrap it in chat, fences and their own thinking.
    """
    answer = reply.rpartition("</think>")[2]
    for text in (answer, _TRAILING_COMMA.sub(r"\1", answer)):
        found, position = None, 0
        for _ in range(_MAX_OBJECTS_TRIED):
            if (position := text.find("{", position)) < 0:
                break
            try:
                value, end = _DECODER.raw_decode(text, position)
                value = plain_json(value)
            except (ValueError, RecursionError, InvalidMessage):
                value, end = {}, position + 1
            has_key = any(key.lower() in with_any_of for key in value)
            # Without one, the object that is wanted may be inside it.
            found, position = (value, end) if has_key else (found, position + 1)
        if found is not None:
            return dict(redact_json(found))
    raise UnusableReply(f"it holds no JSON object with the key {next(iter(with_any_of))!r}")
