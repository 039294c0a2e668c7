"""Routes for the beliefs in the store."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, FailFast, Field

from hotwash.fields import MAX_INDEXED_BYTES, Name, Text, Time, within_bytes
from hotwash.messages import DEFAULT_NAME, AnyCaseTruthValue, BeliefClaim
from workers.beliefs import feeds, links, queries, revising
from workers.beliefs.entries import Entry
from workers.beliefs.fusion import Fusion
from workers.beliefs.responses import Belief, BeliefLink, Feed, Flip, LinkAction, RunResult
from workers.delivery.backend import Backend
from workers.delivery.wake import wake_dispatch
from workers.interfaces.http.access import AGENT, OPERATOR, allow
from workers.interfaces.http.context import (
    PAGE_SIZE,
    After,
    Filter,
    Limit,
    Namespace,
    Page,
    Reader,
    RecordId,
    TheBackend,
)
from workers.interfaces.http.responses import LoggedEvent
from workers.store import clock
from workers.store.transactions import Change

router = APIRouter(prefix="/beliefs", tags=["beliefs"])

FeedName = Annotated[Text, Field(max_length=1000)]


class GivenEntry(BeliefClaim):
    place: Text | None = None
    is_annotation: bool = False


# These lists fail fast, as the errors of a million entries would fill the memory.
class GivenFeed(BaseModel):
    name: Annotated[FeedName, Field(pattern=r"^(workspace|research|feed):"), within_bytes(MAX_INDEXED_BYTES)]
    entries: Annotated[list[GivenEntry], FailFast()]
    """The feed's evidence, which replaces what it had."""
    unread: Annotated[list[str], FailFast()] = []
    """Prefixes of places that could not be read, whose entries stay."""


class RunRequest(BaseModel):
    feeds: Annotated[list[GivenFeed], FailFast()] = []
    trigger: Name = "loop"
    fusion: Fusion | None = None
    """How to fuse the evidence. It stays the namespace's mode."""


class Withdrawal(BaseModel):
    feed: FeedName


def _revised(backend: Backend, namespace: str, cause: Callable[[Change], object], *, trigger: str) -> RunResult:
    result = revising.run_on_the_store(backend.store, namespace, cause, trigger=trigger)
    wake_dispatch(backend.redis)
    return result


@router.post("/run", dependencies=[allow(OPERATOR)])
def run(given: RunRequest, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> RunResult:
    """Replace the evidence of the given feeds, and revise the beliefs."""
    said = [
        [feeds.masked(Entry(**it.model_dump(include=set(GivenEntry.model_fields)))) for it in feed.entries]
        for feed in given.feeds
    ]

    def take_in(change: Change) -> None:
        if given.fusion:
            revising.set_fusion(change, given.fusion)
        for feed, entries in zip(given.feeds, said, strict=True):
            feeds.replace_feed(change, feed.name, entries, at=None, unread=feed.unread)

    return _revised(backend, namespace, take_in, trigger=given.trigger)


@router.get("", dependencies=[allow(AGENT)])
def list_beliefs(
    connection: Reader,
    namespace: Namespace = DEFAULT_NAME,
    escalated: bool = False,
    value: Annotated[AnyCaseTruthValue | None, Query()] = None,
    after: Filter = None,
    limit: Limit = PAGE_SIZE,
) -> list[Belief]:
    """List the beliefs with their current verdicts. For the next page, give the last id as `after`."""
    return queries.list_beliefs(connection, namespace, escalated=escalated, value=value, after=after, limit=limit)


@router.get("/at", dependencies=[allow(AGENT)])
def beliefs_at(
    connection: Reader, page: Page, time: Annotated[Time, Query()], namespace: Namespace = DEFAULT_NAME
) -> list[Belief]:
    """List what was believed at a time."""
    return queries.beliefs_at(connection, namespace, time, page=page)


@router.get("/diff", dependencies=[allow(AGENT)])
def flips_between(
    connection: Reader,
    page: Page,
    start: Annotated[Time, Query()],
    end: Annotated[Time | None, Query()] = None,
    namespace: Namespace = DEFAULT_NAME,
) -> list[Flip]:
    """List the verdicts that changed between two times."""
    return list(map(Flip.of, queries.events_between(connection, namespace, start, end or clock.now(), page=page)))


@router.get("/events", dependencies=[allow(AGENT)])
def read_log(
    connection: Reader, namespace: Namespace = DEFAULT_NAME, after: After = 0, limit: Limit = PAGE_SIZE
) -> list[LoggedEvent]:
    """Read the log of verdicts. For the next page, give the last id as `after`."""
    return [
        LoggedEvent(id=it, event=event)
        for it, event in queries.read_events(connection, namespace, after=after, limit=limit)
    ]


@router.get("/feeds", dependencies=[allow(AGENT)])
def list_feeds(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[Feed]:
    """List the sources of the evidence."""
    return feeds.list_feeds(connection, namespace, page)


@router.post("/withdraw", dependencies=[allow(OPERATOR)])
def withdraw(given: Withdrawal, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> RunResult:
    """Take all of a feed's evidence out, and revise the beliefs."""
    return _revised(backend, namespace, lambda change: feeds.withdraw_feed(change, given.feed), trigger="withdrawal")


@router.get("/links", dependencies=[allow(AGENT)])
def list_links(connection: Reader, page: Page, namespace: Namespace = DEFAULT_NAME) -> list[BeliefLink]:
    """List the claims that seem to entail or contradict each other."""
    return links.list_links(connection, namespace, page=page)


@router.post("/links/{link_id}/{action}", dependencies=[allow(OPERATOR)])
def decide_link(
    link_id: RecordId, action: LinkAction, backend: TheBackend, namespace: Namespace = DEFAULT_NAME
) -> RunResult:
    """Confirm or reject a link between two claims, and revise the beliefs."""
    return _revised(backend, namespace, lambda change: revising.decide_on_link(change, link_id, action), trigger="link")
