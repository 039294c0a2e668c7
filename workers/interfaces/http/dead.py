"""Routes for dead letters."""

from fastapi import APIRouter

from hotwash.messages import DEFAULT_NAME
from workers.delivery import dead_letters
from workers.delivery.responses import DeadLetter, RetriedLetter
from workers.delivery.wake import wake_dispatch
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import PAGE_SIZE, After, LetterId, Limit, Namespace, Reader, TheBackend

router = APIRouter(prefix="/dead", tags=["dead letters"])


@router.get("", dependencies=[allow(AGENT)])
def list_letters(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    after: After = 0,
    limit: Limit = PAGE_SIZE,
) -> list[DeadLetter]:
    """List dead letters, the oldest first, each with the start of its body.

    For the next page, give the last id as `after`.
    """
    return dead_letters.list_letters(connection, namespace, after=after, limit=limit)


@router.get("/{letter_id}", dependencies=[allow(AGENT)])
def show_letter(letter_id: LetterId, connection: Reader, namespace: Namespace = DEFAULT_NAME) -> DeadLetter:
    """Show a dead letter with its whole body. Secrets are masked."""
    return dead_letters.show_letter(connection, namespace, letter_id)


@router.post("/{letter_id}/retry", dependencies=[allow(OPERATOR)])
def retry_letter(letter_id: LetterId, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> RetriedLetter:
    """Try a dead letter again. `retried` is false where the message is still not valid."""
    with backend.store.write() as connection:
        result = dead_letters.retry_letter(connection, namespace, letter_id)
    wake_dispatch(backend.redis)
    return result


@router.post("/{letter_id}/discard", dependencies=[allow(OPERATOR)])
def discard_letter(letter_id: LetterId, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> DeadLetter:
    """Delete a dead letter for good."""
    with backend.store.write() as connection:
        return dead_letters.discard_letter(connection, namespace, letter_id)
