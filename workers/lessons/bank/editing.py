"""Give a lesson an operator's words. It keeps its id and its evidence."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

from pydantic import BaseModel, model_validator
from sqlalchemy import Connection, delete, select

from hotwash.errors import Refused
from hotwash.fields import Text
from hotwash.redaction import redact
from workers.delivery.backend import Backend
from workers.judgement.embeddings import embedding_model
from workers.judgement.words import is_placeholder
from workers.lessons.bank.apart import let_meet_again
from workers.lessons.bank.deposits import queue_deduplication, queue_embedding
from workers.lessons.bank.doubt import clear_doubts
from workers.lessons.extract.drafts import title_of, wording_key
from workers.lessons.keys import in_project
from workers.lessons.lifecycle import amend, load_all, note_in_history, part_from_rivals, set_status, survivor_of
from workers.lessons.passages import (
    NO_VECTORS,
    Embedded,
    NewPassage,
    add_passages,
    embed_passage,
    situation_of,
)
from workers.lessons.queries import find_lesson
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import lessons, passages
from workers.store.transactions import Change


class LessonEdit(BaseModel):
    """A lesson's new words. What is left out stays as it is."""

    text: Text | None = None
    when_to_use: Text | None = None
    reason: Text | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.text is None and self.when_to_use is None:
            raise ValueError("must have a 'text' or a 'when_to_use'")
        if self.text is not None and is_placeholder(self.text):
            raise ValueError("has a 'text' that states no lesson. `hotwash lessons retire` takes a lesson out")
        return self


class _Wording(NamedTuple):
    text: str
    when_to_use: str
    situations: dict[str, int]
    """What its passages are to hold, each with the id of the message that it came from."""


def prepare_edit(backend: Backend, namespace: str, name: str, edit: LessonEdit) -> Callable[[Change], None]:
    """Embed a lesson's new words, which is slow, and return the function that stores them."""
    embedder = embedding_model(backend.settings.embedding_model).get()
    with backend.store.read() as connection:
        planned = _reworded(connection, find_lesson(connection, namespace, name), edit)
    embedded = {
        (planned.text, it): embed_passage(embedder, text=planned.text, situation=it) for it in planned.situations
    }

    def store(change: Change) -> None:
        lesson = find_lesson(change.connection, namespace, name)
        if lesson.status == LessonStatus.MERGED:
            survivor = survivor_of(change, lesson)
            raise Refused(f"{lesson.name} is merged into {survivor.name}. Edit that one, or `split` them first.")
        new = _reworded(change.connection, lesson, edit)
        if (new.text, new.when_to_use) != (lesson.text, lesson.when_to_use):
            _reword(change, lesson, new, reason=edit.reason)
            _replace_passages(change, lesson, new, embedded)

    return store


def restate(change: Change, lesson: LessonRow, text: str) -> None:
    """Give a templated lesson new words of ours. It keeps its key, and a job embeds it again."""
    new = _reworded(change.connection, lesson, LessonEdit(text=text))
    amend(change, lesson.id, text=new.text, title=title_of(new.text), when_to_use=new.when_to_use)
    _replace_passages(change, lesson, new, {})


def _reworded(connection: Connection, lesson: LessonRow, edit: LessonEdit) -> _Wording:
    text = redact(edit.text) if edit.text else lesson.text
    # A stated lesson with no occasion has its own text in that place.
    kept_when = text if lesson.when_to_use == lesson.text else lesson.when_to_use
    when = redact(edit.when_to_use) if edit.when_to_use else kept_when
    old_opening, opening = (situation_of(text="", when_to_use=it, summary=None) for it in (lesson.when_to_use, when))
    held = select(*passages.c["situation", "message_id"]).filter_by(lesson_id=lesson.id).order_by(passages.c.id)
    situations: dict[str, int] = {}
    for place, (situation, message_id) in enumerate(connection.execute(held).all()):
        rest = situation.removeprefix(old_opening)
        start = opening if rest != situation else f"{opening}\n" if place == 0 and edit.when_to_use else ""
        situations.setdefault(f"{start}{rest.replace(lesson.text, text)}", message_id)
    return _Wording(text, when, situations)


def _reword(change: Change, lesson: LessonRow, new: _Wording, *, reason: str | None) -> None:
    own_key = wording_key(new.text, agent=lesson.agent if lesson.applies_to == "specific" else "")
    # A template's key does not come from its words.
    key = lesson.text_key if lesson.is_templated else in_project(own_key, lesson.project)
    for twin in load_all(change, lessons.c.namespace == change.namespace, lessons.c.text_key == key):
        if twin.id != lesson.id:
            raise Refused(f"{twin.name} already says that, and is {twin.status}. Keep that one instead.")
    words = {"text": new.text, "title": title_of(new.text), "when_to_use": new.when_to_use, "text_key": key}
    learned_as = lesson.learned_as or in_project(lesson.text_key, None)
    amend(change, lesson.id, **words, learned_as=learned_as, edited_at=change.now)
    before = [f'It said "{lesson.text}"'] * (new.text != lesson.text)
    before += [f'It applied to "{lesson.when_to_use}"'] * (new.when_to_use not in (lesson.when_to_use, new.text))
    why = ". ".join(["an operator edited it" + (f": {redact(reason).rstrip('.')}" if reason else ""), *before])
    note_in_history(change, lesson.id, LessonStatus(lesson.status), cause=Cause.OPERATOR, reason=why)
    if new.text != lesson.text:
        judge_afresh(change, lesson)


def judge_afresh(change: Change, lesson: LessonRow) -> None:
    """Drop the doubts, the outcomes and the contests that were about a lesson's old words."""
    clear_doubts(change, lesson)
    amend(change, lesson.id, settled=lesson.is_templated, outcomes=0, helped=0)
    part_from_rivals(change, lesson)
    let_meet_again(change, lesson.id)
    is_in_its_contest = (lessons.c.id == lesson.id) | (lessons.c.yields_to == lesson.id)
    for it in load_all(change, is_in_its_contest, lessons.c.status == LessonStatus.CONTESTED):
        reason = f"{lesson.name} was edited, so the two are compared again"
        set_status(change, it, LessonStatus.ACTIVE, cause=Cause.CONTRADICTION, reason=reason)
        amend(change, it.id, settled=it.is_templated)
    queue_deduplication(change)


def _replace_passages(
    change: Change, lesson: LessonRow, new: _Wording, embedded: Mapping[tuple[str, str], Embedded]
) -> None:
    change.connection.execute(delete(passages).filter_by(lesson_id=lesson.id))
    added = [
        NewPassage(lesson.id, message_id, situation, embedded.get((new.text, situation), NO_VECTORS))
        for situation, message_id in new.situations.items()
    ]
    add_passages(change, added)
    if any(it.embedded.vectors is None for it in added):
        queue_embedding(change)
