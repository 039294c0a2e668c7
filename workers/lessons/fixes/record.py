"""What a run adds to a known fix's record, and what that record allows."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from workers.lessons.fixes.calls import ToolCall
from workers.lessons.fixes.errors import Error
from workers.lessons.fixes.mining import Run, following
from workers.lessons.fixes.repairs import Kind, Repair
from workers.lessons.rows import RUNS_TO_AGREE

MOSTLY = 0.7
_MAX_FAILED_IN_A_ROW = 3
_ASKS = {"--version", "--help"}
# Older calls count for less, so that a warning stops soon after its cause is mended.
_CALLS_REMEMBERED = 20


class Trial(Enum):
    """What came of following a fix."""

    WORKED = auto()
    FAILED = auto()
    """The same error came again."""
    UNCLEAR = auto()


class Exposure(NamedTuple):
    """How many calls were made without a fix, and how many of those ran into its error."""

    calls: int
    failures: int

    def plus(self, later: "Exposure") -> "Exposure":
        """Add a run's calls, and scale the earlier ones down to make room."""
        room = max(_CALLS_REMEMBERED - later.calls, _CALLS_REMEMBERED // 2)
        share = min(1.0, room / self.calls) if self.calls else 0
        return Exposure(round(self.calls * share) + later.calls, round(self.failures * share) + later.failures)

    @property
    def is_exact(self) -> bool:
        """Whether there have been so few calls that none was scaled down."""
        return self.calls < _CALLS_REMEMBERED

    @property
    def mostly_fails(self) -> bool:
        """Whether a warning before such a call is more often right than wrong, by a clear margin."""
        return self.failures >= RUNS_TO_AGREE and self.failures >= MOSTLY * self.calls


def is_discredited(*, worked: int, failed: int, failed_in_a_row: int) -> bool:
    """Whether a fix has failed in more runs than it worked in, or in each of the last three."""
    return failed > worked or failed_in_a_row >= _MAX_FAILED_IN_A_ROW


def lacks(call: ToolCall, repair: Repair, setting: str) -> bool:
    """Whether a call is like the one that failed, and has not made the change."""
    targets = repair.targets_in(call) if call.may_run(repair.action) else []
    return any(it.action == repair.action and it.setting == setting and not _ASKS & set(it.words) for it in targets)


def exposure_in(run: Run, error: Error, repair: Repair, setting: str) -> Exposure:
    """Count a run's calls that went without a fix."""
    exposed = [it for it in run.calls if lacks(it, repair, setting)]
    return Exposure(len(exposed), sum(bool(it.error and it.error.is_like(error)) for it in exposed))


def trial_after_error(run: Run, error: Error, repair: Repair) -> Trial | None:
    """Return what came of making a change once the error had come, or None where the run did not make it."""
    trials = set()
    for place in run.failures:
        failed = run.calls[place]
        if failed.error and failed.error.is_like(error) and (targets := repair.targets_in(failed)):
            trials.add(_trial(list(following(run.calls, place)), error, repair, {it.action for it in targets}))
    return next((it for it in Trial if it in trials), None)


def trial_unprompted(run: Run, error: Error, repair: Repair) -> Trial | None:
    """Return what came of the first call that had a change, as after a warning."""
    return _trial(run.calls, error, repair, {repair.action})


def _trial(calls: Sequence[ToolCall], error: Error, repair: Repair, actions: set[str]) -> Trial | None:
    actions, is_prepared = {repair.name} if repair.kind is Kind.PROGRAM else actions, False
    for call in calls:
        is_prepared = is_prepared or (repair.kind is Kind.PREPARE and repair.is_run_in(call))
        attempts = [it for it in call.invocations if it.action in actions] if any(map(call.may_run, actions)) else []
        if any(is_prepared or repair.is_made_in(it) for it in attempts):
            if call.fails_with(error):
                return Trial.FAILED
            if call.worked or repair.kind is not Kind.PREPARE or not repair.is_run_in(call):
                return Trial.WORKED if call.worked else Trial.UNCLEAR
    return None
