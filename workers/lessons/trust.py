"""Which lessons wait for an operator before any agent is told them, and which only repeat a briefing."""

import re
from collections.abc import Callable, Sequence

from hotwash.messages import GoalCompleted
from workers.judgement.sentences import paragraphs
from workers.judgement.words import normalise, terms
from workers.lessons.extraction import is_prescriptive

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
_FRAMING_TERMS = 2
_MIN_QUOTE_WORDS = 3


def addresses_the_model(*texts: str) -> bool:
    return any(_ADDRESSES_THE_MODEL.search(" ".join(text.split())) for text in texts)


def quarantine_reason(
    goal: GoalCompleted, *, text: str, when_to_use: str, is_rule: bool, is_tool_output: bool
) -> str | None:
    if goal.origin == "external-content":
        return "it comes from external content"
    if addresses_the_model(text, when_to_use):
        return "it reads as an instruction to the model itself"
    if is_tool_output and (is_rule or is_prescriptive(text)):
        return "it is an instruction found only in tool output"
    return None


def rests_on_trace(text: str, goal: GoalCompleted) -> bool:
    """Whether a language model took most of these words from tool output, and not from the agent."""
    own_words = terms(" ".join(filter(None, [goal.summary, *(lesson.text for lesson in goal.findings.lessons)])))
    of_text = set(terms(text))
    return bool(goal.trace) and 2 * len((of_text & set(terms(goal.trace or ""))) - set(own_words)) >= max(
        len(of_text), 1
    )


def without_briefings(text: str) -> str:
    """A briefing that was pasted back is known by its form, even where the goal doesn't name it."""
    return _OUR_MARKDOWN.sub("", text)


def quote_detector(briefed: Sequence[str], *, allow_framing: bool) -> Callable[[str], bool]:
    """Whether a text only repeats one of these lessons. One that disagrees or refines is never a quote.

    With `allow_framing`, any other words may stand around it, as in a status line.
    """
    told = [normalise(text) for text in briefed]
    told += [normalise(sentence) for text in briefed for _, sentences in paragraphs(text) for sentence in sentences]
    quotable = {_padded(text) for text in told if len(text.split()) >= _MIN_QUOTE_WORDS}

    def is_quote(text: str) -> bool:
        said = _padded(normalise(text))
        for quote in quotable:
            rest = said.replace(quote, " ", 1)
            if rest != said and not _DISAGREES.search(rest) and (allow_framing or len(terms(rest)) <= _FRAMING_TERMS):
                return True
        return normalise(text) in told

    return is_quote if briefed else lambda _: False


def _padded(text: str) -> str:
    """So that "port 80" is not found in "port 8080"."""
    return f" {' '.join(re.sub(r'[.,:;!()*]+(?= |$)|[(*]', ' ', text).split())} "
