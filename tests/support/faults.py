"""Publish through a storm of faults, then count what was applied."""

import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import psutil
from redis import RedisError
from sqlalchemy import func, select

from hotwash import ServiceUnavailable
from workers.agents.tables import journal
from workers.delivery.kinds import QUEUES
from workers.lessons.tables import lessons

SHARED_LESSON = "Always check the lock before a deploy."


@dataclass
class Result:
    distinct: int
    published: int
    faults: Counter
    drain_seconds: float
    status: dict
    own_supports: Counter
    """How many of the goals' own lessons have each support."""
    shared_support: int
    journal_lines: Counter
    """How many goals have each number of journal lines."""

    @property
    def is_exactly_once(self):
        counts = self.status["messages"]
        return (
            (counts["done"], counts["pending"], counts["dead"]) == (self.distinct, 0, 0)
            and self.own_supports == self.journal_lines == {1: self.distinct}
            and self.shared_support == self.distinct
        )


def _message(number):
    own = f"Shard {number} needs its cache warmed before traffic."
    return {"goal_id": f"g-{number}", "title": f"Deploy shard {number}", "findings": {"lessons": [own, SHARED_LESSON]}}


def _faults(up, postgres, chance):
    def kill(name):
        os.kill(up.info["pids"][name], signal.SIGKILL)

    def kill_pool_child():
        chance.choice(psutil.Process(up.info["pids"]["worker"]).children()).kill()

    def restart_postgresql():
        postgres.crash()
        postgres.start()

    faults = {
        "kill learn worker": lambda: kill("worker"),
        "kill spark worker": lambda: kill("worker-spark"),
        "kill pool child": kill_pool_child,
        "kill intake": lambda: kill("intake"),
        "kill Redis": lambda: kill("redis"),
        "delete queues": lambda: _delete_queued(up.redis),
    }
    return faults | ({"restart PostgreSQL": restart_postgresql} if postgres else {})


def _delete_queued(redis):
    if not redis.delete(*QUEUES):
        raise LookupError  # Nothing was queued, so this was no fault yet.


def _inflict(fault):
    """Its target may be down from the last fault, and then it waits for it."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with suppress(ProcessLookupError, psutil.Error, LookupError, RedisError):
            fault()
            return True
        time.sleep(0.005)
    return False


def run(up, postgres=None, *, messages, rounds, seed=0, pause=2.0):
    """Each round has every fault once. Publishing goes on until the last fault, and for at least `messages`."""
    chance = random.Random(seed)
    faults = _faults(up, postgres, chance)
    plan = [name for _ in range(rounds) for name in chance.sample(sorted(faults), len(faults))]
    interval = pause * len(plan) / messages
    storm_is_over = threading.Event()
    sent = []

    def publish():
        client, repeats = up.client(), random.Random(seed)
        distinct = 0
        while len(sent) < messages or not storm_is_over.is_set():
            is_repeat = len(sent) % 10 == 9
            number = repeats.randrange(distinct) if is_repeat else distinct
            try:
                client.publish(_message(number))
            except ServiceUnavailable:  # As an agent would, it tries again.
                time.sleep(0.1)
                continue
            sent.append(number)
            distinct += not is_repeat
            storm_is_over.wait(interval)

    publisher = threading.Thread(target=publish, daemon=True)
    publisher.start()
    inflicted = Counter()
    for name in plan:
        time.sleep(chance.uniform(0.5, 1.5) * pause)
        inflicted[name] += _inflict(faults[name])
    last_fault = time.monotonic()
    storm_is_over.set()
    publisher.join()
    status = up.settled(seconds=200)
    drain_seconds = time.monotonic() - last_fault

    with up.store().read() as connection:
        supports = dict(map(tuple, connection.execute(select(lessons.c.text, lessons.c.support))))
        lines = connection.scalars(select(func.count()).where(journal.c.event == "goal").group_by(journal.c.message_id))
        shared = supports.pop(SHARED_LESSON, 0)
        return Result(
            len(set(sent)),
            len(sent),
            inflicted,
            drain_seconds,
            status,
            Counter(supports.values()),
            shared,
            Counter(lines),
        )
