"""Ask the language model why a prediction missed. Its lesson takes the place of the one from a template."""

from typing import NamedTuple

from sqlalchemy import select

from hotwash.findings import LessonFinding
from workers.delivery.trail import record_decisions
from workers.hypotheses.learn.from_outcomes import count_cause
from workers.hypotheses.rows import ScoredRow
from workers.hypotheses.rules import lesson_templates, scoring
from workers.hypotheses.transitions import amend
from workers.judgement.prompting import Prompt, as_json, object_schema, prompt_file
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import shorten
from workers.judgement.words import is_placeholder
from workers.lessons.bank import deposits
from workers.lessons.bank.protection import may_overturn
from workers.lessons.lifecycle import set_status
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import lessons
from workers.store.rows import all_of
from workers.store.transactions import Change

CAUSES = (
    scoring.OVERCONFIDENCE,
    scoring.UNDERCONFIDENCE,
    scoring.MISLEADING_CONTEXT,
    *scoring.JUDGED_CAUSES,
    scoring.CHANCE,
)
_KINDS = {"lesson": "reasoning", "guardrail": "guardrail"}
_FIELDS = {"cause": {"enum": list(CAUSES)}, **{name: {"type": "string"} for name in _KINDS}}
_MAX_PART_LENGTH = 2000


class MissExplanation(NamedTuple):
    """The cause that the language model gives for a miss, and the lessons that it draws."""

    cause: str
    lessons: list[LessonFinding]


def miss_prompt(row: ScoredRow) -> Prompt:
    """Build the prompt that asks why a prediction missed."""
    record = {
        **lesson_templates.chain(row).model_dump(),
        "category": row.category,
        "criteria": row.resolution_criteria or "",
    }
    data = as_json({name: shorten(text, _MAX_PART_LENGTH) for name, text in record.items()})
    return Prompt(prompt_file("miss.md"), data, object_schema(_FIELDS))


def read_explanation(reply: str, row: ScoredRow) -> MissExplanation:
    """Read the model's reply about a miss, or raise `UnusableReply`."""
    given = find_object(reply, with_any_of=["cause"])
    cause, texts = str(given.get("cause")).lower().replace("_", " "), {name: given.get(name) or "" for name in _KINDS}
    if cause not in CAUSES or not all(isinstance(text, str) for text in texts.values()):
        raise UnusableReply(f"it needs a lesson and a guardrail as text, and a cause from: {', '.join(CAUSES)}")
    shared = {"when_to_use": row.claim, "poignancy": row.surprise, "tags": [lesson_templates.TAG]}
    # A miss makes one lesson: what to do, and then why.
    parts = {kind: texts[name].strip() for name, kind in reversed(_KINDS.items()) if not is_placeholder(texts[name])}
    found = {"text": " ".join(dict.fromkeys(parts.values())), "kind": next(iter(parts), None), **shared}
    return MissExplanation(cause, [LessonFinding.model_validate(found)] if parts else [])


def record_explanation(change: Change, row: ScoredRow, cause: str, candidates: list[deposits.PreparedLesson]) -> None:
    """Store the model's cause and lessons, and retire the lessons from a template that they replace."""
    count_cause(change, row, row.cause, message_id=row.message_id, by=-1)
    count_cause(change, row, cause, message_id=row.message_id)
    decisions = deposits.deposit(change, candidates)
    record_decisions(change.connection, decisions)
    its_earlier = select(lessons).where(
        lessons.c.namespace == change.namespace,
        lessons.c.name.in_(row.lessons or ()),
    )
    has_a_better_one = any(not it.draft.distrust for it in candidates)
    for lesson in all_of(LessonRow, change.connection.execute(its_earlier)) if has_a_better_one else ():
        is_ours_alone = lesson.support == 1 and may_overturn(lesson)
        if lesson.status == LessonStatus.ACTIVE and lesson.is_templated and is_ours_alone:
            reason = "a language model gave a better lesson for its hypothesis"
            set_status(change, lesson, LessonStatus.RETIRED, cause=Cause.UNSUPPORTED, reason=reason)
    amend(
        change,
        row,
        cause=cause,
        lessons=list(dict.fromkeys([*(row.lessons or ()), *(it.record_id for it in decisions)])),
    )
