"""Brief an agent before a task, and keep the receipt."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, insert, select

from hotwash.briefing import Briefing, RecalledLesson, RecallRequest
from hotwash.redaction import redact
from workers.judgement.embeddings import embedding_model
from workers.lessons.briefing import as_markdown, why_it_applies, within_budget
from workers.lessons.index import Hit, LessonIndex
from workers.lessons.queries import source_goals
from workers.lessons.tables import briefed, briefings, lessons
from workers.settings import Settings
from workers.store.schema import namespaces
from workers.store.transactions import Store

MAX_QUERY_LENGTH = 10_000


class Recaller:
    """Holds the indexes, so a process needs only one."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._model = embedding_model(settings.embedding_model)
        self._indexes: dict[str, LessonIndex] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def recall(self, request: RecallRequest) -> Briefing:
        query = redact(request.query)[:MAX_QUERY_LENGTH]
        hits = self._search(query, request)
        with self._store.read() as connection:
            found = _describe(connection, hits, category=request.category)
        chosen = within_budget(found, tokens=self._settings.briefing_tokens)
        briefing = Briefing(briefing_id=uuid.uuid4().hex, lessons=chosen, markdown=as_markdown(chosen))
        self._keep_receipt(briefing.briefing_id, query, request, hits)
        return briefing

    def _search(self, query: str, request: RecallRequest) -> list[Hit]:
        embedder = self._model.get()
        fingerprint, vector = (embedder.fingerprint, embedder.embed(query)) if embedder else (None, None)
        namespace = request.namespace
        with self._locks[namespace], self._store.read() as connection:
            revision = connection.scalar(select(namespaces.c.revision).where(namespaces.c.name == namespace))
            if revision is None:
                return []
            index = self._indexes.get(namespace)
            # A revision that went back means that the database was restored.
            if index is None or index.fingerprint != fingerprint or revision < index.revision:
                index = self._indexes[namespace] = LessonIndex(namespace, fingerprint)
            if revision != index.revision:
                index.catch_up(connection, revision)
            return index.search(query, vector, agent=request.agent, category=request.category, limit=request.limit)

    def _keep_receipt(self, briefing_id: str, query: str, request: RecallRequest, hits: Sequence[Hit]) -> None:
        receipt = {"id": briefing_id, "namespace": request.namespace, "agent": request.agent, "query": query}
        shown = [
            {"briefing_id": briefing_id, "lesson_id": hit.lesson_id, "rank": rank} for rank, hit in enumerate(hits, 1)
        ]
        with self._store.write() as connection:
            connection.execute(insert(briefings), {**receipt, "at": datetime.now(UTC)})
            if shown:
                connection.execute(insert(briefed), shown)


def _describe(connection: Connection, hits: Sequence[Hit], *, category: str | None) -> list[RecalledLesson]:
    if not hits:
        return []
    ids = [hit.lesson_id for hit in hits]
    rows = {row.id: row for row in connection.execute(select(lessons).where(lessons.c.id.in_(ids)))}
    goals = source_goals(connection, ids)
    return [
        RecalledLesson(
            id=row.name,
            kind=row.kind,
            text=row.text,
            when_to_use=row.when_to_use,
            why=why_it_applies(hit, in_category=category if row.category == category else None),
            support=row.support,
            source_goals=goals[row.id],
        )
        for hit, row in ((hit, rows[hit.lesson_id]) for hit in hits)
    ]
