"""Fetch the addresses that evidence cites, where the operator allows it, to see that they exist."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import ColumnElement, Connection, select, update

from workers.beliefs.tables import citations
from workers.fetching import BadContent, Unreadable, fetch_url, may_fetch
from workers.store.transactions import Change

CITATIONS_PER_JOB, TRY_AGAIN_AFTER = 8, timedelta(days=1)


def is_due(now: datetime) -> ColumnElement[bool]:
    """Build the condition that a citation is unverified, and was not tried in the last day."""
    return ~citations.c.is_verified & (citations.c.tried_at.is_(None) | (citations.c.tried_at < now - TRY_AGAIN_AFTER))


def due_urls(connection: Connection, namespace: str, allowed: Sequence[str], *, now: datetime) -> list[str]:
    """Return one job's worth of the unverified URLs that may be fetched, and were not tried in the last day."""
    urls = connection.scalars(select(citations.c.url).filter_by(namespace=namespace).where(is_due(now))).all()
    return list(islice((url for url in urls if may_fetch(url, allowed)), CITATIONS_PER_JOB))


def verify(urls: Sequence[str], allowed: Sequence[str]) -> dict[str, bool]:
    """Fetch URLs side by side, and tell which exist. One that is too large or is not text, such as a PDF, does."""

    def exists(url: str) -> bool:
        try:
            fetch_url(url, allowed)
        except Unreadable as error:
            return isinstance(error, BadContent)
        return True

    with ThreadPoolExecutor(CITATIONS_PER_JOB) as pool:
        return dict(zip(urls, pool.map(exists, urls), strict=True))


def record_results(change: Change, results: Mapping[str, bool]) -> None:
    """Store which URLs were verified, and when they were tried."""
    for url, is_verified in results.items():
        this = update(citations).filter_by(namespace=change.namespace, url=url)
        change.connection.execute(this.values(is_verified=is_verified, tried_at=change.now))
