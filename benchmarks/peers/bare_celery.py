"""Celery as it comes, with a task that does nothing. Its queue is filled first, so only the worker is timed."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery

from benchmarks.meter import Run, family, metered
from tests.support.servers import RedisServer
from tests.support.up import ROOT

QUEUE = "nothing"
app = Celery("bare", set_as_current=False)
# With remote control on, the service's Flower would make it send events.
app.conf.update(task_ignore_result=True, task_default_queue=QUEUE, worker_enable_remote_control=False)


@app.task(name="nothing")
def nothing() -> None:
    pass


class BareCelery:
    def __init__(self, redis: RedisServer, worker: int) -> None:
        self._redis, self._worker = redis, worker

    def time(self, count: int) -> Run:
        processes = family([self._worker])
        for process in processes:
            process.send_signal(signal.SIGSTOP)
        with app.connection_for_write(self._redis.url) as connection:
            for _ in range(count):
                nothing.apply_async(connection=connection)
        with metered(count, [self._worker, self._redis.process.pid]) as run:
            for process in processes:
                process.send_signal(signal.SIGCONT)
            while self._redis.client.llen(QUEUE):
                time.sleep(0.05)
        return run


@contextmanager
def bare_celery(redis: RedisServer) -> Iterator[BareCelery]:
    options = [f"--concurrency={os.cpu_count()}", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    command = [sys.executable, "-m", "celery", "--quiet", "-A", __name__, "worker", *options]
    environment = os.environ | {"CELERY_BROKER_URL": redis.url, "C_FORCE_ROOT": "1"}
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
    ) as worker:
        try:
            peer = BareCelery(redis, worker.pid)
            peer.time(100)
            yield peer
        finally:
            worker.terminate()
