"""A briefing is a receipt: the goal that names it tells which lessons helped."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Select, func, select, update

from hotwash.messages import GoalCompleted
from workers.activity.recording import GOAL
from workers.delivery.inbox import Stored
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.lessons.bank.doubt import Ground, cast_doubt, lift_doubt, queue_recheck
from workers.lessons.bank.harm import MIN_LIKE_GOALS, Harm, judge_harm
from workers.lessons.bank.protection import may_overturn
from workers.lessons.bank.trials import comparisons_for, keep_outcome, keep_trials
from workers.lessons.extract.objections import objects_to_a_lesson
from workers.lessons.extract.outages import is_outage
from workers.lessons.lifecycle import amend, load, set_status
from workers.lessons.responses import LessonStatus, SuccessRate, UsefulnessReport
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import briefed, briefings, doubts, group_of, lessons, outcomes, trials
from workers.statistics import wilson_interval
from workers.store.transactions import Change
from workers.wording import counted

STEP = "usefulness"
_RECORD_ID = re.compile(r"\b(?:rb|guard|sig)-\d{1,12}\b")


def _applied(goal: GoalCompleted) -> set[str]:
    return {name.lower() for name in goal.applied or ()}


def cited_ids(text: str) -> list[str]:
    """Return the ids of lessons and pattern signatures that a text names, in lower case."""
    return _RECORD_ID.findall(text.lower())


def _known_to(goal: GoalCompleted) -> set[str]:
    written = [goal.summary or "", *(lesson.text for lesson in goal.findings.lessons)]
    return _applied(goal).union(*map(cited_ids, written))


def briefed_lessons(connection: Connection, namespace: str, goals: Sequence[GoalCompleted]) -> list[dict[str, str]]:
    """Return for each goal the texts, by id, of the lessons that it was told, applied or cites."""
    shown: dict[str | None, dict[str, str]] = defaultdict(dict)
    by_name: dict[str, str] = {}
    in_namespace = lessons.c.namespace == namespace
    if ids := {goal.briefing_id for goal in goals if goal.briefing_id}:
        # A merged group may have been shown in any of its wordings.
        wordings = (lessons.c.id == briefed.c.lesson_id) | (
            (lessons.c.yields_to == briefed.c.lesson_id) & (lessons.c.status == LessonStatus.MERGED)
        )
        told = select(briefed.c.briefing_id, lessons.c.name, lessons.c.text).join_from(briefed, lessons, wordings)
        for briefing_id, name, text in connection.execute(told.where(briefed.c.briefing_id.in_(ids), in_namespace)):
            shown[briefing_id][name] = text
    if names := set().union(*map(_known_to, goals)):
        by_name = {
            row.name: row.text for row in connection.execute(_named(namespace, names).add_columns(lessons.c.text))
        }
    return [shown[goal.briefing_id] | {it: by_name[it] for it in _known_to(goal) if it in by_name} for goal in goals]


def _named(namespace: str, names: Iterable[str]) -> Select[Any]:
    return select(lessons.c.name).where(lessons.c.namespace == namespace, lessons.c.name.in_(list(names)[:10_000]))


def record_outcomes(change: Change, completions: Sequence[Stored[GoalCompleted]]) -> list[Decision]:
    """Count each goal's outcome for the lessons that it was told or applied, and retire those that do harm.

    A lesson helped if a goal applied it and completed. With no `applied`, it applied all that it was told.
    """
    ended, helped = Counter[int](), Counter[int]()
    last_failure: dict[int, int] = {}
    decisions = []
    for completion in completions:
        goal = completion.message
        had_lessons = bool(goal.briefing_id or goal.applied)
        # Routine work that asked for no lessons is not like the work that did.
        is_comparable = had_lessons or (completion.type == GOAL and goal.outcome_class == "deep")
        if not is_comparable or goal.origin == "external-content" or goal.status == "uncertain":
            continue
        if why_not := _why_it_says_nothing(goal):
            decisions += [Decision(completion.id, STEP, "not counted", why_not)] if had_lessons else []
            continue
        is_first_attempt = keep_outcome(change, completion)
        if not had_lessons:
            continue
        shown = _close_briefing(change, goal)
        if not is_first_attempt and goal.status == "failed":
            decisions.append(Decision(completion.id, STEP, "not counted", "It is a retry of a goal that had failed."))
            continue
        used = set(change.connection.scalars(_named(change.namespace, _applied(goal)).with_only_columns(group_of)))
        used = shown if goal.applied is None else used
        keep_trials(change, completion.id, shown=shown, used=used)
        ended.update(shown | used)
        helped.update(used if goal.status == "completed" else ())
        last_failure |= dict.fromkeys(used if goal.status == "failed" else (), completion.id)
        detail = f"The goal was told {counted(len(shown), 'lesson')}, applied {len(used)}, and {goal.status}."
        decisions.append(Decision(completion.id, STEP, "recorded", detail))
    for lesson_id, count in ended.items():
        amend(change, lesson_id, outcomes=lessons.c.outcomes + count, helped=lessons.c.helped + helped[lesson_id])
    flagged = select(doubts.c.lesson_id).where(doubts.c.lesson_id.in_(helped), doubts.c.ground == Ground.OUTCOMES)
    for lesson_id in sorted({*last_failure, *(change.connection.scalars(flagged) if helped else ())}):
        lesson = load(change, lesson_id)
        if judged := _judge(change, lesson, has_failed=lesson_id in last_failure):
            decisions.append(Decision(last_failure[lesson_id], STEP, *judged, lesson.name))
    return decisions


def _why_it_says_nothing(goal: GoalCompleted) -> str | None:
    if is_outage(goal):
        return "It failed through an outage."
    return "Its user called a lesson wrong." if objects_to_a_lesson(goal) else None


def _judge(change: Change, lesson: LessonRow, *, has_failed: bool) -> tuple[str, str] | None:
    """Flag or retire a lesson by how its goals compare with like ones, and return what became of it and why."""
    if lesson.status != LessonStatus.ACTIVE:
        return None
    comparisons = [it for it in comparisons_for(change, lesson) if it.without_it.total >= MIN_LIKE_GOALS]
    harm = judge_harm(comparisons)
    if harm is Harm.UNLIKELY:
        lift_doubt(change, lesson, Ground.OUTCOMES, reason="its goals no longer do worse than like goals without it")
    if not has_failed or harm not in (Harm.LIKELY, Harm.CLEAR):
        return None
    with_it, without_it = (
        f"{sum(it.hits for it in side)} of {sum(it.total for it in side)}" for side in zip(*comparisons, strict=True)
    )
    record = f"{with_it} goals that followed it completed, against {without_it} like goals without it"
    if harm is Harm.CLEAR and may_overturn(lesson):
        set_status(change, lesson, LessonStatus.RETIRED, cause=Cause.UNHELPFUL, reason=record)
        text = f"{lesson.name} is retired, as {record}. `hotwash lessons restore {lesson.name}` undoes that."
        notify(change, "lesson.retired", agent=lesson.agent, subject_id=lesson.name, text=text)
        queue_recheck(change, lesson.name)
        return "retired", f"{record}."
    return ("flagged", f"{record}.") if cast_doubt(change, lesson, Ground.OUTCOMES, f"Only {record}.") else None


def take_back_credit(change: Change, lesson: LessonRow, message_ids: Sequence[int]) -> None:
    """Stop counting these goals as ones that a lesson helped, now that their user has called it wrong."""
    completed = select(outcomes.c.message_id).where(outcomes.c.message_id.in_(message_ids), outcomes.c.completed)
    credited = update(trials).where(
        trials.c.lesson_id == lesson.id, trials.c.message_id.in_(completed), trials.c.counts
    )
    if count := change.connection.execute(credited.values(counts=False)).rowcount:
        amend(change, lesson.id, helped=max(lesson.helped - count, 0))


def _close_briefing(change: Change, goal: GoalCompleted) -> set[int]:
    """Give a briefing its goal's outcome, and return the lessons that it showed.

    A briefing has one outcome, so only the first goal that names it gets any.
    """
    this = (briefings.c.id == goal.briefing_id) & (briefings.c.namespace == change.namespace)
    closing = update(briefings).where(this, briefings.c.outcome.is_(None)).values(outcome=goal.status)
    if not change.connection.execute(closing).rowcount:
        return set()
    return set(
        change.connection.scalars(select(group_of).select_from(briefed.join(briefings).join(lessons)).where(this))
    )


def success_rate(completed: int, goals: int) -> SuccessRate:
    """Return the share of goals that completed, with its Wilson interval."""
    rate = completed / goals if goals else None
    return SuccessRate(goals=goals, completed=completed, rate=rate, interval=wilson_interval(completed, goals))


def compare_rates(told: SuccessRate, untold: SuccessRate) -> tuple[float, tuple[float, float]] | None:
    """Return the difference between two rates with Newcombe's interval, or None where either has no goals."""
    if told.rate is None or untold.rate is None:
        return None
    difference = told.rate - untold.rate
    below = math.hypot(told.rate - told.interval[0], untold.interval[1] - untold.rate)
    above = math.hypot(told.interval[1] - told.rate, untold.rate - untold.interval[0])
    return difference, (difference - below, difference + above)


def usefulness_report(connection: Connection, namespace: str) -> UsefulnessReport:
    """Compare the success of goals that were told lessons with that of the rest, by the holdout if there is one."""
    arms = select(briefings.c.arm, briefings.c.outcome, func.count()).where(briefings.c.namespace == namespace)
    counts = Counter(
        {
            (arm, outcome): count
            for arm, outcome, count in connection.execute(arms.group_by(briefings.c.arm, briefings.c.outcome))
        }
    )

    def rate(*names: str) -> SuccessRate:
        completed, failed = (sum(counts[name, outcome] for name in names) for outcome in ("completed", "failed"))
        return success_rate(completed, completed + failed)

    is_trial = rate("withheld").goals > 0
    told, untold = (rate("drawn"), rate("withheld")) if is_trial else (rate("told", "drawn"), rate("empty"))
    difference, interval = compare_rates(told, untold) or (None, None)
    return UsefulnessReport(
        basis="holdout" if is_trial else "correlation",
        with_lessons=told,
        without_lessons=untold,
        difference=difference,
        difference_interval=interval,
    )
