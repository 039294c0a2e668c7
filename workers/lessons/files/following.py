"""Bring the bank in line with one file: add its new rules, reword its changed ones, and retire those that left.

What an operator decided about a lesson stands, and so does a lesson that something else supports.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from sqlalchemy import Connection, delete, insert, select, update

from workers.delivery.inbox import store_applied
from workers.delivery.tables import messages
from workers.delivery.trail import record_decisions
from workers.lessons.bank import deposits
from workers.lessons.bank.editing import judge_afresh
from workers.lessons.bank.origins import follow_files
from workers.lessons.bank.protection import may_restate, retire_or_ask
from workers.lessons.files.items import Contents, Item
from workers.lessons.files.matching import pair_up
from workers.lessons.files.requests import ImportedLesson, Outcome
from workers.lessons.files.sources import Held, Ready, SourceFile
from workers.lessons.keys import in_project
from workers.lessons.lifecycle import amend, load, load_all, note_in_history, recount, set_status
from workers.lessons.passages import NO_VECTORS, NewPassage, add_passages
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import evidence, lessons, passages
from workers.store.sql import in_pages
from workers.store.transactions import Change

T = TypeVar("T")
_DEPOSITED_AT_ONCE = 200
_FILE_SAYS_SO, _LEFT_ITS_FILE = "its file gives it that status", "it is no longer in its file"
_CAUSES = {"active": Cause.TRUST, "retired": Cause.CURATION, "quarantined": Cause.RISK}


class Pages(Protocol):
    """Does a step for each page of some items, within a transaction."""

    def __call__(self, items: Iterable[T], write: Callable[[Change, list[T]], object], /) -> None: ...


def within(change: Change) -> Pages:
    """Return pages that all share one transaction."""

    def each_page(items: Iterable[T], write: Callable[[Change, list[T]], object], /) -> None:
        for page in in_pages(items, size=_DEPOSITED_AT_ONCE):
            write(change, page)

    return each_page


class FileUpdater:
    """Applies one file's contents, once. Nothing else may change the namespace between its transactions."""

    _change: Change

    def __init__(self, source: SourceFile, prepared: Mapping[str, Ready], pages: Pages) -> None:
        self._source, self._prepared, self._pages = source, prepared, pages
        self._results: list[ImportedLesson] = []
        self._touched: set[int] = set()

    @property
    def _connection(self) -> Connection:
        return self._change.connection

    def _each_page(self, items: Iterable[T], step: Callable[[list[T]], object]) -> None:
        def write(change: Change, page: list[T]) -> None:
            self._change = change
            step(page)

        self._pages(items, write)

    def follow(
        self, before: Sequence[Held], contents: Contents, *, interrupted: Sequence[Held] = ()
    ) -> list[ImportedLesson]:
        """Return what became of each rule, in the file's order, and then of those that left it.

        `before` is what the file holds in the bank. `interrupted` is what it held before an attempt that was cut short.
        """
        pairs = pair_up([it.item for it in before], contents.items, is_one_note=contents.is_note)
        new, staying, left = list[Item](), set[int](), list[ImportedLesson]()

        def keep_or_update(page: list[tuple[int, Item]]) -> None:
            for place, item in page:
                if place in pairs and self._stays(before[pairs[place]], item):
                    staying.add(pairs[place])
                else:
                    new.append(item)

        def let_go(page: list[Held]) -> None:
            self._stop_supporting(page)  # A dry run may have rolled that back.
            left.extend(map(self._let_go, page))

        self._each_page(enumerate(contents.items), keep_or_update)
        # A part that could not be read may be any of the missing rules.
        may_leave = pairs.values() if contents.errors else range(len(before))
        leaving = [before[it] for it in may_leave if it not in staying]
        if interrupted:
            standing = {it.lesson_id for it in before}
            leaving += [it for it in interrupted if it.lesson_id not in standing]
        self._each_page(leaving, self._stop_supporting)
        self._each_page(new, self._add_all)
        self._each_page([it for it in leaving if it.lesson_id not in self._touched], let_go)
        changed = self._touched | {it.lesson_id for it in leaving}
        self._each_page(sorted(changed), lambda page: follow_files(self._change, page))
        return [*sorted(self._results, key=lambda it: it.line or 0), *left]

    def _stays(self, held: Held, item: Item) -> bool:
        """Keep or update a rule's lesson, and return False where the rule needs a new one."""
        if self._source.is_as_before(held, item):
            self._results.append(self._result(held.lesson_id, "unchanged", item))
        elif result := self._update(held, self._ready(item)):
            self._results.append(result)
            self._touched.add(held.lesson_id)
        else:
            return False
        return True

    def _add_all(self, items: Sequence[Item]) -> None:
        for lesson_id, item in self._add([self._ready(it) for it in items]):
            self._results.append(self._result(lesson_id, "added", item))
            self._touched.add(lesson_id)

    def _ready(self, item: Item) -> Ready:
        return self._prepared.get(item.wording) or self._source.prepare(item, None)

    def _add(self, new: Sequence[Ready]) -> Iterator[tuple[int, Item]]:
        """Bank new rules, and yield the id of each one's lesson."""
        stored = {store_applied(self._connection, it.envelope): it for it in new}
        edited_keys = deposits.keys_after_edits(self._change, (it.lesson.text_key for it in new))
        candidates = []
        for message_id, (_, _, lesson) in stored.items():
            if key := edited_keys.get(lesson.text_key):  # The words that an operator replaced do not return.
                lesson = replace(lesson, text_key=key, embedded=NO_VECTORS)
            candidates.append(replace(lesson, completion=replace(lesson.completion, id=message_id)))
        record_decisions(self._connection, deposits.deposit(self._change, candidates))
        theirs = evidence.c.message_id.in_(stored)
        self._connection.execute(update(evidence).where(theirs).values(supports=True))
        for message_id, lesson_id in self._connection.execute(
            select(*evidence.c["message_id", "lesson_id"]).where(theirs)
        ).all():
            self._take_standing(lesson_id, stored[message_id], None)
            yield lesson_id, stored[message_id].item

    def _update(self, held: Held, new: Ready) -> ImportedLesson | None:
        """Have a lesson follow its changed rule, or return None where the rule needs a lesson of its own."""
        lesson, is_reworded = load(self._change, held.lesson_id), held.item.wording != new.item.wording
        is_only_its = self._is_only_this_files(lesson)
        key = in_project(new.lesson.text_key, lesson.project)  # An operator may have moved it.
        if held.item.project != new.item.project or (
            new.lesson.draft.risk and (is_reworded or not lesson.status_cause)
        ):
            return None
        may_follow = is_only_its and not self._is_taken(key, lesson)
        if is_reworded and not lesson.edited_at and (not may_follow or lesson.status in ("merged", "quarantined")):
            return None
        message_id = store_applied(self._connection, new.envelope)
        self._stop_supporting([held])
        support = {"lesson_id": lesson.id, "message_id": message_id, "judged_by": new.lesson.draft.judged_by}
        self._connection.execute(insert(evidence).values(**support, supports=True))
        if may_follow and not lesson.edited_at:
            self._reword(lesson, new.lesson, key, message_id)
        recount(self._change, {lesson.id, lesson.leader_id})
        self._take_standing(lesson.id, new, held.item)
        if lesson.edited_at and is_reworded:
            return self._result(lesson.id, "kept", new.item, "an operator edited it, and those words stand")
        return self._result(lesson.id, "updated", new.item)

    def _is_taken(self, key: str, lesson: LessonRow) -> bool:
        same_words = lessons.c.text_key == key, lessons.c.namespace == lesson.namespace, lessons.c.id != lesson.id
        return bool(load_all(self._change, *same_words))

    def _is_only_this_files(self, lesson: LessonRow) -> bool:
        """Whether no other file and no goal has taught a lesson, in these words or in others."""
        group = (lessons.c.id == lesson.id) | ((lessons.c.yields_to == lesson.id) & (lessons.c.status == "merged"))
        sources = select(messages.c.id).select_from(lessons.join(evidence).join(messages)).where(group)
        return self._connection.scalar(sources.where(messages.c.subject != self._source.goal_id).limit(1)) is None

    def _reword(self, lesson: LessonRow, new: deposits.PreparedLesson, key: str, message_id: int) -> None:
        change, draft = self._change, new.draft
        kept = ("agent", "project", "first_seen_at", "last_seen_at")
        words = {name: it for name, it in deposits.description(new).items() if name not in kept}
        amend(change, lesson.id, **words, text_key=key, kind="guardrail" if lesson.blocking else draft.kind)
        if (draft.text, draft.when_to_use) == (lesson.text, lesson.when_to_use):
            return
        was = f'It said "{lesson.text}"' if draft.text != lesson.text else f'It applied to "{lesson.when_to_use}"'
        note_in_history(
            change, lesson.id, LessonStatus(lesson.status), cause=Cause.TRUST, reason=f"its file changed. {was}"
        )
        self._connection.execute(delete(passages).filter_by(lesson_id=lesson.id))
        add_passages(change, [NewPassage(lesson.id, message_id, new.situation, new.embedded)])
        if new.embedded.vectors is None:
            deposits.queue_embedding(change)
        if key != lesson.text_key:
            judge_afresh(change, lesson)

    def _take_standing(self, lesson_id: int, new: Ready, before: Item | None) -> None:
        """Give a lesson the status and the pin that its file gives it, where the file has changed them."""
        item, lesson, risk = new.item, load(self._change, lesson_id), new.lesson.draft.risk
        wanted = "quarantined" if risk and item.status == "active" else item.status
        is_news = before is None or before.status != item.status
        is_the_files_to_set = lesson.status_reason == _FILE_SAYS_SO or (
            lesson.status == "active" and may_restate(lesson)
        )
        was_revived = bool(risk) and lesson.status_cause == Cause.TRUST
        if (
            is_news
            and wanted != lesson.status
            and is_the_files_to_set
            and (was_revived or self._is_only_this_files(lesson))
        ):
            set_status(self._change, lesson, LessonStatus(wanted), cause=_CAUSES[wanted], reason=risk or _FILE_SAYS_SO)
            deposits.queue_deduplication(self._change)
        if item.pinned != bool(before and before.pinned) and not risk:
            amend(self._change, lesson.id, pinned=item.pinned)

    def _stop_supporting(self, leaving: Sequence[Held]) -> None:
        for held in leaving:
            self._connection.execute(update(evidence).filter_by(message_id=held.message_id).values(supports=False))

    def _let_go(self, held: Held) -> ImportedLesson:
        """Retire the lesson of a rule that left the file, unless something else stands behind it."""
        change = self._change
        lesson = load(change, held.lesson_id)
        recount(change, {lesson.id, lesson.leader_id})
        if held.item.pinned and self._is_only_this_files(lesson):
            amend(change, lesson.id, pinned=False)
        lesson = load(change, lesson.id)
        its_support = select(evidence.c.message_id).filter_by(lesson_id=lesson.id, supports=True).limit(1)
        if lesson.support or self._connection.scalar(its_support):
            return self._result(lesson.id, "kept", None, "it left the file, but another file or a goal supports it")
        if lesson.status == LessonStatus.RETIRED:
            return self._result(lesson.id, "retired", None)
        if may_restate(lesson):
            set_status(change, lesson, LessonStatus.RETIRED, cause=Cause.UNSUPPORTED, reason=_LEFT_ITS_FILE)
            return self._result(lesson.id, "retired", None)
        retire_or_ask(change, lesson, cause=Cause.UNSUPPORTED, reason=_LEFT_ITS_FILE)
        return self._result(lesson.id, "kept", None, "it left the file, but an operator stands behind it")

    def _result(self, lesson_id: int, outcome: Outcome, item: Item | None, note: str | None = None) -> ImportedLesson:
        lesson = load(self._change, lesson_id)
        if note is None and lesson.status != LessonStatus.ACTIVE and outcome != "retired":
            note = f"it is {lesson.status}, as {lesson.status_reason}"
        words = {"text": lesson.text, "when_to_use": lesson.when_to_use, "status": lesson.status, "kind": lesson.kind}
        line, old_id = (item.line, item.old_id) if item else (None, None)
        return ImportedLesson(
            id=lesson.name, outcome=outcome, **words, file=self._source.path, line=line, old_id=old_id, note=note
        )
