"""What the routes for lesson files take and answer. `--json` prints the answers, so their fields are public."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from hotwash.experience import ProjectName
from hotwash.fields import Name, Owner, as_text
from hotwash.findings import LessonKind
from hotwash.messages import DEFAULT_NAME

MAX_FILES = 5000
Outcome = Literal["added", "updated", "unchanged", "retired", "kept"]


class GivenFile(BaseModel):
    """A file's name and content."""

    path: Name
    """From the repository's root, or else absolute. The next import finds its lessons by this."""
    text: Annotated[str, BeforeValidator(as_text)]
    loaded_by: list[Name] = []
    """The hosts that load it by themselves, such as `claude-code` and `codex`."""


class ImportRequest(BaseModel):
    """Files to import, and where their lessons hold."""

    files: list[GivenFile] = Field(max_length=MAX_FILES)
    project: ProjectName = None
    """With none, a lesson holds in the project that its record names, or else in `repository`."""
    everywhere: bool = False
    repository: ProjectName = None
    """The project that the files are in."""
    folder: str | None = None
    """The folder that was read, which is empty for a repository's root."""
    dry_run: bool = False
    agent: Owner = DEFAULT_NAME

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if self.project and self.everywhere:
            raise ValueError("must not have both a 'project' and 'everywhere': true")
        return self

    @property
    def place(self) -> str | None:
        """The project of the lessons that name none."""
        return None if self.everywhere else self.project or self.repository


class ImportedLesson(BaseModel):
    """What became of one rule. It is `kept` where the file changed, but the lesson did not follow."""

    id: str
    outcome: Outcome
    status: str
    text: str
    when_to_use: str
    file: str
    line: int | None = None
    """None for a rule that is no longer in the file."""
    old_id: str | None = None
    note: str | None = None
    kind: LessonKind | None = None
    matches: list[str] | None = None
    """For a guardrail that was added or updated, the commands that `check` warns of, in plain words."""


class Place(BaseModel):
    """A part of a file that gave no lesson, and why."""

    file: str
    line: int
    reason: str


class ImportReport(BaseModel):
    """What an import did, or with `dry_run` would do."""

    project: str | None
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    retired: int = 0
    kept: int = 0
    lessons: list[ImportedLesson] = []
    skipped: list[Place] = []
    rejected: list[Place] = []
    """What could not be read. No lesson of a file with such a part is retired."""
    warnings: list[str] = []
    not_sent: list[str] = []
    """The folder's other files that have lessons. To retire those of one that is gone, send it with no text."""


class HeldBack(BaseModel):
    """A proven or approved lesson that was not exported."""

    id: str
    reason: str


class Export(BaseModel):
    """The lessons that are fit to share, as a section of Markdown."""

    project: str | None
    markdown: str
    lessons: list[str]
    """Their ids."""
    held_back: list[HeldBack]
    unproven: int
    """How many active lessons are neither proven nor approved."""
