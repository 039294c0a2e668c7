"""Brief an agent before a task and keep the receipt, or check one action against the guardrails."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import chain
from typing import TypeVar

from sqlalchemy import Connection, select

from hotwash.briefing import ActionCheck, Briefing, CheckRequest, RecallRequest
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.speech.user import is_worth_a_note
from workers.lessons.keys import session_key
from workers.lessons.recall.briefing import as_markdown, within_budget
from workers.lessons.recall.checker import Checker, Warn
from workers.lessons.recall.describing import describe
from workers.lessons.recall.followers import KEEP_SECONDS, Followers
from workers.lessons.recall.index import Hit, LessonIndex, QueryPart
from workers.lessons.recall.patterns import signatures_to_tell
from workers.lessons.recall.query import masked_query, query_parts
from workers.lessons.recall.query_embedding import QueryEmbedder
from workers.lessons.recall.receipt_book import ReceiptBook
from workers.lessons.recall.receipts import Receipt, answered_elsewhere, taught_by
from workers.lessons.recall.selection import MAX_PINNED, Topic, clear_matches, new_topics, to_tell
from workers.lessons.recall.standings import Asker
from workers.lessons.tables import briefings
from workers.settings import Settings
from workers.store import clock
from workers.store.schema import namespaces
from workers.store.transactions import Store

T = TypeVar("T")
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
    except KeyError:
        return action()


class Recaller:
    """Answers recalls and checks, and never waits for a write. It holds the indexes, so a process needs only one."""

    def __init__(self, store: Store, settings: Settings, warn: Warn | None = None) -> None:
        self._store, self._settings = store, settings
        self.model = QueryEmbedder(embedding_model(settings.embedding_model))
        self.receipts = ReceiptBook(store, settings.home / "receipts")
        self._indexes = Followers[LessonIndex]()
        self._checker = Checker(store, self.receipts, self._guardrails_about, warn)
        self.chance = random.Random()

    def recall(self, request: RecallRequest) -> Briefing:
        """Return the lessons that apply to a task, and keep the receipt."""
        return _again_if_purged(lambda: self._recall(request))

    def check(self, request: CheckRequest) -> ActionCheck:
        """Return the guardrails that an action runs into. No holdout applies here."""
        return _again_if_purged(lambda: self._checker.check(request))

    def _recall(self, request: RecallRequest) -> Briefing:
        query, embedder = masked_query(request.query), self.model.embedder()
        parts = [QueryPart(text, self.model.start_embedding(text)) for text in query_parts(query)]
        session = session_key(request.agent, request.session_id)
        known = self._known_to(session, request) if session else None
        with self._index(request.namespace, embedder) as (index, connection):
            pinned, topics = _search(index, request, parts, known)
            arm, revision = self._draw_arm(has_lessons=bool(topics)), index.revision
            is_told = bool(parts) and arm != "withheld"
            topics = topics if is_told else []
            patterns = signatures_to_tell(
                connection,
                index.signatures.search(parts[0].text, parts[0].vector(), request.project) if is_told else [],
            )
            hits = [*pinned, *chain(*topics)]
            described = dict(
                zip((it.lesson_id for it in hits), describe(connection, hits, category=request.category), strict=True)
            )
        found = to_tell([[described[hit.lesson_id] for hit in topic] for topic in topics], limit=request.limit)
        tokens = self._settings.briefing_tokens
        chosen = within_budget([described[it.lesson_id] for it in pinned], tokens=tokens)
        chosen += within_budget(found, patterns, tokens=tokens)
        markdown = as_markdown(chosen, patterns, is_lean=session is not None)
        ids = {lesson.id: lesson_id for lesson_id, lesson in described.items()}
        receipt = Receipt(
            namespace=request.namespace,
            revision=revision,
            agent=request.agent,
            session=session,
            query=query,
            arm=arm,
            length=len(markdown),
            lesson_ids=[ids[it.id] for it in chosen],
            is_new_context=request.new_context,
        )
        debrief = request.debrief and self._is_worth_a_note(query, embedder)
        self.receipts.keep(receipt)
        return Briefing(briefing_id=receipt.id, lessons=chosen, patterns=patterns, markdown=markdown, debrief=debrief)

    def _is_worth_a_note(self, query: str, embedder: Embedder | None) -> bool:
        by_meaning = self.model.attempt(lambda: is_worth_a_note(query, embedder)) if embedder else None
        return is_worth_a_note(query, None) if by_meaning is None else by_meaning

    def _known_to(self, session: str, request: RecallRequest) -> set[int]:
        """Return the ids of the lessons that a session has been told, or has taught."""
        told = set() if request.new_context else self.receipts.told_to(request.namespace, session)
        with self._store.read() as connection:
            taught = taught_by(connection, session)
            # With two answers to one task about, even the session that gave one is told which holds here.
            return told | (taught - answered_elsewhere(connection, sorted(taught)[-_OWN_LESSONS_READ:]))

    def _guardrails_about(self, namespace: str, asker: Asker, action: str) -> list[Hit]:
        embedder = self.model.embedder()
        part = QueryPart(action, self.model.start_embedding(action))
        with self._index(namespace, embedder) as (index, _):
            return index.search([part], asker, limit=_GUARDRAILS_CONSIDERED, guardrails_only=True)

    def warm_up(self) -> None:
        """Read back what a killed process left unstored, and build the indexes that were in use lately.

        A large bank's takes longer to build than a client waits.
        """
        self.receipts.adopt_orphans()
        lately = select(briefings.c.id).where(
            briefings.c.namespace == namespaces.c.name, briefings.c.at > clock.now() - timedelta(seconds=KEEP_SECONDS)
        )
        with self._store.read() as connection:
            in_use = connection.scalars(select(namespaces.c.name).where(lately.exists())).all()
        for namespace in in_use:
            self._checker.warm_up(namespace)
            with self._index(namespace, self.model.load()):
                pass

    def nearest(self, namespace: str, agent: str, text: str, *, limit: int) -> list[str]:
        """Return the texts of the lessons that would be recalled. It waits for the model, and keeps no receipt."""
        embedder = self.model.load()
        part = QueryPart(text, lambda: embedder.embed(text) if embedder else None)
        with self._index(namespace, embedder) as (index, connection):
            return [lesson.text for lesson in describe(connection, index.search([part], Asker(agent), limit=limit))]

    def _draw_arm(self, *, has_lessons: bool) -> str:
        """Decide whether the holdout takes a briefing. Only those `drawn` or `withheld` by chance make a trial."""
        if not has_lessons:
            return "empty"
        if not self._settings.holdout:
            return "told"
        return "withheld" if self.chance.random() < self._settings.holdout else "drawn"

    @contextmanager
    def _index(self, namespace: str, embedder: Embedder | None) -> Iterator[tuple[LessonIndex, Connection]]:
        """Hold a namespace's index, which is up to date with the connection that comes with it."""
        fingerprint = embedder.fingerprint if embedder else None
        with self._indexes.holding(namespace) as slot, self._store.read() as connection:
            if slot.follower is not None and slot.follower.fingerprint != fingerprint:
                slot.follower = None
            yield slot.current(connection, lambda: LessonIndex(namespace, fingerprint)), connection


def _search(
    index: LessonIndex, request: RecallRequest, parts: Sequence[QueryPart], known_to_session: set[int] | None
) -> tuple[list[Hit], list[Topic]]:
    """Return the pinned lessons that a session has yet to be told, and the topics that apply and are new to it."""
    asker = Asker(request.agent, request.project, request.category, host=request.host or request.agent)
    has_session, known = known_to_session is not None, index.standings.leader_ids(known_to_session or ())
    pinned = [it for it in index.pinned(asker) if it.lesson_id not in known][:MAX_PINNED] if has_session else []
    known |= {it.lesson_id for it in pinned}
    hits = index.search(parts, asker, limit=request.limit + len(pinned) + (_RERANKED if has_session else _SPARE_HITS))
    topics = [index.with_amendments(hit, asker) for hit in (clear_matches(hits) if has_session else hits)]
    return pinned, new_topics(topics, known=known)
