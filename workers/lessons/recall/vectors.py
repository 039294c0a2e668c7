"""The vectors of a namespace's passages, in memory, at one byte for each number.

Reading all of a large bank's takes most of a recall's time. So their signs alone, an eighth of that, pick a
shortlist, and only its cosines are worked out.
"""

import numpy as np
from numpy.typing import NDArray

from workers.judgement.embeddings import Vector

SHORTLIST = 1000
_ROWS_IN_CACHE = 128
_FIRST_CAPACITY = 64
_LARGEST_BYTE = 127
_WORD_BITS = 64


def _signs(vectors: NDArray[np.float32]) -> NDArray[np.uint64]:
    padding = np.zeros((*vectors.shape[:-1], -vectors.shape[-1] % _WORD_BITS), dtype=np.bool_)
    return np.packbits(np.concatenate([vectors > 0, padding], axis=-1), axis=-1).view(np.uint64)


def top_k(scores: NDArray[np.number], among: NDArray[np.bool_], count: int) -> NDArray[np.intp]:
    """Return the places of the `count` highest scores of those in `among`, in no order."""
    places = np.flatnonzero(among)
    return places[np.argpartition(scores[places], -count)[-count:]] if len(places) > count else places


class PassageVectors:
    """The vectors of passages, which are numbered from 0. Each passage has the same number of them."""

    def __init__(self) -> None:
        self._bytes: NDArray[np.int8] = np.zeros((0, 0, 0), dtype=np.int8)
        self._scales: NDArray[np.float32] = np.zeros((0, 0), dtype=np.float32)
        # By vector, word and passage, as NumPy is quick only along long rows.
        self._signs: NDArray[np.uint64] = np.zeros((0, 0, 0), dtype=np.uint64)

    def set(self, passages: list[int], vectors: NDArray[np.float32]) -> None:
        """Store these passages' vectors. The array's axes are the passage, the vector and the number."""
        signs = np.moveaxis(_signs(vectors), 0, -1)
        if max(passages) >= len(self._bytes):
            self._grow(max(_FIRST_CAPACITY, 2 * max(passages)), vectors.shape[1:], signs.shape[:-1])
        scales = np.maximum(np.abs(vectors).max(axis=-1), np.finfo(np.float32).eps) / _LARGEST_BYTE
        self._bytes[passages] = np.rint(vectors / scales[..., None])
        self._scales[passages], self._signs[..., passages] = scales, signs

    def erase(self, passages: list[int]) -> None:
        """Forget these passages' vectors."""
        if held := [it for it in passages if it < len(self._bytes)]:
            self._bytes[held], self._scales[held], self._signs[..., held] = 0, 0, 0

    def _grow(self, capacity: int, of_bytes: tuple[int, ...], of_signs: tuple[int, ...]) -> None:
        held, before = len(self._bytes), (self._bytes, self._scales, self._signs)
        self._bytes = np.zeros((capacity, *of_bytes), dtype=np.int8)
        self._scales = np.zeros((capacity, of_bytes[0]), dtype=np.float32)
        self._signs = np.zeros((*of_signs, capacity), dtype=np.uint64)
        if held:
            self._bytes[:held], self._scales[:held], self._signs[..., :held] = before

    def first_of(self, passage: int) -> Vector:
        """Return a passage's first vector, which is that of its lesson."""
        vector: Vector = self._bytes[passage, 0] * self._scales[passage, 0]
        return vector

    def present(self, count: int) -> NDArray[np.bool_]:
        """Say for each of the first `count` passages whether it has vectors."""
        present = np.zeros(count, dtype=np.bool_)
        if len(self._scales):
            present[: len(self._scales)] = self._scales[:count, 0] > 0
        return present

    def cosines(
        self, query: Vector, among: NDArray[np.bool_], *, also: NDArray[np.intp] | None = None, first_only: bool = False
    ) -> NDArray[np.float32]:
        """Return for each passage the cosine between the query and its closest vector.

        It is worked out only for the likeliest of `among`, and for `also`. The others get 0.
        """
        cosines, present = np.zeros(len(among), dtype=np.float32), self.present(len(among))
        compared = slice(1 if first_only else None)
        chosen = np.flatnonzero(among & present)
        if len(chosen) > SHORTLIST:
            chosen = top_k(-self._differing_signs(query, compared, len(among)), among & present, SHORTLIST)
            chosen = chosen if also is None else np.concatenate([chosen, also[present[also]]])
            chosen = np.flatnonzero(np.bincount(chosen))  # Once each, and in the order of memory.
        products = np.empty_like(self._scales[chosen, compared])
        for start in range(0, len(chosen), _ROWS_IN_CACHE):
            vectors = self._bytes[chosen[start : start + _ROWS_IN_CACHE], compared].astype(np.float32)
            products[start : start + len(vectors)] = (vectors.reshape(-1, len(query)) @ query).reshape(len(vectors), -1)
        if len(chosen):
            cosines[chosen] = np.maximum.reduce(list((products * self._scales[chosen, compared]).T))
        return cosines

    def _differing_signs(self, query: Vector, compared: slice, count: int) -> NDArray[np.int32]:
        signs = self._signs[compared, :, :count]
        differing = np.zeros((len(signs), signs.shape[-1]), dtype=np.int16)
        for word, wanted in enumerate(_signs(query)):
            differing += np.bitwise_count(signs[:, word] ^ wanted)
        fewest: NDArray[np.int32] = differing.min(axis=0).astype(np.int32)
        return fewest
