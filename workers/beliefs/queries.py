"""Read beliefs from the store."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, func, select

from hotwash.messages import TruthValue
from workers.beliefs.entries import AGAINST, FOR, Entry
from workers.beliefs.events import Event
from workers.beliefs.fusion import Opinion
from workers.beliefs.responses import Belief
from workers.beliefs.rows import EntryRow, EventRow
from workers.beliefs.tables import beliefs, citations, entries, events, links
from workers.store.paging import WHOLE, Window
from workers.store.rows import each, select_for
from workers.store.sql import in_pages

_SAME: dict[TruthValue, TruthValue] = {"T": "T", "P": "P", "U": "U", "D": "D", "F": "F", "C": "C"}
# What an entry on the first claim says of the second, and one on the second of the first.
_CARRIED: dict[str, tuple[dict[TruthValue, TruthValue], dict[TruthValue, TruthValue]]] = {
    "same": (_SAME, _SAME),
    "entails": ({it: it for it in FOR}, {it: it for it in AGAINST}),
    "contradicts": ({"T": "F", "P": "D"}, {"T": "F", "P": "D"}),
}


def confirmed_links(connection: Connection, namespace: str) -> Iterator[tuple[str, str, dict[TruthValue, TruthValue]]]:
    """Yield each confirmed link in both directions: where entries come from, where they go, and as what values."""
    for link in connection.execute(select(links).filter_by(namespace=namespace, status="confirmed")).all():
        forward, backward = _CARRIED[link.relation]
        yield link.first_id, link.second_id, forward
        yield link.second_id, link.first_id, backward


def entries_for(connection: Connection, namespace: str, node_ids: Collection[str]) -> dict[str, list[Entry]]:
    """Return each claim's own entries, then those that a confirmed link brings it. They travel one link, no further."""
    bringing = [link for link in confirmed_links(connection, namespace) if link[1] in node_ids]
    own = defaultdict(list)
    for page in in_pages({*node_ids, *(source for source, _, _ in bringing)}):
        theirs = select_for(EntryRow, entries).where(entries.c.namespace == namespace, entries.c.node_id.in_(page))
        for row in sorted(each(EntryRow, connection.execute(theirs)), key=lambda row: row.id):
            own[row.node_id].append(row.as_entry())
    found = {node_id: list(own[node_id]) for node_id in node_ids}
    for source, target, carried in bringing:
        found[target] += [
            replace(it, truth_value=carried[it.truth_value], place=f'the linked claim "{it.claim}"')
            for it in own[source]
            if it.truth_value in carried
        ]
    return found


def as_event(row: EventRow) -> Event:
    """Turn a stored event into the log's form."""
    return Event.model_validate(row._asdict())


def list_beliefs(
    connection: Connection,
    namespace: str,
    *,
    escalated: bool = False,
    value: TruthValue | None = None,
    node_id: str | None = None,
    after: str | None = None,
    limit: int | None = None,
) -> list[Belief]:
    """Return the current beliefs in the order of their ids, each with what its sources say."""
    judged = select(events, *beliefs.c["opinion", "is_escalated"]).join_from(
        beliefs, events, beliefs.c.event_id == events.c.id
    )
    these = judged.where(beliefs.c.namespace == namespace, beliefs.c.node_id > (after or ""))
    if escalated:
        these = these.where(beliefs.c.is_escalated)
    for column, wanted in ((beliefs.c.truth_value, value), (beliefs.c.node_id, node_id)):
        if wanted is not None:
            these = these.where(column == wanted)
    rows = connection.execute(these.order_by(beliefs.c.node_id).limit(limit)).all()
    said = entries_for(connection, namespace, {row.node_id for row in rows})
    verified = set(connection.scalars(select(citations.c.url).filter_by(namespace=namespace, is_verified=True)))
    return [
        Belief.of(Event.model_validate(row._mapping), said[row.node_id], verified=verified).model_copy(
            update={"opinion": row.opinion and Opinion(**row.opinion), "escalated": row.is_escalated}
        )
        for row in rows
    ]


def _log(namespace: str) -> Select[Any]:
    return select(events).filter_by(namespace=namespace).order_by(events.c.id)


def read_events(
    connection: Connection, namespace: str, *, after: int = 0, limit: int | None = None
) -> list[tuple[int, Event]]:
    """Return a page of the log, the oldest first, with each event's id to go on from."""
    page = connection.execute(_log(namespace).where(events.c.id > after).limit(limit))
    return [(row.id, as_event(row)) for row in each(EventRow, page)]


def beliefs_at(connection: Connection, namespace: str, at: datetime, *, page: Window = WHOLE) -> list[Belief]:
    """Return the beliefs as the log had them at a time."""
    last = (
        select(func.max(events.c.id))
        .where(events.c.namespace == namespace, events.c.at <= at)
        .group_by(events.c.node_id)
    )
    found = connection.execute(page.of(_log(namespace).where(events.c.id.in_(last))))
    return [Belief.of(as_event(row)) for row in each(EventRow, found)]


def events_between(
    connection: Connection, namespace: str, start: datetime, end: datetime, *, page: Window = WHOLE
) -> list[Event]:
    """Return the events after `start` and up to `end`, the oldest first."""
    found = connection.execute(page.of(_log(namespace).where(events.c.at > start, events.c.at <= end)))
    return list(map(as_event, each(EventRow, found)))
