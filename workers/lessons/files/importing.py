"""Import files of lessons. Each file is all or nothing, and importing it again changes nothing."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import select

from hotwash.redaction import redact
from workers.delivery.backend import Backend
from workers.delivery.wake import wake_dispatch
from workers.judgement.embeddings import embedding_model
from workers.lessons.commands.compiling import compile_rule
from workers.lessons.files.following import FileUpdater, within
from workers.lessons.files.items import Contents, Remark
from workers.lessons.files.reading import read_file
from workers.lessons.files.requests import GivenFile, ImportedLesson, ImportReport, ImportRequest, Place
from workers.lessons.files.sources import MAX_PATH_LENGTH, Ready, SourceFile, not_sent
from workers.store.pacing import Pacer
from workers.store.schema import counters
from workers.store.sql import set_counter
from workers.store.transactions import Change, Store

# So many can be recalled by meaning as soon as the import answers. A job embeds the others.
_EMBEDDED_AT_ONCE = 200
_MAX_WARNINGS = 20
MAX_IN_ONE_TRANSACTION = 200
"""Of a file's rules, before or after."""

FollowInSteps = Callable[[Store, SourceFile, Contents, Mapping[str, Ready]], list[ImportedLesson]]
"""Applies a long file in many transactions, and sees to it that it is applied whole."""


class _RollBack(Exception):
    """Ends a dry run's transaction."""


def import_files(backend: Backend, namespace: str, request: ImportRequest, in_steps: FollowInSteps) -> ImportReport:
    """Bring the bank in line with these files, and report on each rule."""
    report = ImportReport(project=request.place)
    for file in {it.path: it for it in request.files}.values():
        source = SourceFile.of(namespace, request, file)
        contents = _contents(source, file)
        report.skipped += [Place(file=source.path, line=line, reason=redact(why)) for line, why in contents.skipped]
        report.rejected += [Place(file=source.path, line=line, reason=redact(why)) for line, why in contents.errors]
        report.warnings += [f"{source.path}: {it}" for it in contents.warnings]
        room = 0 if request.dry_run else _EMBEDDED_AT_ONCE - sum(it.outcome != "unchanged" for it in report.lessons)
        report.lessons += _apply(backend, source, contents, in_steps, room=room)
    with backend.store.read() as connection:
        report.not_sent = not_sent(connection, namespace, request)
    wake_dispatch(backend.redis)
    for lesson in report.lessons:
        if lesson.kind == "guardrail" and lesson.status == "active" and lesson.outcome in ("added", "updated"):
            lesson.matches = compile_rule(lesson.text).in_words()
    counts: Counter[str] = Counter(it.outcome for it in report.lessons)
    return report.model_copy(update={**counts, "warnings": report.warnings[:_MAX_WARNINGS]})


def _contents(source: SourceFile, file: GivenFile) -> Contents:
    if len(source.path) > MAX_PATH_LENGTH:
        return Contents(errors=[Remark(1, f"its path has over {MAX_PATH_LENGTH} characters, which is the limit")])
    request = source.request
    is_placed = bool(request.project or request.everywhere)
    return read_file(source.path, file.text, is_in_a_folder=request.folder is not None, ignore_projects=is_placed)


def _apply(
    backend: Backend, source: SourceFile, contents: Contents, in_steps: FollowInSteps, *, room: int
) -> list[ImportedLesson]:
    """Prepare what has changed outside the transaction, embedding up to `room` rules, and then store it."""
    with backend.store.read() as connection:
        rules = source.held(connection)
    held = {it.item.wording: it for it in rules}
    if not held and not contents.items:
        return []
    embedder = embedding_model(backend.settings.embedding_model).get() if room > 0 else None
    prepared: dict[str, Ready] = {}
    for item in contents.items:
        if not ((before := held.get(item.wording)) and source.is_as_before(before, item)):
            prepared[item.wording] = source.prepare(item, embedder if len(prepared) < room else None)
    store, is_dry = backend.store, source.request.dry_run
    begin = partial(_rolled_back, store, source.namespace, {}) if is_dry else partial(store.change, source.namespace)
    if max(len(rules), len(contents.items)) <= MAX_IN_ONE_TRANSACTION:
        with begin() as change:
            return FileUpdater(source, prepared, within(change)).follow(source.held(change.connection), contents)
    if is_dry:
        return FileUpdater(source, prepared, Pacer(begin).each_page).follow(rules, contents)
    return in_steps(store, source, contents, prepared)


@contextmanager
def _rolled_back(store: Store, namespace: str, counted: dict[str, int]) -> Iterator[Change]:
    """Open a change that is never committed. `counted` carries its counters to the next, so that no id repeats."""
    with suppress(_RollBack), store.change(namespace) as change:
        for name, value in counted.items():
            set_counter(change.connection, namespace, name, value)
        its_own = select(counters).filter_by(namespace=namespace)
        before = set(change.connection.execute(its_own))
        yield change
        counted |= {it.name: it.value for it in change.connection.execute(its_own) if it not in before}
        raise _RollBack
