"""Count the sources' verdicts on a hypothesis, and check that the majority's evidence can be verified."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from workers.judgement.sentences import one_line

YES, NO, UNCLEAR = "YES", "NO", "UNCLEAR"
PUBLISHED, GOAL, CHECK = "published", "goal", "check"
MAX_SNIPPET_LENGTH = 200
_MAX_SOURCES_NAMED = 10

_POINTER = re.compile(
    r"""\bhttps?://\S{3,300}
      | \b(?:g|goal|hw|rb|guard|sig|exp|msg|session)-\d[\w-]{0,40}
      | \b(?=[0-9a-f]{0,39}\d)(?=[0-9a-f]{0,39}[a-f])[0-9a-f]{7,40}\b | \bcommit\ [0-9a-f]{7,40}\b
      | \b[\w/-]{1,100}\.[a-z]{1,5}:\d{1,7}\b | \b\w{1,50}file:\d{1,7}\b | \b[\w-]{1,100}\.(?:sh|py)\b
      | \b(?:pr|issue|ticket|build|run)\ ?\#\d{1,9} | \b(?:score|won|lost|beat)\b[^.\d]{1,30}\d{1,3}[-–:]\d{1,3}\b
      # A measurement: a number with its unit, a count, or a name with its value.
      | \b\d[\d.,]{0,20}\ ?(?:%|(?:percent|[mµn]?s|secs?|seconds?|min|minutes?|h|hours?|[kmgt]i?b|[rq]ps|usd|eur)\b)
      | [$€£]\d[\d.,]{0,20} | \b\d{1,12}\ (?:out\ )?of\ \d{1,12}\b
      | \b[a-z]\w{1,60}\ ?[=<>]=?\ ?-?\d[\d.]{0,20}
      | \b(?:[a-z]\w{0,30}_\w{1,30}|p\d\d|rate|latency|count)(?::|\ was|\ is)\ -?\d[\d.]{0,20}""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Observation:
    """What one source said of a hypothesis at one time."""

    source: str
    source_type: str
    verdict: str
    detail: str
    at: datetime
    pointer: str | None = None
    override: str | None = None
    message_id: int | None = None


@dataclass(frozen=True)
class Tally:
    """The verdict that a hypothesis's sources add up to, or why there is none."""

    counted: list[Observation]
    """Each source's latest observation."""
    verdict: str | None
    problem: str | None = None
    """Why there is no verdict, though there is evidence."""

    @property
    def agreement(self) -> str | None:
        """Whether the sources are unanimous, contested or only one."""
        if len(self.counted) < 2:
            return "single_source" if self.counted else None
        return "unanimous" if len({it.verdict for it in self.counted} - {UNCLEAR}) == 1 else "contested"

    @property
    def deciding(self) -> list[Observation]:
        """The counted observations that gave the verdict."""
        return [it for it in self.counted if it.verdict == self.verdict]

    @property
    def comes_from_a_goal(self) -> bool:
        return any(it.source_type == GOAL for it in self.deciding)

    @property
    def detail(self) -> str:
        """What the deciding sources said, and which others disagree."""
        said = "; ".join(
            f"{it.source}: {snippet(it.detail or it.override or it.verdict).rstrip('.')}"
            for it in self.deciding[:_MAX_SOURCES_NAMED]
        )
        others = [f"{it.source} says {it.verdict}" for it in self.counted if it.verdict not in (self.verdict, UNCLEAR)]
        return f"{said}." + (f" Sources disagree: {', '.join(others[:_MAX_SOURCES_NAMED])}." if others else "")


def snippet(text: str) -> str:
    """Shorten a text to one line that is fit for quoting."""
    return one_line(text, MAX_SNIPPET_LENGTH)


def find_pointer(*texts: str) -> str | None:
    """Return the first thing in the texts that another person could verify, such as a URL or a measurement."""
    return next((found[0] for text in texts if (found := _POINTER.search(text[:20_000]))), None)


def count_up(observations: Iterable[Observation], *, is_gated: bool = True) -> Tally:
    """Take the majority of each source's latest verdict. If gated, that needs a pointer or an override.

    Of one source's verdicts with the same time, the one given last counts.
    """
    latest = list({it.source.casefold(): it for it in sorted(observations, key=lambda it: it.at)}.values())
    # Hearsay cannot decide, so it cannot outvote the hypothesis's own check either.
    has_check = any(it.source_type == CHECK for it in latest)
    voters = [it for it in latest if it.pointer or it.override or not has_check]
    yes, no = ([it for it in voters if it.verdict == verdict] for verdict in (YES, NO))
    if len(yes) == len(no):
        problem = f"a source to break the tie of {len(yes)} to {len(no)}" if yes else "a source with a clear verdict"
        return Tally(latest, None, problem if latest else None)
    majority = max(yes, no, key=len)
    if is_gated and not any(it.pointer or it.override for it in majority):
        needed = "a URL, a goal or lesson id, a commit, file:line or a measurement"
        return Tally(latest, None, f"evidence with a pointer ({needed}), or with an evidence_override")
    return Tally(latest, majority[0].verdict)
