"""The tasks that Flower shows. Only Flower's event loop may use this."""

import logging
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import states
from celery.events.state import Task
from flower.events import EventsState
from pydantic import ValidationError

from workers.deeds import NONE_DONE
from workers.delivery.kinds import PURGE_NOTICES
from workers.delivery.results import DISCARDED, LOST, NAMESPACE_PREFIX, SKIPPED, read_labels, show_labels
from workers.interfaces.flower import history_file
from workers.interfaces.flower.history_file import Checked, FinishedTask

_ENDED = (states.SUCCESS, states.FAILURE, states.RETRY, states.REVOKED)
_log = logging.getLogger(__name__)


class History(EventsState):  # type: ignore[misc]
    """Flower's record of events, which is kept in a file, and holds a task that only repeats itself once."""

    def __init__(self, path: Path, *, max_tasks: int) -> None:
        super().__init__(max_tasks_in_memory=max_tasks)
        self._path = path
        self._latest_alike: dict[tuple[str, ...], str] = {}
        self._unsaved: list[FinishedTask] = []
        self._lines_in_file: int | None = None
        """None while the file has to be written anew."""
        self._has_warned = False
        self.checked: dict[str, int] = {}
        """See `Checked`. A namespace that is missing here is due for a check."""
        for line in history_file.read_lines(path):
            if isinstance(line, Checked):
                self.checked = line.purged_at
            else:
                self._restore(line)

    def _restore(self, kept: FinishedTask) -> None:
        task = Task(cluster_state=self, worker=self.Worker(kept.hostname), **kept.model_dump())
        evicted = self._eviction_candidate(kept.uuid)
        self.tasks[kept.uuid] = task
        self._index_task(task, evicted)
        self._drop_earlier_alike(task)

    def event(self, event: dict[str, Any]) -> None:
        """Take in one of Celery's events."""
        if "exception" in event:
            # Flower's list and search read only the result. The traceback is of the raise that set the state.
            event |= {"result": event["exception"], "traceback": None}
        super().event(event)
        task = self.tasks.data.get(event.get("uuid"))
        if task is None or task.state not in _ENDED:
            return
        if task.result in (SKIPPED.text, DISCARDED.text) or task.name == PURGE_NOTICES.task:
            # Such a task may bring, or follow, forgotten ids that arrived after the last check.
            self.checked.pop(_namespace_of(task), None)
        if finished := _as_finished(task):
            self._unsaved.append(finished)
            self._drop_earlier_alike(task)

    def _drop_earlier_alike(self, task: Task) -> None:
        """Keep only the latest of the tasks that did nothing, or met the same trouble with the same jobs."""
        if task.state == states.SUCCESS and not task.result.startswith(NONE_DONE):
            return
        alike = (task.name, task.args, task.kwargs, task.result)
        earlier, self._latest_alike[alike] = self._latest_alike.get(alike), task.uuid
        if earlier and earlier != task.uuid:
            self._drop(earlier)

    def _drop(self, uuid: str) -> None:
        self.tasks.data.pop(uuid, None)
        self.search_engine.remove(uuid)

    def unfinished(self) -> set[str]:
        """Return the ids of the tasks whose end has not been reported."""
        return {uuid for uuid, task in self.tasks.data.items() if task.state not in _ENDED}

    def end_as_lost(self, uuid: str) -> None:
        """Give a task the end that its worker never reported. A report that still comes replaces this."""
        task = self.tasks.data[uuid]
        task.state, task.result = LOST.state, LOST.text
        self.search_engine.upsert(task)
        self._unsaved += filter(None, [_as_finished(task)])

    def tasks_of(self, namespace: str) -> list[Task]:
        """Return a namespace's tasks."""
        return [task for task in self.tasks.data.values() if _namespace_of(task) == namespace]

    def keep_only(self, labels: Collection[str], *, among: list[Task]) -> None:
        """Take every other label out of these tasks, and drop those that are left with none."""
        for task in (it for it in among if it.uuid in self.tasks.data):
            shown = read_labels(task.args)
            if not (kept := [label for label in shown if label in labels]):
                self._drop(task.uuid)
            elif kept != shown:
                task.args = show_labels(kept)
                self.search_engine.upsert(task)
        self._lines_in_file = None

    def save(self) -> None:
        """Add the newly finished tasks to the file. It is written anew once half of it is out of date."""
        try:
            if self._lines_in_file is None or self._lines_in_file > 2 * self.max_tasks_in_memory:
                self._rewrite()
            elif self._unsaved:
                history_file.append(self._path, self._unsaved)
                self._lines_in_file += len(self._unsaved)
            self._has_warned = False
        except OSError as error:
            self._lines_in_file = None
            with suppress(OSError):  # It may hold ids that are to be forgotten, and a full disk needs its room.
                self._path.unlink()
            if not self._has_warned:
                _log.warning("Flower's history cannot be saved to %s: %s.", self._path, error.strerror)
            self._has_warned = True
        self._unsaved = []

    def _rewrite(self) -> None:
        self._latest_alike = {alike: it for alike, it in self._latest_alike.items() if it in self.tasks.data}
        finished = [it for task in self.tasks.data.values() if task.state in _ENDED and (it := _as_finished(task))]
        history_file.rewrite(self._path, [Checked(purged_at=self.checked), *finished])
        self._lines_in_file = len(finished)


def _namespace_of(task: Task) -> str:
    return str(task.kwargs).removeprefix(NAMESPACE_PREFIX)


def _as_finished(task: Task) -> FinishedTask | None:
    """Return what is kept of a task, or None where Flower missed its beginning, and so knows too little."""
    try:
        return FinishedTask.model_validate(task, from_attributes=True)
    except ValidationError:
        return None
