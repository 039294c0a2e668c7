"""The service's own code on a real database and a real Redis, stepped by hand so that a test controls the order."""

import itertools

from fastapi.testclient import TestClient
from sqlalchemy import func, select, update

from hotwash.envelope import seal
from tests.support.waiting import until
from workers.admin.tables import metadata
from workers.celery import TASK_MODULES
from workers.delivery import leases
from workers.delivery.inbox import store_messages
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import KINDS, RESOLVE_HYPOTHESES
from workers.delivery.runner import HANDLERS, run_batch
from workers.delivery.tables import jobs
from workers.interfaces.http.app import app_state, create_app
from workers.lessons.recall import query_embedding
from workers.store.sql import DatabaseClock

for module in TASK_MODULES:
    __import__(module)

query_embedding.PATIENCE_SECONDS = 60  # No test may depend on how busy the machine is.
TOKEN = "t" * 20
BENCH_SETTINGS = {"token": TOKEN, "embedding_model": "off", "entailment_model": "off"}
_APPS = []
_DUE = (
    select(jobs.c.task, jobs.c.namespace).where(jobs.c.state == "waiting", jobs.c.due_at <= DatabaseClock()).distinct()
)
_goal_numbers = itertools.count(1)


def goal(*lessons, **fields):
    """A completion with a new goal id, and these lessons as its findings."""
    findings = {"lessons": list(lessons), **fields.pop("findings", {})}
    return {"goal_id": f"goal-{next(_goal_numbers)}", "title": "Do the work", "findings": findings, **fields}


class Bench:
    stores_receipts_at_once = True

    def __init__(self, backend):
        self.backend, self.store, self.redis = backend, backend.store, backend.redis
        self.state = app_state(backend)
        if not _APPS:
            _APPS.append(create_app(backend))
        self.http = TestClient(self.serve, headers={"Authorization": f"Bearer {backend.settings.token}"})

    async def serve(self, scope, receive, send):
        """Building an app takes longer than most tests, so benches take turns with one."""
        _APPS[0].state = self.state
        await _APPS[0](scope, receive, send)
        assert not self.stores_receipts_at_once or self.state.recaller.receipts.flush(seconds=30)

    def accept(self, *messages):
        with self.store.write() as connection:
            return store_messages(connection, [seal(message) for message in messages])

    def lease(self, kind, namespace="default", seconds=60, **options):
        with self.store.write() as connection:
            return leases.grant(connection, kind, namespace=namespace, seconds=seconds, allow_suspect=True, **options)

    def run(self, lease, handler=None):
        return run_batch(self.backend, lease.token, handler or HANDLERS[lease.kind]).text

    def work(self, *kinds):
        """Run the jobs that are due, until there are none."""
        has_run, due = True, self._due()
        while has_run:
            has_run = False
            for kind in kinds or KINDS.values():
                for namespace in sorted(namespace for task, namespace in due if task == kind.task):
                    while (kind.task, namespace) in due and (lease := self.lease(kind, namespace)):
                        self.run(lease)
                        has_run, due = True, self._due()

    def _due(self):
        with self.store.read() as connection:
            return connection.execute(_DUE).all()

    def learn(self, *messages):
        self.accept(*messages)
        self.work()

    def make_due(self):
        with self.store.write() as connection:
            connection.execute(update(jobs).values(due_at=0))

    def rows(self, table, *conditions):
        with self.store.read() as connection:
            return connection.execute(select(table).where(*conditions).order_by(*table.primary_key)).all()

    def count(self, table):
        with self.store.read() as connection:
            return connection.scalar(select(func.count()).select_from(table))

    def get(self, path, **params):
        response = self.http.get(f"/v1/{path}", params=params)
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, path, **body):
        response = self.http.post(f"/v1/{path}", json=body)
        assert response.is_success, response.text
        return response.json()

    def recall(self, query, **options):
        return self.post("recall", query=query, **options)["lessons"]

    def decisions(self, goal_id, step):
        completions = self.get("explain", goal_id=goal_id)["completions"]
        return [it for completion in completions for it in completion["decisions"] if it["step"] == step]

    def spark(self, question, message=None, **findings):
        """Publish a completion, and return the outcome and the detail of each of that question's gates."""
        message = {**(message or goal()), "findings": findings}
        self.learn(message)
        return [(it["outcome"], it["detail"]) for it in self.decisions(message["goal_id"], question)]

    def review(self, mode="full-cycle", **options):
        """Run a review to its end, and return its results."""
        path = f"reviews/{self.post('reviews', mode=mode, **options)['id']}"
        return until(lambda: self.work() or ((it := self.get(path))["state"] == "done" and it["results"]))

    def sweep(self, *kinds):
        """What beat does each minute."""
        with self.store.write() as connection:
            enqueue_once(connection, RESOLVE_HYPOTHESES, namespace="default", label="resolve-hypotheses")
        self.work(*kinds)

    def hypothesis(self, name="h"):
        return self.get("hypothesis", id=name)

    def snapshot(self, *apart_from):
        """Every row of every table, but for those that only keep track of work."""
        bookkeeping = {"jobs", "namespaces", *apart_from}
        return {name: self.rows(table) for name, table in metadata.tables.items() if name not in bookkeeping}

    def statuses(self):
        return {lesson["text"]: lesson["status"] for lesson in self.get("lessons")}

    def notices(self):
        return [notice["kind"] for notice in self.get("notices")]

    def evolution(self):
        return [line["event"] for line in self.get("agents/journal", evolution=True)]
