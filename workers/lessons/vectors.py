"""The vectors of a namespace's passages, in memory."""

import numpy as np
from numpy.typing import NDArray

from workers.judgement.embeddings import Vector

# Blocks spare the copy, and the doubled memory, of growing one array.
_BLOCK_SIZE = 2048


class PassageVectors:
    def __init__(self) -> None:
        self._blocks: dict[int, NDArray[np.float32]] = {}
        self._present = bytearray()

    def set(self, passage: int, vectors: NDArray[np.float32]) -> None:
        block, row = divmod(passage, _BLOCK_SIZE)
        if block not in self._blocks:
            self._blocks[block] = np.zeros((_BLOCK_SIZE, *vectors.shape), dtype=np.float32)
        self._blocks[block][row] = vectors
        self._present.extend(bytes(max(0, passage + 1 - len(self._present))))
        self._present[passage] = True

    def get(self, passage: int) -> NDArray[np.float32]:
        block, row = divmod(passage, _BLOCK_SIZE)
        vectors: NDArray[np.float32] = self._blocks[block][row]
        return vectors

    def present(self, count: int) -> NDArray[np.bool_]:
        return np.frombuffer(self._present.ljust(count, b"\0"), dtype=np.bool_)

    def cosines(self, query: Vector, count: int, *, first_only: bool = False) -> NDArray[np.float32]:
        """For each of `count` passages, that of its closest vector; 0 where it has none."""
        best = np.zeros(count, dtype=np.float32)
        for block, vectors in self._blocks.items():
            start = block * _BLOCK_SIZE
            used = vectors[: count - start, :1] if first_only else vectors[: count - start]
            best[start : start + len(used)] = (used.reshape(-1, len(query)) @ query).reshape(len(used), -1).max(axis=1)
        return best
