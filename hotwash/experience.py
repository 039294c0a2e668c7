"""The project that a goal belongs to, what was said during it, and which calls were made.

The first release kept these fields as unknown ones, and hashed them as they came. So a message still holds them as
they came, and they are read here. One of another shape has no effect, and gets a warning.
"""

import hashlib
import json
import shlex
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, PlainValidator, ValidationError
from pydantic_core import ErrorDetails

from hotwash.fields import MAX_NAME_LENGTH, Lenient, LongText, Name, choice
from hotwash.json_input import plain_json
from hotwash.redaction import both_ends, redact, redact_json

M = TypeVar("M", bound=BaseModel)
SHELL = "bash"
LIST_FIELDS = ("conversation", "steps")
MAX_ERROR = 10_000
MAX_ENTRIES = 5000
"""Of a longer conversation or list of steps, only so many of the latest entries are read."""


def _as_lines(value: object) -> str:
    """Write a tool's JSON output as text, in which each key stands once and a string keeps its line breaks."""
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_as_lines(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_as_lines, value))
    return value if isinstance(value, str) else json.dumps(value)


def as_output(value: object) -> str:
    """Return a tool's output as text. JSON is masked while its keys still say what is secret."""
    return value if isinstance(value, str) else _as_lines(redact_json(plain_json(value)))


def failed_call(tool: str, given: object, output: object) -> dict[str, Any]:
    """Return a failed call as `remedy` takes it: masked, and with the middle of a long output cut."""
    return {"tool": tool, "input": redact_json(plain_json(given)), "output": both_ends(as_output(output), MAX_ERROR)}


class Utterance(Lenient):
    """One thing that the user or the agent said."""

    _other_names: ClassVar = {"content": "text"}

    role: Annotated[Literal["user", "assistant"], choice("user", "assistant")]
    text: Annotated[str, BeforeValidator(lambda it: str(it) if isinstance(it, int | float) else it)] = ""
    refused: str | None = None
    """The call that the user refused with these words."""


class Step(Lenient):
    """One tool call, and what came of it."""

    tool: Name
    """A shell is `bash`, in any letter case."""
    input: Any = ""
    """A command, or the tool's arguments."""
    output: Annotated[LongText, BeforeValidator(as_output)] | None = None
    ok: bool = True
    refused: bool = False
    """It never ran, as the user or a guardrail stopped it."""

    @property
    def command(self) -> str:
        """The command of a shell call, and nothing for another tool."""
        return command_of(self.tool, self.input)

    @property
    def call(self) -> str:
        """The call as one text: its command, or the tool's name and arguments."""
        given = self.input if isinstance(self.input, str) else json.dumps(self.input, ensure_ascii=False)
        return self.command or f"{self.tool} {given}".strip()


def command_of(tool: str, given: object) -> str:
    """Return a shell call's command, which may be given as text, as a list of words or under `command`."""
    command = given.get("command") if isinstance(given, dict) else given
    if tool.lower() != SHELL:
        return ""
    return command if isinstance(command, str) else shlex.join(map(str, command)) if isinstance(command, list) else ""


def _as_given(shape: Any) -> PlainValidator:
    return PlainValidator(lambda value: plain_json(_dumped(value)), json_schema_input_type=shape | None)


def _dumped(value: object) -> object:
    if isinstance(value, list | tuple):
        return [it.model_dump(exclude_unset=True) if isinstance(it, Utterance | Step) else it for it in value]
    return value


GivenNames = Annotated[Any, _as_given(list[str])]
GivenProject = Annotated[Any, _as_given(str)]
GivenConversation = Annotated[Any, _as_given(list[Utterance])]
GivenSteps = Annotated[Any, _as_given(list[Step])]


def name_in(value: object) -> str | None:
    """Read the name of a project or a session. One that could not be stored is cut, and keeps a digest of the whole."""
    if isinstance(value, bool) or not isinstance(value, str | int) or not (name := redact(str(value).strip())):
        return None
    if len(name) <= MAX_NAME_LENGTH and name.isprintable():
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
    return f"{''.join(filter(str.isprintable, name))[-200:].strip()}-{digest}"


def _project_name(value: object) -> str | None:
    if value is not None and not isinstance(value, str) and name_in(value) is None:
        raise ValueError("must be a name")
    return name_in(value)


OptionalName = Annotated[str | None, BeforeValidator(name_in)]
"""For a request, in which a released program may send the field in another shape."""
ProjectName = Annotated[str | None, BeforeValidator(_project_name)]
"""For where a project that cannot be read must be refused, as leaving it out would mean everywhere."""


def project_of(message: object) -> str | None:
    """Return the project that a message names, if it names one."""
    return name_in(getattr(message, "project", None))


def _read_each(model: type[M], given: object) -> Iterator[M | list[ErrorDetails]]:
    for item in given[-MAX_ENTRIES:] if isinstance(given, list) else [] if given is None else [given]:
        try:
            yield model.model_validate(item)
        except ValidationError as error:
            yield error.errors()


def conversation_of(message: object) -> list[Utterance]:
    """Return what was said during a goal, without the entries that cannot be read."""
    said = _read_each(Utterance, getattr(message, "conversation", None))
    return [it for it in said if isinstance(it, Utterance) and it.text.strip()]


def steps_of(message: object) -> list[Step]:
    """Return a goal's tool calls, without the entries that cannot be read."""
    return [it for it in _read_each(Step, getattr(message, "steps", None)) if isinstance(it, Step)]


def validate_entries(field: str, given: object) -> Iterator[BaseModel | list[ErrorDetails]]:
    """Yield each entry of a message's `conversation` or `steps`, or else that entry's errors."""
    return _read_each(Utterance, given) if field == "conversation" else _read_each(Step, given)
