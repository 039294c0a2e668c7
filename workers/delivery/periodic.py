"""Beat. It only inserts jobs, and keeps no state outside SQL."""

import logging
from datetime import datetime, time, timedelta, tzinfo
from typing import Any

from celery.beat import Scheduler
from celery.schedules import crontab
from sqlalchemy import Connection, select

from hotwash.messages import DEFAULT_NAME
from workers.delivery.backend import process_backend
from workers.delivery.due_work import namespaces_with_work
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import EMBED_BACKLOG, KINDS, JobKind
from workers.delivery.tables import schedules
from workers.delivery.wake import wake_dispatch
from workers.errors import describe_error
from workers.heartbeat import Heartbeat
from workers.settings import Settings
from workers.store.engine import is_outage
from workers.store.sql import DatabaseClock, ensure_namespaces, upsert

TICK_SECONDS = 2
_LONGEST_GAP_IN_DAYS = 40 * 366  # Between two 29ths of February that fall on the same day of the week.
_log = logging.getLogger(__name__)


def latest_slot(*, now: float, every: timedelta) -> int:
    """Return the epoch second at which the current period began. Slots that were missed collapse into it."""
    period = int(every.total_seconds())
    return int(now) // period * period


def latest_crontab_slot(*, now: float, schedule: crontab, zone: tzinfo) -> int:
    """Return the epoch second at which a crontab was last due by the wall clock.

    As in Celery, the month, the day of the month and the day of the week must all match. A time that a change of the
    clocks skips or repeats still fires once.
    """
    today = datetime.fromtimestamp(now, zone).date()
    for day in (today - timedelta(days=back) for back in range(_LONGEST_GAP_IN_DAYS)):
        is_its_date = day.month in schedule.month_of_year and day.day in schedule.day_of_month
        if is_its_date and day.isoweekday() % 7 in schedule.day_of_week:
            times = (time(hour, minute) for hour in schedule.hour for minute in schedule.minute)
            moments = (datetime.combine(day, it, zone).timestamp() for it in times)
            if past := [moment for moment in moments if moment <= now]:
                return int(max(past))
    raise ValueError(f"{schedule} names a date that never comes")


def fire(connection: Connection, name: str, kind: JobKind[Any], settings: Settings, *, slot: int) -> bool:
    """Queue a schedule's job in each namespace where it has work, unless some beat has done so for this slot."""
    claimed = connection.scalar(
        upsert(connection, schedules)
        .values(name=name, last_slot=slot)
        .on_conflict_do_update(index_elements=["name"], set_={"last_slot": slot}, where=schedules.c.last_slot < slot)
        .returning(schedules.c.name)
    )
    if claimed:
        queue_where_needed(connection, kind, settings, label=name)
    return claimed is not None


def queue_where_needed(
    connection: Connection, kind: JobKind[Any], settings: Settings, *, label: str | None = None
) -> None:
    """Queue a sweeping job in each namespace where it may have something to do."""
    for namespace in namespaces_with_work(connection, kind, settings):
        enqueue_once(connection, kind, namespace=namespace, label=label)


class JobScheduler(Scheduler):  # type: ignore[misc]
    """Celery's scheduler, made to insert jobs in place of sending tasks."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._backend = process_backend()
        self._heartbeat = Heartbeat(self._backend.settings.heartbeat_file)
        self._fired: dict[str, int] = {}
        super().__init__(*args, **kwargs)

    def tick(self, *_: Any, **__: Any) -> float:
        """Fire the schedules that are due, and return the seconds until the next look."""
        self._heartbeat.beat()
        try:
            self._fire_due()
        except Exception as error:
            if not is_outage(error):
                raise
            _log.warning("Waiting for the database: %s", describe_error(error))
        return TICK_SECONDS

    def _fire_due(self) -> None:
        store, settings = self._backend.store, self._backend.settings
        with store.read() as connection:
            now = connection.execute(select(DatabaseClock())).scalar_one()
        if not self._fired:  # The service has just started, perhaps with another embedding model.
            with store.write() as connection:
                queue_where_needed(connection, EMBED_BACKLOG, settings)
        for name, entry in self.app.conf.beat_schedule.items():
            if isinstance(schedule := entry["schedule"], crontab):
                slot = latest_crontab_slot(now=now, schedule=schedule, zone=settings.zone)
            else:
                slot = latest_slot(now=now, every=schedule)
            if self._fired.get(name) != slot:
                with store.write() as connection:
                    if settings.belief_workspaces or settings.belief_research:  # No message need ever name theirs.
                        ensure_namespaces(connection, [settings.namespace or DEFAULT_NAME])
                    fire(connection, name, KINDS[entry["task"]], settings, slot=slot)
                self._fired[name] = slot
                wake_dispatch(self._backend.redis)
