"""The observations ledger. It is kept apart from the lessons, so that a lesson never hides a problem that recurs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from workers.judgement.meaning import Meaning
from workers.reflect.ledger.extract import Kind, Note
from workers.reflect.responses import LedgerPattern, ProposalStatus
from workers.reflect.rows import LedgerPatternRow, ObservationRow
from workers.reflect.tables import observations, patterns, proposals
from workers.store.declarations import fixed_age_limit
from workers.store.paging import Window
from workers.store.rows import all_of, each
from workers.store.sql import in_pages, upsert
from workers.store.transactions import Change

PATTERN_LIVES = fixed_age_limit(patterns)
SPIKE_LABEL = "cost-spike"


@dataclass(frozen=True)
class LedgerEntry:
    """A note on its way into the ledger, under the label of its pattern."""

    label: str
    meaning: Meaning
    note: Note
    session: str
    at: datetime
    message_id: int | None = None
    written_by: int | None = None


@dataclass(frozen=True)
class ObservedPattern:
    """One problem or procedure, with each time that it was observed."""

    label: str
    meaning: Meaning
    is_procedure: bool
    rows: Sequence[ObservationRow]
    """The oldest first."""

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(row.session for row in self.rows))

    @property
    def said(self) -> list[ObservationRow]:
        """The observations without the deferrals, which only mark rows that are here already."""
        return [row for row in self.rows if row.kind != Kind.QUICK_DEFERRAL]

    @property
    def is_external(self) -> bool:
        """Whether any of its observations came from external content."""
        return any(row.is_external for row in self.rows)

    def is_alive(self, now: datetime) -> bool:
        """Whether it was last observed within `PATTERN_LIVES`."""
        return now - self.rows[-1].at <= PATTERN_LIVES


def _patterns_of(namespace: str, agent: str) -> ColumnElement[bool]:
    return (patterns.c.namespace == namespace) & (patterns.c.agent == agent)


def append(change: Change, agent: str, entries: Sequence[LedgerEntry]) -> None:
    """Store each entry as an observation, and create a pattern for each label that is new."""
    if not entries:
        return
    connection, owner = change.connection, {"namespace": change.namespace, "agent": agent}
    firsts: dict[str, LedgerEntry] = {}
    for entry in entries:
        firsts.setdefault(entry.label, entry)
    connection.execute(
        upsert(connection, patterns).on_conflict_do_nothing(),
        [
            {**owner, "label": label, "is_procedure": it.note.kind is Kind.PROCEDURE, **it.meaning.as_columns()}
            for label, it in firsts.items()
        ],
    )
    known = select(patterns.c.label, patterns.c.id).where(_patterns_of(change.namespace, agent))
    ids = {label: number for label, number in connection.execute(known.where(patterns.c.label.in_(firsts)))}  # noqa: C416
    rows = [
        {
            **vars(it.note),
            "steps": list(it.note.steps),
            "pattern_id": ids[it.label],
            "is_offered": False,
            **{name: getattr(it, name) for name in ("session", "at", "message_id", "written_by")},
        }
        for it in entries
    ]
    connection.execute(insert(observations), rows)


def load_patterns(connection: Connection, namespace: str, agent: str) -> list[ObservedPattern]:
    """Return an agent's patterns, each with its observations since it last died out."""
    rows = _living_observations(connection, _patterns_of(namespace, agent))
    return [_observed(it, rows[it.id]) for it in load_wordings(connection, namespace, agent) if rows[it.id]]


def alive_patterns(
    connection: Connection, namespace: str, *, agent: str | None, now: datetime, page: Window
) -> list[LedgerPattern]:
    """Describe the patterns that were observed lately, for one agent or for all."""
    lately = select(observations.c.id).where(
        observations.c.pattern_id == patterns.c.id, observations.c.at >= now - PATTERN_LIVES
    )
    alive = (
        select(patterns).filter_by(namespace=namespace, **({"agent": agent} if agent else {})).where(lately.exists())
    )
    found = all_of(LedgerPatternRow, connection.execute(page.of(alive.order_by(patterns.c.agent, patterns.c.id))))
    rows = _living_observations(connection, patterns.c.id.in_([it.id for it in found]))
    return [report(_observed(it, rows[it.id]), it.agent) for it in found if rows[it.id]]


def _observed(pattern: LedgerPatternRow, rows: Sequence[ObservationRow]) -> ObservedPattern:
    return ObservedPattern(pattern.label, Meaning.from_row(pattern), pattern.is_procedure, rows)


def _living_observations(connection: Connection, which: ColumnElement[bool]) -> dict[int, list[ObservationRow]]:
    """Return the observations of some patterns since each last died out, by the pattern's id."""
    rows: dict[int, list[ObservationRow]] = defaultdict(list)
    its_own = select(observations).join(patterns).where(which)
    for row in each(ObservationRow, connection.execute(its_own.order_by(observations.c.at, observations.c.id))):
        if rows[row.pattern_id] and row.at - rows[row.pattern_id][-1].at > PATTERN_LIVES:
            rows[row.pattern_id].clear()  # It had died by then, whether or not a run came by to prune it.
        rows[row.pattern_id].append(row)
    return rows


def load_wordings(connection: Connection, namespace: str, agent: str) -> list[LedgerPatternRow]:
    """Return an agent's patterns without their observations, the oldest first."""
    its_own = select(patterns).where(_patterns_of(namespace, agent))
    return all_of(LedgerPatternRow, connection.execute(its_own.order_by(patterns.c.id)))


def prune(change: Change, agent: str | None = None) -> None:
    """Delete the patterns that have not been observed lately, for one agent or for all.

    An accepted proposal keeps its pattern, as its absence has yet to be shown.
    """
    is_alive = exists().where(
        observations.c.pattern_id == patterns.c.id, observations.c.at >= change.now - PATTERN_LIVES
    )
    is_watched = exists().where(
        *(proposals.c[name] == patterns.c[name] for name in ("namespace", "agent", "label")),
        proposals.c.status == ProposalStatus.ACCEPTED,
    )
    whose = patterns.c.namespace == change.namespace if agent is None else _patterns_of(change.namespace, agent)
    change.connection.execute(delete(patterns).where(whose, ~is_alive, ~is_watched))


def mark_offered(change: Change, agent: str, labels: Iterable[str]) -> None:
    """Mark all observations of these patterns as cited, so that only later ones can raise them again."""
    for page in in_pages(labels):
        cited = select(patterns.c.id).where(_patterns_of(change.namespace, agent), patterns.c.label.in_(page))
        change.connection.execute(
            update(observations).where(observations.c.pattern_id.in_(cited)).values(is_offered=True)
        )


def report(pattern: ObservedPattern, agent: str) -> LedgerPattern:
    """Describe a pattern for operators."""
    return LedgerPattern(
        label=pattern.label,
        agent=agent,
        text=pattern.meaning.text,
        kinds=sorted({row.kind for row in pattern.rows}),
        sessions=pattern.sessions,
        observations=len(pattern.said),
        last_seen_at=pattern.rows[-1].at,
        origin="external-content" if pattern.is_external else "own-work",
    )
