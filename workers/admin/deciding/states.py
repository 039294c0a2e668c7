"""The state that a decision is made on. A form carries its digest, and is refused once that has changed.

A state holds what bears on the decision, and not the counts that every goal moves.
"""

from functools import cache
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from workers.beliefs.tables import links
from workers.delivery.tables import dead_letters
from workers.goals.tables import goals
from workers.judgement.words import digest
from workers.lessons.citations import flags_on
from workers.lessons.queries import find_lesson
from workers.lessons.tables import lessons
from workers.reflect.proposals import proposals

Subject = Literal["lessons", "words", "proposals", "goals", "links", "dead"]
_MAX_NAMED, _DIGEST_LENGTH = 4, 16
_OF_A_LESSON = ("id", "name", "status", "yields_to", "blocking", "pinned", "project", "text", "when_to_use")


class State(NamedTuple):
    """A record as it stands: a digest of all that matters, and a few words for a person."""

    digest: str
    words: str


def _state(facts: object, words: str) -> State:
    return State(digest(repr(facts))[:_DIGEST_LENGTH], words)


def _lesson(connection: Connection, namespace: str, name: str) -> State:
    """Describe a lesson with those that it is merged with or set against, as a decision on it reaches them too."""
    it = find_lesson(connection, namespace, name)
    is_bound = lessons.c.id.in_((it.id, it.yields_to)) | (lessons.c.yields_to == it.id)
    in_order = select(*lessons.c[_OF_A_LESSON]).where(is_bound).order_by(lessons.c.id != it.id, lessons.c.id)
    rows = connection.execute(in_order).all()
    doubts = flags_on(connection, [it.id])[it.id]
    marks = [mark for mark, has in (("pinned", it.pinned), ("blocking", it.blocking), ("in doubt", doubts)) if has]
    own = f"{it.name} is {it.status}" + "".join(f" and {mark}" for mark in marks)
    others = (f"{row.name} is {row.status}" for row in rows[1:_MAX_NAMED])
    return _state((rows, doubts), ", and ".join([own, *others]))


def _words(connection: Connection, namespace: str, name: str) -> State:
    """Describe only what a lesson says, as an edit can clash with nothing but another edit."""
    it = find_lesson(connection, namespace, name)
    return _state((it.id, it.text, it.when_to_use), f"{it.name} has other words")


def _proposal(connection: Connection, namespace: str, name: str) -> State:
    it = proposals.find(connection, namespace, name)
    return _state((it.id, it.status), f"{it.name} is {it.status}")


def _goal(connection: Connection, namespace: str, name: str) -> State:
    this = select(*goals.c["id", "status", "attempts"]).filter_by(namespace=namespace, name=name)
    it = connection.execute(this).first()
    return _state(it, f"{name} is {it.status if it else 'gone'}")


def _link(connection: Connection, namespace: str, link_id: str) -> State:
    status = connection.scalar(select(links.c.status).filter_by(namespace=namespace, id=int(link_id)))
    return _state((link_id, status), f"the link is {status or 'gone'}")


def _letter(connection: Connection, namespace: str, letter_id: str) -> State:
    at = connection.scalar(select(dead_letters.c.at).filter_by(namespace=namespace, id=int(letter_id)))
    return _state((letter_id, at), f"dead letter {letter_id} {'is another' if at else 'has been retried or deleted'}")


_READERS = {
    "lessons": _lesson,
    "words": _words,
    "proposals": _proposal,
    "goals": _goal,
    "links": _link,
    "dead": _letter,
}


class States:
    """Reads the states of a namespace's records on one connection, each of them once."""

    def __init__(self, connection: Connection, namespace: str) -> None:
        self._read = cache(lambda subject, name: _READERS[subject](connection, namespace, name))

    def of(self, subject: Subject, name: str | int) -> State:
        """Return the state of the record with this id."""
        return self._read(subject, str(name))
