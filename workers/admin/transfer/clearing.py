"""Clear away an import that failed or was killed, and leave what the namespace held or was sent meanwhile."""

from typing import Any

from workers.admin.fence import Fence
from workers.admin.ownership import OWNED_TABLES, delete_in_pages, keys_of, owned_by
from workers.admin.tables import tokens
from workers.delivery.inbox import ENVELOPES, store_keys, store_messages
from workers.delivery.tables import conflicts, dead_letters, jobs, messages
from workers.hypotheses.tables import reviews
from workers.judgement.tables import model_usage
from workers.lessons.tables import briefings
from workers.store.schema import counters
from workers.store.transactions import Change

WRITTEN_LAST = (tokens, counters, model_usage)
"""These small tables are written with the commit that lifts the fence, so they never need clearing."""
# These have rows that are not the import's. Its own are known by their ids.
_SHARED = (messages, jobs, dead_letters, reviews)


def clear_import(fence: Fence) -> None:
    """Delete what an import has written, put back the messages that it displaced, and lift its fence."""
    notes = fence.notes()
    reserved = {name: ends for note in notes for name, ends in note.get("reserved", {}).items()}
    for table in reversed(OWNED_TABLES):
        if table is briefings:
            delete_in_pages(fence.pacer, table, [(it,) for note in notes for it in note.get("briefings", ())])
        elif table in _SHARED:
            if table.name in reserved:
                delete_in_pages(
                    fence.pacer, table, keys_of(fence.store, table, table.c.id.between(*reserved[table.name]))
                )
        elif table not in (*WRITTEN_LAST, conflicts):  # A conflict goes with its message.
            delete_in_pages(fence.pacer, table, keys_of(fence.store, table, owned_by(table, fence.namespace)))
    # Read again, as a repeat could be noted for as long as the import's messages were there.
    for note in fence.notes():
        if note.keys() & {"forgotten", "published"}:
            with fence.pacer.change() as change:
                _put_back(change, note)
    with fence.lifting():
        pass


def _put_back(change: Change, note: dict[str, Any]) -> None:
    store_keys(change.connection, change.namespace, note.get("forgotten", ()))
    store_messages(change.connection, ENVELOPES.validate_python(note.get("published", [])))
