"""Clear forgotten words out of the records that quote them, and have no link to say so.

Which columns are searched, and what happens to a row that quotes, is declared on the columns.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, func, select, tuple_, update

from workers.admin.forget.beliefs import remove_beliefs, remove_events
from workers.admin.forget.ledger import clear_proposals, operators_proposals
from workers.admin.forget.quotes import Quotes, said_in, strings_in
from workers.admin.forget.scope import BLANK, Removal
from workers.admin.ownership import OWNED_TABLES, owned_by
from workers.beliefs.tables import beliefs, events
from workers.delivery.tables import jobs, messages, notices
from workers.goals.rules import PROPOSAL_SIGNAL
from workers.goals.tables import goals
from workers.judgement.tables import model_replies
from workers.reflect.proposals.proposals import PREFIX, QUESTION_PREFIX
from workers.store.declarations import OnForget, column_rule, columns_that
from workers.store.sql import in_pages

PrimaryKey = tuple[Any, ...]


def private_quotes(removal: Removal) -> Quotes:
    """Return the phrases of the forgotten messages that nothing else in the namespace says of its own accord."""
    quotes = Quotes(removal.texts)
    quotes.allow(_what_others_said(removal))
    quotes.allow(operators_proposals(removal))
    quotes.allow(_what_we_said_first(removal))
    return quotes


def _what_others_said(removal: Removal) -> Iterator[str]:
    namespace = removal.scope.namespace
    others = select(messages.c.id).where(messages.c.namespace == namespace, ~removal.scope.its_messages)
    replies = select(model_replies.c.reply).join(jobs).where(jobs.c.message_id.in_(others))
    for documents in (others.with_only_columns(messages.c.body), replies):
        for (document,) in removal.rows(documents):
            yield from said_in(document)
    for column in (column for table in OWNED_TABLES for column in table.c):
        if (rule := column_rule(column)) and rule.speaks_for_itself:
            for row in removal.rows(select(column).where(owned_by(column.table, namespace))):
                yield from strings_in(tuple(row))


def _what_we_said_first(removal: Removal) -> Iterator[str]:
    """Yield our own words that an agent may have echoed: the goals that it claimed, and all that it could have seen."""
    namespace, is_going = removal.scope.namespace, removal.scope.its_messages
    handed: ColumnElement[bool] = goals.c.name.in_(select(messages.c.subject).where(is_going))
    if removal.scope.goal_id:  # An agent's imports and research may be older than its first message.
        first_received = select(func.min(messages.c.received_at)).where(is_going).scalar_subquery()
        handed |= goals.c.filed_at < first_received
        earlier = select(notices.c.text).filter_by(namespace=namespace).where(notices.c.at < first_received)
        yield from (text for (text,) in removal.rows(earlier))
    wording = select(*goals.c["title", "description", "outcomes"]).filter_by(namespace=namespace)
    for row in removal.rows(wording.where(handed)):
        yield from strings_in(tuple(row))


def _quoting(removal: Removal, quotes: Quotes, columns: Sequence[Column[Any]]) -> list[PrimaryKey]:
    """Return the primary keys of the rows that quote in any of these columns of one table."""
    table = columns[0].table
    width, keys_too = len(table.primary_key), any(rule.keys_too for rule in filter(None, map(column_rule, columns)))
    read = select(*table.primary_key, *(column.label(f"{column.name}_") for column in columns))
    rows = removal.rows(read.where(owned_by(table, removal.scope.namespace)))
    return [tuple(row[:width]) for row in rows if quotes.are_in(row[width:], keys_too=keys_too)]


def clear_mentions(removal: Removal, quotes: Quotes) -> None:
    """Delete or blank whatever holds one of the quotes, and the notices about what has been deleted."""
    clear_proposals(removal, quotes)
    remove_beliefs(removal, {node_id for _, node_id in _quoting(removal, quotes, [beliefs.c.claim, beliefs.c.subject])})
    remove_events(removal, [event_id for (event_id,) in _quoting(removal, quotes, [events.c.evidence])])
    signals = [f"{PROPOSAL_SIGNAL}{it}" for it in removal.names if it.startswith((PREFIX, QUESTION_PREFIX))]
    removal.delete(goals, goals.c.origin_signal.in_(signals))
    for table in reversed(OWNED_TABLES):
        if columns := columns_that(OnForget.DELETE_ROW, table):
            for page in in_pages(_quoting(removal, quotes, columns)):
                removal.delete(table, tuple_(*table.primary_key).in_(page))
    for table in OWNED_TABLES:
        for column in columns_that(OnForget.BLANK_VALUE, table):
            for page in in_pages(_quoting(removal, quotes, [column])):
                these = tuple_(*table.primary_key).in_(page)
                removal.change.connection.execute(update(table).where(these).values({column: BLANK}))
    removal.delete_each(notices.c.subject_id, removal.names)
