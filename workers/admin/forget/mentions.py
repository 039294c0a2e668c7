"""Clear forgotten words out of the records that quote them, and have no link to say so."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Table, func, select, tuple_, update

from workers.admin.forget.beliefs import remove_beliefs, remove_events
from workers.admin.forget.ledger import clear_proposals
from workers.admin.forget.quotes import Quotes, said_in, strings_in
from workers.admin.forget.records import remove_with_their_jobs
from workers.admin.forget.scope import BLANK, Removal
from workers.admin.ownership import owned_by
from workers.agents.tables import journal, purposes
from workers.beliefs.tables import beliefs, citations, entries, events, feeds
from workers.claims.tables import claims, trails
from workers.delivery.tables import dead_letters, jobs, messages, notices, trail
from workers.goals.filing import PROPOSAL_SIGNAL
from workers.goals.tables import aspirations, goals
from workers.hypotheses.tables import hypotheses, reviews, triggered_reviews
from workers.judgement.tables import model_replies
from workers.lessons.tables import briefings, lesson_changes, lessons, patterns
from workers.reflect import tables as reflect
from workers.reflect.proposals.proposals import PREFIX, QUESTION_PREFIX
from workers.spark.tables import skill_gaps
from workers.store.sql import in_pages

# A row that quotes in one of these columns is deleted.
_DELETED = {
    notices: ("subject_id", "text"),
    journal: ("text",),
    purposes: ("text",),
    triggered_reviews: ("subject", "category", "text"),
    model_replies: ("reply",),
    citations: ("url",),
    feeds: ("name",),
    reflect.observations: ("text", "fix", "steps"),
    reflect.patterns: ("label", "gist"),
    reflect.offers: ("label",),
}
_DELETED_WITH_THEIR_NOTICES = {
    patterns: ("gist", "conditions", "expected_outcome"),
    skill_gaps: ("gist", "steps"),
    goals: ("title", "description", "origin_signal", "outcomes"),
    aspirations: ("name", "category"),
}
# In these, only the value is.
_BLANKED = {
    trail: ("detail",),
    briefings: ("query",),
    lessons: ("status_reason", "title", "when_to_use"),
    lesson_changes: ("reason",),
    jobs: ("last_error", "waits_for"),
    dead_letters: ("reason",),
    hypotheses: ("outcome_detail", "dissent", "replay_note", "waits_for"),
    reflect.states: ("last_checked",),
}


def private_quotes(removal: Removal) -> Quotes:
    """The phrases that nothing else in the namespace says of its own accord."""
    quotes = Quotes(removal.texts)
    quotes.allow(_what_others_said(removal))
    return quotes


def _what_others_said(removal: Removal) -> Iterator[str]:
    namespace, is_going = removal.scope.namespace, removal.scope.its_messages
    others = select(messages.c.id).where(messages.c.namespace == namespace, ~is_going)
    replies = select(model_replies.c.reply).join(jobs).where(jobs.c.message_id.in_(others))
    for documents in (others.with_only_columns(messages.c.body), replies):
        for (document,) in removal.rows(documents):
            yield from said_in(document)
    columns = [lessons.c.text, hypotheses.c.claim, claims.c.claim, claims.c.subject, trails.c.evidence]
    for column in (*columns, entries.c.claim, entries.c.evidence):
        for row in removal.rows(select(column).where(owned_by(column.table, namespace))):
            yield from strings_in(tuple(row))
    # An agent may echo our own words: those of a goal that it claimed, or could have seen.
    handed: ColumnElement[bool] = goals.c.name.in_(select(messages.c.subject).where(is_going))
    if removal.scope.goal_id:  # An agent's imports and research may be older than its first message.
        handed |= goals.c.filed_at < select(func.min(messages.c.received_at)).where(is_going).scalar_subquery()
    for row in removal.rows(
        select(*goals.c["title", "description", "outcomes"]).filter_by(namespace=namespace).where(handed)
    ):
        yield from strings_in(tuple(row))


def _quoting(removal: Removal, quotes: Quotes, table: Table, *columns: str, keys_too: bool = False) -> list[Any]:
    """Their primary keys."""
    width = len(table.primary_key)
    read = select(*table.primary_key, *(table.c[name].label(f"{name}_") for name in columns))
    rows = removal.rows(read.where(owned_by(table, removal.scope.namespace)))
    return [row[:width] for row in rows if quotes.are_in(row[width:], keys_too=keys_too)]


def clear_mentions(removal: Removal, quotes: Quotes) -> None:
    clear_proposals(removal, quotes)
    remove_beliefs(removal, {node_id for _, node_id in _quoting(removal, quotes, beliefs, "claim", "subject")})
    remove_events(removal, [event_id for (event_id,) in _quoting(removal, quotes, events, "evidence")])
    signals = [f"{PROPOSAL_SIGNAL}{it}" for it in removal.names if it.startswith((PREFIX, QUESTION_PREFIX))]
    removal.delete_named(goals, goals.c.origin_signal.in_(signals))
    for table, columns in (_DELETED_WITH_THEIR_NOTICES | _DELETED).items():
        for page in in_pages(_quoting(removal, quotes, table, *columns)):
            these = tuple_(*table.primary_key).in_(page)
            if table in _DELETED_WITH_THEIR_NOTICES:
                removal.delete_named(table, these)
            else:
                removal.delete(table, these)
    for table, columns in {reviews: ("hypothesis", "results"), reflect.runs: ("line", "details", "held")}.items():
        quoting = _quoting(removal, quotes, table, *columns, keys_too=table is reviews)
        remove_with_their_jobs(removal, table, {row_id for (row_id,) in quoting})
    for table, columns in _BLANKED.items():
        for column in columns:
            for page in in_pages(_quoting(removal, quotes, table, column)):
                these = tuple_(*table.primary_key).in_(page)
                removal.change.connection.execute(update(table).where(these).values({column: BLANK}))
    removal.delete_each(notices.c.subject_id, removal.names)
