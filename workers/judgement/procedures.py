"""Find procedures of several steps in an agent's words."""

import re
from collections.abc import Iterator, Sequence

from hotwash.findings import Procedure
from workers.wording import statement

MIN_STEPS = 3
BY_HAND = re.compile(r"(?i)\b(?:manually|by hand|manual steps)\b")
_AGAIN = re.compile(r"(?i)\b(?:again|as usual|(?:every|each|second|third|fourth) time)\b")
_STEP_BREAK = re.compile(r"(?i),? (?:and )?then |, and |[,;] |: | (?:->|→) |(?:^|[,;.:]? )\d[.)] ")
_PURPOSE = re.compile(r"(?i)(?:to|when|for) [^,:;]{1,80}[,:] ")
_IN_ORDER = re.compile(r"(?i)\bthen\b| (?:->|→) |(?:^| )2[.)] ")


def _procedure(text: str) -> Iterator[Procedure]:
    """Yield the text as a procedure, if it splits into enough steps."""
    name = " ".join(_AGAIN.sub("", BY_HAND.sub("", text)).split()).strip(" ,.:")
    purpose = found[0] if (found := _PURPOSE.match(name)) else ""
    steps = [step.strip() for step in _STEP_BREAK.split(name.removeprefix(purpose)) if step.strip()]
    if len(steps) >= MIN_STEPS:
        yield Procedure(text=statement(purpose + ", ".join(steps)), steps=steps)


def manual_procedures(sentences: Sequence[str]) -> Iterator[Procedure]:
    """Yield a procedure for each sentence that lists enough steps and says that they were done by hand."""
    return (found for sentence in sentences if BY_HAND.search(sentence) for found in _procedure(sentence))


def ordered_procedures(texts: Sequence[str]) -> Iterator[Procedure]:
    """Yield a procedure for each text that lists enough steps, in order or as done by hand.

    A list with no word of order is not taken for steps.
    """
    return (found for text in texts if _IN_ORDER.search(text) or BY_HAND.search(text) for found in _procedure(text))
