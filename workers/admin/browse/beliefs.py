"""Find beliefs, each with the events that made it what it is."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, and_, func, select, true

from hotwash.messages import TruthValue
from workers.admin.browse.pages import Page, page_of_names
from workers.admin.browse.search import Search
from workers.beliefs.events import Event
from workers.beliefs.queries import as_event
from workers.beliefs.rows import EventRow
from workers.beliefs.tables import beliefs, events
from workers.store.rows import each


class FoundBeliefs(NamedTuple):
    """A page of beliefs, each as its events, and how many each choice of a filter would give."""

    page: Page[list[Event]]
    by_verdict: dict[str, int]
    escalated: int


def find_beliefs(
    connection: Connection,
    namespace: str,
    search: Search,
    *,
    only: TruthValue | Literal["escalated"] | None = None,
    offset: int = 0,
) -> FoundBeliefs:
    """Return a page of the beliefs that match, the latest to change first, after the one whose id is the search."""
    has_words = and_(true(), *search.is_in(beliefs.c.claim)) | (beliefs.c.node_id == search.text)
    matches = beliefs.c.namespace == namespace, beliefs.c.event_id.is_not(None), has_words
    tally = select(beliefs.c.truth_value, func.count(), func.count().filter(beliefs.c.is_escalated)).where(*matches)
    counts = connection.execute(tally.group_by(beliefs.c.truth_value)).all()
    chosen = select(beliefs.c.node_id).where(*matches)
    if only:
        chosen = chosen.where(beliefs.c.is_escalated if only == "escalated" else beliefs.c.truth_value == only)
    in_order = chosen.order_by(*search.exact_first(beliefs.c.node_id), beliefs.c.event_id.desc())
    return FoundBeliefs(
        page_of_names(connection, in_order, offset, lambda names: histories(connection, namespace, names)),
        by_verdict={value: total for value, total, _ in counts},
        escalated=sum(number for *_, number in counts),
    )


def histories(connection: Connection, namespace: str, node_ids: Sequence[str]) -> list[list[Event]]:
    """Return the events of each of these beliefs, the oldest first."""
    found: dict[str, list[Event]] = {node_id: [] for node_id in node_ids}
    theirs = select(events).where(events.c.namespace == namespace, events.c.node_id.in_(node_ids))
    for row in each(EventRow, connection.execute(theirs.order_by(events.c.id))):
        found[row.node_id].append(as_event(row))
    return list(found.values())
