"""Keep how goals ended and what they were told, so that a lesson's goals can be compared with like ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select

from hotwash.experience import project_of
from hotwash.fields import DEFAULT_CATEGORY
from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored
from workers.judgement.words import digest, normalise, terms
from workers.lessons.bank.harm import GOALS_COMPARED, OutcomeComparison
from workers.lessons.rows import LessonRow
from workers.lessons.tables import in_group, lessons, outcomes, trials
from workers.statistics import Share
from workers.store.rows import all_of
from workers.store.sql import upsert
from workers.store.transactions import Change

RETRY_WITHIN = timedelta(hours=1)
ALIKE_FROM = 0.5
_KEY_LENGTH, _MAX_TITLE_LENGTH, _MAX_WORDS, _UNCATEGORISED_READ = 32, 300, 12, 1000


class _Ended(NamedTuple):
    message_id: int
    kind_key: str
    words: list[str] | None
    completed: bool


def _key(*parts: str) -> str:
    return digest(*parts)[:_KEY_LENGTH]


def keep_outcome(change: Change, completion: Stored[GoalCompleted]) -> bool:
    """Store how a goal ended, and return whether that was its first attempt.

    It is a retry where the last goal with its id failed, or one with its title failed a moment ago.
    """
    goal = completion.message
    project, title = project_of(goal) or "", goal.title[:_MAX_TITLE_LENGTH]
    keys = {
        "goal_key": _key(goal.agent, goal.goal_id),
        "task_key": _key(goal.agent, project, normalise(title)),
    }

    def follows_a_failure(key: str, *, within: timedelta | None) -> bool:
        same = select(*outcomes.c["completed", "at"]).where(outcomes.c[key] == keys[key])
        ours = same.where(outcomes.c.namespace + "" == change.namespace)
        last = change.connection.execute(ours.order_by(outcomes.c.message_id.desc()).limit(1)).first()
        return last is not None and not last.completed and (within is None or abs(completion.at - last.at) <= within)

    is_retry = follows_a_failure("task_key", within=RETRY_WITHIN) or (
        not goal.recurring and follows_a_failure("goal_key", within=None)
    )
    words = sorted({it for it in terms(title) if not it.isdigit()})[:_MAX_WORDS]
    row = {
        "message_id": completion.id,
        "namespace": change.namespace,
        "at": completion.at,
        "kind_key": _key(project, goal.category),
        "words": words if goal.category == DEFAULT_CATEGORY else None,
        "completed": goal.status == "completed",
        "is_retry": is_retry,
    }
    change.connection.execute(upsert(change.connection, outcomes).on_conflict_do_nothing(), {**row, **keys})
    return not is_retry


def keep_trials(change: Change, message_id: int, *, shown: Collection[int], used: Collection[int]) -> None:
    """Store which lessons a goal had. Where it only saw one, it counts neither with that lesson nor without it."""
    if rows := [{"lesson_id": it, "message_id": message_id, "counts": it in used} for it in {*shown, *used}]:
        change.connection.execute(upsert(change.connection, trials).on_conflict_do_nothing(), rows)


def are_alike(a: Collection[str], b: Collection[str]) -> bool:
    """Whether two titles' words name one kind of work. That decides among goals with no category."""
    return len(set(a) & set(b)) >= max(ALIKE_FROM * max(len(a), len(b)), 1)


def comparisons_for(change: Change, lesson: LessonRow) -> Iterator[OutcomeComparison]:
    """Yield a comparison for each project and category in which goals have followed a lesson."""
    is_its_trial = trials.c.lesson_id.in_(
        change.connection.scalars(select(lessons.c.id).where(in_group(lesson.id))).all()
    )
    ended = select(*outcomes.c[_Ended._fields]).where(~outcomes.c.is_retry)

    def latest(limit: int, goals: Select[*tuple[Any, ...]], by: ColumnElement[int]) -> Sequence[_Ended]:
        rows = all_of(_Ended, change.connection.execute(goals.order_by(by.desc()).limit(limit)))
        return list({it.message_id: it for it in rows}.values())  # A goal may have had two lessons of the group.

    followed = ended.join_from(trials, outcomes, trials.c.message_id == outcomes.c.message_id)
    had_it = select(trials.c.message_id).where(is_its_trial, trials.c.message_id == outcomes.c.message_id).exists()
    by_kind: dict[str, list[_Ended]] = defaultdict(list)
    for goal in latest(GOALS_COMPARED, followed.where(is_its_trial, trials.c.counts), trials.c.message_id):
        by_kind[goal.kind_key].append(goal)
    for kind, with_it in by_kind.items():
        titles = {frozenset(it.words) for it in with_it if it.words is not None}
        without_it = ended.where(outcomes.c.namespace == change.namespace, outcomes.c.kind_key == kind, ~had_it)
        others = latest(_UNCATEGORISED_READ if titles else GOALS_COMPARED, without_it, outcomes.c.message_id)
        like = [it for it in others if it.words is None or any(are_alike(it.words, title) for title in titles)]
        yield OutcomeComparison(_share(with_it), _share(like[:GOALS_COMPARED]))


def _share(goals: Sequence[_Ended]) -> Share:
    return Share(sum(it.completed for it in goals), len(goals))
