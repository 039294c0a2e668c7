"""Validate a message, mask it and give it its identity. Every way of publishing comes through here."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from hotwash import first_masking
from hotwash.errors import InvalidMessage
from hotwash.experience import LIST_FIELDS, MAX_ENTRIES, project_of, validate_entries
from hotwash.fields import fold
from hotwash.findings import Findings, faults_in
from hotwash.json_input import MAX_MESSAGE_BYTES, check_size, parse_json, plain_json
from hotwash.messages import DEFAULT_TYPE, MESSAGE_TYPES, Message
from hotwash.redaction import redact, redact_json
from hotwash.trajectories import TraceText, read_trace

KEY_FIELDS = ("namespace", "agent", "type", "id", "at")
MAX_WARNINGS = 20
# What became of an unknown field.
KEPT, LEFT_OUT = "was kept but has no effect", "was left out"
_MAX_ERRORS = 5
_FILLED = "filled_from_trace"
# A filled message must still fit once the service has given it a namespace and an agent.
_SPARE_BYTES = 4000
_compact = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


@dataclass(frozen=True)
class Envelope:
    """A message that is ready to send or store."""

    key: str
    content_hash: str
    body: str
    namespace: str
    agent: str
    type: str
    subject: str
    at: datetime | None
    warnings: tuple[str, ...]


def seal_json(raw: bytes | str, *, defaults: Mapping[str, str] | None = None) -> Envelope:
    """Seal a message that comes as JSON text."""
    check_size(len(raw))
    return seal(parse_json(raw), defaults=defaults)


def seal(given: object, *, defaults: Mapping[str, str] | None = None) -> Envelope:
    """Validate a message, mask it, and work out its key.

    `defaults` fill in the fields, such as `namespace`, that the message leaves out.
    """
    message = _validate(given, defaults or {})
    # Defaults are left out, so that a field added in a later release changes no hash.
    fields = {**message.model_dump(mode="json", exclude_defaults=True), "type": message.type}
    check_size(len(_compact(fields).encode()))
    unmasked = {name: fields.pop(name) for name in (*KEY_FIELDS, *message._subject_fields) if name in fields}
    masked = redact_json(fields)
    body = _compact({**masked, **unmasked})
    check_size(len(body.encode()))
    if masked != fields:
        _check_masked(type(message), body)

    # Text that only the first release masked is masked for the hash, so that a replay of it is still a duplicate.
    hashed = first_masking.redact_json(_as_sent(masked))
    content_hash = _digest(body if hashed == masked else _compact({**hashed, **unmasked}))
    if filled := _filled_from_trace(message, masked, room=MAX_MESSAGE_BYTES - len(body.encode()) - _SPARE_BYTES):
        body = _compact({**masked, **filled, _FILLED: list(filled), **unmasked})
    occurrence = next(([name, unmasked[name]] for name in ("id", "at") if name in unmasked), ["hash", content_hash])
    subject = [unmasked[name] for name in message._subject_fields]
    return Envelope(
        key=key_of(message.namespace, message.agent, message.type, subject, occurrence),
        content_hash=content_hash,
        body=body,
        namespace=message.namespace,
        agent=message.agent,
        type=message.type,
        subject=subject[0] if subject else message.agent,
        at=message.at,
        warnings=tuple(islice(chain(warnings_about(message), _warnings_about_experience(message)), MAX_WARNINGS)),
    )


def key_of(namespace: str, agent: str, type_name: str, subject: list[str], occurrence: list[str]) -> str:
    """Return the key of a message. Its occurrence is the name and the value of its `id`, its `at` or its hash."""
    return _digest(_compact([namespace, agent, type_name, subject, occurrence]))


def _filled_from_trace(message: Message, fields: Mapping[str, Any], *, room: int) -> dict[str, Any]:
    """Return the `conversation` and `steps` of a trace, as far as the message has none of its own."""
    trace = getattr(message, "trace", None)
    if not isinstance(trace, TraceText) or _FILLED in fields:
        return {}
    return read_trace(trace.given, [name for name in LIST_FIELDS if name not in fields], room=room)


def _as_sent(fields: dict[str, Any]) -> dict[str, Any]:
    """Leave out what was filled in from the trace, so that a message has one hash before and after that."""
    filled = fields.get(_FILLED)
    if filled not in (["conversation"], ["steps"], ["conversation", "steps"]):
        return fields
    return {name: value for name, value in fields.items() if name != _FILLED and name not in filled}


def _check_masked(model: type[Message], body: str) -> None:
    """Refuse a body that no job could read, as a mask that is longer than its secret took it past a limit."""
    try:
        model.model_validate_json(body)
    except ValidationError as error:
        raise InvalidMessage(f"once its secrets are masked, {describe_errors(error.errors())}") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _validate(given: object, defaults: Mapping[str, str]) -> Message:
    if isinstance(given, Message):
        # A model's own default namespace and agent must not beat the client's.
        unset = set(defaults) - given.model_fields_set
        trace = getattr(given, "trace", None)
        given = given.model_dump(exclude=unset, warnings=False)
        given |= {"trace": trace.given} if isinstance(trace, TraceText) else {}
    if not isinstance(given, Mapping):
        raise InvalidMessage(f"a message must be a JSON object, not {_shown(given)}")
    fields = plain_json(given)
    stated = {fold(name): value for name, value in fields.items() if value is not None and value != ""}
    model = MESSAGE_TYPES.get(str(stated.get("type", DEFAULT_TYPE)).strip().lower())
    if model is None:
        raise InvalidMessage(f"unknown type {_shown(stated['type'])}; this release knows {', '.join(MESSAGE_TYPES)}")
    fields |= {name: value for name, value in defaults.items() if name not in stated and name in model.model_fields}
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InvalidMessage(describe_errors(error.errors())) from None


def describe_errors(errors: list[ErrorDetails]) -> str:
    """Word Pydantic's errors as one line that names each field, with no secret in it."""
    described = [_describe(error) for error in errors[:_MAX_ERRORS]]
    if len(errors) > _MAX_ERRORS:
        described.append(f"and {len(errors) - _MAX_ERRORS} more")
    return "; ".join(described)


def _describe(error: ErrorDetails, whole: str = "the message") -> str:
    place = ".".join(map(str, error["loc"])) or whole
    if error["type"] == "missing":
        given = list(error["input"]) if isinstance(error["input"], dict) else []
        near = get_close_matches(str(error["loc"][-1]), [name for name in given if name != error["loc"][-1]], 1, 0.75)
        return f"{place} is required" + (f" (is {_shown(near[0])} a misspelling of it?)" if near else "")
    problem = redact(error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String "))
    if isinstance(error["input"], dict | list):
        return f"{place} {problem}"
    return f"{place}: {_shown(error['input'])} {problem}"


def _shown(value: object) -> str:
    text = redact(repr(value))
    return text if len(text) <= 60 else f"{text[:57]}..."


@lru_cache(maxsize=1024)
def _nearest(name: str, known: tuple[str, ...]) -> str:
    """Return the known name that is closest. It is cached, as an unknown field comes again in every row of a file."""
    return get_close_matches(name, known, n=1, cutoff=0)[0]


def _warnings_about_experience(message: Message) -> Iterator[str]:
    """Yield each distinct warning about a message's `project`, `conversation` and `steps`."""
    given = vars(message)  # Unknown fields are not in it.
    if given.get("project") is not None and not project_of(message):
        yield f"'project' {KEPT}, as it is not a name"
    said = set()
    for name in (it for it in LIST_FIELDS if given.get(it) is not None):
        if isinstance(given[name], list) and len(given[name]) > MAX_ENTRIES:
            yield f"'{name}' was kept, but only its last {MAX_ENTRIES:,} entries are read"
        for entry in validate_entries(name, given[name]):
            found = [it for it in _warnings_about_entry(name, entry) if it not in said]
            said.update(found)
            yield from found


def _warnings_about_entry(field: str, entry: BaseModel | list[ErrorDetails]) -> Iterator[str]:
    if isinstance(entry, BaseModel):
        yield from warnings_about(entry, f"{field}.") if entry.model_extra else ()
    elif entry[0]["type"] == "model_type":
        yield f"an entry of '{field}' {KEPT}, as it is not an object"
    else:
        yield f"an entry of '{field}' {KEPT}: {_describe(entry[0], 'it')}"


def warnings_about(model: BaseModel, path: str = "", *, fate: str = KEPT) -> Iterator[str]:
    """Yield a warning for each unknown field and each malformed finding, however deep."""
    for finding in model.set_aside if isinstance(model, Findings) else []:
        yield f"a finding was kept, but what is wrong in it has no effect: {describe_errors(faults_in(finding))}"
    known = tuple(name for name in type(model).model_fields if name != _FILLED) if model.model_extra else ()
    for name in sorted(model.model_extra or {}):
        is_misplaced = "findings" in known and name in Findings.model_fields
        nearest = f"findings.{name}" if is_misplaced else _nearest(name[:60], known)
        yield f"unknown field {_shown(path + name)} {fate}; the nearest known one is '{nearest}'"
    given = model.model_fields_set
    for name, value in vars(model).items():
        if name in given:
            for item in value if isinstance(value, list) else [value]:
                if not isinstance(item, str) and isinstance(item, BaseModel):  # The first test is far quicker.
                    yield from warnings_about(item, f"{path}{name}.", fate=fate)
