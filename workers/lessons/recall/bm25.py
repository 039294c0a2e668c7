"""BM25 over documents that arrive one by one. The libraries for it rebuild their index on each change."""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

K1, B = 1.2, 0.75


@dataclass(frozen=True)
class WordMatch:
    """How each document matches a query's words."""

    score: NDArray[np.float32]
    shared_terms: NDArray[np.int32]
    coverage: NDArray[np.float32]
    """The share of the query's terms that it holds, each weighted by its rarity."""


class Bm25:
    """An inverted index. A document keeps its number for good."""

    def __init__(self) -> None:
        self._postings: dict[str, tuple[array[int], array[float]]] = {}
        self._lengths = array("f")
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, terms: Sequence[str]) -> None:
        """Add a document. They are numbered from 0, in the order of adding."""
        for term, count in Counter(terms).items():
            if term not in self._postings:
                self._postings[term] = array("i"), array("f")
            documents, counts = self._postings[term]
            documents.append(len(self._lengths))
            counts.append(count)
        self._lengths.append(len(terms))
        self._count += 1

    def remove(self, numbers: Iterable[int]) -> None:
        """Take documents out, so that the others score as if these had never been added. It reads the whole index."""
        if not (gone := set(numbers)):
            return
        for term in [term for term, (documents, _) in self._postings.items() if not gone.isdisjoint(documents)]:
            if kept := [it for it in zip(*self._postings.pop(term), strict=True) if it[0] not in gone]:
                self._postings[term] = array("i", (it for it, _ in kept)), array("f", (count for _, count in kept))
        for document in gone:
            self._lengths[document] = 0
        self._count -= len(gone)

    def holding(self, term: str) -> NDArray[np.int32]:
        """Return the documents that have a term, in order."""
        return np.array(self._postings[term][0] if term in self._postings else (), dtype=np.int32)

    def holds(self, document: int, term: str) -> bool:
        """Whether a document has a term."""
        documents = self._postings[term][0] if term in self._postings else ()
        place = bisect_left(documents, document)
        return place < len(documents) and documents[place] == document

    def rarity(self, term: str) -> float:
        """Return a term's inverse document frequency."""
        # A term that no document has counts as one that a single one has. In a small bank, where most words
        # are unknown, it would otherwise outweigh every match.
        holders = len(self._postings[term][0]) if term in self._postings else 1
        return math.log(1 + (max(self._count - holders, 0) + 0.5) / (holders + 0.5))

    def match(self, query: Iterable[str]) -> WordMatch:
        """Score every document against a query's terms."""
        lengths = np.array(self._lengths, dtype=np.float32)
        damping = K1 * (1 - B + B * lengths / max(float(lengths.sum()) / max(self._count, 1), 1))
        score, covered = np.zeros_like(lengths), np.zeros_like(lengths)
        shared = np.zeros(len(lengths), dtype=np.int32)
        total_rarity = 0.0
        for term in dict.fromkeys(query):
            rarity = self.rarity(term)
            total_rarity += rarity
            if term in self._postings:
                documents, counts = self.holding(term), np.array(self._postings[term][1], dtype=np.float32)
                score[documents] += rarity * counts * (K1 + 1) / (counts + damping[documents])
                covered[documents] += rarity
                shared[documents] += 1
        return WordMatch(score, shared, covered / np.float32(total_rarity or 1))
