"""Put a completion and all of its questions to the language model, in one prompt of bounded size."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, get_args

from pydantic import ValidationError

from hotwash.envelope import describe_errors
from hotwash.experience import conversation_of, steps_of
from hotwash.fields import fold
from hotwash.findings import AssumptionStatus, DiscoveryType, FailureMode, Findings, Horizon
from hotwash.messages import GoalCompleted
from workers.judgement.prompting import Prompt, as_json, prompt_file
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import shorten
from workers.spark.questions import Question

MAX_KNOWN_LESSONS = 4
MAX_ANSWERS = 5
# With these, no event gives a prompt of more than about 20,000 characters.
_LIMITS = {"title": 600, "description": 1200, "summary": 4000, "trace": 5000}
# A conversation and its steps take the place of the description and the trace, and of a summary that is its last reply.
_CONVERSATION_LENGTH, _USER_LENGTH, _REPLY_LENGTH = 4000, 1200, 500
_STEPS_LENGTH, _CALL_LENGTH, _ERROR_LENGTH, _EARLIER_LENGTH = 4000, 200, 400, 1200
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
    **dict.fromkeys(("fails_when", "outcomes", "reasoning"), _TEXT),
    confidence={"type": "number"},
    type=_choice(*get_args(DiscoveryType)),
    horizon=_choice(*get_args(Horizon)),
    failure_mode=_choice(*get_args(FailureMode)),
    status=_choice(*get_args(AssumptionStatus)),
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
    earlier_in_the_task: Sequence[str] = ()
    """What the user said in the turns before this one, the task first."""


def _cut(text: str, length: int) -> str:
    """Cut the middle out of a text, as an outcome is usually at its end. Escapes count toward the length."""
    while len(as_json(text)) > length + 2:
        keep = min(length, len(text) * 3 // 4) // 2 - 4
        text = f"{text[:keep]} […] {text[-keep:]}"
    return text


def _latest(entries: Iterable[dict[str, Any]], length: int) -> list[dict[str, Any]]:
    """Keep as many of the last entries as fit."""
    kept = []
    for entry in reversed(list(entries)):
        if (length := length - len(as_json(entry))) < 0:
            break
        kept.append(entry)
    return kept[::-1]


def _conversation(goal: GoalCompleted) -> list[dict[str, Any]]:
    """Return what was said: the user's messages, and the agent's last words before each and at the end."""
    said = conversation_of(goal)
    entries = (
        {it.role: _cut(it.text, _USER_LENGTH if it.role == "user" else _REPLY_LENGTH)}
        | ({"refusing": _cut(it.refused, _CALL_LENGTH)} if it.refused else {})
        for it, following in zip_longest(said, said[1:])
        if it.role == "user" or following is None or following.role == "user"
    )
    return _latest(entries, _CONVERSATION_LENGTH)


def _steps(goal: GoalCompleted) -> list[dict[str, Any]]:
    """Return the calls that failed, with their errors, and those that followed them. With no failure, the last ones."""
    steps = steps_of(goal)
    near_a_failure = [
        it for place, it in enumerate(steps) if any(not each.ok for each in steps[max(0, place - 3) : place + 1])
    ]
    entries = (
        {"call": _cut(it.call[: 4 * _CALL_LENGTH], _CALL_LENGTH)}
        | ({} if it.ok else {"error": _cut(it.output or "failed", _ERROR_LENGTH)})
        for it in near_a_failure or steps
    )
    return _latest(entries, _STEPS_LENGTH)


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
    if conversation := _conversation(goal):
        earlier = _cut(" | ".join(background.earlier_in_the_task), _EARLIER_LENGTH)
        summary = _cut(goal.summary or "", _USER_LENGTH)
        record |= {"description": "", "summary": summary, "user_said_earlier": earlier, "conversation": conversation}
    if steps := _steps(goal):
        record |= {"trace": "", "steps": steps}
    return {name: value for name, value in record.items() if value}


def spark_prompt(goal: GoalCompleted, questions: Sequence[Question], background: Background) -> Prompt:
    """Build the one prompt that asks for a completion's lessons and for the answers to its questions."""
    lines = [f"{it.name}{f' [{it.fields}]' if it.fields else ''}: {it.ask}" for it in questions]
    notes = ["", prompt_file("misaligned.md")] if background.is_misaligned else []
    notes += ["", prompt_file("conversation.md")] if goal.conversation or goal.steps else []
    properties = {"lessons": _LESSONS, **{question.name: {"$ref": "#/$defs/a"} for question in questions}}
    schema = {"type": "object", "properties": properties, "required": ["lessons"], "$defs": {"a": _ANSWER}}
    return Prompt("\n".join([prompt_file("spark.md"), *lines, *notes]), as_json(_record(goal, background)), schema)


def read_findings(reply: str, questions: Sequence[Question], *, is_last_chance: bool) -> tuple[Findings, list[str]]:
    """Return a reply's findings, and what was wrong with those that were dropped, as they are on the last chance."""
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
