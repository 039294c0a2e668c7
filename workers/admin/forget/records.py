"""Remove messages, and the records that name them as their source."""

import json

from sqlalchemy import ColumnElement, delete, select, update

from workers.admin.forget.beliefs import withdraw_entries
from workers.admin.forget.predictions import remove_evidence, remove_hypotheses
from workers.admin.forget.quotes import said_in, strings_in
from workers.admin.forget.removal import Removal
from workers.admin.ownership import OWNED_TABLES, PrimaryKey, has_key
from workers.agents.tables import purposes
from workers.beliefs.feeds import CLAIMS
from workers.beliefs.tables import beliefs, entries, feeds
from workers.claims.tables import CHANGED, claims, trails
from workers.delivery.inbox import store_keys
from workers.delivery.kinds import FINISH_LONG_WRITE, JUDGE_CANDIDATES, REFLECT
from workers.delivery.tables import conflicts, dead_letters, jobs, messages
from workers.goals.aspirations import IS_ITS_GOAL
from workers.goals.tables import aspirations, goals
from workers.hypotheses.accuracy.advice import LAST_ADVICE
from workers.hypotheses.tables import hypotheses
from workers.judgement.tables import model_replies
from workers.lessons.bank.withdrawal import withdraw_evidence
from workers.lessons.conversation.decisions import withdraw_turns
from workers.lessons.tables import briefings, passages, patterns
from workers.lessons.tables import evidence as lesson_evidence
from workers.spark.tables import encounters, skill_gaps
from workers.store.declarations import OnForget, columns_that, table_rule
from workers.store.schema import counters


def remove_everything(removal: Removal) -> None:
    """Empty the namespace of all but its messages.

    Counters stay, so that no id comes to mean something else, and so does today's share of the budget.
    """
    # A message that has come since keeps its job. The others' jobs go with them.
    only = {jobs: [jobs.c.message_id.is_(None), jobs.c.task != FINISH_LONG_WRITE.task]}
    for table in reversed(OWNED_TABLES):
        if not table_rule(table).outlives_forget and table is not conflicts:
            removal.delete_in_pages(table, removal.keys(table, *only.get(table, ())))
    removal.delete_in_pages(counters, removal.keys(counters, counters.c.name.startswith(LAST_ADVICE)))


def collect_texts(removal: Removal, ids: list[int]) -> set[str]:
    """Return all that some messages and a language model's replies about them said, and delete their briefings."""
    said, told = set[str](), set()
    for (body,) in removal.rows(select(messages.c.body).where(messages.c.id.in_(ids))):
        said.update(said_in(body))
        told.add(json.loads(body).get("briefing_id"))
    replies = select(model_replies.c.reply).join(jobs).where(jobs.c.message_id.in_(ids))
    removal.texts.update(text for (reply,) in removal.rows(replies) for text in said_in(reply))
    its_own = briefings.c.namespace + "" == removal.scope.namespace
    removal.delete_exactly(briefings, briefings.c.id.in_(told - {None}), its_own)
    return said | removal.texts


def remove_what_rests_on_them(removal: Removal, ids: list[int]) -> None:
    """Remove the records that name some messages as their source."""
    emptied = withdraw_turns(removal.change, select(messages.c.id).where(messages.c.id.in_(ids)))
    is_theirs: ColumnElement[bool] = lesson_evidence.c.message_id.in_(ids)
    is_theirs = is_theirs | lesson_evidence.c.lesson_id.in_(emptied) if emptied else is_theirs
    removal.note_lessons(withdraw_evidence(removal.change, is_theirs))
    # Those of the rules that were stated later in their task.
    removal.delete_exactly(passages, passages.c.message_id.in_(ids))
    remove_hypotheses(removal, hypotheses.c.message_id.in_(ids))
    remove_evidence(removal, ids)
    for source in (patterns.c.first_message_id, goals.c.message_id, aspirations.c.message_id, purposes.c.message_id):
        removal.delete_exactly(source.table, source.in_(ids))
    connection = removal.change.connection
    met = connection.scalars(delete(encounters).where(encounters.c.message_id.in_(ids)).returning(encounters.c.gap_id))
    met_elsewhere = select(encounters.c.gap_id).where(encounters.c.gap_id == skill_gaps.c.id).exists()
    removal.delete_exactly(skill_gaps, skill_gaps.c.id.in_(set(met)), ~met_elsewhere)
    removal.delete(feeds, feeds.c.name.in_(select(entries.c.feed).where(entries.c.message_id.in_(ids))))
    withdraw_entries(removal, entries.c.message_id.in_(ids))


def refused_entries(removal: Removal) -> list[PrimaryKey]:
    """Return the keys of the dead letters in scope that are no valid message."""
    letters = select(*dead_letters.c["id", "subject", "body"]).filter_by(namespace=removal.scope.namespace, job_id=None)
    return [(it.id,) for it in removal.rows(letters) if removal.scope.covers_refused(it.subject, it.body)]


def remove_the_agents_own(removal: Removal, agent: str) -> None:
    """Remove what belongs to an agent with no message to say so, in transactions of its own."""
    removal.each_page(
        removal.keys(hypotheses, hypotheses.c.agent == agent),
        lambda page: remove_hypotheses(removal, has_key(hypotheses, page)),
    )
    for table in reversed(OWNED_TABLES):
        for column in columns_that(OnForget.DELETE_ROW_WITH_AGENT, table):
            removal.delete_in_pages(table, removal.keys(table, column == agent))
    removal.delete_in_pages(goals, removal.keys(goals, goals.c.handoff_from == agent))
    its_reflections = jobs.c.task.in_((REFLECT.task, JUDGE_CANDIDATES.task)), jobs.c.label == agent
    removal.delete_in_pages(jobs, removal.keys(jobs, *its_reflections))
    with removal.transaction():
        _let_go(removal, agent)
    with removal.transaction():
        _remove_research(removal, agent)


def _let_go(removal: Removal, agent: str) -> None:
    """Take an agent's name off the aspirations and goals that stay."""
    connection, namespace = removal.change.connection, removal.scope.namespace
    removal.delete(aspirations, aspirations.c.agent == agent, ~select(goals.c.id).where(IS_ITS_GOAL).exists())
    its_own = update(aspirations).filter_by(namespace=namespace, agent=agent)  # Others have goals under these.
    connection.execute(its_own.values(agent=None))
    connection.execute(update(goals).filter_by(namespace=namespace, handed_off_by=agent).values(handed_off_by=None))
    its_claims = goals.c.namespace == namespace, goals.c.claimed_by == agent
    connection.execute(update(goals).where(*its_claims).values(claimed_by=None, claim_expires_at=None))
    removal.delete(counters, counters.c.name == LAST_ADVICE + agent)


def _remove_research(removal: Removal, agent: str) -> None:
    """Remove an agent's research. A claim that another agent has brought evidence for passes to that agent."""
    its_evidence = select(trails.c.evidence).join(claims).where(claims.c.namespace == removal.scope.namespace)
    removal.texts.update(text for (text,) in removal.rows(its_evidence.where(trails.c.agent == agent)))
    removal.delete(trails, trails.c.agent == agent)
    successor = (
        select(trails.c.agent).where(trails.c.claim_id == claims.c.id).order_by(trails.c.id).limit(1).scalar_subquery()
    )
    its_own = claims.c.namespace == removal.scope.namespace, claims.c.agent == agent
    removal.change.connection.execute(update(claims).where(*its_own, successor.is_not(None)).values(agent=successor))
    removal.texts.update(
        strings_in([tuple(it) for it in removal.rows(select(*claims.c["subject", "claim"]).where(*its_own))])
    )
    removal.delete(claims, *its_own)
    # The next revision reads them anew, so they don't count as removed.
    removal.change.connection.execute(delete(entries).filter_by(namespace=removal.scope.namespace, feed=CLAIMS))
    others = update(claims).filter_by(namespace=removal.scope.namespace)
    removal.change.connection.execute(others.values(in_beliefs=CHANGED))
    researched = update(beliefs).where(beliefs.c.namespace == removal.scope.namespace, beliefs.c.subject != "")
    removal.change.connection.execute(researched.values(is_stale=True))


def leave_only_keys(removal: Removal, ids: list[int]) -> None:
    """Delete messages, which takes their jobs, trails and the like, and put back each key alone."""
    connection = removal.change.connection
    keys = connection.scalars(delete(messages).where(messages.c.id.in_(ids)).returning(messages.c.key)).all()
    store_keys(connection, removal.scope.namespace, keys)
    removal.counts[messages.name] += len(keys)
