"""One namespace's search index. It lives in memory, is the same for both databases, and follows their revisions."""

from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from workers.judgement.embeddings import Vector
from workers.judgement.words import identifiers, spellings, terms
from workers.lessons.passages import unpack
from workers.lessons.recall import ranking
from workers.lessons.recall.bm25 import Bm25
from workers.lessons.recall.vectors import PassageVectors, top_k
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LessonStanding
from workers.lessons.tables import lessons, passages
from workers.store.rows import each, select_for
from workers.store.sql import streamed

# How far down each ranking is read. Below that, a place adds too little to reach a briefing.
_DEPTH = 500
_MAX_INDEXED_LENGTH = 10_000
_WORDS_NAMED = 4
_EVERYONE, _NO_ONE = 0, -1


@dataclass(frozen=True)
class Hit:
    lesson_id: int
    wording_id: int
    """The lesson itself, or the one merged into it that matched best."""
    is_blocking: bool
    cosine: float | None
    identifiers: list[str]
    shared_words: list[str]


@dataclass(slots=True)
class _Lesson:
    id: int
    category: str = ""
    support: int = 0
    helped: int = 0
    outcomes: int = 0
    blocking: bool = False
    is_merged: bool = False


class LessonIndex:
    """Not safe for threads."""

    def __init__(self, namespace: str, fingerprint: str | None) -> None:
        self.fingerprint = fingerprint
        self.revision = 0
        self._namespace = namespace
        self._words, self._vectors = Bm25(), PassageVectors()
        # Lessons and passages are numbered from 0 here, so that arrays can hold them.
        self._lessons: list[_Lesson] = []
        self._lesson_numbers: dict[int, int] = {}
        self._audiences = array("i")
        self._are_guardrails = array("b")
        # Which lesson a match on each is shown as: its survivor, the one that it lost to, or itself.
        self._shown_as = array("i")
        self._agent_numbers: dict[str, int] = {}
        self._passage_numbers: dict[int, int] = {}
        self._lesson_of_passage = array("i")

    def catch_up(self, connection: Connection, revision: int) -> None:
        """`revision` was read before this call, so nothing at or below it can still be uncommitted."""
        changed = select_for(LessonStanding, lessons).where(
            lessons.c.namespace == self._namespace, lessons.c.revision > self.revision
        )
        for lesson in each(LessonStanding, connection.execute(changed)):
            audience = self._agent_number(lesson.agent) if lesson.applies_to == "specific" else _EVERYONE
            number = self._lesson_number(lesson.id)
            is_merged = lesson.status == LessonStatus.MERGED
            self._lessons[number] = _Lesson(
                lesson.id, lesson.category, lesson.support, lesson.helped, lesson.outcomes, lesson.blocking, is_merged
            )
            self._are_guardrails[number] = lesson.kind == "guardrail"
            leader = lesson.yields_to if is_merged or lesson.status == LessonStatus.CONTESTED else None
            self._shown_as[number] = number if leader is None else self._lesson_number(leader)
            self._audiences[number] = audience if lesson.status == LessonStatus.ACTIVE else _NO_ONE
        text = func.substr(lessons.c.text, 1, _MAX_INDEXED_LENGTH).label("text")
        added = (
            select(*passages.c["id", "lesson_id", "situation", "embedded_by", "vectors"], text)
            .join_from(passages, lessons)
            .where(passages.c.namespace == self._namespace, passages.c.revision.between(self.revision + 1, revision))
            .order_by(passages.c.revision, passages.c.id)
        )
        for rows in streamed(connection, added):
            for row in (it for it in rows if it.id not in self._passage_numbers):
                self._passage_numbers[row.id] = len(self._lesson_of_passage)
                self._lesson_of_passage.append(self._lesson_number(row.lesson_id))
                self._words.add(terms(f"{row.text}\n{row.situation}"))
            if embedded := [row for row in rows if row.embedded_by == self.fingerprint]:
                numbers = [self._passage_numbers[row.id] for row in embedded]
                self._vectors.set(numbers, np.stack([unpack(row.vectors) for row in embedded]))
        self.revision = revision

    def _lesson_number(self, lesson_id: int) -> int:
        if lesson_id not in self._lesson_numbers:
            self._lesson_numbers[lesson_id] = len(self._lessons)
            self._shown_as.append(len(self._lessons))
            self._lessons.append(_Lesson(lesson_id))
            self._are_guardrails.append(False)
            self._audiences.append(_NO_ONE)
        return self._lesson_numbers[lesson_id]

    def _agent_number(self, agent: str) -> int:
        return self._agent_numbers.setdefault(agent, len(self._agent_numbers) + 1)

    def search(
        self,
        query: str,
        vector: Vector | None,
        *,
        agent: str,
        limit: int,
        category: str | None = None,
        guardrails_only: bool = False,
    ) -> list[Hit]:
        count = len(self._lesson_of_passage)
        if not count:
            return []
        wording_of, shown_as = np.array(self._lesson_of_passage), np.array(self._shown_as)
        lesson_of = shown_as[shown_as[wording_of]]  # Twice: a wording may be merged into a lesson that is contested.
        audience = np.array(self._audiences)[lesson_of]
        is_visible = (audience == _EVERYONE) | (audience == self._agent_numbers.get(agent, _EVERYONE))
        if guardrails_only:
            is_visible &= np.array(self._are_guardrails, dtype=bool)[lesson_of]
        words = self._words.match(terms(query))
        has_vectors = self._vectors.present(count) & (vector is not None)
        # An action has to resemble the rule itself, not only the work in which it was learned.
        cosine = np.zeros(count, dtype=np.float32)
        exact, telling = self._match_identifiers(query, count)
        if vector is not None:
            by_words = np.concatenate([top_k(it, is_visible & (it > 0), _DEPTH) for it in (exact, words.score)])
            cosine = self._vectors.cosines(vector, is_visible, also=by_words, first_only=guardrails_only)
        eligible = is_visible & (ranking.applies(words=words, cosine=cosine, has_vectors=has_vectors) | (exact > 0))

        fused: dict[int, float] = defaultdict(float)
        best_passage: dict[int, int] = {}
        for scores in (exact, cosine, words.score):
            top = _top(scores, eligible & (scores > 0))
            numbers = lesson_of[top].tolist()
            best_passage = dict(zip(numbers[::-1], top[::-1].tolist(), strict=True)) | best_passage
            ranked = zip(numbers, scores[top].tolist(), strict=True)
            for number, share in ranking.reciprocal_ranks(ranked).items():
                fused[number] += share

        def standing(number: int) -> tuple[float, int]:
            lesson = self._lessons[number]
            weight = ranking.weight(
                category=lesson.category,
                asked_category=category,
                support=lesson.support,
                helped=lesson.helped,
                outcomes=lesson.outcomes,
            )
            return fused[number] * weight, lesson.id  # Of equals, the newer comes first.

        spelled = spellings(query)
        holders = {term: self._words.holding(term) for term in sorted(spelled, key=self._words.rarity, reverse=True)}
        hits = []
        for number in sorted(ranking.contenders(fused, limit), key=standing, reverse=True)[:limit]:
            passage = best_passage[number]
            shared = [term for term, holding in holders.items() if _holds(holding, passage)]
            lesson, wording = self._lessons[number], int(wording_of[passage])
            is_its_wording = self._lessons[wording].is_merged and shown_as[wording] == number
            hits.append(
                Hit(
                    lesson_id=lesson.id,
                    wording_id=self._lessons[wording].id if is_its_wording else lesson.id,
                    is_blocking=lesson.blocking,
                    cosine=float(cosine[passage]) if has_vectors[passage] else None,
                    identifiers=[spelled[term] for term in shared if term in telling][:_WORDS_NAMED],
                    shared_words=list(dict.fromkeys(spelled[term] for term in shared))[:_WORDS_NAMED],
                )
            )
        return hits

    def _match_identifiers(self, query: str, count: int) -> tuple[NDArray[np.float32], set[str]]:
        scores, telling = np.zeros(count, dtype=np.float32), set()
        for term in identifiers(query):
            holders = self._words.holding(term)
            if ranking.is_telling_identifier(holders=len(holders), documents=count):
                scores[holders] += self._words.rarity(term)
                telling.add(term)
        return scores, telling


def _top(scores: NDArray[np.float32], among: NDArray[np.bool_]) -> NDArray[np.intp]:
    candidates = np.sort(top_k(scores, among, _DEPTH))
    return candidates[np.argsort(-scores[candidates], kind="stable")]


def _holds(sorted_passages: NDArray[np.int32], passage: int) -> bool:
    place = int(np.searchsorted(sorted_passages, passage))
    return place < len(sorted_passages) and bool(sorted_passages[place] == passage)
