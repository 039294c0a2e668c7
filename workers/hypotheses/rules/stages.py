"""A hypothesis's stages and dates."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple


class Stage(StrEnum):
    """Where a hypothesis is on its way from being formed to being closed."""

    DISCOVERED = "discovered"
    ACTIVE = "active"
    MEASUREMENT_PENDING = "measurement-pending"
    RESOLVED = "resolved"
    ARCHIVED = "archived"
    MICRO = "micro"
    """It stays out of the pipeline, before its outcome and after."""


CONFIRMED, CORRECTED, EXPIRED, UNRESOLVABLE = "CONFIRMED", "CORRECTED", "EXPIRED", "UNRESOLVABLE"
SCORED = (CONFIRMED, CORRECTED)
OPEN_STAGES = (Stage.DISCOVERED, Stage.ACTIVE, Stage.MEASUREMENT_PENDING)
MIN_CLAIM_LENGTH = 20
RESOLVES_SOON = timedelta(hours=48)
# A source that happens to be down at the deadline gets this long to come back.
OUTAGE_GRACE = timedelta(days=1)

_RESOLVING = {(Stage.RESOLVED, outcome) for outcome in SCORED}
_MOVES: dict[str, set[tuple[Stage, str | None]]] = {
    Stage.DISCOVERED: {(Stage.ACTIVE, None), (Stage.ARCHIVED, UNRESOLVABLE)},
    Stage.ACTIVE: {
        *_RESOLVING,
        (Stage.MEASUREMENT_PENDING, None),
        (Stage.ARCHIVED, EXPIRED),
        (Stage.ARCHIVED, UNRESOLVABLE),
    },
    Stage.MEASUREMENT_PENDING: {*_RESOLVING, (Stage.ARCHIVED, EXPIRED)},
    Stage.MICRO: {(Stage.MICRO, outcome) for outcome in (*SCORED, EXPIRED)},
}


class Spans(NamedTuple):
    """A horizon's default dates, counted from forming, and how long past its deadline a vague one is kept."""

    earliest: timedelta
    deadline: timedelta
    unresolvable_after: timedelta


SPANS = {
    "micro": Spans(timedelta(0), timedelta(days=30), timedelta(0)),
    "session": Spans(timedelta(0), timedelta(days=3), timedelta(days=30)),
    "short": Spans(timedelta(hours=12), timedelta(days=7), timedelta(days=30)),
    "long": Spans(timedelta(hours=24), timedelta(days=90), timedelta(days=90)),
}


def may_move(stage: str, to: Stage, outcome: str | None) -> bool:
    """Tell whether a hypothesis may go from one stage to another with this outcome."""
    return (to, outcome) in _MOVES.get(stage, ())


def dates(
    horizon: str, formed_at: datetime, *, earliest: datetime | None, deadline: datetime | None
) -> tuple[datetime, datetime]:
    """Return when a hypothesis may first resolve, and its deadline, with the horizon's defaults for those not given.

    A date that is given moves the other's default where the two would cross.
    """
    spans = SPANS[horizon]
    if deadline is None:
        deadline = formed_at + spans.deadline
        if earliest and earliest >= deadline:
            deadline = earliest + spans.deadline
    return earliest or min(formed_at + spans.earliest, deadline), deadline


def first_stage(*, claim: str, horizon: str, has_method: bool) -> Stage:
    """Return the stage that a new hypothesis starts in. One that is too vague to resolve is only discovered."""
    if horizon == "micro":
        return Stage.MICRO
    is_checkable = len(claim) >= MIN_CLAIM_LENGTH and (horizon == "session" or has_method)
    return Stage.ACTIVE if is_checkable else Stage.DISCOVERED


def lapses_at(stage: str, horizon: str, resolves_by: datetime, *, source_is_down: bool = False) -> datetime:
    """Return the time at which a hypothesis with no verdict is archived."""
    if stage == Stage.DISCOVERED:
        return resolves_by + SPANS[horizon].unresolvable_after
    return resolves_by + OUTAGE_GRACE if source_is_down else resolves_by
