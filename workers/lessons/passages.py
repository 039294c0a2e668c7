"""What recall searches for a lesson: its own words, and the situations that it was learned in."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, or_, select, update

from workers.judgement.embeddings import Embedder, Vector
from workers.judgement.sentences import shorten
from workers.judgement.words import digest
from workers.lessons.tables import lessons, passages
from workers.store.transactions import Change

# More situations than this add little to finding a lesson, and a recurring goal would add them without end.
MAX_PASSAGES_PER_LESSON = 20
VECTORS_PER_PASSAGE = 2
NOT_EMBEDDED = ""
_MAX_WHEN_LENGTH = 300
_MAX_SUMMARY_LENGTH = 2000
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_STORED_AS = np.dtype("<f2")


class Embedded(NamedTuple):
    """A passage's vectors, and the fingerprint of the model that made them."""

    embedded_by: str
    vectors: bytes | None


NO_VECTORS = Embedded(NOT_EMBEDDED, None)


class NewPassage(NamedTuple):
    """A situation in which a lesson was learned, and the message that reported it."""

    lesson_id: int
    message_id: int
    situation: str
    embedded: Embedded = NO_VECTORS


def add_passages(change: Change, new: Sequence[NewPassage]) -> None:
    """Store passages. The caller queues the job that embeds those with no vectors."""
    rows = [
        {"lesson_id": it.lesson_id, "message_id": it.message_id, "situation": it.situation}
        | {"digest": digest(it.situation), **it.embedded._asdict()}
        for it in new
    ]
    if rows:
        change.connection.execute(insert(passages).values(namespace=change.namespace, revision=change.revision), rows)


def situation_of(*, text: str, when_to_use: str, summary: str | None) -> str:
    """Return when a lesson applies, and the summary that it came from: of a long one, the part around it."""
    summary = summary or ""
    start = max(0, summary.find(text[:40]) - _MAX_SUMMARY_LENGTH // 2) if len(summary) > _MAX_SUMMARY_LENGTH else 0
    return f"{shorten(when_to_use, _MAX_WHEN_LENGTH)}\n{summary[start : start + _MAX_SUMMARY_LENGTH]}".strip()


def embed_passage(
    embedder: Embedder | None, *, text: str, situation: str, situation_vector: Vector | None = None
) -> Embedded:
    """Embed a lesson and its situation apart, as one vector over both is too diluted to match a short query."""
    if embedder is None:
        return NO_VECTORS
    if situation_vector is None:
        situation_vector = embedder.embed(without_the_lesson(situation, text))
    vectors = np.stack([embedder.embed(text), situation_vector])
    return Embedded(embedder.fingerprint, pack(vectors))


def without_the_lesson(situation: str, text: str) -> str:
    """Take a lesson out of its situation. It has a vector of its own, and embedding is most of learning's time."""
    for sentence in _SENTENCE_END.split(text[:_MAX_SUMMARY_LENGTH]):
        situation = situation.replace(sentence, "", 1)
    return " ".join(situation.split()) or text


def embedded_situations(
    connection: Connection, message_ids: Sequence[int], embedder: Embedder | None
) -> dict[str, Vector]:
    """Return the vectors that these messages' situations already have, by their text."""
    if embedder is None:
        return {}
    theirs = select(passages.c.situation, passages.c.vectors).where(
        passages.c.message_id.in_(message_ids), passages.c.embedded_by + "" == embedder.fingerprint
    )
    return {situation: unpack(vectors)[1] for situation, vectors in connection.execute(theirs)}


def pack(vectors: NDArray[np.floating]) -> bytes:
    """Turn a passage's two vectors into their stored form."""
    return vectors.astype(_STORED_AS).tobytes()


def unpack(vectors: bytes) -> NDArray[np.float32]:
    """Return a passage's stored vectors: the lesson's, then the situation's."""
    return np.frombuffer(vectors, _STORED_AS).reshape(VECTORS_PER_PASSAGE, -1).astype(np.float32)


def lacking_vectors(
    connection: Connection, namespace: str, fingerprint: str, *, limit: int
) -> list[tuple[int, str, str]]:
    """Return the id, lesson text and situation of passages that this model has not embedded."""
    statement = select(passages.c.id, lessons.c.text, passages.c.situation).join_from(passages, lessons)
    return list(map(tuple, connection.execute(statement.where(_lacks(namespace, fingerprint)).limit(limit))))


def count_lacking(connection: Connection, namespace: str, fingerprint: str) -> int:
    """Count the passages that this model has not embedded."""
    return connection.execute(select(func.count()).where(_lacks(namespace, fingerprint))).scalar_one()


def has_vectors_of_another(connection: Connection, namespace: str, fingerprint: str) -> bool:
    """Whether some passage was embedded by another model."""
    others = select(passages.c.id).where(_lacks(namespace, fingerprint), passages.c.embedded_by > NOT_EMBEDDED)
    return connection.scalar(others.limit(1)) is not None


def _lacks(namespace: str, fingerprint: str) -> ColumnElement[bool]:
    by = passages.c.embedded_by
    # Two ranges, unlike `!=`, can use the index.
    return (passages.c.namespace == namespace) & or_(by < fingerprint, by > fingerprint)


def store_vectors(change: Change, embedded: Sequence[tuple[int, Embedded]]) -> None:
    """Give passages their vectors."""
    if rows := [{"passage": passage_id, **vectors._asdict()} for passage_id, vectors in embedded]:
        statement = update(passages).where(passages.c.id == bindparam("passage")).values(revision=change.revision)
        change.connection.execute(statement, rows)
