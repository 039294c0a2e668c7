"""Accept messages straight into SQL, for producers that don't reach Redis."""

import json
from collections.abc import Callable
from contextlib import suppress

from hotwash.envelope import Envelope, seal
from hotwash.errors import InvalidMessage, MessageTooLarge
from hotwash.json_input import MAX_MESSAGE_BYTES, MAX_MESSAGES_IN_A_REQUEST, check_size, parse_json
from workers.delivery.backend import Backend
from workers.delivery.inbox import store_messages
from workers.delivery.responses import Accepted
from workers.delivery.wake import wake_dispatch

_ERRORS_NAMED = 10
_FAR_TOO_LARGE = 2 * MAX_MESSAGE_BYTES


def accept(backend: Backend, body: bytes, *, namespace: str, admit: Callable[[str], None]) -> Accepted:
    """Validate and store the message, or the list of messages, in a request's body.

    It is all or nothing, so that a producer which reads only the status code cannot lose a message. `namespace` is for
    the messages that name none. `admit` raises for one that the producer may not reach.
    """
    given = parse_json(body)
    defaults = {"namespace": namespace}
    envelopes = _seal_all(given, defaults) if isinstance(given, list) else [_seal(given, defaults)]
    for envelope in envelopes:
        admit(envelope.namespace)
    with backend.store.write() as connection:
        new = store_messages(connection, envelopes)
    wake_dispatch(backend.redis)
    return Accepted(
        published=len(envelopes),
        duplicate=len(envelopes) - new,
        keys=[envelope.key for envelope in envelopes],
        warnings=list(dict.fromkeys(warning for envelope in envelopes for warning in envelope.warnings)),
    )


def _seal(message: object, defaults: dict[str, str]) -> Envelope:
    """Seal a message. One that is far too large is refused first, as validating it takes many times its size."""
    with suppress(RecursionError):  # Sealing names that fault.
        if (size := len(json.dumps(message, ensure_ascii=False, separators=(",", ":")))) > _FAR_TOO_LARGE:
            check_size(size)
    return seal(message, defaults=defaults)


def _seal_all(messages: list[object], defaults: dict[str, str]) -> list[Envelope]:
    if len(messages) > MAX_MESSAGES_IN_A_REQUEST:
        raise MessageTooLarge(
            f"The request has {len(messages):,} messages, over the limit of {MAX_MESSAGES_IN_A_REQUEST:,}. Split it."
        )
    envelopes, errors = [], {}
    for number, message in enumerate(messages, 1):
        try:
            envelopes.append(_seal(message, defaults))
        except InvalidMessage as error:
            errors[number] = error
    if errors:
        named = " ".join(f"Message {number}: {errors[number]}." for number in list(errors)[:_ERRORS_NAMED])
        first = next(iter(errors.values()))
        raise type(first)(f"Nothing was stored, as {len(errors)} of {len(messages)} cannot be accepted. {named}")
    return envelopes
