"""Read lessons from JSON Lines: reasoning entries, guardrails, and what `lessons list --json` prints."""

import io
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, ValidationError

from hotwash.envelope import LEFT_OUT, describe_errors, warnings_about
from hotwash.errors import HotwashError
from hotwash.experience import ProjectName
from hotwash.fields import DEFAULT_CATEGORY, Category, Lenient, Name, Names, Text, Time, any_case, choice, fold
from hotwash.findings import AppliesTo, LessonKind
from hotwash.json_input import parse_json
from workers.json_files import read_records
from workers.lessons.files.items import Contents, Item, ItemStatus, Remark
from workers.lessons.responses import Lesson

_RETIRED = ("archived", "deprecated", "superseded", "inactive", "obsolete", "outdated", "merged", "contested")
_STATUSES = {
    **dict.fromkeys(("active", "accepted", "approved"), "active"),
    **dict.fromkeys(("retired", "rejected", "disabled", *_RETIRED), "retired"),
    **dict.fromkeys(("quarantined", "draft", "proposed", "pending"), "quarantined"),
}
_TAKEN_AS_GIVEN = {"title", "when_to_use", "category", "applies_to", "tags", "poignancy", "status", "pinned", "project"}
_BOOKKEEPING = {"source", "source_goal", "source_reflection_id", "source_horizon", *Lesson.model_fields}


def status_meant(value: object) -> object:
    """Return the status that another tool's word stands for. An unknown word comes back as it is."""
    return _STATUSES.get(fold(value), value) if isinstance(value, str) else value


def as_occasion(value: object) -> object:
    """Make one text of a trigger that comes as a list, or as `{"conditions": [...]}`."""
    if isinstance(value, dict) and (not value or "conditions" in map(fold, map(str, value))):
        value = next((it for name, it in value.items() if fold(str(name)) == "conditions"), None) or []
    if isinstance(value, list) and all(isinstance(it, str | int | float) for it in value):
        return "; ".join(map(str, value)).strip() or None
    return value


class _Record(Lenient):
    _other_names: ClassVar = {
        **dict.fromkeys(("trigger_condition", "trigger", "when"), "when_to_use"),
        "lesson": "text",
    }

    id: Name | None = None
    text: Text | None = None
    rule: Text | None = None
    content: Text | None = None
    title: Text | None = None
    when_to_use: Annotated[Text | None, BeforeValidator(as_occasion)] = None
    kind: Annotated[LessonKind, any_case(LessonKind)] | None = None
    type: Annotated[str, choice("success", "failure")] | None = None
    category: Category = DEFAULT_CATEGORY
    applies_to: Annotated[AppliesTo, any_case(AppliesTo)] = "domain"
    tags: Names = Field(default_factory=list)
    poignancy: Annotated[int, Field(ge=1, le=10)] | None = None
    status: Annotated[ItemStatus, BeforeValidator(status_meant)] = "active"
    created: Time | None = None
    pinned: bool = False
    project: ProjectName = None


def read_json_lines(text: str) -> Contents:
    """Return a lesson for each record. One that is wrong is named by its line, and the others are still read."""
    contents, warnings = Contents(), dict[str, None]()
    for line, raw, error in read_records(io.BytesIO(text.encode())):
        try:
            if error:
                raise HotwashError(error)
            record = _validated(parse_json(raw))
        except HotwashError as problem:
            contents.errors.append(Remark(line, str(problem)))
        else:
            contents.items.append(_item(record, line))
            warnings |= dict.fromkeys(warnings_about(record, fate=LEFT_OUT))
    contents.warnings = list(warnings)
    return contents


def _validated(given: Any) -> _Record:
    if not isinstance(given, dict):
        raise HotwashError("a lesson must be a JSON object")
    idle = set(map(fold, _BOOKKEEPING - _Record.model_fields.keys()))
    try:
        record = _Record.model_validate({name: it for name, it in given.items() if fold(name) not in idle})
    except ValidationError as error:
        raise HotwashError(describe_errors(error.errors())) from None
    if not (record.text or record.rule or record.content):
        raise HotwashError("it has no 'rule', 'content' or 'text'")
    return record


def _item(record: _Record, line: int) -> Item:
    outcomes: dict[str | None, Literal["success", "failure"]] = {"success": "success", "failure": "failure"}
    return Item(
        **record.model_dump(include=_TAKEN_AS_GIVEN),
        text=str(record.text or record.rule or record.content),
        old_id=record.id,
        created=record.created,
        kind=record.kind or ("guardrail" if record.rule else "reasoning" if record.content else None),
        type=outcomes.get(record.type),
        line=line,
    )
