"""What recall searches for a lesson: its own words, and the situations that it was learned in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, or_, select, update

from workers.judgement.embeddings import Embedder
from workers.judgement.sentences import shorten
from workers.lessons.tables import lessons, passages
from workers.store.transactions import Change

# More situations than this add little to finding a lesson, and a recurring goal would add them without end.
MAX_PASSAGES_PER_LESSON = 20
VECTORS_PER_PASSAGE = 2
NOT_EMBEDDED = ""
_MAX_WHEN_LENGTH = 300
_MAX_SUMMARY_LENGTH = 2000
_STORED_AS = np.dtype("<f2")


class Embedded(NamedTuple):
    embedded_by: str
    vectors: bytes | None


def situation_of(*, text: str, when_to_use: str, summary: str | None) -> str:
    """Of a long summary, the part around the lesson."""
    summary = summary or ""
    start = max(0, summary.find(text[:40]) - _MAX_SUMMARY_LENGTH // 2) if len(summary) > _MAX_SUMMARY_LENGTH else 0
    return f"{shorten(when_to_use, _MAX_WHEN_LENGTH)}\n{summary[start : start + _MAX_SUMMARY_LENGTH]}".strip()


def embed_passage(embedder: Embedder | None, *, text: str, situation: str) -> Embedded:
    """Two vectors, as one over both texts is too diluted to match a short query on either."""
    if embedder is None:
        return Embedded(NOT_EMBEDDED, None)
    vectors = np.stack([embedder.embed(text), embedder.embed(situation)])
    return Embedded(embedder.fingerprint, vectors.astype(_STORED_AS).tobytes())


def unpack(vectors: bytes) -> NDArray[np.float32]:
    """The lesson's vector, then the situation's."""
    return np.frombuffer(vectors, _STORED_AS).reshape(VECTORS_PER_PASSAGE, -1).astype(np.float32)


def lacking_vectors(
    connection: Connection, namespace: str, fingerprint: str | None, *, limit: int
) -> list[tuple[int, str, str]]:
    """The id, lesson text and situation of passages that this model, or with None any model, has not embedded."""
    by = passages.c.embedded_by
    # Two ranges, unlike `!=`, can use the index.
    lacks = by == NOT_EMBEDDED if fingerprint is None else or_(by < fingerprint, by > fingerprint)
    statement = select(passages.c.id, lessons.c.text, passages.c.situation).join_from(passages, lessons)
    return list(map(tuple, connection.execute(statement.where(passages.c.namespace == namespace, lacks).limit(limit))))


def store_vectors(change: Change, embedded: Sequence[tuple[int, Embedded]]) -> None:
    if rows := [{"passage": passage_id, **vectors._asdict()} for passage_id, vectors in embedded]:
        statement = update(passages).where(passages.c.id == bindparam("passage")).values(revision=change.revision)
        change.connection.execute(statement, rows)
