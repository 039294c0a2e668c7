"""What a file holds once it is read, whatever its format."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from hotwash.fields import DEFAULT_CATEGORY
from hotwash.findings import AppliesTo, LessonKind
from workers.lessons.extract.drafts import wording_key

ItemStatus = Literal["active", "retired", "quarantined"]
MAX_ITEM_LENGTH = 20_000


class Item(BaseModel):
    """One lesson as a file gives it. Its message keeps a copy, by which the next import sees what changed."""

    text: str
    when_to_use: str | None = None
    old_id: str | None = None
    title: str | None = None
    kind: LessonKind | None = None
    type: Literal["success", "failure"] | None = None
    category: str = DEFAULT_CATEGORY
    applies_to: AppliesTo = "domain"
    tags: list[str] = []
    poignancy: int | None = None
    status: ItemStatus = "active"
    pinned: bool = False
    project: str | None = None
    created: datetime | None = None
    by_a_person: bool = False
    was_exported: bool = False
    line: int = Field(default=1, exclude=True)

    @property
    def wording(self) -> str:
        """A key that is the same for two items of a file that say the same in the same project."""
        return wording_key(self.text, agent=self.project or "")


class Remark(NamedTuple):
    """Something to tell the operator about one line of a file."""

    line: int
    text: str


@dataclass
class Contents:
    """A file's lessons, the parts that gave none, and the parts that could not be read."""

    items: list[Item] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    errors: list[Remark] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_note: bool = False
    """The file is one lesson, however much its words change."""
