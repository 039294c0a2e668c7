"""Bring entries into the store. A feed's new entries replace its old ones, and that is how evidence is withdrawn."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, union, update

from hotwash.errors import NotFound, Refused
from hotwash.json_input import storable
from hotwash.messages import DEFAULT_NAME
from hotwash.redaction import redact
from workers.beliefs.citations import cited_urls
from workers.beliefs.entries import Entry, by_node
from workers.beliefs.responses import Feed
from workers.beliefs.rows import EntryRow
from workers.beliefs.tables import beliefs, citations, entries, feeds
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import REVISE_BELIEFS
from workers.delivery.notices import notify
from workers.store.paging import Window
from workers.store.rows import all_of, select_for
from workers.store.sql import in_pages, upsert
from workers.store.transactions import Change

HYPOTHESES, CLAIMS, SPARKS, MESSAGES = "hypotheses", "research claims", "sparks", "messages"


def masked(entry: Entry) -> Entry:
    """Return a copy of an entry that is fit to store, with its secrets masked."""
    texts: dict[str, Any] = {name: redact(storable(it)) for name, it in vars(entry).items() if isinstance(it, str)}
    return replace(entry, **texts)


def queue_revision(change: Change) -> None:
    """Queue a job to revise the namespace's beliefs, unless one is waiting."""
    enqueue_once(change.connection, REVISE_BELIEFS, namespace=change.namespace)


def mark_stale(change: Change, node_ids: Iterable[str]) -> None:
    """Mark claims to be fused again at the next revision."""
    for page in in_pages(node_ids):
        these = update(beliefs).where(beliefs.c.namespace == change.namespace, beliefs.c.node_id.in_(page))
        change.connection.execute(these.values(is_stale=True))


def add_entries(
    change: Change,
    feed: str,
    new: Sequence[Entry],
    *,
    message_id: int | None = None,
    subjects: Mapping[str, str] | None = None,
) -> None:
    """Store entries, which must already be masked, with their claims and the URLs that they cite.

    `subjects` gives the subject of each research claim, by its id.
    """
    if not new:
        return
    connection, namespace = change.connection, change.namespace
    rows = [{**vars(it), "node_id": it.node_id} for it in new]
    connection.execute(insert(entries).values(namespace=namespace, feed=feed, message_id=message_id), rows)
    claims = {it.node_id: it.claim for it in reversed(new)}
    unjudged = {"is_stale": True, "is_escalated": False, "embedded_by": "", "is_prediction": feed == HYPOTHESES}
    connection.execute(
        upsert(connection, beliefs)
        .values(namespace=namespace, **unjudged)
        .on_conflict_do_update(index_elements=beliefs.primary_key, set_={"is_stale": True}),
        [{"node_id": it, "claim": claim, "subject": (subjects or {}).get(it, "")} for it, claim in claims.items()],
    )
    if urls := [{"url": url} for url in {url for it in new for url in cited_urls(it.evidence or "")}]:
        noting = upsert(connection, citations).values(namespace=namespace, is_verified=False)
        connection.execute(noting.on_conflict_do_nothing(), urls)


def replace_feed(
    change: Change,
    feed: str,
    new: Sequence[Entry],
    *,
    at: datetime | None,
    unread: Sequence[str] = (),
    only: Collection[str] | None = None,
    **origin: Any,
) -> bool:
    """Replace a feed's entries with `new`, but keep those whose place starts with one of `unread`.

    With `only`, just the entries about those claims are replaced. Return False, and change nothing, where the feed has
    a later state than `at`. No `at` means just now.
    """
    connection = change.connection
    if at and (connection.scalar(select(feeds.c.at).filter_by(namespace=change.namespace, name=feed)) or at) > at:
        return False
    _note(change, feed, at=at or change.now, problem=None)
    rows = _entries_of(change, feed, only)
    old = [row for row in rows if not (unread and (row.place or "").startswith(tuple(unread)))]
    before, after = by_node(row.as_entry() for row in old), by_node(new)
    # All of a claim's entries go together, as their order can matter.
    changed = {node_id for node_id in before.keys() | after.keys() if before.get(node_id) != after.get(node_id)}
    for page in in_pages(row.id for row in old if row.node_id in changed):
        connection.execute(delete(entries).where(entries.c.id.in_(page)))
    mark_stale(change, changed - after.keys())
    add_entries(change, feed, [it for it in new if it.node_id in changed], **origin)
    return True


def _entries_of(change: Change, feed: str, node_ids: Collection[str] | None) -> list[EntryRow]:
    """Return a feed's entries about these claims, or all of them, in their order."""
    ours = select_for(EntryRow, entries).filter_by(namespace=change.namespace)
    parts = [ours.filter_by(feed=feed)]
    if node_ids is not None:
        parts = [ours.where(entries.c.feed + "" == feed, entries.c.node_id.in_(it)) for it in in_pages(node_ids)]
    rows = (row for it in parts for row in all_of(EntryRow, change.connection.execute(it)))
    return sorted(rows, key=lambda row: row.id)


def _note(change: Change, feed: str, **state: Any) -> None:
    """Create or update a feed's row."""
    noting = upsert(change.connection, feeds).values(
        {"namespace": change.namespace, "name": feed, "at": change.now} | state
    )
    change.connection.execute(noting.on_conflict_do_update(index_elements=feeds.primary_key, set_=state))


def note_unreadable(change: Change, feed: str, problem: str) -> None:
    """Record why a feed could not be read, and tell the operator if that is news. Its entries stay."""
    if change.connection.scalar(select(feeds.c.problem).filter_by(namespace=change.namespace, name=feed)) != problem:
        _note(change, feed, problem=problem)
        notify(
            change,
            "belief.feed_unreadable",
            agent=DEFAULT_NAME,
            subject_id=feed,
            text=f"{problem} Its earlier evidence still counts.",
        )


def withdraw_feed(change: Change, feed: str) -> None:
    """Delete a feed and its entries. Those that follow the store's own records are refused."""
    if feed in (HYPOTHESES, CLAIMS):
        raise Refused(f"'{feed}' follows the store's own records, so it cannot be withdrawn.")
    mentions = (
        select(it).where(it.table.c.namespace == change.namespace, it == feed) for it in (feeds.c.name, entries.c.feed)
    )
    if not any(change.connection.scalar(it.limit(1)) for it in mentions):
        raise NotFound(f"Namespace '{change.namespace}' has no feed '{feed}'. `hotwash beliefs feeds` lists them.")
    its_entries = delete(entries).filter_by(namespace=change.namespace, feed=feed)
    mark_stale(change, set(change.connection.scalars(its_entries.returning(entries.c.node_id))))
    change.connection.execute(delete(feeds).filter_by(namespace=change.namespace, name=feed))


def list_feeds(connection: Connection, namespace: str, page: Window) -> list[Feed]:
    """Return the feeds by name, each with its number of entries and any problem."""
    known = union(
        select(entries.c.feed).filter_by(namespace=namespace),
        select(feeds.c.name).where(feeds.c.namespace == namespace, feeds.c.name != CLAIMS),
    ).subquery()
    names = connection.scalars(page.of(select(known.c.feed).order_by(known.c.feed))).all()
    sizes = select(entries.c.feed, func.count()).filter_by(namespace=namespace).where(entries.c.feed.in_(names))
    counts = Counter({feed: size for feed, size in connection.execute(sizes.group_by(entries.c.feed))})  # noqa: C416
    noted = select(feeds).filter_by(namespace=namespace).where(feeds.c.name.in_(names))
    states = {row.name: row for row in connection.execute(noted)}
    return [
        Feed(name=name, entries=counts[name], at=it.at if (it := states.get(name)) else None, problem=it and it.problem)
        for name in names
    ]
