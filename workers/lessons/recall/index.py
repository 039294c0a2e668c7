"""One namespace's search index. It lives in memory, is the same for both databases, and follows their revisions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from workers.judgement.common_words import common_stems
from workers.judgement.embeddings import Vector
from workers.judgement.model_reach import standard_cosines
from workers.judgement.words import identifiers, spellings, terms
from workers.lessons.recall import ranking
from workers.lessons.recall.passage_index import PassageIndex
from workers.lessons.recall.signature_index import SignatureIndex
from workers.lessons.recall.standings import Asker, Standings
from workers.lessons.recall.vectors import top_k
from workers.lessons.source_goals import MAX_SOURCE_GOALS

# How far down each ranking is read. Below that, a place adds too little to reach a briefing.
_DEPTH = 500
_WORDS_NAMED = 4


class QueryPart(NamedTuple):
    """A text to search by."""

    text: str
    vector: Callable[[], Vector | None]
    """Waits for the embedding model, which works meanwhile. So all that needs only words is done first."""


@dataclass(frozen=True)
class Hit:
    """A lesson to tell, and how it matched. One that is pinned, or amends a match, may not have matched at all."""

    lesson_id: int
    wording_id: int
    """The lesson itself, or the one merged into it that matched best."""
    is_blocking: bool
    cosine: float | None = None
    coverage: float = 0
    is_a_users_rule: bool = False
    is_doubted: bool = False
    uncommon_words: int = 0
    """How many of the shared words are not everyday ones. A small bank's own counts cannot tell."""
    identifiers: Sequence[str] = ()
    shared_words: Sequence[str] = ()
    may_have_notes: bool = True
    """False where it is known to have no warning and no rival, which saves looking for them."""
    merged_ids: Sequence[int] | None = None
    """The latest lessons that were merged into it, where they are known."""


class _Match(NamedTuple):
    """How each passage matches one part of a query."""

    exact: NDArray[np.float32]
    cosine: NDArray[np.float32]
    words: NDArray[np.float32]
    coverage: NDArray[np.float32]
    eligible: NDArray[np.bool_]
    has_vectors: NDArray[np.bool_]
    telling: set[str]
    spelled: dict[str, str]


class _Ranking(NamedTuple):
    """The best passage of each lesson by one score, the best first, with its share of the fused score."""

    match: _Match
    passages: NDArray[np.intp]
    shares: NDArray[np.float64]


class LessonIndex:
    """Searches one namespace's lessons by words and by meaning. It is not safe for threads."""

    def __init__(self, namespace: str, fingerprint: str | None) -> None:
        self.fingerprint = fingerprint
        self.revision = 0
        self.signatures = SignatureIndex(namespace, fingerprint)
        self._namespace = namespace
        self.standings, self._passages = Standings(namespace), PassageIndex(namespace, fingerprint)

    def __len__(self) -> int:
        return len(self._passages) + len(self.signatures)

    def catch_up(self, connection: Connection, revision: int, *, is_purged: bool = False) -> None:
        """Read what has changed up to `revision`, which was read first, so none of that is still uncommitted."""
        seen = self.revision
        if is_purged:
            self.standings = Standings(self._namespace)
            self.signatures = SignatureIndex(self._namespace, self.fingerprint)
            self.standings.catch_up(connection, after=0)
            if not self._passages.follow_purge(connection, self.standings, seen=seen):
                self._passages, seen = PassageIndex(self._namespace, self.fingerprint), 0
        elif reworded := self.standings.catch_up(connection, after=seen):
            self._passages.drop_old_words(connection, self.standings, reworded)
        self._passages.catch_up(connection, self.standings, after=seen, up_to=revision)
        self.signatures.catch_up(connection)
        self.revision = revision

    def search(
        self, parts: Sequence[QueryPart], asker: Asker, *, limit: int, guardrails_only: bool = False
    ) -> list[Hit]:
        """Return the lessons that apply to any part of a query, the best first."""
        if not self._passages or not parts:
            return []
        shown_as = self.standings.leaders()
        lesson_of = shown_as[np.array(self._passages.lesson_of)]
        is_visible = self.standings.visible_to(asker)[lesson_of]
        is_visible[self._passages.dropped] = False
        if guardrails_only:
            is_visible &= np.array(self.standings.are_guardrails, dtype=bool)[lesson_of]
        matches = [self._match(part, is_visible, by_own_words=guardrails_only) for part in parts]

        rankings = [
            _rank(match, scores, lesson_of)
            for match in sorted(matches, key=lambda it: -it.cosine.max(initial=0, where=it.eligible))
            for scores in (match.exact, match.cosine, match.words)
        ]
        numbers, firsts, places = np.unique(
            np.concatenate([lesson_of[it.passages] for it in rankings]), return_index=True, return_inverse=True
        )
        fused = np.bincount(places, np.concatenate([it.shares for it in rankings])).astype(np.float64)
        lessons, doubted = self.standings.lessons, self.standings.doubted_ids
        if doubted:
            fused *= [ranking.IN_DOUBT if lessons[it].id in doubted else 1 for it in numbers.tolist()]

        def standing(place: int) -> tuple[float, int]:
            lesson = lessons[numbers[place]]
            weight = ranking.weight(
                category=lesson.category,
                asked_category=asker.category,
                support=lesson.support,
                helped=lesson.helped,
                outcomes=lesson.outcomes,
            )
            return float(fused[place]) * weight, lesson.id  # Of equals, the newer comes first.

        chosen = sorted(ranking.contenders(fused, limit).tolist(), key=standing, reverse=True)[:limit]
        # Each is told by its best passage in the first ranking that has it.
        best = np.concatenate([it.passages for it in rankings])[firsts[chosen]].tolist()
        found_in = np.searchsorted(np.cumsum([len(it.passages) for it in rankings]), firsts[chosen], side="right")
        return [
            self._hit(int(lesson_of[passage]), rankings[it].match, passage)
            for passage, it in zip(best, found_in, strict=True)
        ]

    def pinned(self, asker: Asker) -> list[Hit]:
        """Return the pinned lessons that this asker may be told, the oldest first."""
        is_visible = self.standings.visible_to(asker) if self.standings.pinned else ()
        return [self._unmatched(number) for number in sorted(self.standings.pinned) if is_visible[number]]

    def with_amendments(self, hit: Hit, asker: Asker) -> list[Hit]:
        """Return a hit together with the other standing lessons about its decision, the latest first."""
        standings = self.standings
        if not standings.decisions:
            return [hit]
        number, leaders, lessons = standings.numbers[hit.lesson_id], standings.leaders(), standings.lessons
        decisions = {decision for it, decision in standings.decisions.items() if leaders[it] == number}
        members = {int(leaders[it]) for it, decision in standings.decisions.items() if decision in decisions}
        is_visible = standings.visible_to(asker)
        standing = [it for it in {number, *members} if is_visible[it]]
        standing.sort(key=lambda it: (lessons[it].last_seen_at, lessons[it].id), reverse=True)
        return [hit if it == number else self._unmatched(it) for it in standing]

    def _match(self, part: QueryPart, is_visible: NDArray[np.bool_], *, by_own_words: bool) -> _Match:
        """Score every passage. With `by_own_words` the query has to resemble the lesson, not only its situation."""
        count, passages = len(is_visible), self._passages
        words = passages.words.match(terms(part.text))
        exact, telling = self._match_identifiers(part.text, count)
        by_words = np.concatenate([top_k(it, is_visible & (it > 0), _DEPTH) for it in (exact, words.score)])
        spelled = spellings(part.text)
        rarest_first = {term: spelled[term] for term in sorted(spelled, key=passages.words.rarity, reverse=True)}
        has_vectors = passages.vectors.present(count) & np.array(passages.are_read, dtype=bool)
        cosine = np.zeros(count, dtype=np.float32)
        vector = part.vector() if passages.can_read(part.text) else None
        has_vectors &= vector is not None
        if vector is not None:
            cosine = passages.vectors.cosines(vector, is_visible & has_vectors, also=by_words, first_only=by_own_words)
            cosine = standard_cosines(self.fingerprint or "", cosine) * has_vectors
        eligible = is_visible & (ranking.applies(words=words, cosine=cosine, has_vectors=has_vectors) | (exact > 0))
        if not by_own_words and np.any(self.standings.are_users_rules):
            are_users_rules = np.array(self.standings.are_users_rules, dtype=bool)[np.array(passages.lesson_of)]
            eligible |= is_visible & are_users_rules & ranking.users_rule_applies(words=words, cosine=cosine)
        return _Match(exact, cosine, words.score, words.coverage, eligible, has_vectors, telling, rarest_first)

    def _hit(self, number: int, match: _Match, passage: int) -> Hit:
        shared = [term for term in match.spelled if self._passages.words.holds(passage, term)]
        lesson, wording = self.standings.lessons[number], self._passages.lesson_of[passage]
        is_its_wording = self.standings.lessons[wording].is_wording and self.standings.shown_as[wording] == number
        return replace(
            self._unmatched(number),
            wording_id=self.standings.lessons[wording].id if is_its_wording else lesson.id,
            cosine=float(match.cosine[passage]) if match.has_vectors[passage] else None,
            uncommon_words=len({match.spelled[it] for it in shared if len(it) > 2 and it not in common_stems()}),
            is_a_users_rule=bool(self.standings.are_users_rules[number]),
            is_doubted=lesson.id in self.standings.doubted_ids,
            coverage=float(match.coverage[passage]),
            identifiers=tuple(match.spelled[term] for term in shared if term in match.telling)[:_WORDS_NAMED],
            shared_words=tuple(dict.fromkeys(match.spelled[term] for term in shared))[:_WORDS_NAMED],
        )

    def _unmatched(self, number: int) -> Hit:
        lesson = self.standings.lessons[number]
        return Hit(
            lesson_id=lesson.id,
            wording_id=lesson.id,
            is_blocking=lesson.blocking,
            may_have_notes=lesson.id in self.standings.doubted_ids or lesson.id in self.standings.ever_disputed_ids,
            merged_ids=tuple(islice(reversed(self.standings.merged_ids.get(lesson.id, {})), MAX_SOURCE_GOALS)),
        )

    def _match_identifiers(self, query: str, count: int) -> tuple[NDArray[np.float32], set[str]]:
        scores, telling = np.zeros(count, dtype=np.float32), set()
        for term in identifiers(query):
            holders = self._passages.words.holding(term)
            if ranking.is_telling_identifier(holders=len(holders), documents=len(self._passages.words)):
                scores[holders] += self._passages.words.rarity(term)
                telling.add(term)
        return scores, telling


def _rank(match: _Match, scores: NDArray[np.float32], lesson_of: NDArray[np.int32]) -> _Ranking:
    candidates = np.sort(top_k(scores, match.eligible & (scores > 0), _DEPTH))
    top = candidates[np.argsort(-scores[candidates], kind="stable")]
    firsts, shares = ranking.reciprocal_ranks(lesson_of[top], scores[top])
    return _Ranking(match, top[firsts], shares)
