"""Brief an agent before a task and keep the receipt, or check one action against the guardrails."""

import random
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from sqlalchemy import Connection, insert, select
from sqlalchemy.exc import IntegrityError

from hotwash.briefing import DEFAULT_LIMIT, ActionCheck, Briefing, CheckRequest, RecalledLesson, RecallRequest
from hotwash.redaction import redact
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.meaning import Meaning
from workers.judgement.words import terms
from workers.lessons.citations import flags_on
from workers.lessons.extract.contrast import forbidden_act
from workers.lessons.queries import source_goals
from workers.lessons.recall.briefing import as_markdown, note_on, why_it_applies, within_budget
from workers.lessons.recall.index import Hit, LessonIndex
from workers.lessons.recall.patterns import matching_signatures
from workers.lessons.recall.ranking import is_close_enough_to_block
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import briefed, briefings, lessons
from workers.settings import Settings
from workers.store import clock
from workers.store.schema import namespaces
from workers.store.sql import IDS, read_revisions
from workers.store.transactions import Store

T = TypeVar("T")
MAX_QUERY_LENGTH = 10_000
_IN_USE_FOR = timedelta(days=7)
_NOTES_PER_LESSON = 2
_GUARDRAILS_CONSIDERED = 50
_WITH_LOSERS = (
    select(*lessons.c["id", "name", "kind", "text", "when_to_use", "category", "support", "status", "yields_to"])
    .where(lessons.c.id.in_(IDS) | (lessons.c.yields_to.in_(IDS) & (lessons.c.status == LessonStatus.CONTESTED)))
    .order_by(lessons.c.last_seen_at.desc())
)


def _again_if_purged(action: Callable[[], T]) -> T:
    """A lesson may be forgotten between the search and the reading of its row. The next search knows that."""
    try:
        return action()
    except (KeyError, IntegrityError):
        return action()


class Recaller:
    """Holds the indexes, so a process needs only one."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._model = embedding_model(settings.embedding_model)
        self._indexes: dict[str, LessonIndex] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self.chance = random.Random()

    def recall(self, request: RecallRequest) -> Briefing:
        return _again_if_purged(lambda: self._recall(request))

    def check(self, request: CheckRequest) -> ActionCheck:
        """No holdout applies here, and no receipt is kept."""
        return _again_if_purged(lambda: self._check(request))

    def _recall(self, request: RecallRequest) -> Briefing:
        query, embedder = redact(request.query)[:MAX_QUERY_LENGTH], self._model.get()
        vector = embedder.embed(query) if embedder else None
        with self._index(request.namespace, embedder) as index:
            hits = index.search(query, vector, agent=request.agent, category=request.category, limit=request.limit)
        arm = self._draw_arm(has_lessons=bool(hits))
        hits = [] if arm == "withheld" else hits
        with self._store.read() as connection:
            found = _describe(connection, hits, category=request.category)
            patterns = (
                []
                if arm == "withheld"
                else matching_signatures(connection, request.namespace, Meaning.of(query, embedder))
            )
        chosen = within_budget(found, patterns, tokens=self._settings.briefing_tokens)
        briefing = Briefing(
            briefing_id=uuid.uuid4().hex, lessons=chosen, patterns=patterns, markdown=as_markdown(chosen, patterns)
        )
        self._keep_receipt(briefing.briefing_id, query, request, hits, arm)
        return briefing

    def _check(self, request: CheckRequest) -> ActionCheck:
        action, embedder = redact(request.action)[:MAX_QUERY_LENGTH], self._model.get()
        vector = embedder.embed(action) if embedder else None
        with self._index(request.namespace, embedder) as index:
            hits = index.search(action, vector, agent=request.agent, limit=_GUARDRAILS_CONSIDERED, guardrails_only=True)
        with self._store.read() as connection:
            found = _describe(connection, hits, category=None)
        words = set(terms(action))
        blocking = [
            lesson
            for hit, lesson in zip(hits, found, strict=True)
            if hit.is_blocking
            and is_close_enough_to_block(
                cosine=hit.cosine, shared_words=len(hit.shared_words), names_the_act=forbidden_act(lesson.text) <= words
            )
        ]
        shown = [*blocking, *(it for it in found if it not in blocking)][:DEFAULT_LIMIT]
        return ActionCheck(verdict="block" if blocking else "warn" if hits else "allow", guardrails=shown)

    def warm_up(self) -> None:
        """Build the indexes that were in use lately, as a large bank's takes longer than a client waits."""
        lately = select(briefings.c.id).where(
            briefings.c.namespace == namespaces.c.name, briefings.c.at > clock.now() - _IN_USE_FOR
        )
        with self._store.read() as connection:
            in_use = connection.scalars(select(namespaces.c.name).where(lately.exists())).all()
        for namespace in in_use:
            with self._index(namespace, self._model.get(may_download=False)):
                pass

    def nearest(self, namespace: str, agent: str, text: str, *, limit: int) -> list[str]:
        """The texts of the lessons that would be recalled. No holdout applies, and no receipt is kept."""
        embedder = self._model.get()
        vector = embedder.embed(text) if embedder else None
        with self._index(namespace, embedder) as index:
            hits = index.search(text, vector, agent=agent, limit=limit)
        with self._store.read() as connection:
            return [lesson.text for lesson in _describe(connection, hits, category=None)]

    def _draw_arm(self, *, has_lessons: bool) -> str:
        """Only briefings that were `drawn` or `withheld` by chance can be compared as a trial."""
        if not has_lessons:
            return "empty"
        if not self._settings.holdout:
            return "told"
        return "withheld" if self.chance.random() < self._settings.holdout else "drawn"

    @contextmanager
    def _index(self, namespace: str, embedder: Embedder | None) -> Iterator[LessonIndex]:
        fingerprint = embedder.fingerprint if embedder else None
        with self._locks[namespace], self._store.read() as connection:
            revisions = read_revisions(connection, namespace)
            index = self._indexes.get(namespace)
            if index is None or index.fingerprint != fingerprint or not revisions.can_follow(index.revision):
                index = LessonIndex(namespace, fingerprint)
            if revisions.latest != index.revision:
                index.catch_up(connection, revisions.latest)
                self._indexes[namespace] = index
            yield index

    def _keep_receipt(
        self, briefing_id: str, query: str, request: RecallRequest, hits: Sequence[Hit], arm: str
    ) -> None:
        receipt = {
            "id": briefing_id,
            "namespace": request.namespace,
            "agent": request.agent,
            "query": query,
            "arm": arm,
        }
        shown = [
            {"briefing_id": briefing_id, "lesson_id": hit.lesson_id, "rank": rank} for rank, hit in enumerate(hits, 1)
        ]
        with self._store.write() as connection:
            connection.execute(insert(briefings), {**receipt, "at": clock.now()})
            if shown:
                connection.execute(insert(briefed), shown)


def _describe(connection: Connection, hits: Sequence[Hit], *, category: str | None) -> list[RecalledLesson]:
    if not hits:
        return []
    ids = [hit.lesson_id for hit in hits]
    rows = {row.id: row for row in connection.execute(_WITH_LOSERS, {"ids": [*ids, *(it.wording_id for it in hits)]})}
    goals, flags = source_goals(connection, ids), flags_on(connection, ids)
    described = []
    for hit in hits:
        lesson, wording = rows[hit.lesson_id], rows[hit.wording_id]
        losers = [it for it in rows.values() if it.status == LessonStatus.CONTESTED and it.yields_to == lesson.id]
        described.append(
            RecalledLesson(
                id=lesson.name,
                kind=lesson.kind,
                text=wording.text,
                when_to_use=wording.when_to_use,
                why=why_it_applies(hit, in_category=category if lesson.category == category else None),
                support=lesson.support,
                source_goals=goals[lesson.id],
                flags=flags[lesson.id][:_NOTES_PER_LESSON],
                contested=[note_on(it.name, it.text) for it in losers[:_NOTES_PER_LESSON]],
            )
        )
    return described
