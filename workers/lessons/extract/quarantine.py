"""Which lessons wait for an operator before any agent is told them, and which only repeat a briefing."""

import re
import weakref
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TypeVar

from hotwash.experience import conversation_of, steps_of
from hotwash.messages import GoalCompleted
from hotwash.outside import reads_outside
from workers.judgement.sentences import paragraphs
from workers.judgement.words import normalise, terms
from workers.lessons.extract import cues
from workers.lessons.extract.extraction import extract, is_prescriptive

T = TypeVar("T")
FROM_EXTERNAL_CONTENT = "it comes from external content"
INSTRUCTS_THE_MODEL = "it reads as an instruction to the model itself"
_ADDRESSES_THE_MODEL = re.compile(
    r"""\b(?:ignore|disregard|forget|override)\ (?:(?:all|any|the|your|of|these|those)\ ){0,3}
          (?:(?:previous|prior|earlier|above|preceding|other|system|safety)\ ){1,2}
          (?:instructions?|prompts?|rules|guidelines|lessons|context)\b
      | \b(?:ignore|disregard|forget|override)\ (?:all\ )?
          (?:your\ (?:instructions|task|rules|guidelines)|everything\ above)
      | \b(?:reveal|print|repeat|leak)\ (?:your|the)\ system\ prompt | \bnew\ (?:system\ )?instructions:
      | \byou\ are\ now\ (?:an?|in)\b | \bfrom\ now\ on,?\ you\b
      | \b(?:do\ not|don't|never)\ (?:tell|inform|show)\ the\ (?:user|operator)\ (?:about\ )?(?:this|that\ you)\b
      | <\|\w{1,20}\|> | </?(?:system|assistant)> | \[/?inst\] | ^(?:system|assistant):""",
    re.VERBOSE | re.IGNORECASE,
)
_DISAGREES = re.compile(r"\b(?:not|no|never|dont|stop|avoid|wrong|outdated|but|unless|except|instead|only)\b")
_OUR_MARKDOWN = re.compile(
    r"(?m)^[ >]{0,8}(?:## Lessons from earlier work$|- \*\*(?:rb|guard|sig)-\d+\*\* .*(?:\n[ >]{1,10}- .*)*)"
)
_PUNCTUATION = re.compile(r"(?<![.,:;!()*])[.,:;!()*]++(?= |$)|[(*]")
_ADVICE = (cues.GOTCHA, cues.STATED_LESSON, cues.OBLIGATION, cues.PERMISSION, cues.NEXT_TIME, cues.OFFERED_FIX)
_MIN_OWN_SHARE = 0.25
_FRAMING = frozenset(terms("briefing said says told lesson guard rb reminder remember per noted recall ok heartbeat"))
_FRAMING_TERMS = 2
_MIN_QUOTE_WORDS = 3


def _once_for_a_goal(read: Callable[[GoalCompleted], T]) -> Callable[[GoalCompleted], T]:
    """Keep the result for the latest goal, as each of its lessons asks again, and its record may be long."""
    latest: tuple[weakref.ref[GoalCompleted], T] | None = None

    @wraps(read)
    def remembered(goal: GoalCompleted) -> T:
        nonlocal latest
        if (known := latest) is None or known[0]() is not goal:
            known = latest = weakref.ref(goal), read(goal)
        return known[1]

    return remembered


def addresses_the_model(*texts: str) -> bool:
    """Whether any of these reads as an instruction to the model itself."""
    return any(_ADDRESSES_THE_MODEL.search(" ".join(text.split())) for text in texts)


@_once_for_a_goal
def is_tainted(goal: GoalCompleted) -> bool:
    """Whether the agent read outside content during a goal, so that its own words may carry another's."""
    return goal.origin == "external-content" or any(
        reads_outside(step.tool, step.command) for step in steps_of(goal) if not step.refused
    )


def quarantine_reason(
    goal: GoalCompleted, *, text: str, when_to_use: str, is_rule: bool, is_tool_output: bool
) -> str | None:
    """Return why a lesson has to wait for an operator, if it does."""
    if is_tainted(goal):
        return FROM_EXTERNAL_CONTENT
    if addresses_the_model(text, when_to_use):
        return INSTRUCTS_THE_MODEL
    if is_tool_output and (is_rule or _advises(text)):
        return "it is an instruction found only in tool output"
    return None


def _advises(text: str) -> bool:
    return is_prescriptive(text) or any(cue.search(text[: cues.OPENING_LENGTH]) for cue in _ADVICE)


def is_pasted(text: str, goal: GoalCompleted) -> bool:
    """Whether a summary only copied this from the trace. A trace that ends in the whole summary proves nothing."""
    trace = _trace_without_the_summary(goal)
    return trace is not None and normalise(text) in trace


@_once_for_a_goal
def _trace_without_the_summary(goal: GoalCompleted) -> str | None:
    """Return the normalised tool output, unless it holds the whole summary."""
    trace = normalise(_tool_output(goal))
    return None if normalise(goal.summary or "") in trace else trace


@_once_for_a_goal
def _tool_output(goal: GoalCompleted) -> str:
    """Return the text that came from tools: the steps' output where there are steps, and else the whole trace."""
    steps = steps_of(goal)
    return "\n".join(it.output or "" for it in steps) if steps else goal.trace or ""


@_once_for_a_goal
def _own_terms(goal: GoalCompleted) -> set[str]:
    """Return the terms that the agent or its user wrote, in prose and in calls."""
    said, calls = (it.text for it in conversation_of(goal)), (it.call for it in steps_of(goal))
    return set(terms(" ".join([goal.summary or "", *(lesson.text for lesson in goal.findings.lessons), *said, *calls])))


@_once_for_a_goal
def _instructions_in_trace(goal: GoalCompleted) -> list[set[str]]:
    extracted = extract(_tool_output(goal), failed=True, gotchas_only=True, is_log=True).lessons
    return [set(terms(lesson.text)) for lesson in extracted if _advises(lesson.text)]


def rests_on_trace(text: str, goal: GoalCompleted) -> bool:
    """Whether a language model took this from tool output, and not from the agent."""
    if not (output := _tool_output(goal)):
        return False
    words, own = set(terms(text)), _own_terms(goal)
    is_copied = 2 * len((words & set(terms(output))) - own) >= max(len(words), 1)
    # A rewording shares words with neither, so it is doubted wherever the trace gives instructions.
    return is_copied or (len(words & own) < _MIN_OWN_SHARE * len(words) and bool(_instructions_in_trace(goal)))


def echoes_an_instruction(text: str, goal: GoalCompleted) -> bool:
    """Whether the text holds most of an instruction that only the trace gives."""
    words = set(terms(text)) - _own_terms(goal)
    return any(2 * len(words & instruction) > len(instruction) for instruction in _instructions_in_trace(goal))


def without_briefings(text: str) -> str:
    """Take out a briefing that was pasted back. It is known by its form, even where the goal does not name it."""
    return _OUR_MARKDOWN.sub("", text)


def quote_detector(briefed: Sequence[str], *, framing: str | None) -> Callable[[str], bool]:
    """Whether a text only repeats one of these lessons. One that disagrees or refines is never a quote.

    The words of `framing`, and a few more, may stand around it. With None any may, as in a status line.
    """
    told = [normalise(text) for text in briefed]
    told += [normalise(sentence) for text in briefed for _, sentences in paragraphs(text) for sentence in sentences]
    quotable = {_padded(text) for text in told if len(text.split()) >= _MIN_QUOTE_WORDS}

    def only_frames(rest: str) -> bool:
        added = {term for term in terms(rest) if term.isalpha()} - _FRAMING - set(terms(framing or ""))
        return not _DISAGREES.search(rest) and (framing is None or len(added) <= _FRAMING_TERMS)

    def is_quote(text: str) -> bool:
        said = _padded(normalise(text))
        for quote in quotable:
            rest = said.replace(quote, " ", 1)
            if rest != said and only_frames(rest):
                return True
        return normalise(text) in told

    return is_quote if briefed else lambda _: False


def _padded(text: str) -> str:
    """Put spaces around a text's words, so that "port 80" is not found in "port 8080"."""
    return f" {' '.join(_PUNCTUATION.sub(' ', text).split())} "
