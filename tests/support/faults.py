"""Publish through a storm of faults, then count what was applied."""

import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
from redis import RedisError

from hotwash import Client, ServiceUnavailable
from hotwash.stream import FIELD, STREAM
from tests.support import traffic
from tests.support.up import Up
from tests.support.waiting import until
from workers.delivery.kinds import QUEUES

# Longer than any client waits for an answer.
_FROZEN_SECONDS = 6


@dataclass
class Result:
    types: Counter
    """The distinct messages that were published."""
    published: int
    faults: Counter
    drain_seconds: float
    status: dict
    marks: Counter
    shared_support: int
    own_supports: Counter

    @property
    def distinct(self):
        return self.types.total()

    @property
    def is_exactly_once(self):
        counts, goals = self.status["messages"], self.types["goal.completed"]
        return (
            (counts["done"], counts["pending"], counts["dead"]) == (self.distinct, 0, 0)
            and self.marks == {(type_name, 1): count for type_name, count in self.types.items()}
            and (self.shared_support, self.own_supports) == (goals, {1: goals})
        )


@contextmanager
def second_machine(first):
    """Another intake, beat, API and three workers, on the first one's Redis and database."""
    shared = {name: value for name, value in first.settings.items() if not name.endswith(("port", "home"))}
    shared |= {"redis_url": first.info["redis_url"], "token": first.info["token"]}
    with Up(first.home.with_name("second"), **shared) as second:
        yield second


class _Faults:
    def __init__(self, ups, postgres, chance):
        self._ups, self._postgres, self._chance = ups, postgres, chance
        self._redis = ups[0].redis
        self.flushed = []
        """What a flush took before intake had stored it. That is all that Redis's loss may cost."""

    def by_name(self):
        killed = ("worker", "worker-spark", "worker-loops", "intake", "beat", "api", "redis")
        return {
            **{f"kill {name}": lambda name=name: os.kill(self._pid(name), signal.SIGKILL) for name in killed},
            "kill a pool child": lambda: self._chance.choice(psutil.Process(self._pid("worker")).children()).kill(),
            "delete the queues": self._delete_queued,
            "freeze Redis": self._freeze_redis,
            "flush Redis": self._flush_redis,
            **({"restart PostgreSQL": self._restart_postgresql} if self._postgres else {}),
        }

    def _pid(self, name):
        return self._chance.choice(self._ups).info["pids"][name]

    def _delete_queued(self):
        if not self._redis.delete(*QUEUES):
            raise LookupError  # Nothing was queued, so this was no fault yet.

    def _freeze_redis(self):
        redis = psutil.Process(self._pid("redis"))
        redis.suspend()
        time.sleep(_FROZEN_SECONDS)
        redis.resume()

    def _flush_redis(self):
        unread, _ = self._redis.pipeline().xrange(STREAM).flushall().execute()
        self.flushed += [fields[FIELD.encode()] for _, fields in unread]

    def _restart_postgresql(self):
        self._postgres.crash()
        self._postgres.start()


def _inflict(fault):
    """Its target may be down from the last fault, and then it waits for it."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with suppress(ProcessLookupError, psutil.Error, LookupError, RedisError):
            fault()
            return True
        time.sleep(0.005)
    return False


def _publish(ups, sent, *, at_least, interval, storm_is_over, seed):
    """Over Redis, and now and then through an API. Every tenth is a repeat."""
    chance, distinct = random.Random(seed), 0
    clients = [ups[0].client()] * 8 + [Client(up.info["url"], up.info["token"]) for up in ups]
    while len(sent) < at_least or not storm_is_over.is_set():
        is_repeat = len(sent) % 10 == 9
        number = chance.randrange(distinct) if is_repeat else distinct
        try:
            chance.choice(clients).publish(traffic.message(number))
        except ServiceUnavailable:  # As an agent would, it tries again.
            time.sleep(0.1)
            continue
        sent.append(number)
        distinct += not is_repeat
        storm_is_over.wait(interval)


def run(ups, postgres=None, *, messages, rounds, seed=0, pause=2.0):
    """Each round has every fault once. Publishing goes on until the last fault, and for at least `messages`."""
    chance = random.Random(seed)
    faults = _Faults(ups, postgres, chance)
    named = faults.by_name()
    plan = [name for _ in range(rounds) for name in chance.sample(sorted(named), len(named))]
    storm_is_over, sent = threading.Event(), []
    pace = {
        "at_least": messages,
        "interval": pause * len(plan) / messages,
        "storm_is_over": storm_is_over,
        "seed": seed,
    }
    publisher = threading.Thread(target=_publish, args=(ups, sent), kwargs=pace, daemon=True)
    publisher.start()
    inflicted = Counter()
    for name in plan:
        time.sleep(chance.uniform(0.5, 1.5) * pause)
        inflicted[name] += _inflict(named[name])
    last_fault = time.monotonic()
    storm_is_over.set()
    publisher.join()
    for body in faults.flushed:
        until(lambda body=body: _inflict(lambda: ups[0].redis.xadd(STREAM, {FIELD: body})))
    status = ups[0].settled(seconds=200)
    drain_seconds = time.monotonic() - last_fault
    with ups[0].store().read() as connection:
        applied = traffic.marks(connection), *traffic.supports(connection)
    return Result(traffic.types_of(set(sent)), len(sent), inflicted, drain_seconds, status, *applied)
