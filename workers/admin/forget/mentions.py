"""Clear forgotten words out of the records that quote them, and have no link to say so.

Which columns are searched, and what happens to a row that quotes, is declared on the columns.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from sqlalchemy import Column, ColumnElement, func, select, update

from workers.admin.forget.beliefs import remove_beliefs, remove_events
from workers.admin.forget.ledger import clear_proposals, operators_proposals
from workers.admin.forget.quotes import Quotes, said_in, strings_in
from workers.admin.forget.removal import Removal
from workers.admin.forget.scope import BLANK
from workers.admin.ownership import OWNED_TABLES, PrimaryKey, has_key, owned_by
from workers.beliefs.tables import beliefs, events
from workers.delivery.tables import jobs, messages, notices
from workers.goals.rules import PROPOSAL_SIGNAL
from workers.goals.tables import goals
from workers.judgement.tables import model_replies
from workers.reflect.proposals.proposals import PREFIX, QUESTION_PREFIX
from workers.store.declarations import OnForget, column_rule, columns_that


def private_quotes(removal: Removal) -> Quotes:
    """Return the phrases of the forgotten messages that nothing else in the namespace says of its own accord."""
    bodies = removal.rows(select(messages.c.body).where(removal.scope.its_messages))
    quotes = Quotes(removal.texts.union(chain.from_iterable(said_in(body) for (body,) in bodies)))
    quotes.allow(_what_others_said(removal))
    quotes.allow(operators_proposals(removal))
    quotes.allow(_what_we_said_first(removal))
    return quotes


def _what_others_said(removal: Removal) -> Iterator[str]:
    namespace = removal.scope.namespace
    others = select(messages.c.id).where(messages.c.namespace == namespace, ~removal.scope.its_messages)
    others = others.where(messages.c.id + 0 <= removal.scope.up_to)  # A late message may be a repeat of the same words.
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
    """Delete or blank whatever holds one of the quotes, and the notices about what has been deleted.

    The search holds no lock. The fence keeps what it has found from changing.
    """
    clear_proposals(removal, quotes)
    quoting = _quoting(removal, quotes, [beliefs.c.claim, beliefs.c.subject])
    removal.each_page(quoting, lambda page: remove_beliefs(removal, {node_id for _, node_id in page}))
    quoting = _quoting(removal, quotes, [events.c.evidence])
    removal.each_page(quoting, lambda page: remove_events(removal, [event_id for (event_id,) in page]))
    signals = [f"{PROPOSAL_SIGNAL}{it}" for it in removal.names if it.startswith((PREFIX, QUESTION_PREFIX))]
    removal.each_page(signals, partial(removal.delete_each, goals.c.origin_signal))
    for table in reversed(OWNED_TABLES):
        if columns := columns_that(OnForget.DELETE_ROW, table):
            removal.delete_in_pages(table, _quoting(removal, quotes, columns))
    for table in OWNED_TABLES:
        for column in columns_that(OnForget.BLANK_VALUE, table):
            removal.each_page(_quoting(removal, quotes, [column]), partial(_blank, removal, column))
    about = removal.rows(select(notices.c.id, notices.c.subject_id).filter_by(namespace=removal.scope.namespace))
    removal.delete_in_pages(notices, [(it.id,) for it in about if it.subject_id in removal.names])


def _blank(removal: Removal, column: Column[Any], keys: list[PrimaryKey]) -> None:
    removal.change.connection.execute(update(column.table).where(has_key(column.table, keys)).values({column: BLANK}))
