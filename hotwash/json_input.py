"""Turn untrusted bytes or Python values into JSON data that both databases can store."""

import json
import math
import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from hotwash.decoding import UNICODE, NotText, decode
from hotwash.errors import InvalidMessage, MessageTooLarge
from hotwash.redaction import redact

MAX_MESSAGE_BYTES = 1024 * 1024
MAX_NESTING = 32
MAX_MESSAGES_IN_A_REQUEST = 1000
MAX_VALUES = 2_100_000
"""The most values in one request, as a parsed value takes many times the memory of its text.

It is enough for a list of single digits that is 4 MiB long.
"""

# PostgreSQL refuses NUL, and UTF-8 cannot encode half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# A string, or else a mark that a value follows. A string that is never closed runs to the end.
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|([,:[])', re.DOTALL)
_TOO_MANY_DIGITS = 10**4299  # With its sign, the most that Python writes and Pydantic reads.
TOO_DEEP = f"the message nests deeper than the limit of {MAX_NESTING} levels"


def storable(text: str) -> str:
    """Replace the characters that a database cannot store with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def check_size(size: int) -> None:
    """Raise `MessageTooLarge` if a message of this many bytes is over the limit."""
    if size > MAX_MESSAGE_BYTES:
        raise MessageTooLarge(
            f"the message is too large: {size:,} bytes, over the size limit of 1 MiB; shorten its trace"
        )


def has_too_many_values(text: str) -> bool:
    """Whether JSON text holds more values than the limit. It is not parsed, so this takes no memory."""
    if len(text) <= MAX_VALUES or sum(map(text.count, ",:[")) <= MAX_VALUES:
        return False
    marks = (None for found in _STRING_OR_MARK.finditer(text) if found.lastindex)
    return any(True for _ in islice(marks, MAX_VALUES, None))


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) is not value and fields[key] != value:
            raise InvalidMessage(f"the field {redact(key)[:60]!r} appears twice, with different values")
    return fields


def parse_json(raw: bytes | str) -> Any:
    """Parse one JSON value, or raise `InvalidMessage` with the cause. Bytes must be in a form of Unicode."""
    try:
        text = decode(raw, UNICODE).text if isinstance(raw, bytes) else raw
        return json.loads(text.lstrip("\ufeff"), object_pairs_hook=_object_with_unique_keys, strict=False)
    except NotText as error:
        raise InvalidMessage(f"not valid JSON: {error}") from None
    except json.JSONDecodeError as error:
        raise InvalidMessage(f"not valid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}") from None
    except RecursionError:
        raise InvalidMessage(TOO_DEEP) from None
    except InvalidMessage:
        raise
    except ValueError:
        raise InvalidMessage("not valid JSON: a number has too many digits") from None


def plain_json(value: Any, *, name: str = "the message", depth: int = 1) -> Any:
    """Copy `value` as JSON data, within the limit on nesting."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidMessage(f"{redact(name)[:60]} is {value}, which is not a number that JSON allows")
    if isinstance(value, int) and abs(value) >= _TOO_MANY_DIGITS:
        raise InvalidMessage(f"{redact(name)[:60]} is a number with too many digits")
    if value is None or isinstance(value, int | float):
        return value
    if not isinstance(value, Mapping | list | tuple):
        try:
            return plain_json(to_jsonable_python(value), name=name, depth=depth)
        except (PydanticSerializationError, UnicodeError):
            raise InvalidMessage(f"{redact(name)[:60]} is a {type(value).__name__}, which JSON cannot hold") from None
    if depth > MAX_NESTING:
        raise InvalidMessage(TOO_DEEP)
    if isinstance(value, Mapping):
        keys = (storable(str(key)) for key in value)
        return {
            key: plain_json(item, name=key, depth=depth + 1) for key, item in zip(keys, value.values(), strict=True)
        }
    return [plain_json(item, name=name, depth=depth + 1) for item in value]
