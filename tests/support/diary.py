"""An agent's days on a bench, with the clock in the test's hands."""

import itertools
from datetime import UTC, datetime, timedelta

from tests.support.bench import goal
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import REFLECT_LOOP

MONDAY_NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class Diary:
    def __init__(self, bench):
        self.bench, self.now, self._numbers = bench, MONDAY_NOON, itertools.count(1)

    def wait(self, **span):
        self.now += timedelta(**span)

    def publish(self, type, days_ago=0, **fields):
        at = self.now - timedelta(days=days_ago)
        self.bench.accept({"type": type, "id": next(self._numbers), "at": at, **fields})

    def goal(self, days_ago=0, **fields):
        self.publish("goal.completed", days_ago, **goal(**fields))

    def session(self, *blockers, days_ago=0, **fields):
        fields.setdefault("session_id", f"s-{next(self._numbers)}")
        self.publish("session.closed", days_ago, blockers=list(blockers), **fields)

    def sessions(self, count, *blockers, **fields):
        """One a day, from tomorrow on."""
        for _ in range(count):
            self.wait(days=1)
            self.session(*blockers, **fields)

    def reflect(self, quick=False):
        self.bench.work()
        [run] = self.bench.post("reflections", quick=quick)
        self.bench.work()
        return self.bench.get(f"reflections/{run['id']}")

    def tick(self):
        self.bench.work()
        with self.bench.store.write() as connection:
            enqueue_once(connection, REFLECT_LOOP, namespace="default", label="reflect-loop")
        self.bench.work()

    def raised(self, quick=False):
        """What a run raises."""
        before = len(self.bench.get("proposals"))
        self.reflect(quick)
        return self.bench.get("proposals")[before:]

    def reasons(self, quick=False):
        return [it["reason"] for it in self.reflect(quick)["rulings"]]

    def accepted(self, blocker, days_apart=1, **fields):
        """A blocker of two sessions, graduated and accepted."""
        self.session(blocker, days_ago=days_apart, **fields)
        self.session(blocker, **fields)
        [question] = self.raised()
        return self.bench.post(f"proposals/{question['id']}/accept")["id"]

    def create(self, title, **fields):
        return self.bench.post("proposals", title=title, consequence="It hurts", change="Stop it", **fields)["id"]

    def status(self, name):
        return self.bench.get(f"proposals/{name}")["status"]

    def notices(self):
        return [kind for kind in self.bench.notices() if kind != "goal.filed"]
