"""Candidates about routines: those that nobody answers, those that lead to nothing, and those that are missing."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from statistics import median_low

from hotwash.messages import GoalCompleted, Message, Routine, SessionClosed
from workers.activity.history import History
from workers.activity.recording import COST, GOAL
from workers.activity.rows import ActivityRow
from workers.judgement.sentences import shorten
from workers.judgement.words import terms
from workers.lessons.extract import cues
from workers.reflect.candidates import MAX_CITED, MAX_TITLE_LENGTH, Candidate
from workers.reflect.problems import label_for, without_amounts
from workers.wording import counted, dollars

WINDOW = timedelta(days=14)
IDLE_AT_FIRES = 5
IGNORED_AT_FIRES = 10
IGNORED_UP_TO = 0.2
SESSIONS_READ = 3
MIN_SESSIONS_READ = 2
REQUEST_WEEKS, REQUESTED_IN_WEEKS = 4, 3
_ON_ITS_WEEKDAY = 0.75
_REPLIES_FOR_A_BETTER_TIME = 3
_ANSWERED_WITHIN_HOURS = 2
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_AT_ONE_TIME = re.compile(r"\d{1,2} (\d{1,2})((?: \S+){3})")
_NOTHING_FOUND = re.compile(r"(?i)\b(?:nothing (?:new|to report|found)|no (?:findings|changes|news)|all clear)\b")

Replies = Sequence[tuple[datetime, str]]


def engaged_fires(fires: Sequence[ActivityRow], replies: Replies, now: datetime) -> int:
    """Count the fires of a routine that got a reply.

    A reply is anything that the operator wrote on the fire's channel after it, and no later than the next fire.
    """
    times = defaultdict(list)
    for at, channel in replies:
        times[channel.casefold()].append(at)
    ends = [*(fire.at for fire in fires[1:]), now]
    on_channel = ((times[(fire.channel or "").casefold()], fire.at, end) for fire, end in zip(fires, ends, strict=True))
    return sum(bisect_right(it, end) > bisect_right(it, start) for it, start, end in on_channel)


def better_schedule(schedule: str | None, reply_hours: Sequence[int]) -> str | None:
    """Return a routine's crontab, moved to the hour at which the operator mostly writes.

    Returns None where they are already around when it fires, have written too little, or it does not fire at one time
    of day.
    """
    found = _AT_ONE_TIME.fullmatch(" ".join((schedule or "").split()))
    if not found or len(reply_hours) < _REPLIES_FOR_A_BETTER_TIME:
        return None
    if any((hour - int(found[1])) % 24 <= _ANSWERED_WITHIN_HOURS for hour in reply_hours):
        return None
    return f"0 {Counter(sorted(reply_hours)).most_common(1)[0][0]}{found[2]}"


def shows_effect(message: Message, routine: Routine) -> bool:
    """Whether the message credits the routine with a finding, a decision or a follow-up."""
    if isinstance(message, SessionClosed):
        texts = [*message.observations, *message.blockers, *message.lessons]
    elif isinstance(message, GoalCompleted):
        has_findings = bool(message.findings.model_dump(exclude_defaults=True))
        if not has_findings and message.status != "failed" and message.outcome_class != "deep":
            return False
        named = [message.goal_id, message.title, message.source, message.skill, message.summary, *message.tags]
        texts = [" ".join(filter(None, named))[:20_000]]
    else:
        return False
    names = [words for name in (routine.id, routine.skill) if name and (words := _plain_words(name))]
    return any(
        any(f" {name} " in f" {_plain_words(text)} " for name in names)
        and not (_NOTHING_FOUND.search(text) or cues.ALL_CLEAR.search(text))
        for text in texts
    )


def _plain_words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def unused_routines(
    history: History, configured: Sequence[Routine], replies: Replies, recent: Callable[[], Sequence[Message]]
) -> Iterator[Candidate]:
    """Yield a candidate for each routine whose messages go unanswered, or whose findings nothing uses.

    `recent` reads the messages of the latest sessions.
    """
    by_id = {it.id: it for it in configured}
    for name, fires in history.fires(WINDOW).items():
        routine, sends = by_id.get(name, Routine(id=name)), any(fire.channel for fire in fires)
        if not routine.enabled or len(fires) < IDLE_AT_FIRES:
            continue
        if sends:
            engaged = engaged_fires(fires, replies, history.now)
            if len(fires) >= IGNORED_AT_FIRES and engaged / len(fires) <= IGNORED_UP_TO:
                yield _ignored(routine, fires, engaged, replies, history)
        elif len(history.closed) >= MIN_SESSIONS_READ and not any(shows_effect(it, routine) for it in recent()):
            yield _idle(routine, fires, history)


def _daily_cost(routine: Routine, history: History) -> float:
    own = re.compile(rf"routine:{re.escape(routine.id)}(?![\w-])")
    return float(sum(it.amount or 0 for it in history.since(WINDOW, COST) if own.match(it.name or "")) / WINDOW.days)


def _about(
    routine: Routine,
    fires: Sequence[ActivityRow],
    *,
    problem: str,
    consequence: str,
    evidence: list[str],
    schedule: str | None = None,
) -> Candidate:
    """Build the candidate to move a routine to `schedule`, or without one to disable it."""
    action = f"Move the routine {routine.id} to “{schedule}”" if schedule else f"Disable the routine {routine.id}"
    return Candidate(
        label=f"routine:{routine.id}",
        title=shorten(action, MAX_TITLE_LENGTH),
        gist="",  # Its label alone tells it from other routines.
        tier=1,
        category="routine",
        problem=problem,
        consequence=consequence,
        change=f"{action}.",
        evidence=evidence,
        routine=routine.model_copy(update={"schedule": schedule} if schedule else {"enabled": False}),
        artifact="activity",
        records=[fire.id for fire in fires[-MAX_CITED:]],
        weight=len(fires),
    )


def _ignored(
    routine: Routine, fires: Sequence[ActivityRow], engaged: int, replies: Replies, history: History
) -> Candidate:
    """Word the candidate for a routine whose messages go unanswered."""
    schedule = better_schedule(routine.schedule, [at.astimezone(history.zone).hour for at, _ in replies])
    cost, tally = _daily_cost(routine, history), f"{engaged} replies in {len(fires)} sends over {WINDOW.days} days"
    return _about(
        routine,
        fires,
        schedule=schedule,
        problem=f"The routine {routine.id} got {tally}.",
        consequence=f"It costs about {dollars(cost)} a day for output that goes unanswered."
        if cost
        else f"{counted(len(fires) - engaged, 'message')} went unanswered.",
        evidence=[f"~{dollars(cost)}/day, {tally}"],
    )


def _idle(routine: Routine, fires: Sequence[ActivityRow], history: History) -> Candidate:
    """Word the candidate for a routine whose findings no session used."""
    cost, read = _daily_cost(routine, history), min(len(history.closed), SESSIONS_READ)
    tally = f"fired {len(fires)} times in {WINDOW.days} days"
    price = f"costs about {dollars(cost)} a day" if cost else "runs"
    return _about(
        routine,
        fires,
        problem=f"The routine {routine.id} {tally}, and none of the last {read} sessions used what it found.",
        consequence=f"Unless it does work that the agent does not report as a finding, it {price} for nothing.",
        evidence=[f"{routine.id} {tally}"],
    )


def repeated_requests(history: History, configured: Sequence[Routine]) -> Iterator[Candidate]:
    """Yield a candidate routine for each goal that was asked for on one weekday in three of the last four weeks."""
    by_words = defaultdict(list)
    for event in history.since(timedelta(weeks=REQUEST_WEEKS), GOAL):
        if event.request:
            by_words[frozenset(terms(without_amounts(event.request)))].append(event)
    covered = [set(terms(text)) for it in configured for text in (it.id, it.skill or "") if terms(text)]
    for words, events in by_words.items():
        days = {history.day_of(it.at) for it in events}
        weekday, weeks = Counter(sorted(day.weekday() for day in days)).most_common(1)[0]
        is_weekly = weeks >= REQUESTED_IN_WEEKS and weeks >= _ON_ITS_WEEKDAY * len(days)
        if words and is_weekly and not any(words <= it or (len(it) > 1 and it <= words) for it in covered):
            yield _weekly([it for it in events if history.day_of(it.at).weekday() == weekday], weekday, weeks, history)


def _weekly(events: Sequence[ActivityRow], weekday: int, weeks: int, history: History) -> Candidate:
    """Word the candidate to turn a weekly request into a routine."""
    request, hour = events[-1].request or "", median_low(it.at.astimezone(history.zone).hour for it in events)
    routine = Routine(id=f"weekly-{label_for(request)}", schedule=f"0 {hour} * * {(weekday + 1) % 7}", skill=request)
    return Candidate(
        label=f"request:{label_for(request)}",
        gist=request,
        title=shorten(f"Make a routine: {request}", MAX_TITLE_LENGTH),
        tier=2,
        category="routine",
        problem=f"“{request}” was asked for on {weeks} recent {_WEEKDAYS[weekday]}s.",
        consequence="It happens only when someone remembers to ask.",
        change=f"Add the routine {routine.id}, on “{routine.schedule}”.",
        evidence=[f"{history.day_of(it.at)}: {it.request}" for it in events[-REQUEST_WEEKS:]],
        routine=routine,
        artifact="activity",
        records=[it.id for it in events[-MAX_CITED:]],
        weight=weeks,
    )
