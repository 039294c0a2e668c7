"""The CPU that beat's tick takes over 1,000 idle agents, each of whose turn has come."""

import json
import statistics
import time
from datetime import UTC, datetime, timedelta

import psutil
from sqlalchemy import update

from benchmarks.common import service, show
from tests.support.up import Up
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import REFLECT_LOOP
from workers.delivery.wake import wake_dispatch
from workers.reflect.tables import states

AGENTS, TICKS = 1000, 5


def cpu_seconds(up: Up) -> float:
    return sum(sum(it.cpu_times()[:2]) for it in psutil.Process(up.process.pid).children(recursive=True))


def one_tick(up: Up) -> float:
    with up.store().write() as connection:
        connection.execute(update(states).values(last_run_at=datetime.now(UTC) - timedelta(days=2)))
        enqueue_once(connection, REFLECT_LOOP, namespace="default", label="reflect-loop")
        before = cpu_seconds(up)
    wake_dispatch(up.redis)
    time.sleep(1)
    up.settled()
    used = cpu_seconds(up) - before
    assert [it["verdict"] for it in up.get("reflections", limit=AGENTS)] == ["EMPTY"] * AGENTS
    return used


if __name__ == "__main__":
    with service() as up:
        closed = {"type": "session.closed", "session_id": "s", "at": str(datetime.now(UTC) - timedelta(days=20))}
        up.json("publish", "-", "--wait", stdin=json.dumps([{**closed, "agent": f"a{it}"} for it in range(AGENTS)]))
        up.http.post("/v1/reflections", json={}).raise_for_status()
        up.settled(seconds=600)
        seconds = statistics.median(one_tick(up) for _ in range(TICKS))
    show(f"CPU seconds of all processes, for a tick over {AGENTS:,} idle agents", round(seconds, 2))
