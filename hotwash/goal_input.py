"""Check and mask the goals that an agent adds, before they leave it."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from pydantic import ValidationError

from hotwash.envelope import LEFT_OUT, MAX_WARNINGS, describe_errors, warnings_about
from hotwash.errors import InvalidMessage, MessageTooLarge
from hotwash.goals import MAX_GOALS_ADDED, GoalToAdd
from hotwash.redaction import redact_json

GivenGoal = str | Mapping[str, Any]
"""A title, or the fields of a `GoalToAdd`."""


class GoalsToSend(NamedTuple):
    """Goals as the API takes them, and a warning for each unknown field."""

    goals: list[dict[str, Any]]
    warnings: list[str]


def read_goals(given: GivenGoal | Iterable[GivenGoal]) -> GoalsToSend:
    """Read one goal or many. Raises `InvalidMessage`, which names the first that cannot be read."""
    listed = [given] if isinstance(given, str | Mapping) else list(islice(given, MAX_GOALS_ADDED + 1))
    if len(listed) > MAX_GOALS_ADDED:
        raise MessageTooLarge(f"At most {MAX_GOALS_ADDED:,} goals can be added at once. Split them.")
    goals = [_read(number, it) for number, it in enumerate(listed, 1)]
    warnings = dict.fromkeys(it for goal in goals for it in warnings_about(goal, "goals.", fate=LEFT_OUT))
    known = set(GoalToAdd.model_fields)
    return GoalsToSend(
        [redact_json(goal.model_dump(mode="json", include=known, exclude_unset=True)) for goal in goals],
        list(warnings)[:MAX_WARNINGS],
    )


def _read(number: int, given: object) -> GoalToAdd:
    try:
        return GoalToAdd.model_validate(given)
    except ValidationError as error:
        raise InvalidMessage(f"Nothing was added. Goal {number}: {describe_errors(error.errors())}") from None
