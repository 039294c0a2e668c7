"""Remove messages, and the records that name them as their source."""

import json

from sqlalchemy import delete, insert, select, update

from workers.admin.forget.beliefs import withdraw_entries
from workers.admin.forget.predictions import remove_evidence, remove_hypotheses
from workers.admin.forget.quotes import said_in, strings_in
from workers.admin.forget.scope import Removal
from workers.admin.ownership import OWNED_TABLES
from workers.agents.tables import purposes
from workers.beliefs.feeds import CLAIMS
from workers.beliefs.tables import beliefs, entries, feeds
from workers.claims.tables import CHANGED, claims, trails
from workers.delivery.kinds import JUDGE_CANDIDATES, REFLECT
from workers.delivery.tables import MessageState, dead_letters, jobs, messages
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
    """Empty the namespace.

    Counters stay, so that no id comes to mean something else, and so does today's share of the budget.
    """
    for table in reversed(OWNED_TABLES):
        if not table_rule(table).outlives_forget:
            removal.delete(table)
    removal.delete(counters, counters.c.name.startswith(LAST_ADVICE))


def collect_texts(removal: Removal) -> None:
    """Note all that the messages and a language model's replies about them said, and delete their briefings."""
    told = set()
    for (body,) in removal.rows(select(messages.c.body).where(removal.scope.its_messages)):
        removal.texts.update(said_in(body))
        told.add(json.loads(body).get("briefing_id"))
    replies = select(model_replies.c.reply).join(jobs).where(jobs.c.message_id.in_(removal.message_ids))
    removal.texts.update(text for (reply,) in removal.rows(replies) for text in said_in(reply))
    removal.delete_each(briefings.c.id, told - {None})


def remove_what_rests_on_them(removal: Removal) -> None:
    """Remove the records that name the messages as their source."""
    ids, agent = removal.message_ids, removal.scope.whole_agent
    is_emptied = lesson_evidence.c.lesson_id.in_(withdraw_turns(removal.change, ids))
    removal.note_lessons(withdraw_evidence(removal.change, lesson_evidence.c.message_id.in_(ids) | is_emptied))
    removal.delete(passages, passages.c.message_id.in_(ids))  # Of the rules that were stated later in their task.
    is_its_hypothesis = hypotheses.c.message_id.in_(ids)
    remove_hypotheses(removal, is_its_hypothesis | (hypotheses.c.agent == agent) if agent else is_its_hypothesis)
    remove_evidence(removal)
    removal.delete(patterns, patterns.c.first_message_id.in_(ids))
    removal.delete(goals, goals.c.message_id.in_(ids))
    removal.delete(aspirations, aspirations.c.message_id.in_(ids))
    removal.delete(purposes, purposes.c.message_id.in_(ids))
    met_here = select(encounters.c.gap_id).where(encounters.c.message_id.in_(ids))
    met_elsewhere = select(encounters.c.gap_id).where(encounters.c.message_id.not_in(ids))
    removal.delete(skill_gaps, skill_gaps.c.id.in_(met_here) & skill_gaps.c.id.not_in(met_elsewhere))
    removal.delete(feeds, feeds.c.name.in_(select(entries.c.feed).where(entries.c.message_id.in_(ids))))
    withdraw_entries(removal, entries.c.message_id.in_(ids))
    _remove_refused_entries(removal)


def _remove_refused_entries(removal: Removal) -> None:
    letters = select(*dead_letters.c["id", "subject", "body"]).filter_by(namespace=removal.scope.namespace, job_id=None)
    doomed = [it.id for it in removal.rows(letters) if removal.scope.covers_refused(it.subject, it.body)]
    removal.delete_each(dead_letters.c.id, doomed)


def remove_the_agents_own(removal: Removal, agent: str) -> None:
    """Remove what belongs to an agent with no message to say so."""
    connection, namespace = removal.change.connection, removal.scope.namespace
    for table in reversed(OWNED_TABLES):
        for column in columns_that(OnForget.DELETE_ROW_WITH_AGENT, table):
            removal.delete(table, column == agent)
    removal.delete(goals, goals.c.handoff_from == agent)
    removal.delete(aspirations, aspirations.c.agent == agent, ~select(goals.c.id).where(IS_ITS_GOAL).exists())
    its_own = update(aspirations).filter_by(namespace=namespace, agent=agent)  # Others have goals under these.
    connection.execute(its_own.values(agent=None))
    connection.execute(update(goals).filter_by(namespace=namespace, handed_off_by=agent).values(handed_off_by=None))
    its_claims = goals.c.namespace == namespace, goals.c.claimed_by == agent
    connection.execute(update(goals).where(*its_claims).values(claimed_by=None, claim_expires_at=None))
    removal.delete(counters, counters.c.name == LAST_ADVICE + agent)
    removal.delete(jobs, jobs.c.task.in_((REFLECT.task, JUDGE_CANDIDATES.task)), jobs.c.label == agent)
    _remove_research(removal, agent)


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


def leave_only_keys(removal: Removal) -> None:
    """Delete the messages, which takes their jobs, trails and the like, and put back each key alone."""
    connection, now = removal.change.connection, removal.change.now
    keys = connection.scalars(delete(messages).where(removal.scope.its_messages).returning(messages.c.key)).all()
    blank = dict.fromkeys(("content_hash", "agent", "type", "subject", "body"), "")
    tombstone = {"namespace": removal.scope.namespace, "state": MessageState.FORGOTTEN, "warnings": [], **blank}
    if keys:
        connection.execute(insert(messages).values(**tombstone, at=now, received_at=now), [{"key": it} for it in keys])
    removal.counts[messages.name] += len(keys)
