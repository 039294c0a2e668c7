"""Keep each agent's record by category, and announce a change of level."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, func, select

from workers.delivery.notices import notify
from workers.knowledge.tables import records
from workers.knowledge.tree import COMPETENCE, MAX_RECALIBRATION, RECALIBRATION_STEP, Node, TrackRecord, build_tree
from workers.store.sql import upsert
from workers.store.transactions import Change
from workers.wording import counted


def load_records(connection: Connection, namespace: str, agent: str | None) -> dict[str, TrackRecord]:
    """Return an agent's track record in each category, or with no agent that of all agents together."""
    totals = func.sum(records.c.hits), func.sum(records.c.total), func.avg(records.c.recalibration)
    statement = select(records.c.category, *totals).where(records.c.namespace == namespace)
    if agent is not None:
        statement = statement.where(records.c.agent == agent)
    return {
        category: TrackRecord(*sums) for category, *sums in connection.execute(statement.group_by(records.c.category))
    }


def records_by_agent(
    connection: Connection, namespace: str, agents: Collection[str]
) -> defaultdict[str, dict[str, TrackRecord]]:
    """Return each of these agents' track records, by category."""
    theirs = select(*records.c["agent", "category", *TrackRecord._fields]).filter_by(namespace=namespace)
    found = defaultdict[str, dict[str, TrackRecord]](dict)
    for agent, category, *record in connection.execute(theirs.where(records.c.agent.in_(agents))):
        found[agent][category] = TrackRecord(*record)
    return found


def load_tree(connection: Connection, namespace: str, agent: str | None) -> dict[str, Node]:
    """Return an agent's knowledge tree by category, or with no agent that of all agents together."""
    return build_tree(load_records(connection, namespace, agent))


def add_outcomes(
    change: Change, agent: str, outcomes: Iterable[tuple[str, bool]], *, recalibrate: Iterable[str] = ()
) -> None:
    """Add outcomes to an agent's track records, and announce each category whose level changes.

    Each outcome is a category, and whether the favoured side happened. The categories in `recalibrate` lose a step of
    confidence.
    """
    before = load_records(change.connection, change.namespace, agent)
    after = dict(before)
    for category, is_hit in outcomes:
        hits, total, recalibration = after.get(category, TrackRecord())
        after[category] = TrackRecord(hits + is_hit, total + 1, recalibration)
    for category in filter(after.__contains__, recalibrate):
        lowered = min(round(after[category].recalibration + RECALIBRATION_STEP, 2), MAX_RECALIBRATION)
        after[category] = after[category]._replace(recalibration=lowered)
    rows = [{"category": name, **record._asdict()} for name, record in after.items() if record != before.get(name)]
    if rows:
        statement = upsert(change.connection, records).values(namespace=change.namespace, agent=agent)
        latest = {name: statement.excluded[name] for name in TrackRecord._fields}
        change.connection.execute(
            statement.on_conflict_do_update(index_elements=records.primary_key, set_=latest), rows
        )
        _announce(change, agent, build_tree(before), build_tree(after))


def _announce(change: Change, agent: str, before: dict[str, Node], after: dict[str, Node]) -> None:
    for category, node in after.items():
        was = before[category].level if category in before else "EXPLORE"
        if node.level != was:
            moved = "rose" if COMPETENCE[node.level] > COMPETENCE[was] else "fell"
            text = (
                f"The level of {agent} in '{category}' {moved} from {was} to {node.level}. Its predictions there "
                f"are right {node.accuracy:.0%} of the time ({counted(node.sample_size, 'prediction')})."
            )
            notify(change, "knowledge.level", agent=agent, subject_id=category, text=text)
