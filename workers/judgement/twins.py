"""Find the stored rows that mean the same as a text, without reading them all.

Each process keeps an index of a table's meanings. It only picks candidates: the rows themselves then decide.
"""

import threading
import time
from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Engine, Row, Select, Table, bindparam, select

from workers.judgement.meaning import SAME_COSINE, SAME_WORDS, Meaning, as_matrix
from workers.judgement.words import normalise, numbers, terms
from workers.store.sql import add_to_counter, in_pages, read_counter, read_revisions
from workers.store.transactions import Change

MOST_COMPARED = 20
KEEP_SECONDS = 3600
_ROUNDING = 0.001


class _Vectors:
    """The vectors that one model made, each with its place in the index."""

    def __init__(self) -> None:
        self.places, self._matrix = array("i"), np.zeros((0, 0), dtype=np.float32)

    def add(self, place: int, vector: bytes) -> None:
        [values], held = as_matrix([vector]), len(self.places)
        if held == len(self._matrix):
            self._matrix = np.resize(self._matrix, (2 * held + 1, len(values)))
        self._matrix[held] = values
        self.places.append(place)

    def cosines(self, vector: bytes) -> NDArray[np.float32]:
        cosines: NDArray[np.float32] = self._matrix[: len(self.places)] @ as_matrix([vector])[0]
        return cosines


class MeaningIndex:
    """Meanings by row id. Its candidates include every one for which `Meaning.is_same_as` holds."""

    def __init__(self) -> None:
        self._ids, self._wordings, self._numbers, self._sizes = (array("q") for _ in range(4))
        self._places_by_term: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._vectors: defaultdict[str, _Vectors] = defaultdict(_Vectors)

    def add(self, row_id: int, meaning: Meaning) -> None:
        """Add the meaning of a row."""
        place, words = len(self._ids), set(terms(meaning.text))
        self._ids.append(row_id)
        self._wordings.append(hash(normalise(meaning.text)))
        self._numbers.append(hash(frozenset(numbers(meaning.text))))
        self._sizes.append(len(words))
        for term in words:
            self._places_by_term[term].append(place)
        if meaning.vector is not None:
            self._vectors[meaning.embedded_by].add(place, meaning.vector)

    def candidates(self, meaning: Meaning) -> list[int]:
        """Return the ids of the rows that may mean the same, the closest first."""
        words, shared = set(terms(meaning.text)), np.zeros(len(self._ids))
        for term in words & self._places_by_term.keys():
            shared[np.array(self._places_by_term[term])] += 1
        by_words = shared / np.maximum(np.array(self._sizes) + len(words) - shared, 1)
        cosines = np.zeros(len(self._ids))
        if meaning.vector is not None and (vectors := self._vectors.get(meaning.embedded_by)):
            cosines[np.array(vectors.places)] = vectors.cosines(meaning.vector)
        is_close = (by_words >= SAME_WORDS - _ROUNDING) | (cosines >= SAME_COSINE - _ROUNDING)
        is_close &= np.array(self._numbers) == hash(frozenset(numbers(meaning.text)))
        is_verbatim = np.array(self._wordings) == hash(normalise(meaning.text))
        places = np.flatnonzero(is_close | is_verbatim)
        closeness = (np.maximum(by_words, cosines) + is_verbatim)[places]
        return [self._ids[it] for it in places[np.argsort(-closeness, kind="stable")]]


@dataclass
class _Held:
    """A namespace's index, and what it has seen of the table."""

    rewrites: int
    index: MeaningIndex = field(default_factory=MeaningIndex)
    last_id: int = 0
    revision: int = 0
    used_at: float = 0
    open_change: Change | None = None
    """The change that the index last read from, until that has committed."""


class Twins:
    """Finds a meaning among the rows of a table that has `meaning_columns` and an index on its namespace and id."""

    def __init__(self, table: Table, *may_ever_match: ColumnElement[bool]) -> None:
        """`may_ever_match` leaves rows out of the index, so a row that fails it must never come to meet it."""
        self._table, self._rewrites = table, f"meanings-rewritten:{table.name}"
        self._added_since = select(*table.c["id", "gist", "embedded_by", "vector"]).where(
            table.c.namespace == bindparam("namespace"), table.c.id > bindparam("after"), *may_ever_match
        )
        self._held: dict[tuple[Engine, str], _Held] = {}
        self._lock = threading.Lock()

    def of(self, change: Change, meaning: Meaning, among: Select[*tuple[Any, ...]]) -> list[Row[*tuple[Any, ...]]]:
        """Return the rows of this namespace that a query finds and that mean the same, by id.

        The query must select the id and the `meaning_columns`. Only its closest `MOST_COMPARED` rows are compared.
        """
        rows: list[Row[*tuple[Any, ...]]] = []
        is_here = self._table.c.namespace + "" == change.namespace  # So spelled, it leaves the ids to pick the rows.
        for ids in in_pages(self._current(change).candidates(meaning), size=10 * MOST_COMPARED):
            found = change.connection.execute(among.where(self._table.c.id.in_(ids), is_here))
            rows += sorted(found, key=lambda row: ids.index(row.id))
            if len(rows) >= MOST_COMPARED:
                break
        same = (it for it in rows[:MOST_COMPARED] if meaning.is_same_as(Meaning.from_row(it)))
        return sorted(same, key=lambda row: row.id)

    def note_rewrite(self, change: Change) -> None:
        """Record that a row's meaning has changed, so that every process builds its index again."""
        add_to_counter(change.connection, change.namespace, self._rewrites)
        with self._lock:
            self._held.pop((change.connection.engine, change.namespace), None)

    def _current(self, change: Change) -> MeaningIndex:
        held = self._held_for(change)
        for row in change.connection.execute(self._added_since, {"namespace": change.namespace, "after": held.last_id}):
            held.last_id = max(held.last_id, row.id)
            held.index.add(row.id, Meaning.from_row(row))
        return held.index

    def _held_for(self, change: Change) -> _Held:
        """Return the namespace's index, or an empty one where it may hold what the table does not."""
        connection, key, now = change.connection, (change.connection.engine, change.namespace), time.monotonic()
        held = self._held.get(key)
        if held and held.open_change is change:
            return held
        rewrites, purged_at = (
            read_counter(connection, change.namespace, self._rewrites),
            read_revisions(connection, change.namespace).purged_at,
        )
        # After a rollback, SQLite gives the same ids to other rows.
        is_sound = held and held.open_change is None and held.rewrites == rewrites
        kept = held if held and is_sound and purged_at <= held.revision < change.revision else _Held(rewrites)
        kept.open_change, kept.revision, kept.used_at = change, change.revision, now

        def mark_committed() -> None:
            kept.open_change = None

        change.after_commit.append(mark_committed)
        with self._lock:
            self._held = {its: it for its, it in self._held.items() if now - it.used_at < KEEP_SECONDS} | {key: kept}
        return kept
