"""Decide what becomes of an open hypothesis: by its evidence, else its check, a resolver or research."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

from sqlalchemy import ColumnElement, Connection, or_, select

from workers.deeds import Deed
from workers.delivery.job_args import Urgency
from workers.delivery.jobs import NewJob, enqueue, unfinished_labels
from workers.delivery.kinds import CHECK_HYPOTHESIS, RESEARCH_HYPOTHESIS, JobKind
from workers.hypotheses.queries import observations
from workers.hypotheses.resolve.checks import Gap, Reading, clean
from workers.hypotheses.resolve.evidence import keep
from workers.hypotheses.resolve.outcomes import Closer
from workers.hypotheses.resolve.plugins import installed, resolver_for
from workers.hypotheses.resolve.queued_evidence import awaited_subjects
from workers.hypotheses.resolve.research import can_research
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.stages import EXPIRED, MIN_CLAIM_LENGTH, OPEN_STAGES, UNRESOLVABLE, Stage, lapses_at
from workers.hypotheses.rules.tally import Observation, Tally, count_up
from workers.hypotheses.tables import evidence, hypotheses, lookups
from workers.hypotheses.transitions import amend, move
from workers.settings import Settings
from workers.store.rows import each
from workers.store.sql import upsert
from workers.store.transactions import Change

SWEPT_STAGES = (*OPEN_STAGES, Stage.MICRO)
_LAST_ASKED = {CHECK_HYPOTHESIS: "checked_at", RESEARCH_HYPOTHESIS: "researched_at"}
# Research costs tokens, so even a review does not repeat it at once.
_ASK_AGAIN_AFTER = {CHECK_HYPOTHESIS: timedelta(minutes=5), RESEARCH_HYPOTHESIS: timedelta(hours=12)}


def could_move(settings: Settings, now: datetime) -> ColumnElement[bool]:
    """Build the condition that a sweep could do something with a hypothesis, which is not so while it only waits."""
    has_evidence = select(evidence.c.id).filter_by(namespace=hypotheses.c.namespace, hypothesis=hypotheses.c.name)
    has_an_end = or_(
        hypotheses.c.resolves_by <= now, hypotheses.c.check.is_not(None), hypotheses.c.resolution_url.is_not(None)
    )
    is_due = hypotheses.c.resolves_no_earlier_than <= now
    has_other_sources = installed() or (settings.llm and settings.search_url)
    return hypotheses.c.outcome.is_(None) & (
        has_evidence.exists() | (is_due if has_other_sources else is_due & has_an_end)
    )


def next_to_look_at(
    connection: Connection, namespace: str, settings: Settings, *, now: datetime, after: int, limit: int
) -> Sequence[HypothesisRow]:
    """Return a page of the open hypotheses that could move, by id. Those that only wait for evidence are not read."""
    statement = select(hypotheses).where(
        hypotheses.c.namespace == namespace, hypotheses.c.id > after, could_move(settings, now)
    )
    # One ordered range of the index for each stage, so that no page sorts them all.
    pages = (statement.where(hypotheses.c.stage == stage) for stage in SWEPT_STAGES)
    results = (connection.execute(page.order_by(hypotheses.c.id).limit(limit)) for page in pages)
    rows = [row for result in results for row in each(HypothesisRow, result)]
    return sorted(rows, key=lambda row: row.id)[:limit]


class Resolver:
    """Resolves, shelves or archives the open hypotheses of one transaction. `finish` must follow."""

    def __init__(self, change: Change, settings: Settings, urgency: Urgency, *, stream_is_read: bool) -> None:
        self._change, self._settings, self._urgency = change, settings, urgency
        self._stream_is_read = stream_is_read
        self._closer = Closer(change)
        self.finish = self._closer.finish

    def look_at(self, rows: Sequence[HypothesisRow]) -> None:
        """Resolve the hypotheses that evidence decides, and ask outside sources about the others that are due."""
        rows = [row for row in rows if row.outcome is None]
        said = observations(self._change.connection, self._change.namespace, (row.name for row in rows))
        unsettled = set() if self._urgency.is_settled else self._unsettled(rows)
        for row in (row for row in rows if row.name not in unsettled):
            tally = _tally(row, said[row.name])
            is_due = self._urgency.is_named or row.resolves_no_earlier_than <= self._change.now
            if tally.verdict and (is_due or tally.comes_from_a_goal):
                self._closer.resolve(row, tally)
            elif is_due and not (self._ask(CHECK_HYPOTHESIS, row) or self._ask(RESEARCH_HYPOTHESIS, row)):
                self._handle_no_verdict(row, tally, None)

    def record_readings(
        self, kind: JobKind[Urgency], row: HypothesisRow, readings: Sequence[Reading], *, asked_at: datetime
    ) -> None:
        """Record what the outside sources of one kind said, and resolve the hypothesis or go on without a verdict."""
        connection = self._change.connection
        noted = upsert(connection, lookups).values(hypothesis_id=row.id, **{_LAST_ASKED[kind]: asked_at})
        connection.execute(
            noted.on_conflict_do_update(index_elements=["hypothesis_id"], set_={_LAST_ASKED[kind]: asked_at})
        )
        if row.outcome:
            return
        known = observations(connection, self._change.namespace, [row.name])[row.name]
        latest = {(it.source, it.verdict) for it in count_up(known).counted}
        heard = [it for reading in readings if not isinstance(reading, Gap) for it in reading]
        new = [it for it in heard if (it.source, it.verdict) not in latest]
        keep(self._change, row.name, new)
        tally = _tally(row, [*known, *new])
        if tally.verdict:
            self._closer.resolve(row, tally)
        elif kind is RESEARCH_HYPOTHESIS or not self._ask(RESEARCH_HYPOTHESIS, row, only_if_queued=True):
            gaps = [reading for reading in readings if isinstance(reading, Gap)]
            # An answer from before the deadline says nothing of what was true at it.
            self._handle_no_verdict(row, tally, max(gaps, key=lambda gap: gap.is_outage, default=None), as_of=asked_at)

    def _unsettled(self, rows: Sequence[HypothesisRow]) -> set[str]:
        """Return the names of those that are so new, or have evidence so new, that more may be on its way."""
        since = self._change.now - timedelta(seconds=self._settings.settle_seconds)
        fresh = select(evidence.c.hypothesis).where(
            evidence.c.namespace == self._change.namespace,
            evidence.c.hypothesis.in_([row.name for row in rows]),
            evidence.c.stored_at > since,
        )
        return {*self._change.connection.scalars(fresh), *(row.name for row in rows if row.stored_at > since)}

    def _has_source(self, kind: JobKind[Urgency], row: HypothesisRow) -> bool:
        if len(row.claim) < MIN_CLAIM_LENGTH and row.stage == Stage.DISCOVERED:
            return False
        if kind is RESEARCH_HYPOTHESIS:
            return can_research(self._settings, row)
        return row.check is not None or (row.stage != Stage.MICRO and resolver_for(row.category) is not None)

    def _ask(self, kind: JobKind[Urgency], row: HypothesisRow, *, only_if_queued: bool = False) -> bool:
        """Queue a job to ask a source of this kind, if it is time, and tell whether the decision is left to it.

        A source is asked now and then, and always once after the deadline.
        """
        if not self._has_source(kind, row):
            return False
        if row.name in self._being_asked[kind]:
            return True
        now, connection = self._change.now, self._change.connection
        last = connection.scalar(select(lookups.c[_LAST_ASKED[kind]]).where(lookups.c.hypothesis_id == row.id))
        is_pressing = self._urgency.is_named or (self._urgency.is_review and kind is CHECK_HYPOTHESIS)
        if is_pressing or last is None or now - last >= _ASK_AGAIN_AFTER[kind] or last < row.resolves_by <= now:
            enqueue(connection, kind, [NewJob(self._change.namespace, None, row.name, self._urgency)])
            return True
        return not only_if_queued

    @cached_property
    def _being_asked(self) -> dict[JobKind[Urgency], set[str]]:
        return {kind: unfinished_labels(self._change.connection, self._change.namespace, kind) for kind in _LAST_ASKED}

    @cached_property
    def _awaited(self) -> set[str]:
        return awaited_subjects(self._change.connection, self._change.namespace)

    def _handle_no_verdict(
        self, row: HypothesisRow, tally: Tally, gap: Gap | None, *, as_of: datetime | None = None
    ) -> None:
        """Deal with a hypothesis that has no verdict: archive it, shelve it for a gap, or note what it waits for."""
        now = as_of or self._change.now
        waits_for = tally.problem or (clean(gap.detail) if gap else row.waits_for)
        has_lapsed = now >= lapses_at(
            row.stage, row.horizon, row.resolves_by, source_is_down=bool(gap and gap.is_outage)
        )
        subjects = {row.name, (row.check or {}).get("metric")}
        if has_lapsed and self._stream_is_read and not subjects & self._awaited:
            outcome = UNRESOLVABLE if row.stage == Stage.DISCOVERED else EXPIRED
            why = f" It was waiting for this: {waits_for}." if waits_for else ""
            self._closer.archive(row, outcome, f"It had no verdict by {row.resolves_by:%Y-%m-%d %H:%M} UTC.{why}")
        elif gap and gap.type and row.stage == Stage.ACTIVE and row.resolves_no_earlier_than <= now:
            self._change.count(Deed.HYPOTHESIS_SHELVED)
            move(
                self._change,
                row,
                Stage.MEASUREMENT_PENDING,
                waits_for=waits_for,
                gap_type=gap.type,
                shelved_at=self._change.now,
            )
        else:
            is_shelved = row.stage == Stage.MEASUREMENT_PENDING
            amend(
                self._change,
                row,
                waits_for=waits_for,
                **({"gap_type": gap.type} if gap and gap.type and is_shelved else {}),
            )


def _tally(row: HypothesisRow, said: Sequence[Observation]) -> Tally:
    if row.stage == Stage.DISCOVERED and len(row.claim) < MIN_CLAIM_LENGTH:
        return Tally([], None)
    return count_up(said, is_gated=row.stage != Stage.MICRO)
