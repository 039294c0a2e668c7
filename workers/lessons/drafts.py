"""The lessons that one completion offers, before they meet the bank."""

from dataclasses import dataclass
from enum import StrEnum

from hotwash.findings import AppliesTo, LessonFinding, LessonKind
from hotwash.messages import GoalCompleted, OutcomeClass
from workers.judgement.words import digest, normalise
from workers.lessons.extraction import Extracted, extract, is_prescriptive
from workers.lessons.sentences import shorten

GOTCHA_TAG = "ops-gotcha"
MAX_TITLE_LENGTH = 80
# On the scale from 1 (routine) to 10, for a lesson whose author gave none.
USEFUL, PITFALL = 4, 6


class Judge(StrEnum):
    """Who said that this is a lesson."""

    AGENT = "agent"
    LOCAL = "local"


@dataclass(frozen=True)
class Draft:
    text: str
    kind: LessonKind
    title: str
    when_to_use: str
    category: str
    applies_to: AppliesTo
    tags: tuple[str, ...]
    poignancy: int
    judged_by: Judge
    basis: str
    """Where it was found, for `explain`."""
    is_tool_output: bool = False
    supersedes: str | None = None

    @property
    def is_gotcha(self) -> bool:
        return GOTCHA_TAG in self.tags

    def text_key(self, *, agent: str) -> str:
        """One agent's `specific` lesson must not swallow the same words from an agent that cannot see it."""
        return digest(normalise(self.text), agent if self.applies_to == "specific" else "")


@dataclass(frozen=True)
class Offer:
    drafts: list[Draft]
    why_none: str


def effective_class(goal: GoalCompleted) -> OutcomeClass:
    return "deep" if goal.status == "failed" else goal.outcome_class


def offered_lessons(goal: GoalCompleted) -> Offer:
    failed = goal.status == "failed"
    drafts = [from_finding(finding, goal, Judge.AGENT) for finding in goal.findings.lessons]
    why_none = "The goal has no findings and no summary."
    if goal.summary:
        summary = extract(goal.summary, failed=failed, gotchas_only=effective_class(goal) != "deep")
        drafts += [_from_extracted(lesson, goal, place="summary") for lesson in summary.lessons]
        why_none = f"The summary {summary.why_none}."
    if goal.trace:
        trace = extract(goal.trace, failed=failed, gotchas_only=True, is_log=True)
        drafts += [
            _from_extracted(lesson, goal, place="trace")
            for lesson in trace.lessons
            if lesson.is_gotcha or lesson.kind == "guardrail"
        ]
        why_none += " The trace names no gotcha."
    return Offer(_without_repeats(drafts), "" if drafts else why_none)


def from_finding(finding: LessonFinding, goal: GoalCompleted, judge: Judge) -> Draft:
    return Draft(
        text=finding.text,
        kind=finding.kind or ("guardrail" if is_prescriptive(finding.text) else "reasoning"),
        title=finding.title or _title_of(finding.text),
        when_to_use=finding.when_to_use or goal.title,
        category=finding.category or goal.category,
        applies_to=finding.applies_to,
        tags=tuple(finding.tags),
        poignancy=finding.poignancy or (PITFALL if goal.status == "failed" else USEFUL),
        judged_by=judge,
        basis="in the agent's own findings",
        supersedes=finding.supersedes,
    )


def _from_extracted(lesson: Extracted, goal: GoalCompleted, *, place: str) -> Draft:
    return Draft(
        text=lesson.text,
        kind=lesson.kind,
        title=_title_of(
            f"Gotcha: {lesson.text}" if lesson.is_gotcha and not lesson.text.startswith("Gotcha") else lesson.text
        ),
        when_to_use=goal.title,
        category=goal.category,
        applies_to="domain",
        tags=(GOTCHA_TAG,) if lesson.is_gotcha else (),
        poignancy=PITFALL if lesson.is_gotcha or goal.status == "failed" else USEFUL,
        judged_by=Judge.LOCAL,
        basis=f'in the {place}, by the words "{lesson.cue}"',
        is_tool_output=place == "trace",
    )


def _title_of(text: str) -> str:
    return shorten(" ".join(text[: 4 * MAX_TITLE_LENGTH].split()), MAX_TITLE_LENGTH)


def _without_repeats(drafts: list[Draft]) -> list[Draft]:
    """An agent often says in its summary what it also gives as a finding. The first wording stays."""
    kept: dict[str, Draft] = {}
    for draft in drafts:
        text = normalise(draft.text)
        if draft.judged_by is not Judge.LOCAL or not any(_says_as_much(other, text) for other in kept):
            kept.setdefault(text, draft)
    return list(kept.values())


def _says_as_much(kept: str, text: str) -> bool:
    return text in kept or (kept in text and len(kept) >= 0.6 * len(text))
