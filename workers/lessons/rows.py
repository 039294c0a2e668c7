"""The rows of the lesson tables, as typed records."""

from datetime import datetime
from enum import IntEnum, StrEnum
from typing import NamedTuple

from hotwash.findings import AppliesTo, LessonKind
from workers.judgement.judge import Judge
from workers.lessons.tables import lessons, patterns
from workers.store.rows import row_of

FIX_TAG = "fix"
RUNS_TO_AGREE = 2
"""A fix is told unasked, in a briefing or before a call, once so many runs have found it."""
# With an id, the tag of an assumption's lesson that names its open micro-hypothesis.
WATCHED_BY = "watched-by:"
# With a host, and a project unless it is loaded in all, the tag of a lesson in a file that the host loads by itself.
LOADED_BY = "loaded-by:"


def loaded_tag(host: str, project: str | None) -> str:
    """Return the tag of the lessons that a host has read by itself, in one project or with None in all."""
    return f"{LOADED_BY}{host}" + (f":{project}" if project else "")


def watcher_among(tags: list[str]) -> str | None:
    """Return the id of the micro-hypothesis that an assumption's tags name, if they name one."""
    return next((it.removeprefix(WATCHED_BY) for it in tags if it.startswith(WATCHED_BY)), None)


class Cause(StrEnum):
    """Why a lesson has its status. It decides whether new evidence can bring the lesson back."""

    OPERATOR = "operator"
    DISTRUST = "distrust"
    TRUST = "trust"
    RISK = "risk"
    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"
    UNSUPPORTED = "unsupported"
    CURATION = "curation"
    UNHELPFUL = "unhelpful"
    DOUBT = "doubt"


class Backing(IntEnum):
    """How far a person stands behind a lesson. `bank.protection` has what follows from that."""

    NOBODY = 0
    STATED = 1
    CHOSEN = 2
    """A person edited or pinned it, or an operator chose its status."""
    BLOCKING = 3


@row_of(lessons)
class LessonRow(NamedTuple):
    """A lesson as it is stored."""

    id: int
    namespace: str
    name: str
    text_key: str
    revision: int
    kind: LessonKind
    status: str
    status_reason: str | None
    status_cause: str | None
    yields_to: int | None
    settled: bool
    is_templated: bool
    blocking: bool
    outcomes: int
    helped: int
    support: int
    category: str
    type: str
    applies_to: AppliesTo
    poignancy: int
    agent: str
    origin: str
    judged_by: str
    first_seen_at: datetime
    last_seen_at: datetime
    project: str | None
    pinned: bool
    decision: int | None
    origin_file: str | None
    edited_at: datetime | None
    learned_as: str | None
    tags: list[str]
    title: str
    text: str
    when_to_use: str

    @property
    def backing(self) -> Backing:
        """How far a person stands behind it."""
        if self.blocking:
            return Backing.BLOCKING
        if self.pinned or self.edited_at or self.status_cause == Cause.OPERATOR:
            return Backing.CHOSEN
        return Backing.STATED if self.judged_by == Judge.USER else Backing.NOBODY

    @property
    def is_thread(self) -> bool:
        """Whether it is a decision, put together from the user's turns."""
        return self.is_templated and self.judged_by == Judge.USER

    @property
    def is_fix(self) -> bool:
        """Whether it is the fix for a failed call, mined from steps."""
        return self.is_templated and FIX_TAG in self.tags

    @property
    def audience(self) -> str:
        """Who is told it. Only lessons with the same audience are merged or set against each other."""
        return audience_of(self)

    @property
    def leader_id(self) -> int:
        """The lesson that this one was merged into or lost to, or else itself."""
        return self.id if self.yields_to is None or self.status == "active" else self.yields_to


@row_of(lessons)
class LessonStanding(NamedTuple):
    """The columns that the in-memory indexes follow: who may be told a lesson, and how it ranks."""

    id: int
    kind: LessonKind
    status: str
    status_cause: str | None
    yields_to: int | None
    settled: bool
    is_templated: bool
    applies_to: AppliesTo
    agent: str
    category: str
    support: int
    helped: int
    outcomes: int
    blocking: bool
    project: str | None
    pinned: bool
    decision: int | None
    edited_at: datetime | None
    judged_by: str
    last_seen_at: datetime
    tags: list[str]
    origin_file: str | None

    @property
    def awaits_agreement(self) -> bool:
        """Whether it is a fix that only one run has found, which is told only at its error."""
        return self.is_templated and FIX_TAG in self.tags and self.support < RUNS_TO_AGREE and not self.pinned


def audience_of(lesson: LessonRow | LessonStanding) -> str:
    """Return a name for the agents and the project that a lesson is for."""
    return f"{lesson.agent if lesson.applies_to == 'specific' else ''}\n{lesson.project or ''}"


@row_of(patterns)
class PatternRow(NamedTuple):
    """A pattern signature as it is stored."""

    id: int
    namespace: str
    name: str | None
    status: str
    is_meta: bool
    judged_by: str
    first_message_id: int
    project: str | None
    held: int
    outcomes: int
    conditions: str
    expected_outcome: str
    gist: str
    embedded_by: str
    vector: bytes | None
