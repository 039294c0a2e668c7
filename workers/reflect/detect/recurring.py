"""Candidates from the ledger: patterns that span sessions, and those that repeat within an open one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from workers.activity.history import History
from workers.activity.recording import COST, GOAL
from workers.judgement.meaning import slug
from workers.judgement.sentences import shorten
from workers.lessons.extract.extraction import is_prescriptive, is_specific
from workers.reflect import candidates
from workers.reflect.candidates import MAX_CITED, MAX_QUOTED, MAX_TITLE_LENGTH, PROCEDURE_TAG, Candidate, sentence
from workers.reflect.ledger.extract import Kind, names_harm
from workers.reflect.ledger.ledger import SPIKE_LABEL, ObservedPattern
from workers.reflect.problems import without_amounts
from workers.reflect.responses import Idea, Tier
from workers.reflect.rows import ObservationRow
from workers.reflect.signals import COST_METRIC
from workers.wording import counted, dollars

GRADUATES_AT_SESSIONS = 2
REPEATS_IN_A_SESSION = 2
_SIGNAL_SESSIONS = 5
_SIGNAL_HEADROOM = 1.5
_SKILL_NAME_WORDS = 5


def _fresh_sessions(pattern: ObservedPattern) -> set[str]:
    """Return the sessions with an observation that no candidate has cited yet."""
    return {row.session for row in pattern.rows if not row.is_offered}


def is_waiting(pattern: ObservedPattern, history: History) -> bool:
    """Whether a pattern will graduate once an open session has closed, even if nothing more happens."""
    fresh = _fresh_sessions(pattern)
    return len(fresh - history.open_names) < GRADUATES_AT_SESSIONS <= len(fresh)


def graduates(patterns: Sequence[ObservedPattern], history: History) -> Iterator[Candidate]:
    """Yield a candidate for each pattern that has graduated: it was seen in two closed sessions or more.

    Only evidence that no earlier graduate cited counts, so a pattern is not raised on every run.
    """
    for pattern in patterns:
        if len(_fresh_sessions(pattern) - history.open_names) >= GRADUATES_AT_SESSIONS:
            yield _candidate(pattern, pattern.said, history, is_graduate=True)


def live_candidates(patterns: Sequence[ObservedPattern], history: History) -> Iterator[Candidate]:
    """Yield a candidate for trouble that repeats in an open session, or a procedure that is about to be lost.

    What spans sessions is left to graduate.
    """
    for pattern in patterns:
        rows = [row for row in pattern.said if row.session in history.open_names and row.written_by is None]
        is_enough = any(row.is_ephemeral for row in rows) if pattern.is_procedure else len(rows) >= REPEATS_IN_A_SESSION
        if is_enough and not all(row.is_offered for row in rows):
            yield _candidate(pattern, rows, history, is_graduate=False)


def _candidate(
    pattern: ObservedPattern, rows: Sequence[ObservationRow], history: History, *, is_graduate: bool
) -> Candidate:
    names = list(dict.fromkeys(row.session for row in rows))
    days = (history.day_of(rows[-1].at) - history.day_of(rows[0].at)).days
    seen = f"{counted(len(names), 'session')} over {counted(days + 1, 'day')}" if is_graduate else "the open session"
    fields: dict[str, Any] = {
        "label": pattern.label,
        "gist": pattern.meaning.text,
        "evidence": [f"{row.session}: {row.text}" for row in rows[-MAX_QUOTED:]],
        "evidence_source": "archived-session" if is_graduate else "current-session",
        "origin": "external-content" if pattern.is_external else "own-work",
        "sessions": list(dict.fromkeys(row.session for row in rows[-MAX_CITED:])),
        "tags": candidates.tags_of(history.named(names)),
        "artifact": "ledger",
        "records": [row.id for row in rows[-MAX_CITED:]],
        "weight": len(names),
        "archived": len(set(names) - history.open_names),
        "is_graduate": is_graduate,
        "is_ephemeral": pattern.is_procedure and any(row.is_ephemeral for row in rows),
        "cadence_days": days,
    }
    if pattern.is_procedure:
        idea = _procedure(pattern, rows, seen, fields["tags"])
    elif pattern.label == SPIKE_LABEL:
        idea = _spikes(rows, history)
    else:
        idea = _trouble(pattern, rows, history, seen, is_graduate=is_graduate)
        if is_graduate and not idea.consequence:
            fields["lesson"] = _advice(rows[-1])
    return Candidate(**fields | idea.model_dump(exclude_unset=True))


def _advice(row: ObservationRow) -> str:
    """Return an observation as a lesson if it says what to do, and else nothing."""
    if row.fix:
        return f"{sentence(row.text)} {sentence(row.fix)}"
    return sentence(row.text) if is_prescriptive(row.text) and is_specific(row.text) else ""


def _trouble(
    pattern: ObservedPattern, rows: Sequence[ObservationRow], history: History, seen: str, *, is_graduate: bool
) -> Idea:
    """Word a pattern of failures, blockers or findings as something to fix."""
    text, kinds = pattern.meaning.text, Counter(row.kind for row in rows)
    fix = next((row.fix for row in reversed(rows) if row.fix), None)
    failed = {row.message_id for row in rows if row.kind == Kind.FAILURE}
    goals = [event for event in history.events if event.message_id in failed]
    cost, skills = sum(it.amount or 0 for it in goals), {it.name for it in goals}
    harms = [
        f"failed {counted(len(failed), 'goal')}{f' that cost {dollars(cost)}' if cost else ''}" if failed else "",
        f"blocked the work {counted(kinds[Kind.BLOCKER], 'time')}" if kinds[Kind.BLOCKER] else "",
    ]
    if not any(harms) and any(names_harm(row.text) for row in rows):
        harms = [f"got in the way {counted(len(rows), 'time')}"]
    tier: Tier = 2 if is_graduate or candidates.touches_shared_systems(text, fix or "") else 1
    with_skill = f", each time with the skill {skills.pop()}" if len(skills) == 1 and None not in skills else ""
    investigation = f"Investigate the cause of “{text.rstrip('.')}”, and remove it." if is_specific(text) else ""
    return Idea(
        title=shorten(f"Fix: {text.rstrip('.')}", MAX_TITLE_LENGTH),
        tier=3 if candidates.is_critical(text, fix or "") else tier,
        category="bug" if failed else "constraint" if kinds[Kind.BLOCKER] else "improvement",
        problem=f"“{text.rstrip('.')}” came up in {seen}{with_skill}.",
        consequence=f"It {' and '.join(filter(None, harms))}." if any(harms) else "",
        change=sentence(fix) if fix else investigation,
    )


def _spikes(rows: Sequence[ObservationRow], history: History) -> Idea:
    """Word the days on which costs spiked as something to investigate."""
    days, daily = {history.day_of(row.at) for row in rows}, history.daily_costs()
    by_source: dict[str, float] = {}
    for event in history.events:
        if event.type in (COST, GOAL) and event.name and history.day_of(event.at) in days:
            by_source[event.name] = by_source.get(event.name, 0) + (event.amount or 0)
    largest = f", starting with {max(by_source, key=lambda it: by_source[it])}" if any(by_source.values()) else ""
    ceiling = _SIGNAL_HEADROOM * median([it.cost for it in history.closed if it.cost] or [0])
    return Idea(
        title="Find what drives the cost spikes",
        tier=2,
        category="improvement",
        problem=f"The daily cost was over twice its usual level on {counted(len(days), 'day')}.",
        consequence=f"Those days cost {dollars(sum(daily.get(day, 0) for day in days))}.",
        change=f"Investigate the spending of {', '.join(map(str, sorted(days)[-MAX_QUOTED:]))}{largest}, and cap it.",
        evidence=[row.text for row in rows[-MAX_QUOTED:]],
        success_signal=f"avg_{COST_METRIC} <= {ceiling:.4f} over {_SIGNAL_SESSIONS} sessions" if ceiling else None,
    )


def _procedure(pattern: ObservedPattern, rows: Sequence[ObservationRow], seen: str, tags: list[str]) -> Idea:
    """Word a manual procedure as a skill to create."""
    text, steps = pattern.meaning.text.rstrip("."), max((row.steps for row in reversed(rows)), key=len)
    opening = without_amounts(text).partition(",")[0].partition(": ")[0]
    name = slug(" ".join(opening.removeprefix("To ").split()[:_SKILL_NAME_WORDS]))
    is_ephemeral = any(row.is_ephemeral for row in rows)
    lost = " Its scripts are in a temporary folder, and will be lost." if is_ephemeral else ""
    return Idea(
        title=shorten(f"Make a skill: {text}", MAX_TITLE_LENGTH),
        tier=3,  # A skill loads into every later session.
        category="capability",
        problem=f"“{text}” was done by hand in {seen}.",
        consequence=f"Its {len(steps)} steps are worked out anew each time.{lost}",
        change=f"Create the skill {name} from the brief.",
        tags=[PROCEDURE_TAG, *tags],
        brief={"skill": [name], "triggers": [opening], "steps": steps},
    )
