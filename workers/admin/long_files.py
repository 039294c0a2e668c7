"""Apply a long file of lessons in short transactions behind a fence. If it is cut short, a note finishes it."""

from collections.abc import Mapping

from pydantic import BaseModel

from workers.admin.fence import Fence
from workers.lessons.bank.origins import follow_files
from workers.lessons.files.following import FileUpdater
from workers.lessons.files.items import Contents
from workers.lessons.files.requests import ImportedLesson, ImportRequest
from workers.lessons.files.sources import Held, Ready, SourceFile
from workers.store.fences import LESSONS_IMPORT
from workers.store.transactions import Store


class _Intent(BaseModel):
    """All that it takes to apply the file again. Its rules are masked."""

    request: ImportRequest
    path: str
    loaded_by: list[str]
    contents: Contents
    before: list[Held]


def follow_in_steps(
    store: Store, source: SourceFile, contents: Contents, prepared: Mapping[str, Ready]
) -> list[ImportedLesson]:
    """Bring the bank in line with a file. Recall goes on meanwhile, and sees each rule as it arrives."""
    before = _held(store, source)
    request = source.request.model_copy(update={"files": []})  # Their text is not masked.
    unread = [it._replace(text="") for it in contents.errors]
    rules = Contents(contents.items, errors=unread, is_note=contents.is_note)
    intent = _Intent(request=request, path=source.path, loaded_by=source.loaded_by, contents=rules, before=before)
    note = intent.model_dump(mode="json", exclude_defaults=True)
    with Fence(store, source.namespace) as fence:
        with fence.putting_up(LESSONS_IMPORT, hide=False) as change:
            fence.note(change, **note)
        results = FileUpdater(source, prepared, fence.pacer.each_page).follow(_held(store, source), contents)
        with fence.lifting():
            return results


def finish_following(fence: Fence) -> None:
    """Apply the rest of a file whose process is gone, and lift its fence."""
    intent = _Intent.model_validate(fence.notes()[0])
    source = SourceFile(fence.namespace, intent.request, intent.path, intent.loaded_by)
    held = _held(fence.store, source)
    FileUpdater(source, {}, fence.pacer.each_page).follow(held, intent.contents, interrupted=intent.before)
    # The rules that had been applied now count as unchanged, though their lessons may not name the file yet.
    fence.pacer.each_page([it.lesson_id for it in held], follow_files)
    with fence.lifting():
        pass


def _held(store: Store, source: SourceFile) -> list[Held]:
    with store.read() as connection:
        return source.held(connection)
