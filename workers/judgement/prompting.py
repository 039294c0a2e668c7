"""What is put to the language model."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Prompt:
    """Our instructions, the data that they are about, and the JSON Schema of the reply."""

    instructions: str
    data: str
    """JSON, so that no text of an event can pose as instructions."""
    schema: dict[str, Any]
    may_be_cut: bool = True
    """Whether long strings of the data may be shortened for a model with a small context."""

    @property
    def size(self) -> int:
        """Its length in characters, from which its tokens are estimated."""
        return len(self.instructions) + len(self.data) + len(as_json(self.schema))


def as_json(value: object) -> str:
    """Write compact JSON with no ASCII escapes, which would cost tokens."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def object_schema(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON Schema of an object that requires each of these fields."""
    return {"type": "object", "properties": fields, "required": list(fields)}


def verdicts_schema(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON Schema of a reply that judges several things, each with these fields."""
    return object_schema({"verdicts": {"type": "array", "items": object_schema(fields)}})


@cache
def prompt_file(name: str) -> str:
    """Return the text of a file in the `prompts` folder."""
    return (Path(__file__).with_name("prompts") / name).read_text(encoding="utf-8").strip()
