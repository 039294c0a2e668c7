"""Take forgotten entries out of beliefs and their history."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, select, update

from workers.admin.forget.removal import Removal
from workers.beliefs.feeds import mark_stale
from workers.beliefs.tables import beliefs, entries, events, links
from workers.lessons.tables import citations
from workers.store.sql import in_pages


def withdraw_entries(removal: Removal, condition: ColumnElement[bool]) -> None:
    """Delete the matching entries, and the beliefs that no other source spoke of.

    A belief that stays loses the events which name a source that is gone.
    """
    connection, namespace = removal.change.connection, removal.scope.namespace
    said = entries.c["node_id", "source"]
    deleting = delete(entries).filter_by(namespace=namespace).where(condition).returning(*said)
    withdrawn = set(map(tuple, connection.execute(deleting)))
    for page in in_pages({node_id for node_id, _ in withdrawn}):
        mark_stale(removal.change, page)
        others = select(*said).filter_by(namespace=namespace).where(entries.c.node_id.in_(page))
        left = set(map(tuple, connection.execute(others)))
        staying = {node_id for node_id, _ in left}
        remove_beliefs(removal, set(page) - staying)
        for node_id, source in (it for it in withdrawn - left if it[0] in staying):
            naming = select(events.c.id).filter_by(namespace=namespace, node_id=node_id)
            remove_events(
                removal,
                connection.scalars(naming.where(events.c.evidence.contains(f" from {source}", autoescape=True))).all(),
            )


def remove_beliefs(removal: Removal, node_ids: set[str]) -> None:
    """Delete beliefs, with their events, links and citations."""
    removal.names |= node_ids
    for column in (beliefs.c.node_id, events.c.node_id, links.c.first_id, links.c.second_id, citations.c.node_id):
        removal.delete_each(column, node_ids)


def remove_events(removal: Removal, event_ids: Collection[int]) -> None:
    """Delete events. Where its last one goes, a belief is judged as if for the first time."""
    for page in in_pages(event_ids):
        unjudged = update(beliefs).where(beliefs.c.namespace == removal.scope.namespace, beliefs.c.event_id.in_(page))
        removal.change.connection.execute(unjudged.values(truth_value=None, event_id=None, is_stale=True))
        removal.delete(events, events.c.id.in_(page))
