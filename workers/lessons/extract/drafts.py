"""The lessons that one completion offers, before they meet the bank."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from hotwash.experience import conversation_of, steps_of
from hotwash.findings import AppliesTo, LessonFinding, LessonKind
from hotwash.messages import GoalCompleted, OutcomeClass
from workers.judgement.judge import Judge
from workers.judgement.sentences import one_line, shorten
from workers.judgement.words import cited_belief, digest, is_placeholder, normalise, terms
from workers.lessons.commands.compiling import compile_rule
from workers.lessons.extract.extraction import Extracted, extract, is_prescriptive
from workers.lessons.extract.quarantine import (
    is_pasted,
    quarantine_reason,
    quote_detector,
    rests_on_trace,
    without_briefings,
)
from workers.lessons.rows import FIX_TAG

GOTCHA_TAG, ASSUMPTION_TAG = "ops-gotcha", "inherited-assumption"
MAX_TITLE_LENGTH, MAX_GOAL_TITLE_LENGTH = 80, 1000
# On the scale from 1 (routine) to 10, for a lesson whose author gave none.
USEFUL, PITFALL = 4, 6
_MOST_OF_A_TEXT, _OPENING = 0.6, 100
_FOUND_BY = {
    Judge.USER: "in the user's own words",
    Judge.AGENT: "in the agent's own findings",
    Judge.LOCAL: "in the agent's own findings",
    Judge.MODEL: "by the language model",
}


@dataclass(frozen=True)
class Draft:
    """A lesson that a message offers, before it is compared with the bank."""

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
    distrust: str | None
    """Why it has to wait for an operator."""
    risk: str | None = None
    """Why it has to wait for an operator however many goals support it."""
    supersedes: str | None = None
    cites: tuple[str, ...] = ()
    is_pinned: bool = False
    is_templated: bool = False
    """Its wording is mostly ours, so it is never merged with another or set against one."""

    @property
    def is_warning(self) -> bool:
        """Whether it warns of a gotcha or an assumption, even where its goal completed."""
        return GOTCHA_TAG in self.tags or ASSUMPTION_TAG in self.tags or (self.is_templated and FIX_TAG in self.tags)

    def text_key(self, *, agent: str) -> str:
        """Return the key that the same wording always has.

        One agent's `specific` lesson must not swallow the same words from an agent that cannot see it.
        """
        return wording_key(self.text, agent=agent if self.applies_to == "specific" else "")


@dataclass(frozen=True)
class Offer:
    """A completion's drafts, or the reason why it has none."""

    drafts: list[Draft]
    why_none: str


def wording_key(text: str, *, agent: str) -> str:
    """Return the key of a wording, for one agent or with the empty name for all."""
    return digest(normalise(text), agent)


def with_short_title(goal: GoalCompleted) -> GoalCompleted:
    """Cut a goal's title, as each lesson and filed goal that comes from it reads and keeps a copy."""
    if len(goal.title) <= MAX_GOAL_TITLE_LENGTH:
        return goal
    return goal.model_copy(update={"title": shorten(goal.title, MAX_GOAL_TITLE_LENGTH)})


def effective_class(goal: GoalCompleted) -> OutcomeClass:
    """Return how much thought a goal gets. One that failed is always deep."""
    return "deep" if goal.status == "failed" else goal.outcome_class


def answers_a_user(goal: GoalCompleted) -> bool:
    """Whether a goal's summary is its closing reply in a conversation, and so not written as a reflection."""
    replies = [it.text for it in conversation_of(goal) if it.role == "assistant"]
    return bool(replies and goal.summary) and replies[-1].strip()[:_OPENING] == str(goal.summary).strip()[:_OPENING]


def offered_lessons(goal: GoalCompleted, briefed: Sequence[str] = (), *, users_rules: Sequence[Draft] = ()) -> Offer:
    """Gather a completion's lessons, the most trusted first. `briefed` holds those that it was told beforehand."""
    failed = goal.status == "failed"
    drafts = [*users_rules, *from_findings(goal.findings.lessons, goal, Judge.AGENT, briefed)]
    is_quoted = quote_detector(briefed, framing=None)
    why_none = "The goal has no summary."
    if goal.summary:
        summary = extract(
            without_briefings(goal.summary),
            failed=failed,
            gotchas_only=effective_class(goal) != "deep",
            answers_a_user=answers_a_user(goal),
            is_quoted=is_quoted,
        )
        drafts += [_from_extracted(lesson, goal, place="summary") for lesson in summary.lessons]
        why_none = f"The summary {summary.why_none}."
    if goal.trace and not steps_of(goal):  # Steps say the same, and keep tool output apart from the agent's words.
        trace = extract(
            without_briefings(goal.trace), failed=failed, gotchas_only=True, is_log=True, is_quoted=is_quoted
        )
        drafts += [
            _from_extracted(it, goal, place="trace") for it in trace.lessons if it.is_gotcha or it.kind == "guardrail"
        ]
        why_none += " The trace names no gotcha."
    if not drafts and any(map(is_quoted, [goal.summary or "", *(it.text for it in goal.findings.lessons)])):
        why_none = "The goal only repeats its own briefing, which adds no support."
    return Offer(_without_repeats(drafts), "" if drafts else why_none)


def from_findings(
    findings: Sequence[LessonFinding], goal: GoalCompleted, judge: Judge, briefed: Sequence[str]
) -> list[Draft]:
    """Return a draft for each finding, except for filler, repeats and quotes of the goal's briefing."""
    is_quoted = quote_detector(briefed, framing=goal.title)
    new = (it for it in findings if not is_placeholder(it.text) and not is_quoted(it.text))
    return _without_repeats([from_finding(it, goal, judge) for it in new])


def from_model(findings: Sequence[LessonFinding], goal: GoalCompleted, briefed: Sequence[str]) -> list[Draft]:
    """Return drafts for the language model's findings, without those that only copy what is known.

    A weak model copies out the title, or a piece of what was extracted. That is no better lesson.
    """
    title = set(terms(goal.title))
    extracted = cache(lambda: [set(terms(draft.text)) for draft in offered_lessons(goal, briefed).drafts])

    def is_a_piece(draft: Draft) -> bool:
        words = set(terms(draft.text))
        return words <= title or (not is_prescriptive(draft.text) and any(words < whole for whole in extracted()))

    return [draft for draft in from_findings(findings, goal, Judge.MODEL, briefed) if not is_a_piece(draft)]


def kind_of(text: str) -> LessonKind:
    """Return `guardrail` for a text that says what to do or rules out a command, and else `reasoning`."""
    return "guardrail" if is_prescriptive(text) or compile_rule(text).matches else "reasoning"


def from_finding(finding: LessonFinding, goal: GoalCompleted, judge: Judge) -> Draft:
    """Turn a finding into a draft, taking from its goal what it leaves out."""
    text, when_to_use = finding.text, finding.when_to_use or goal.title
    kind = finding.kind or kind_of(text)
    is_tool_output = judge is Judge.MODEL and rests_on_trace(text, goal)
    return Draft(
        text=text,
        kind=kind,
        title=finding.title or title_of(text),
        when_to_use=when_to_use,
        category=finding.category or goal.category,
        applies_to=finding.applies_to,
        tags=tuple(finding.tags),
        poignancy=finding.poignancy or (PITFALL if goal.status == "failed" else USEFUL),
        judged_by=judge,
        basis=_FOUND_BY[judge],
        distrust=quarantine_reason(
            goal, text=text, when_to_use=when_to_use, is_rule=kind == "guardrail", is_tool_output=is_tool_output
        ),
        supersedes=finding.supersedes,
        cites=tuple(map(cited_belief, finding.cites)),
    )


def from_the_user(text: str, goal: GoalCompleted, *, kind: LessonKind) -> Draft:
    """Turn what a user said during a goal into a draft. It is trusted, whatever the agent had read."""
    return Draft(
        text=text,
        kind=kind,
        title=title_of(text),
        when_to_use=goal.title,
        category=goal.category,
        applies_to="domain",
        tags=(),
        poignancy=PITFALL,
        judged_by=Judge.USER,
        basis=_FOUND_BY[Judge.USER],
        distrust=None,
    )


def _from_extracted(lesson: Extracted, goal: GoalCompleted, *, place: str) -> Draft:
    text, is_rule = lesson.text, lesson.kind == "guardrail"
    return Draft(
        text=text,
        kind=lesson.kind,
        title=title_of(f"Gotcha: {text}" if lesson.is_gotcha and not text.startswith("Gotcha") else text),
        when_to_use=goal.title,
        category=goal.category,
        applies_to="domain",
        tags=(GOTCHA_TAG,) if lesson.is_gotcha else (),
        poignancy=PITFALL if lesson.is_gotcha or goal.status == "failed" else USEFUL,
        judged_by=Judge.LOCAL,
        basis=f'in the {place}, where "{lesson.cue}" marks a lesson',
        distrust=quarantine_reason(
            goal,
            text=text,
            when_to_use=goal.title,
            is_rule=is_rule,
            is_tool_output=place == "trace" or is_pasted(text, goal),
        ),
    )


def title_of(text: str) -> str:
    """Cut a lesson's text to a title of one line."""
    return one_line(text, MAX_TITLE_LENGTH)


def _without_repeats(drafts: list[Draft]) -> list[Draft]:
    """Keep only the first wording of each lesson. An agent's summary often repeats one of its findings."""
    kept: dict[str, Draft] = {}
    for draft in drafts:
        text = normalise(draft.text)
        if draft.judged_by is not Judge.LOCAL or not any(_says_as_much(other, text) for other in kept):
            kept.setdefault(text, draft)
    return list(kept.values())


def _says_as_much(kept: str, text: str) -> bool:
    return text in kept or (kept in text and len(kept) >= _MOST_OF_A_TEXT * len(text))
