"""Put a completion and all of its questions to the language model, in one prompt of bounded size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from pydantic import ValidationError

from hotwash.envelope import describe_errors
from hotwash.fields import fold
from hotwash.findings import DiscoveryType, FailureMode, Findings, Horizon
from hotwash.messages import GoalCompleted
from workers.judgement.prompting import Prompt, as_json, prompt_file
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import shorten
from workers.spark.questions import Question

MAX_KNOWN_LESSONS = 4
MAX_ANSWERS = 5
# With these, no event gives a prompt of more than about 20,000 characters.
_LIMITS = {"title": 600, "description": 1200, "summary": 4000, "trace": 5000}
_MAX_LISTED, _MAX_ITEM_LENGTH, _MAX_CONTEXT_LENGTH = 8, 110, 240
_TEXT = {"type": "string"}


def _choice(*values: object) -> dict[str, Any]:
    return {"enum": list(values)}


def _item(**fields: Any) -> dict[str, Any]:
    return {
        "type": "array",
        "maxItems": 3,
        "items": {"type": "object", "properties": {"text": _TEXT, **fields}, "required": ["text"]},
    }


# One shape serves every question, which keeps the schema a fraction of the size of the full one.
_ANSWER = _item(
    **dict.fromkeys(("id", "file", "description", "conditions", "expected_outcome", "criteria", "premortem"), _TEXT),
    **dict.fromkeys(("fails_when", "outcomes"), _TEXT),
    confidence={"type": "number"},
    type=_choice(*get_args(DiscoveryType)),
    horizon=_choice(*get_args(Horizon)),
    failure_mode=_choice(*get_args(FailureMode)),
    status=_choice("verified", "inherited", "untested"),
    value=_choice("low", "medium", "high"),
    strength=_choice("strong", "weak"),
    focus=_choice("product", "framework"),
    tested=_choice("no", "partly"),
)
_LESSONS = _item(kind=_choice("guardrail", "reasoning"), when_to_use=_TEXT, poignancy=_choice(*range(1, 11)))


@dataclass(frozen=True)
class Background:
    """What the model needs to know besides the completion."""

    known_lessons: Mapping[str, str] = field(default_factory=dict)
    purpose: str | None = None
    program: str | None = None
    saturated_categories: Sequence[str] = ()
    is_misaligned: bool = False


def _cut(text: str, length: int) -> str:
    """Keeps both ends, as an outcome is usually at the end. Escapes count toward the length."""
    while len(as_json(text)) > length + 2:
        keep = min(length, len(text) * 3 // 4) // 2 - 4
        text = f"{text[:keep]} […] {text[-keep:]}"
    return text


def _record(goal: GoalCompleted, background: Background) -> dict[str, Any]:
    lists = {
        "changed_files": goal.changed_files,
        "signals": goal.signals,
        "own_lessons": [it.text for it in goal.findings.lessons],
    }
    known = list(background.known_lessons.items())[:MAX_KNOWN_LESSONS]
    record: dict[str, Any] = {
        "status": goal.status,
        "category": goal.category,
        **{name: _cut(getattr(goal, name) or "", length) for name, length in _LIMITS.items()},
        **{name: [_cut(item, _MAX_ITEM_LENGTH) for item in items[:_MAX_LISTED]] for name, items in lists.items()},
        "known_lessons": {name: _cut(text, _MAX_ITEM_LENGTH) for name, text in known},
        "agent_purpose": _cut(background.purpose or "", _MAX_CONTEXT_LENGTH),
        "agent_program": _cut(background.program or "", _MAX_CONTEXT_LENGTH) if background.is_misaligned else "",
        "predict_outside_categories": shorten(", ".join(background.saturated_categories), _MAX_ITEM_LENGTH),
    }
    return {name: value for name, value in record.items() if value}


def spark_prompt(goal: GoalCompleted, questions: Sequence[Question], background: Background) -> Prompt:
    lines = [f"{it.name}{f' [{it.fields}]' if it.fields else ''}: {it.ask}" for it in questions]
    notes = ["", prompt_file("misaligned.md")] if background.is_misaligned else []
    properties = {"lessons": _LESSONS, **{question.name: {"$ref": "#/$defs/a"} for question in questions}}
    schema = {"type": "object", "properties": properties, "required": ["lessons"], "$defs": {"a": _ANSWER}}
    return Prompt("\n".join([prompt_file("spark.md"), *lines, *notes]), as_json(_record(goal, background)), schema)


def read_findings(reply: str, questions: Sequence[Question], *, is_last_chance: bool) -> tuple[Findings, list[str]]:
    """Also returns what was wrong with the answers that were dropped, which happens only on the last chance."""
    names = {fold(name): name for name in ("lessons", *(question.name for question in questions))}
    given = find_object(reply, with_any_of=list(names.values()))
    kept: dict[str, Any] = {"answers": {}}
    problems, usable = [], 0
    for key, items in given.items():
        if (name := names.get(fold(key))) is None or not items:
            continue
        good = []
        for item in (items if isinstance(items, list) else [items])[:MAX_ANSWERS]:
            try:
                Findings.model_validate({name if name in Findings.model_fields else "gaps": [item]})
                good.append(item)
            except ValidationError as error:
                problems.append(describe_errors(error.errors()))
        (kept if name in Findings.model_fields else kept["answers"])[name] = good
        usable += len(good)
    if problems and not (is_last_chance and usable):
        raise UnusableReply("; ".join(problems[:MAX_ANSWERS]))
    return Findings.model_validate(kept), problems
