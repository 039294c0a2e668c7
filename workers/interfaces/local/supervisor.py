"""Start children, restart those that die or stall, let idle ones rest, and stop them in order."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from hotwash.errors import HotwashError
from workers.interfaces.local.child import Child, Program
from workers.interfaces.local.home import write_json
from workers.interfaces.local.leftovers import CHILDREN_FILE, end_leftovers
from workers.interfaces.local.probes import Probe

REDIS = "redis"
_PROBE_EVERY_SECONDS = 2.0
# A longer gap means that this process was held up, which says nothing about its children.
_LONGEST_COUNTED_GAP_SECONDS = 4.0
_MIN_SECONDS_BETWEEN_STARTS = 2.0
_STOP_WITHIN_SECONDS = 8.0


class Supervisor:
    """Keeps a set of programs running."""

    def __init__(
        self, home: Path, programs: Sequence[Program], *, redis_is_up: Probe, report: Callable[[str], None]
    ) -> None:
        self._home = home
        self._children = [Child(program, home / "logs" / f"{program.name}.log") for program in programs]
        self._redis_is_up, self._report = redis_is_up, report
        self._last_probe = time.monotonic()
        self.has_been_ready = False

    @property
    def pids(self) -> dict[str, int]:
        """The pid of each child that runs, by name."""
        return {child.program.name: child.pid for child in self._children if child.pid}

    @property
    def resting(self) -> set[str]:
        """The names of the children that are stopped until they have work."""
        return {child.program.name for child in self._children if child.is_resting and not child.pid}

    def tend(self) -> None:
        """Check the children, and start those that are not running.

        Call this often. Until all have been ready once, a child that fails is an error and is not restarted.
        """
        elapsed = time.monotonic() - self._last_probe
        is_probing = elapsed >= _PROBE_EVERY_SECONDS or not self.has_been_ready
        if is_probing:
            self._last_probe = time.monotonic()
        for child in (child for child in self._children if child.pid):
            problem = child.exit_reason()
            if is_probing and not problem:
                problem = child.stall_reason(elapsed=min(elapsed, _LONGEST_COUNTED_GAP_SECONDS))
                child.rotate_log()
            if problem:
                self._deal_with_failure(child, problem)
            elif self.has_been_ready:
                child.rest_if_idle()
        self._start_missing()
        self.has_been_ready = self.has_been_ready or all(child.is_ready for child in self._children)

    def _deal_with_failure(self, child: Child, problem: str) -> None:
        child.kill()
        if not self.has_been_ready:
            raise HotwashError(
                f"{child.program.name} {problem} while starting. {child.log} ends:\n{child.end_of_log()}"
            )
        if not child.is_resting:
            self._report(f"{child.program.name} {problem}; restarting it. Its log is {child.log}")

    def _start_missing(self) -> None:
        now = time.monotonic()
        due = [it for it in self._children if not it.pid and now - it.started_at >= _MIN_SECONDS_BETWEEN_STARTS]
        due = [it for it in due if not it.is_resting or it.program.has_work()]
        # A worker exits at once where there is no Redis.
        if any(child.program.name != REDIS for child in due) and not self._redis_is_up():
            due = [child for child in due if child.program.name == REDIS or self._runs_without_redis(child)]
        for child in due:
            child.start()
        if due:
            with suppress(OSError, psutil.Error):
                started = {name: [pid, psutil.Process(pid).create_time()] for name, pid in self.pids.items()}
                write_json(self._home / CHILDREN_FILE, started)

    def _runs_without_redis(self, child: Child) -> bool:
        return self.has_been_ready and not child.program.name.startswith("worker")

    def stop(self, *, is_impatient: Callable[[], bool]) -> None:
        """Stop every child. Redis goes last, so that the others can finish what they are doing."""
        for is_redis in (False, True):
            group = [child for child in self._children if child.pid and (child.program.name == REDIS) == is_redis]
            for child in group:
                child.ask_to_stop()
            deadline = time.monotonic() + _STOP_WITHIN_SECONDS
            while (
                not all(child.exit_reason() for child in group) and time.monotonic() < deadline and not is_impatient()
            ):
                time.sleep(0.05)
            for child in group:
                child.kill()
        end_leftovers(self._home)
