"""Close hypotheses, with all that follows but the learning."""

from collections import defaultdict
from typing import Any

from workers.deeds import Deed
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import REVISE_BELIEFS
from workers.delivery.trail import Decision, record_decisions
from workers.goals.records import drop_checking_goals
from workers.hypotheses.create.record import STEP
from workers.hypotheses.resolve import triggers
from workers.hypotheses.resolve.assumptions import pass_outcome_on
from workers.hypotheses.resolve.context import Reconciler, consulted_lessons, rate_context
from workers.hypotheses.resolve.doubting import doubt_lessons_behind
from workers.hypotheses.rows import HypothesisRow, ScoredRow
from workers.hypotheses.rules import scoring
from workers.hypotheses.rules.stages import CONFIRMED, CORRECTED, Stage
from workers.hypotheses.rules.tally import GOAL, YES, Observation, Tally
from workers.hypotheses.transitions import amend, move
from workers.knowledge.records import add_outcomes
from workers.store.transactions import Change


class Closer:
    """Closes the hypotheses of one transaction. `finish` writes what they have in common."""

    def __init__(self, change: Change) -> None:
        self._change, self._reconciler = change, Reconciler(change)
        self._closed: list[HypothesisRow] = []
        self._recalibrate: dict[str, list[str]] = defaultdict(list)
        self._decisions: list[Decision] = []

    def resolve(self, row: HypothesisRow, tally: Tally, *, learn: bool = True) -> None:
        """Close a hypothesis as CONFIRMED or CORRECTED by a tally's verdict, and score its surprise and context."""
        outcome = CONFIRMED if tally.verdict == YES else CORRECTED
        known_at = max(row.formed_at, *(it.at for it in tally.deciding))
        surprise = scoring.surprise(confidence=row.confidence, outcome=outcome)
        values: dict[str, Any] = {"surprise": surprise, "outcome_at": known_at, "agreement": tally.agreement}
        if row.stage == Stage.MICRO:
            self._close(row, Stage.MICRO, outcome, tally.detail, values, tally.counted)
            return
        if row.stage == Stage.DISCOVERED:  # A verdict shows that it can be resolved.
            row = move(self._change, row, Stage.ACTIVE)
        consulted = consulted_lessons(self._change, row)
        if row.horizon != "session" or row.briefing_id:
            is_hit = scoring.is_hit(confidence=row.confidence, outcome=outcome)
            rating = rate_context(shown=[it.name for it in consulted], applied=row.applied, is_hit=is_hit)
            values["context"] = rating.model_dump()
        if surprise >= scoring.HIGH_SURPRISE:
            values["reconciliation"] = self._reconciler.candidates(row, consulted).model_dump()
            self._recalibrate[row.agent] += {it.category for it in consulted} if outcome == CORRECTED else ()
        alike = values.get("reconciliation", {}).get("lessons", ())
        doubt_lessons_behind(self._change, row, outcome, shown=[it.name for it in consulted], alike=alike)
        values |= {"awaits_learning": learn, "had_open_goal": any(it.source_type == GOAL for it in tally.counted)}
        self._close(row, Stage.RESOLVED, outcome, tally.detail, values | {"awaits_belief": True}, tally.counted)

    def archive(self, row: HypothesisRow, outcome: str, detail: str) -> None:
        """Close a hypothesis that got no verdict, as EXPIRED or UNRESOLVABLE."""
        stage = Stage.MICRO if row.stage == Stage.MICRO else Stage.ARCHIVED
        self._close(row, stage, outcome, detail, {}, [])

    def _close(
        self,
        row: HypothesisRow,
        stage: Stage,
        outcome: str,
        detail: str,
        values: dict[str, Any],
        counted: list[Observation],
    ) -> None:
        self._closed.append(move(self._change, row, stage, outcome, outcome_detail=detail, **values))
        self._change.count(Deed.HYPOTHESIS_RESOLVED if outcome in (CONFIRMED, CORRECTED) else Deed.HYPOTHESIS_EXPIRED)
        behind = {row.message_id, *(it.message_id for it in counted)}
        self._decisions += [Decision(it, STEP, outcome, detail, row.name) for it in behind if it]
        if stage == Stage.MICRO:
            self._decisions += pass_outcome_on(self._change, row, outcome, {it for it in behind if it})

    def finish(self) -> None:
        """Write what follows from the closings: the trail, dropped goals, records, triggers and a belief job."""
        if not self._closed:
            return
        record_decisions(self._change.connection, self._decisions)
        had_goals = drop_checking_goals(self._change, (row.name for row in self._closed))
        by_agent: dict[str, list[ScoredRow]] = defaultdict(list)
        for row in filter(None, (it.as_scored() for it in self._closed if it.stage == Stage.RESOLVED)):
            by_agent[row.agent].append(row)
            if row.name in had_goals:
                amend(self._change, row, had_open_goal=True)
        if by_agent:
            enqueue_once(self._change.connection, REVISE_BELIEFS, namespace=self._change.namespace)
        for agent, rows in by_agent.items():
            results = [(row.category, scoring.is_hit(confidence=row.confidence, outcome=row.outcome)) for row in rows]
            add_outcomes(self._change, agent, results, recalibrate=self._recalibrate[agent])
            triggers.after_outcomes(self._change, agent, rows)
