"""Revise the beliefs in the service's store, for the claims whose evidence has changed."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from hotwash.messages import DEFAULT_NAME, BeliefsObserved
from hotwash.redaction import redact
from workers.beliefs import own_evidence
from workers.beliefs.entries import VALUE_NAMES, Entry
from workers.beliefs.events import Event, new_event
from workers.beliefs.feeds import MESSAGES, add_entries, queue_revision, replace_feed
from workers.beliefs.flags import flag_lessons
from workers.beliefs.fusion import Fusion, fuse
from workers.beliefs.links import STATUS_AFTER, set_link_status
from workers.beliefs.queries import confirmed_links, entries_for, list_beliefs
from workers.beliefs.responses import Flip, LinkAction, RunResult
from workers.beliefs.tables import beliefs, events
from workers.deeds import Deed
from workers.delivery.inbox import Stored
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import LINK_BELIEFS, VERIFY_CITATIONS
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.store.pacing import Pacer
from workers.store.sql import in_pages, read_counter, set_counter
from workers.store.transactions import Change, Store
from workers.wording import counted

CLAIMS_PER_TRANSACTION = 100
_MAX_SOURCES_NAMED = 10
_IS_WEIGHTED = "beliefs:weighted"
_LOG_EVENT = insert(events).returning(events.c.id)
_JUDGE = update(beliefs).filter_by(namespace=bindparam("its_namespace"), node_id=bindparam("its_id"))


def fusion_of(connection: Connection, namespace: str) -> Fusion:
    """Return the fusion mode that a namespace uses."""
    return Fusion.WEIGHTED if read_counter(connection, namespace, _IS_WEIGHTED) else Fusion.FAIL_CLOSED


def set_fusion(change: Change, fusion: Fusion) -> None:
    """Set a namespace's fusion mode, and have all its claims fused again if that is a change.

    The mode lasts, or beat's next turn would flip back what this one did.
    """
    if fusion is not fusion_of(change.connection, change.namespace):
        set_counter(change.connection, change.namespace, _IS_WEIGHTED, int(fusion is Fusion.WEIGHTED))
        change.connection.execute(update(beliefs).filter_by(namespace=change.namespace).values(is_stale=True))


def revise(change: Change, *, trigger: str) -> None:
    """Fuse again the claims whose entries have changed. Where there are many, a job goes on with the rest."""
    _revise_some(change, trigger=trigger)
    if _has_stale(change):
        queue_revision(change)


def _has_stale(change: Change) -> bool:
    stale = select(beliefs.c.node_id).filter_by(namespace=change.namespace, is_stale=True)
    return change.connection.scalar(stale.limit(1)) is not None


def _next_claims(change: Change) -> list[Row[*tuple[Any, ...]]]:
    """Return a page of the stale claims, and with them the claims that they are evidence for."""
    connection, ours = change.connection, select(beliefs).filter_by(namespace=change.namespace)
    first = ours.filter_by(is_stale=True).order_by(beliefs.c.node_id + "").limit(CLAIMS_PER_TRANSACTION)
    found = {row.node_id: row for row in connection.execute(first)}
    linked, changed = list(confirmed_links(connection, change.namespace)), set(found)
    while targets := {target for source, target, _ in linked if source in changed} - found.keys():
        rows = [
            row for page in in_pages(targets) for row in connection.execute(ours.where(beliefs.c.node_id.in_(page)))
        ]
        found |= {row.node_id: row for row in rows}
        changed = {row.node_id for row in rows if row.is_stale}
    return [found[it] for it in sorted(found)]


def _revise_some(change: Change, *, trigger: str) -> list[Event]:
    """Fuse again a page of the claims whose entries have changed, and return the new events."""
    connection, namespace = change.connection, change.namespace
    own_evidence.take_in_outcomes(change)
    own_evidence.take_in_research_claims(change)
    rows = _next_claims(change)
    said = entries_for(connection, namespace, {row.node_id for row in rows})
    fusion, new = fusion_of(connection, namespace), []
    for row in rows:
        verdict, event_id = fuse(said[row.node_id], fusion), row.event_id
        event = new_event(
            row.node_id, row.claim, said[row.node_id], verdict, was=row.truth_value, at=change.now, trigger=trigger
        )
        columns = event.model_dump(exclude={"schema_version", "record"})
        if verdict.truth_value != row.truth_value:
            event_id = connection.scalar(_LOG_EVENT, {**columns, "namespace": namespace})
            new.append(event)
        if verdict.is_escalated and not row.is_escalated:
            change.count(Deed.BELIEF_ESCALATED)
            text = _escalation_notice(row.claim, said[row.node_id])
            notify(change, "belief.escalated", agent=DEFAULT_NAME, subject_id=row.node_id, text=text)
        judged = {
            "truth_value": verdict.truth_value,
            "opinion": columns["to_opinion"],
            "is_escalated": verdict.is_escalated,
        }
        which = {"its_namespace": namespace, "its_id": row.node_id}
        connection.execute(_JUDGE, {**which, **judged, "event_id": event_id, "is_stale": False})
    change.count(Deed.BELIEF_WEIGHED, len(rows))
    change.count(Deed.BELIEF_CHANGED, len(new))
    flag_lessons(change, new)
    for kind in (LINK_BELIEFS, VERIFY_CITATIONS) if rows else ():
        enqueue_once(connection, kind, namespace=namespace, label="beliefs")
    return new


def _escalation_notice(claim: str, entries: Sequence[Entry]) -> str:
    """Tell the operator which sources say what about a claim, and where to see their evidence."""
    said = list(dict.fromkeys(f"{it.source} says {VALUE_NAMES[it.truth_value]}" for it in entries))
    sides = ", ".join(said[:_MAX_SOURCES_NAMED])
    return redact(
        f'Sources contradict each other on "{claim}": {sides}. `hotwash beliefs list --escalated` shows their evidence.'
    )


def run_on_the_store(store: Store, namespace: str, cause: Callable[[Change], object], *, trigger: str) -> RunResult:
    """Commit a change to the evidence, revise the beliefs in short transactions, and report what changed.

    If it is interrupted after the first, the claims that are left stay marked for the loop's next turn.
    """
    pacer, new = Pacer(partial(store.change, namespace)), list[Event]()
    with pacer.change() as change:
        cause(change)
        new += _revise_some(change, trigger=trigger)
        has_more = _has_stale(change)
    while has_more:
        with pacer.change() as change:
            new += _revise_some(change, trigger=trigger)
            has_more = _has_stale(change)
    with store.read() as connection:
        return _report(connection, namespace, new)


def _report(connection: Connection, namespace: str, new: list[Event]) -> RunResult:
    nodes, logged = (
        connection.execute(select(func.count()).where(it.c.namespace == namespace)).scalar_one()
        for it in (beliefs, events)
    )
    return RunResult(
        fusion=fusion_of(connection, namespace),
        nodes=nodes,
        events=logged,
        appended=len(new),
        flips=[Flip.of(event) for event in new if event.from_truth_value],
        escalated=list_beliefs(connection, namespace, escalated=True),
    )


def take_in_message(change: Change, stored: Stored[BeliefsObserved]) -> Decision:
    """Store the claims of a `beliefs.observed` message, and revise the beliefs.

    Each message has a turn of its own, so that the log does not depend on how messages fall into batches.
    """
    said, feed = list(map(Entry.of, stored.message.claims)), stored.message.feed
    outcome, detail = "recorded", f"It holds {counted(len(said), 'claim')}. `hotwash beliefs list` shows the verdicts."
    if feed is None:
        add_entries(change, MESSAGES, said, message_id=stored.id)
    elif not replace_feed(change, f"feed:{feed}", said, at=stored.at, message_id=stored.id):
        outcome, detail = "outdated", "A later state of this feed had already been applied."
    change.count(Deed.BELIEF_MESSAGE_READ)
    revise(change, trigger="beliefs.observed")
    return Decision(stored.id, "beliefs", outcome, detail)


def decide_on_link(change: Change, link_id: int, action: LinkAction) -> None:
    """Confirm or reject a link, and mark the beliefs that it touches for revision."""
    set_link_status(change, link_id, STATUS_AFTER[action])
