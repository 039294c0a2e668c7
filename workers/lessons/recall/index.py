"""One namespace's search index. It lives in memory, is the same for both databases, and follows their revisions."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from workers.judgement.common_words import common_stems
from workers.judgement.embeddings import Vector
from workers.judgement.judge import Judge
from workers.judgement.model_reach import can_read, standard_cosines
from workers.judgement.words import identifiers, spellings, terms
from workers.lessons.citations import doubted_in
from workers.lessons.passages import unpack
from workers.lessons.recall import ranking
from workers.lessons.recall.bm25 import Bm25
from workers.lessons.recall.signature_index import SignatureIndex
from workers.lessons.recall.vectors import PassageVectors, top_k
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LOADED_BY, LessonStanding, loaded_tag
from workers.lessons.source_goals import MAX_SOURCE_GOALS
from workers.lessons.tables import lessons, passages
from workers.store.rows import each, select_for
from workers.store.sql import in_pages, streamed

# How far down each ranking is read. Below that, a place adds too little to reach a briefing.
_DEPTH = 500
_MAX_INDEXED_LENGTH = 10_000
_WORDS_NAMED = 4
_EVERYONE, _NO_ONE = 0, -1


class QueryPart(NamedTuple):
    """A text to search by."""

    text: str
    vector: Callable[[], Vector | None]
    """Waits for the embedding model, which works meanwhile. So all that needs only words is done first."""


class Asker(NamedTuple):
    """Who is asking. With no project, every project's lessons are searched."""

    agent: str
    project: str | None = None
    category: str | None = None
    host: str | None = None
    """The lessons in the files that this program loads by itself are left out."""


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


@dataclass(slots=True)
class _Lesson:
    id: int
    category: str = ""
    support: int = 0
    helped: int = 0
    outcomes: int = 0
    blocking: bool = False
    is_merged: bool = False
    is_wording: bool = False
    """It is merged, and may be told in its survivor's place. A raw thread that a note replaced may not."""
    last_seen_at: float = 0


class LessonIndex:
    """Searches one namespace's lessons by words and by meaning. It is not safe for threads."""

    def __init__(self, namespace: str, fingerprint: str | None) -> None:
        self.fingerprint = fingerprint
        self.revision = 0
        self.signatures = SignatureIndex(namespace, fingerprint)
        self._namespace = namespace
        self._words, self._vectors = Bm25(), PassageVectors()
        # Lessons and passages are numbered from 0 here, so that arrays can hold them.
        self._lessons: list[_Lesson] = []
        self._lesson_numbers: dict[int, int] = {}
        self._audiences = array("i")
        self._are_guardrails = array("b")
        # Which lesson a match on each is shown as: its survivor, the one that it lost to, or itself.
        self._shown_as = array("i")
        self._are_users_rules = array("b")
        self._projects = array("i")
        self._numbers: dict[str, int] = {}
        """A number for each name of an agent or a project."""
        self._pinned: set[int] = set()
        self._decisions: dict[int, int] = {}
        self._passage_numbers: dict[int, int] = {}
        self._lesson_of_passage = array("i")
        self._are_read = array("b")
        """Whether the embedding model knows the language of each passage's lesson."""
        # A thread has one passage, which is replaced as it grows.
        self._passage_of_thread: dict[int, int] = {}
        self._replaced: list[int] = []
        self._edited_at: dict[int, datetime | None] = {}
        self._doubted: set[int] = set()
        self._ever_disputed: set[int] = set()
        self._merged_into: dict[int, dict[int, None]] = {}
        self._loaded: dict[str, set[int]] = defaultdict(set)
        """The lessons that have each tag of a host."""

    def __len__(self) -> int:
        return len(self._lesson_of_passage) + len(self.signatures)

    def catch_up(self, connection: Connection, revision: int) -> None:
        """Read what has changed up to `revision`, which was read first, so none of that is still uncommitted."""
        changed = select_for(LessonStanding, lessons).where(
            lessons.c.namespace == self._namespace, lessons.c.revision > self.revision
        )
        imported = []
        for lesson in each(LessonStanding, connection.execute(changed)):
            audience = self._number_of(lesson.agent) if lesson.applies_to == "specific" else _EVERYONE
            number = self._lesson_number(lesson.id)
            is_merged = lesson.status == LessonStatus.MERGED
            if lesson.edited_at != self._edited_at.get(number):  # An edit gives it new passages.
                self._edited_at[number] = lesson.edited_at
                self._replaced += np.flatnonzero(np.array(self._lesson_of_passage) == number).tolist()
            self._lessons[number] = _Lesson(
                *(lesson.id, lesson.category, lesson.support, lesson.helped, lesson.outcomes, lesson.blocking),
                is_merged=is_merged,
                is_wording=is_merged and not lesson.is_templated,
                last_seen_at=lesson.last_seen_at.timestamp(),
            )
            self._projects[number] = self._number_of(lesson.project) if lesson.project else _EVERYONE
            (self._pinned.add if lesson.pinned else self._pinned.discard)(number)
            if lesson.decision is not None:
                self._decisions[number] = lesson.decision
            self._note_hosts(number, lesson)
            if lesson.yields_to is not None and is_merged:
                self._merged_into.setdefault(lesson.yields_to, {})[lesson.id] = None
            elif lesson.yields_to is not None:
                self._ever_disputed |= {lesson.id, lesson.yields_to}
            imported += [number] if lesson.origin_file and self.revision else []
            self._are_users_rules[number] = _is_a_users_rule(lesson)
            self._are_guardrails[number] = lesson.kind == "guardrail"
            leader = lesson.yields_to if is_merged or lesson.status == LessonStatus.CONTESTED else None
            self._shown_as[number] = number if leader is None else self._lesson_number(leader)
            is_told = lesson.status == LessonStatus.ACTIVE and not lesson.awaits_agreement
            self._audiences[number] = audience if is_told else _NO_ONE
        if imported:
            self._drop_deleted_passages(connection, imported)
        text = func.substr(lessons.c.text, 1, _MAX_INDEXED_LENGTH).label("text")
        added = (
            select(*passages.c["id", "lesson_id", "situation", "embedded_by", "vectors"], lessons.c.is_templated, text)
            .join_from(passages, lessons)
            .where(passages.c.namespace == self._namespace, passages.c.revision.between(self.revision + 1, revision))
            .order_by(passages.c.revision, passages.c.id)
        )
        for rows in streamed(connection, added):
            for row in (it for it in rows if it.id not in self._passage_numbers):
                self._passage_numbers[row.id] = len(self._lesson_of_passage)
                self._lesson_of_passage.append(self._lesson_number(row.lesson_id))
                if row.is_templated and self._lesson_of_passage[-1] in self._decisions:
                    self._replace_passage()
                self._are_read.append(self._can_read(row.text))
                self._words.add(terms(f"{row.text}\n{row.situation}"))
            if embedded := [row for row in rows if row.embedded_by == self.fingerprint]:
                numbers = [self._passage_numbers[row.id] for row in embedded]
                self._vectors.set(numbers, np.stack([unpack(row.vectors) for row in embedded]))
        self._doubted = doubted_in(connection, self._namespace)
        self.signatures.catch_up(connection)
        self.revision = revision

    def _note_hosts(self, number: int, lesson: LessonStanding) -> None:
        """Note which hosts have read a lesson. None has read an operator's new words for it."""
        for numbers in self._loaded.values():
            numbers.discard(number)
        for tag in lesson.tags if lesson.origin_file and not lesson.edited_at else ():
            if tag.startswith(LOADED_BY):
                self._loaded[tag].add(number)

    def _drop_deleted_passages(self, connection: Connection, numbers: Sequence[int]) -> None:
        """Stop searching the old words of lessons whose file has changed."""
        theirs = set(np.flatnonzero(np.isin(np.array(self._lesson_of_passage), numbers)).tolist())
        for some in in_pages(self._lessons[it].id for it in numbers):
            kept = connection.scalars(select(passages.c.id).where(passages.c.lesson_id.in_(some)))
            theirs -= {self._passage_numbers.get(it) for it in kept}
        self._replaced += theirs - set(self._replaced)

    def _can_read(self, text: str) -> bool:
        return self.fingerprint is not None and can_read(self.fingerprint, text)

    def _replace_passage(self) -> None:
        """Let the newest passage take the place of its thread's earlier one."""
        thread = self._lesson_of_passage[-1]
        if thread in self._passage_of_thread:
            self._replaced.append(self._passage_of_thread[thread])
        self._passage_of_thread[thread] = len(self._lesson_of_passage) - 1

    def _lesson_number(self, lesson_id: int) -> int:
        if lesson_id not in self._lesson_numbers:
            self._lesson_numbers[lesson_id] = len(self._lessons)
            self._shown_as.append(len(self._lessons))
            self._lessons.append(_Lesson(lesson_id))
            self._are_guardrails.append(False)
            self._are_users_rules.append(False)
            self._audiences.append(_NO_ONE)
            self._projects.append(_EVERYONE)
        return self._lesson_numbers[lesson_id]

    def _number_of(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers) + 1)

    def search(
        self, parts: Sequence[QueryPart], asker: Asker, *, limit: int, guardrails_only: bool = False
    ) -> list[Hit]:
        """Return the lessons that apply to any part of a query, the best first."""
        if not self._lesson_of_passage or not parts:
            return []
        shown_as = self._leaders()
        lesson_of = shown_as[np.array(self._lesson_of_passage)]
        is_visible = self._visible_to(asker)[lesson_of]
        is_visible[self._replaced] = False
        if guardrails_only:
            is_visible &= np.array(self._are_guardrails, dtype=bool)[lesson_of]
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
        if self._doubted:
            fused *= [ranking.IN_DOUBT if self._lessons[it].id in self._doubted else 1 for it in numbers.tolist()]

        def standing(place: int) -> tuple[float, int]:
            lesson = self._lessons[numbers[place]]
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
        is_visible = self._visible_to(asker) if self._pinned else ()
        return [self._unmatched(number) for number in sorted(self._pinned) if is_visible[number]]

    def with_amendments(self, hit: Hit, asker: Asker) -> list[Hit]:
        """Return a hit together with the other standing lessons about its decision, the latest first."""
        number = self._lesson_numbers[hit.lesson_id]
        if not self._decisions:
            return [hit]
        leaders = self._leaders()
        decisions = {decision for it, decision in self._decisions.items() if leaders[it] == number}
        members = {int(leaders[it]) for it, decision in self._decisions.items() if decision in decisions}
        is_visible = self._visible_to(asker)
        standing = [it for it in {number, *members} if is_visible[it]]
        standing.sort(key=lambda it: (self._lessons[it].last_seen_at, self._lessons[it].id), reverse=True)
        return [hit if it == number else self._unmatched(it) for it in standing]

    def leaders_of(self, lesson_ids: Iterable[int]) -> set[int]:
        """Return the ids of the lessons that these are shown as: themselves, or those that they were merged into."""
        numbers = (self._lesson_numbers[it] for it in lesson_ids if it in self._lesson_numbers)
        return {self._lessons[self._shown_as[it] if self._lessons[it].is_merged else it].id for it in numbers}

    def _leaders(self) -> NDArray[np.int32]:
        """Return for each lesson the one that it is shown as. A wording may be merged into one that is contested."""
        shown_as = np.array(self._shown_as)
        leaders: NDArray[np.int32] = shown_as[shown_as]
        return leaders

    def _visible_to(self, asker: Asker) -> NDArray[np.bool_]:
        audience = np.array(self._audiences)
        is_visible: NDArray[np.bool_] = (audience == _EVERYONE) | (
            audience == self._numbers.get(asker.agent, _EVERYONE)
        )
        if asker.project is not None:
            project = np.array(self._projects)
            is_visible &= (project == _EVERYONE) | (project == self._numbers.get(asker.project, _EVERYONE))
        for tag in {loaded_tag(asker.host, None), loaded_tag(asker.host, asker.project)} if asker.host else ():
            loaded = self._loaded.get(tag, ())
            is_visible[[self._shown_as[it] if self._lessons[it].is_merged else it for it in loaded]] = False
        return is_visible

    def _match(self, part: QueryPart, is_visible: NDArray[np.bool_], *, by_own_words: bool) -> _Match:
        """Score every passage. With `by_own_words` the query has to resemble the lesson, not only its situation."""
        count = len(is_visible)
        words = self._words.match(terms(part.text))
        exact, telling = self._match_identifiers(part.text, count)
        by_words = np.concatenate([top_k(it, is_visible & (it > 0), _DEPTH) for it in (exact, words.score)])
        spelled = spellings(part.text)
        rarest_first = {term: spelled[term] for term in sorted(spelled, key=self._words.rarity, reverse=True)}
        has_vectors = self._vectors.present(count) & np.array(self._are_read, dtype=bool)
        cosine = np.zeros(count, dtype=np.float32)
        vector = part.vector() if self._can_read(part.text) else None
        has_vectors &= vector is not None
        if vector is not None:
            cosine = self._vectors.cosines(vector, is_visible & has_vectors, also=by_words, first_only=by_own_words)
            cosine = standard_cosines(self.fingerprint or "", cosine) * has_vectors
        eligible = is_visible & (ranking.applies(words=words, cosine=cosine, has_vectors=has_vectors) | (exact > 0))
        if not by_own_words and np.any(self._are_users_rules):
            are_users_rules = np.array(self._are_users_rules, dtype=bool)[np.array(self._lesson_of_passage)]
            eligible |= is_visible & are_users_rules & ranking.users_rule_applies(words=words, cosine=cosine)
        return _Match(exact, cosine, words.score, words.coverage, eligible, has_vectors, telling, rarest_first)

    def _hit(self, number: int, match: _Match, passage: int) -> Hit:
        shared = [term for term in match.spelled if self._words.holds(passage, term)]
        lesson, wording = self._lessons[number], self._lesson_of_passage[passage]
        is_its_wording = self._lessons[wording].is_wording and self._shown_as[wording] == number
        return replace(
            self._unmatched(number),
            wording_id=self._lessons[wording].id if is_its_wording else lesson.id,
            cosine=float(match.cosine[passage]) if match.has_vectors[passage] else None,
            uncommon_words=len({match.spelled[it] for it in shared if len(it) > 2 and it not in common_stems()}),
            is_a_users_rule=bool(self._are_users_rules[number]),
            is_doubted=lesson.id in self._doubted,
            coverage=float(match.coverage[passage]),
            identifiers=tuple(match.spelled[term] for term in shared if term in match.telling)[:_WORDS_NAMED],
            shared_words=tuple(dict.fromkeys(match.spelled[term] for term in shared))[:_WORDS_NAMED],
        )

    def _unmatched(self, number: int) -> Hit:
        lesson = self._lessons[number]
        return Hit(
            lesson_id=lesson.id,
            wording_id=lesson.id,
            is_blocking=lesson.blocking,
            may_have_notes=lesson.id in self._doubted or lesson.id in self._ever_disputed,
            merged_ids=tuple(islice(reversed(self._merged_into.get(lesson.id, {})), MAX_SOURCE_GOALS)),
        )

    def _match_identifiers(self, query: str, count: int) -> tuple[NDArray[np.float32], set[str]]:
        scores, telling = np.zeros(count, dtype=np.float32), set()
        for term in identifiers(query):
            holders = self._words.holding(term)
            if ranking.is_telling_identifier(holders=len(holders), documents=count):
                scores[holders] += self._words.rarity(term)
                telling.add(term)
        return scores, telling


def _is_a_users_rule(lesson: LessonStanding) -> bool:
    """Whether a user stated it. An agent's rule for one project, such as its note on a correction, counts too."""
    is_a_note = lesson.judged_by == Judge.AGENT and lesson.kind == "guardrail" and lesson.project is not None
    return is_a_note or (lesson.judged_by == Judge.USER and not lesson.is_templated)


def _rank(match: _Match, scores: NDArray[np.float32], lesson_of: NDArray[np.int32]) -> _Ranking:
    candidates = np.sort(top_k(scores, match.eligible & (scores > 0), _DEPTH))
    top = candidates[np.argsort(-scores[candidates], kind="stable")]
    firsts, shares = ranking.reciprocal_ranks(lesson_of[top], scores[top])
    return _Ranking(match, top[firsts], shares)
