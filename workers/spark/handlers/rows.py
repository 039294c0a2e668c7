"""The rows that handlers pass between functions, as typed records."""

from typing import NamedTuple


class SkillGapRow(NamedTuple):
    """A manual procedure that could become a skill, with how many completions have reported it."""

    id: int
    name: str
    status: str
    value: str
    steps: list[str]
    gist: str
    encounters: int
