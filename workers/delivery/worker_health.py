"""What a worker's main process reports: that it makes progress, that it is idle, and that a pool child has died."""

import time
from contextlib import suppress
from typing import Any

from billiard.exceptions import TimeLimitExceeded, WorkerLostError
from celery import Celery, signals
from celery.worker import state
from redis import RedisError

from hotwash.stream import connect
from workers.delivery.idleness import Idleness, idle_file
from workers.delivery.wake import report_lost_lease
from workers.heartbeat import Heartbeat
from workers.settings import Settings


class WorkerHealth:
    """Follows Celery's signals to keep a worker's heartbeat, and to report the leases of dead children.

    It uses Redis alone: a database connection must not be open in a process that forks.
    """

    def __init__(self, app: Celery, settings: Settings) -> None:
        self._app = app
        self._redis = connect(settings.find_redis_url())
        self._heartbeat = Heartbeat(settings.heartbeat_file)
        self._tasks_seen = 0
        scheduled = {entry["task"] for entry in app.conf.beat_schedule.values()}
        self._idleness = Idleness(seconds=settings.idle_seconds, scheduled=scheduled, now=time.monotonic())
        self._sign_of_idleness = Heartbeat(settings.heartbeat_file and idle_file(settings.heartbeat_file))
        signals.worker_ready.connect(self._on_heartbeat, weak=False)
        signals.heartbeat_sent.connect(self._on_heartbeat, weak=False)
        signals.task_failure.connect(self._on_failure, weak=False)

    def _on_heartbeat(self, **_: Any) -> None:
        """Beat, unless the worker has stalled.

        An idle worker whose queues hold messages has stalled, though its event loop still turns.
        """
        seen, self._tasks_seen = self._tasks_seen, state.all_total_count[0]
        is_working = bool(state.active_requests) or seen != self._tasks_seen
        with suppress(RedisError):
            if is_working or not self._redis.exists(*self._app.amqp.queues.consume_from):
                self._heartbeat.beat()
                if self._idleness.has_lasted(state.total_count, is_working=is_working, now=time.monotonic()):
                    self._sign_of_idleness.beat()

    def _on_failure(self, task_id: str, exception: BaseException, **_: Any) -> None:
        if isinstance(exception, WorkerLostError | TimeLimitExceeded):
            report_lost_lease(self._redis, task_id)
