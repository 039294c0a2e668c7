"""Brief an agent before a task and keep the receipt, or check one action against the guardrails."""

import random
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import chain
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from hotwash.briefing import ActionCheck, Briefing, CheckRequest, RecallRequest
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.meaning import Meaning
from workers.judgement.speech.user import is_worth_a_note
from workers.lessons.keys import session_key
from workers.lessons.recall.briefing import as_markdown, within_budget
from workers.lessons.recall.checker import Checker, Warn
from workers.lessons.recall.describing import describe
from workers.lessons.recall.index import Asker, Hit, LessonIndex, QueryPart
from workers.lessons.recall.patterns import matching_signatures
from workers.lessons.recall.query import masked_query, query_parts
from workers.lessons.recall.receipts import Receipt, answered_elsewhere, keep_receipt, taught_by, told_to
from workers.lessons.recall.selection import MAX_PINNED, Topic, clear_matches, new_topics, to_tell
from workers.lessons.tables import briefings
from workers.settings import Settings
from workers.store import clock
from workers.store.schema import namespaces
from workers.store.sql import read_revisions
from workers.store.transactions import Store

T = TypeVar("T")
_IN_USE_FOR = timedelta(days=7)
_GUARDRAILS_CONSIDERED = 50
# Beyond the limit, for those that turn out to repeat another.
_SPARE_HITS = 2
# A session's hits are ranked again, by their strength.
_RERANKED = 10
_OWN_LESSONS_READ = 20


def _again_if_purged(action: Callable[[], T]) -> T:
    """Try once more if a lesson was forgotten between the search and the reading of its row."""
    try:
        return action()
    except (KeyError, IntegrityError):
        return action()


class Recaller:
    """Answers recalls and checks. It holds the indexes, so a process needs only one."""

    def __init__(self, store: Store, settings: Settings, warn: Warn | None = None) -> None:
        self._store, self._settings = store, settings
        self._model = embedding_model(settings.embedding_model)
        self._indexes: dict[str, LessonIndex] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._checker = Checker(store, self._guardrails_about, warn)
        self.chance = random.Random()

    def recall(self, request: RecallRequest) -> Briefing:
        """Return the lessons that apply to a task, and keep the receipt."""
        return _again_if_purged(lambda: self._recall(request))

    def check(self, request: CheckRequest) -> ActionCheck:
        """Return the guardrails that an action runs into. No holdout applies here."""
        return _again_if_purged(lambda: self._checker.check(request))

    def _recall(self, request: RecallRequest) -> Briefing:
        query, embedder = masked_query(request.query), self._model.get()
        parts = [_part(text, embedder) for text in query_parts(query)]
        session = session_key(request.agent, request.session_id)
        pinned, topics = self._search(request, parts, session, embedder)
        arm = self._draw_arm(has_lessons=bool(topics))
        topics = [] if arm == "withheld" else topics
        hits = [*pinned, *chain(*topics)]
        with self._store.read() as connection:
            described = dict(
                zip((it.lesson_id for it in hits), describe(connection, hits, category=request.category), strict=True)
            )
            patterns = (
                matching_signatures(connection, request.namespace, Meaning.of(query, embedder), request.project)
                if parts and arm != "withheld"
                else []
            )
        found = to_tell([[described[hit.lesson_id] for hit in topic] for topic in topics], limit=request.limit)
        tokens = self._settings.briefing_tokens
        chosen = within_budget([described[it.lesson_id] for it in pinned], tokens=tokens)
        chosen += within_budget(found, patterns, tokens=tokens)
        markdown = as_markdown(chosen, patterns, is_lean=session is not None)
        receipt = Receipt(uuid.uuid4().hex, request.namespace, request.agent, session, query, arm, len(markdown))
        ids = {lesson.id: lesson_id for lesson_id, lesson in described.items()}
        with self._store.write() as connection:
            keep_receipt(connection, receipt, [ids[it.id] for it in chosen], is_new_context=request.new_context)
        return Briefing(
            briefing_id=receipt.id,
            lessons=chosen,
            patterns=patterns,
            markdown=markdown,
            debrief=request.debrief and is_worth_a_note(query, embedder),
        )

    def _search(
        self, request: RecallRequest, parts: Sequence[QueryPart], session: str | None, embedder: Embedder | None
    ) -> tuple[list[Hit], list[Topic]]:
        """Return the pinned lessons that a session has yet to be told, and the topics that apply and are new to it."""
        asker = Asker(request.agent, request.project, request.category, host=request.host or request.agent)
        known = set[int]()
        if session:
            with self._store.read() as connection:
                known = taught_by(connection, session)
                # With two answers to one task about, even the session that gave one is told which holds here.
                known -= answered_elsewhere(connection, sorted(known)[-_OWN_LESSONS_READ:])
                known |= set() if request.new_context else told_to(connection, request.namespace, session)
        with self._index(request.namespace, embedder) as index:
            known = index.leaders_of(known)
            pinned = [it for it in index.pinned(asker) if it.lesson_id not in known][:MAX_PINNED] if session else []
            known |= {it.lesson_id for it in pinned}
            hits = index.search(
                parts, asker, limit=request.limit + len(pinned) + (_RERANKED if session else _SPARE_HITS)
            )
            topics = [index.with_amendments(hit, asker) for hit in (clear_matches(hits) if session else hits)]
        return pinned, new_topics(topics, known=known)

    def _guardrails_about(self, namespace: str, asker: Asker, action: str) -> list[Hit]:
        embedder = self._model.get()
        part = _part(action, embedder)
        with self._index(namespace, embedder) as index:
            return index.search([part], asker, limit=_GUARDRAILS_CONSIDERED, guardrails_only=True)

    def warm_up(self) -> None:
        """Build the indexes that were in use lately, as a large bank's takes longer than a client waits."""
        lately = select(briefings.c.id).where(
            briefings.c.namespace == namespaces.c.name, briefings.c.at > clock.now() - _IN_USE_FOR
        )
        with self._store.read() as connection:
            in_use = connection.scalars(select(namespaces.c.name).where(lately.exists())).all()
        for namespace in in_use:
            self._checker.warm_up(namespace)
            with self._index(namespace, self._model.get(may_download=False)):
                pass

    def nearest(self, namespace: str, agent: str, text: str, *, limit: int) -> list[str]:
        """Return the texts of the lessons that would be recalled. No holdout applies, and no receipt is kept."""
        embedder = self._model.get()
        part = _part(text, embedder)
        with self._index(namespace, embedder) as index:
            hits = index.search([part], Asker(agent), limit=limit)
        with self._store.read() as connection:
            return [lesson.text for lesson in describe(connection, hits)]

    def _draw_arm(self, *, has_lessons: bool) -> str:
        """Decide whether the holdout takes a briefing. Only those `drawn` or `withheld` by chance make a trial."""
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


def _part(text: str, embedder: Embedder | None) -> QueryPart:
    return QueryPart(text, embedder.embed(text) if embedder else None)
