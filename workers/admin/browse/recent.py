"""What has happened lately: the goals of each day, and the notices."""

from collections import Counter
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select

from workers.activity.recording import GOAL
from workers.activity.tables import activity
from workers.admin.browse.pages import PER_PAGE, Page, page_of_query
from workers.delivery.responses import Notice
from workers.delivery.tables import notices


class Day(NamedTuple):
    """How many goals completed, failed and had an uncertain outcome on one day."""

    day: date
    completed: int
    failed: int
    uncertain: int

    @property
    def goals(self) -> int:
        """How many ended in any way."""
        return self.completed + self.failed + self.uncertain


def goals_by_day(connection: Connection, namespace: str, *, today: date, days: int, zone: tzinfo) -> list[Day]:
    """Count the goals by their outcome on each of the last `days` local days, the oldest first."""
    dates = [today - timedelta(days=it) for it in range(days)]
    is_since = [activity.c.at >= datetime.combine(it, time.min, zone) for it in dates]
    days_ago = case(*zip(is_since, range(days), strict=True)).label("days_ago")
    outcome = case((activity.c.failed, "failed"), (activity.c.is_uncertain, "uncertain"), else_="completed")
    ended = select(days_ago, outcome.label("outcome")).filter_by(namespace=namespace, type=GOAL).where(is_since[-1])
    groups = ended.subquery().c
    rows = connection.execute(select(groups.days_ago, groups.outcome, func.count()).group_by(*groups))
    counts = Counter({(dates[ago], how): number for ago, how, number in rows})
    return [Day(it, counts[it, "completed"], counts[it, "failed"], counts[it, "uncertain"]) for it in reversed(dates)]


def latest_notices(connection: Connection, namespace: str, *, offset: int = 0, size: int = PER_PAGE) -> Page[Notice]:
    """Return a page of a namespace's notices, the latest first."""
    latest = select(notices).filter_by(namespace=namespace).order_by(notices.c.id.desc())
    return page_of_query(connection, latest, offset, lambda rows: [Notice(**it) for it in rows.mappings()], size=size)
