"""Remove forgotten predictions, and forgotten evidence from those that stay."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, select, update

from workers.admin.forget.beliefs import withdraw_entries
from workers.admin.forget.quotes import strings_in
from workers.admin.forget.removal import Removal
from workers.admin.forget.scope import BLANK
from workers.beliefs.own_evidence import place_of_outcome
from workers.beliefs.tables import entries
from workers.delivery.kinds import CHECK_HYPOTHESIS, EXPLAIN_MISS, RESEARCH_HYPOTHESIS, SETTLE_HYPOTHESIS
from workers.delivery.tables import jobs
from workers.hypotheses.queries import IS_HIT, by_name
from workers.hypotheses.rules.stages import Stage
from workers.hypotheses.tables import causes, evidence, hypotheses, triggered_reviews
from workers.knowledge.tables import records
from workers.lessons.bank.withdrawal import withdraw_evidence
from workers.lessons.tables import evidence as lesson_evidence
from workers.lessons.tables import lessons
from workers.store.sql import in_pages

_ABOUT_ONE = [it.task for it in (SETTLE_HYPOTHESIS, CHECK_HYPOTHESIS, RESEARCH_HYPOTHESIS, EXPLAIN_MISS)]


def remove_hypotheses(removal: Removal, condition: ColumnElement[bool]) -> None:
    """Delete hypotheses that a condition on ids names, with their jobs, beliefs and share of their agents' records."""
    connection, namespace = removal.change.connection, removal.scope.namespace
    doomed = select(hypotheses, IS_HIT.label("is_hit")).where(condition)
    if not (rows := connection.execute(doomed).all()):
        return
    for row in rows:
        removal.texts.update(strings_in([row.claim, row.reasoning, row.resolution_criteria]))
        its_own = {"namespace": namespace, "agent": row.agent, "category": row.category}
        if row.stage == Stage.RESOLVED and not removal.scope.whole_agent:
            less = {"total": records.c.total - 1, "hits": records.c.hits - int(bool(row.is_hit))}
            connection.execute(update(records).filter_by(**its_own).values(less))
        if row.reflected_at:
            counted = update(causes).filter_by(**its_own, cause=row.cause or "")
            connection.execute(counted.values(reflections=causes.c.reflections - 1))
    removal.delete(records, records.c.total <= 0)
    removal.delete(causes, causes.c.reflections <= 0)
    names = {row.name for row in rows}
    for page in in_pages(names):
        removal.delete(jobs, jobs.c.task.in_(_ABOUT_ONE), jobs.c.label.in_(page))
        removal.delete(evidence, evidence.c.message_id.is_(None), evidence.c.hypothesis.in_(page))
        withdraw_entries(removal, _from_outcomes(page))
    removal.delete_each(triggered_reviews.c.subject, names)
    removal.delete_exactly(hypotheses, condition)


def _from_outcomes(names: Iterable[str]) -> ColumnElement[bool]:
    return entries.c.place.in_([place_of_outcome(name) for name in names])


def remove_evidence(removal: Removal, ids: list[int]) -> None:
    """Delete the messages' evidence on predictions that stay, and what retells it. An outcome stands."""
    connection, is_theirs = removal.change.connection, evidence.c.message_id.in_(ids)
    theirs = connection.execute(select(*evidence.c["hypothesis", "source"]).where(is_theirs)).all()
    removal.delete_exactly(evidence, is_theirs)
    for row in by_name(connection, removal.scope.namespace, {it.hypothesis for it in theirs}).values():
        sources = {it.source for it in theirs if it.hypothesis == row.name}
        withdraw_entries(removal, _from_outcomes([row.name]) & entries.c.source.in_(sources))
        retold = {
            name: BLANK
            for name in ("outcome_detail", "dissent")
            if any(it in (getattr(row, name) or "") for it in sources)
        }
        if "outcome_detail" in retold and row.lessons:
            learned = select(lessons.c.id).where(lessons.c.namespace == row.namespace, lessons.c.name.in_(row.lessons))
            from_it = lesson_evidence.c.lesson_id.in_(learned) & (lesson_evidence.c.message_id == row.message_id)
            removal.note_lessons(withdraw_evidence(removal.change, from_it))
            removal.delete(jobs, jobs.c.task == EXPLAIN_MISS.task, jobs.c.label == row.name)
            connection.execute(update(hypotheses).filter_by(id=row.id).values(lessons=[]))
        if retold:
            connection.execute(update(hypotheses).filter_by(id=row.id).values(retold))
