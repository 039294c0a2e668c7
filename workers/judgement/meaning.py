"""Whether two short texts mean the same, for goals, predictions, patterns and procedures.

Here a wrong "same" only holds back a second filing, so the cosine is enough. Lessons need entailment.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Column, LargeBinary, Text

from workers.judgement.embeddings import Embedder
from workers.judgement.language import is_english
from workers.judgement.model_reach import can_read, standard_cosine
from workers.judgement.negation import forbids
from workers.judgement.words import digest, normalise, share_particulars, terms
from workers.store.declarations import GOES_WITH_SOURCE, NOT_USER_TEXT, ColumnRule

SAME_COSINE = 0.85
SAME_COSINE_WITH_A_SWAP = 0.96
SAME_WORDS = 0.8
_MAX_SLUG_WORDS = 8
_STORED_AS = "<f2"
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")


class HasMeaning(Protocol):
    """A row of a table that has `meaning_columns`."""

    @property
    def gist(self) -> str: ...
    @property
    def embedded_by(self) -> str: ...
    @property
    def vector(self) -> bytes | None: ...


@dataclass(frozen=True)
class Meaning:
    """A short text, with its vector where there was an embedding model."""

    text: str
    embedded_by: str = ""
    vector: bytes | None = None

    @classmethod
    def of(cls, text: str, embedder: Embedder | None) -> "Meaning":
        """Embed a text, or keep only its words where there is no embedder."""
        if embedder is None:
            return cls(text)
        return cls(text, embedder.fingerprint, embedder.embed(text).astype(_STORED_AS).tobytes())

    @classmethod
    def from_row(cls, row: HasMeaning) -> "Meaning":
        """Read a meaning from a row's `meaning_columns`."""
        return cls(row.gist, row.embedded_by, row.vector)

    def as_columns(self) -> dict[str, Any]:
        """Return the values for a table's `meaning_columns`."""
        return {"gist": self.text, "embedded_by": self.embedded_by, "vector": self.vector}

    def cosine(self, other: "Meaning") -> float | None:
        """Return the vectors' cosine on the default model's scale, or None unless one model could read both texts."""
        if self.vector is None or other.vector is None or self.embedded_by != other.embedded_by:
            return None
        if not (self._is_read and other._is_read):
            return None
        mine, theirs = as_matrix([self.vector, other.vector])
        return standard_cosine(self.embedded_by, float(mine @ theirs))

    @cached_property
    def _is_read(self) -> bool:
        return can_read(self.embedded_by, self.text)

    def is_same_as(self, other: "Meaning") -> bool:
        """Whether two texts say the same: they are close, and share their numbers and identifiers.

        Closeness goes by the vectors, or without them by the words.
        """
        cosine = self.cosine(other)
        if not (is_english(self.text) and is_english(other.text)):
            is_close = _is_same_in_another_language(self.text, other.text, cosine)
        elif cosine is None:
            mine, theirs = set(terms(self.text)), set(terms(other.text))
            is_close = bool(mine) and len(mine & theirs) >= SAME_WORDS * len(mine | theirs)
        else:
            is_close = cosine >= SAME_COSINE_WITH_A_SWAP or (
                cosine >= SAME_COSINE and not _swap_a_word(self.text, other.text)
            )
        return is_close and share_particulars(self.text, other.text)


def as_matrix(vectors: Sequence[bytes]) -> NDArray[np.float32]:
    """Unpack stored vectors into a matrix, one to a row."""
    return np.frombuffer(b"".join(vectors), _STORED_AS).reshape(len(vectors), -1).astype(np.float32)


def _is_same_in_another_language(a: str, b: str, cosine: float | None) -> bool:
    """Whether two texts agree in all their terms or nearly in meaning. A swapped word is not found there otherwise."""
    mine, theirs = set(terms(a)), set(terms(b))
    is_close = (bool(mine) and mine == theirs) or (cosine or 0) >= SAME_COSINE_WITH_A_SWAP
    return normalise(a) == normalise(b) or (is_close and forbids(a) == forbids(b))


def _swap_a_word(a: str, b: str) -> bool:
    """Whether the texts differ in just one word, apart from the opening verb.

    A swap such as "staging" for "production" barely moves the cosine.
    """
    rest_a, rest_b = (set(terms(text)[1:]) for text in (a, b))
    return len(rest_a - rest_b) == len(rest_b - rest_a) == 1


def meaning_columns(on_forget: dict[str, ColumnRule]) -> list[Column[Any]]:
    """Return the columns that store a `Meaning`. `on_forget` declares what `forget` does with its text."""
    return [
        Column("gist", Text, nullable=False, info=on_forget),
        Column("embedded_by", Text, nullable=False, info=NOT_USER_TEXT),
        Column("vector", LargeBinary, info=GOES_WITH_SOURCE),
    ]


def slug(text: str) -> str:
    """Turn a text into a short, stable name of hyphenated words, free of dates.

    Where words are cut off, a digest keeps it specific.
    """
    words = re.findall(r"[^\W_]+", _DATE.sub("", text.lower()))
    kept = "-".join(words[:_MAX_SLUG_WORDS])[:60]
    return kept if words and kept == "-".join(words) else f"{kept}-{digest(*words or [text])[:6]}".lstrip("-")
