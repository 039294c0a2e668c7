"""Goals that recheck a lesson in doubt, and their verdicts."""

from collections.abc import Sequence

from workers.delivery.trail import Decision
from workers.goals.filing import NewGoal, Origin, file_goal
from workers.goals.records import drop_goals, filed_goal
from workers.goals.rules import RECHECK_SIGNAL
from workers.goals.tables import goals
from workers.judgement.judge import Judge
from workers.judgement.sentences import shorten
from workers.lessons.bank.doubt import take_verdict
from workers.lessons.citations import flags_on
from workers.lessons.lifecycle import load_all, survivor_of
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LessonRow
from workers.lessons.tables import lessons
from workers.spark.completions import Completion
from workers.store.transactions import Change

_MAX_QUOTED_LENGTH = 2000


def recheck_of(lesson: LessonRow, warnings: Sequence[str]) -> NewGoal:
    """Word the goal that decides whether a lesson still holds."""
    description = (
        f"{' '.join(warnings)} The lesson says: {shorten(lesson.text, _MAX_QUOTED_LENGTH)}\n"
        "Complete this goal with the verdict YES if the lesson still holds, or NO if it is wrong."
    )
    its_readers = [lesson.agent] if lesson.applies_to == "specific" else []
    return NewGoal(
        f"Investigate: recheck {lesson.name}",
        description,
        RECHECK_SIGNAL + lesson.name,
        participants=its_readers,
        may_be_deferred=True,
    )


def _lesson(change: Change, name: str) -> LessonRow | None:
    """Return the lesson with this id, or its survivor if it is merged. It may have been forgotten."""
    named = load_all(change, lessons.c.namespace == change.namespace, lessons.c.name == name)
    return survivor_of(change, named[0]) if named else None


def keep_recheck(change: Change, name: str, *, per_day: int) -> None:
    """File a recheck goal for a lesson that is in doubt, or drop that of one which is not."""
    lesson = _lesson(change, name)
    is_told = lesson and lesson.status == LessonStatus.ACTIVE
    if lesson and is_told and (warnings := flags_on(change.connection, [lesson.id])[lesson.id]):
        origin = Origin(lesson.name, lesson.agent, lesson.category, project=lesson.project)
        file_goal(change, recheck_of(lesson, warnings), origin, judged_by=Judge.LOCAL, per_day=per_day)
        return
    drop_goals(change, goals.c.origin_signal == RECHECK_SIGNAL + name, reason="The doubt has been decided.")


def record_recheck_verdicts(change: Change, reports: Sequence[Completion]) -> list[Decision]:
    """Decide the doubts that these filed goals were to recheck, and say what became of each lesson."""
    decisions = []
    for completion in reports:
        goal = completion.message
        filed = filed_goal(change, goal.goal_id)
        if not (filed and filed.origin_signal.startswith(RECHECK_SIGNAL)):
            continue
        if not (lesson := _lesson(change, filed.origin_signal.removeprefix(RECHECK_SIGNAL))):
            continue
        if lesson.status != LessonStatus.ACTIVE or not flags_on(change.connection, [lesson.id])[lesson.id]:
            outcome, detail = "no verdict on", "Its doubt had been decided already."
        elif goal.verdict not in ("YES", "NO") or goal.origin != "own-work":
            outcome, detail = "no verdict on", "It takes a verdict of YES or NO, from the agent's own work."
        else:
            holds = goal.verdict == "YES"
            outcome = take_verdict(change, lesson, holds=holds, goal_id=goal.goal_id)
            detail = f"The verdict is {goal.verdict}."
        decisions.append(Decision(completion.id, "recheck", outcome, detail, lesson.name))
    return decisions
