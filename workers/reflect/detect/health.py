"""Whether the agent's skills work, whether the gates are too strict, and whether the operator wants what is raised."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from statistics import fmean, median

from workers.activity.history import History
from workers.activity.recording import GOAL
from workers.activity.rows import ActivityRow
from workers.reflect import candidates
from workers.reflect.candidates import (
    BRIEF_FROM_SESSIONS,
    MAX_CITED,
    MAX_QUOTED,
    PROCEDURE_TAG,
    SKILL_PREFIX,
    Candidate,
)
from workers.reflect.ledger.ledger import ObservedPattern
from workers.reflect.responses import ProposalStatus
from workers.reflect.rows import ProposalRow
from workers.wording import dollars

SKILL_WINDOW = timedelta(days=30)
MIN_SESSIONS = 2
FAILING_SHARE = 0.5
MIN_VERDICTS = 5
STRICT_RATIO = 2
TAIL = 100
UNWANTED_SHARE = 0.6
MIN_PROCEDURES_TO_JUDGE = 8
MIN_SURVIVAL, MIN_ACCEPTANCE = 0.25, 0.3
PARE_BACK, RETIME = "value:pare-back", "value:retime"
_COSTLY_FACTOR = 2
_CAPTURE_IS_OFF = "Procedures are no longer proposed as skills"
_DECIDED = {ProposalStatus.ACCEPTED, ProposalStatus.RESOLVED, ProposalStatus.DEFERRED, ProposalStatus.DISMISSED}


def failing_skills(history: History, patterns: Sequence[ObservedPattern]) -> Iterator[Candidate]:
    """Yield a candidate for each skill that failed at least half of its recent goals, in two sessions or more.

    Failures that all have one cause are left to that pattern, so the operator hears of them once.
    """
    uses, goals = defaultdict(list), history.since(SKILL_WINDOW, GOAL)
    for event in goals:
        if event.name and not event.is_uncertain and event.session not in history.open_names:
            uses[event.name].append(event)
    for skill, events in uses.items():
        failed = [it for it in events if it.failed]
        ids = {it.message_id for it in failed}
        if len({it.session for it in failed}) < MIN_SESSIONS or len(failed) < FAILING_SHARE * len(events):
            continue
        causes = [(it, rows) for it in patterns if (rows := [row for row in it.said if row.message_id in ids])]
        if not any(ids <= {row.message_id for row in rows} for _, rows in causes):
            others = [it.amount for it in goals if it.name != skill and it.amount]
            yield _skill(skill, events, failed, [it for it, _ in causes], history, usual_cost=median(others or [0]))


def _skill(
    skill: str,
    uses: Sequence[ActivityRow],
    failed: Sequence[ActivityRow],
    causes: Sequence[ObservedPattern],
    history: History,
    *,
    usual_cost: float,
) -> Candidate:
    """Word the candidate to improve one failing skill."""
    names, cost = list(dict.fromkeys(it.session for it in failed)), sum(it.amount or 0 for it in failed)
    failures = [it.meaning.text for it in sorted(causes, key=lambda it: -len(it.rows))[:MAX_QUOTED]]
    brief = {"skill": [skill], "failures": failures, "criteria": [f"A rerun does not end in: {it}" for it in failures]}
    per_use = fmean([it.amount for it in uses if it.amount] or [0])
    is_costly = 0 < _COSTLY_FACTOR * usual_cost < per_use
    return Candidate(
        label=f"{SKILL_PREFIX}{skill}",
        gist="",
        title=f"Improve the skill {skill}",
        tier=3,  # A skill loads into every later session.
        category="improvement",
        problem=f"The skill {skill} failed {len(failed)} of its {len(uses)} goals, in {len(names)} sessions.",
        consequence=f"{len(failed)} goals had to be redone or given up{f', at {dollars(cost)}' if cost else ''}."
        + (f" A use costs {dollars(per_use)}, against {dollars(usual_cost)} for other goals." if is_costly else ""),
        change=f"Revise the skill {skill} against those failures, and test it on them.",
        evidence=failures,
        origin="external-content" if any(it.is_external for it in causes) else "own-work",
        sessions=list(dict.fromkeys(it.session for it in failed[-MAX_CITED:])),
        tags=candidates.tags_of(history.named(names)),
        brief=brief if len(names) >= BRIEF_FROM_SESSIONS else {},
        artifact="activity",
        records=[it.id for it in failed[-MAX_CITED:]],
        weight=len(names),
        archived=len(names),
        cadence_days=(history.day_of(failed[-1].at) - history.day_of(failed[0].at)).days,
    )


def is_too_strict(*, passed: int, suppressed: int, total: int) -> bool:
    """Whether a gate suppresses more than twice what it passes, once it has given enough verdicts."""
    return total >= MIN_VERDICTS and suppressed > STRICT_RATIO * passed


def gate_flags(counters: Mapping[str, int], triage_tail: Sequence[str]) -> list[str]:
    """Return a warning for triage and for the judge, where either may be too strict."""
    triage = Counter(triage_tail[-TAIL:])
    accepted, downgraded, suppressed = (counters.get(f"judge_{it}", 0) for it in ("accept", "downgrade", "suppress"))
    tallies = {
        "The judge": (accepted, suppressed, accepted + downgraded + suppressed),
        "Triage": (triage["CREATE"], triage["SUPPRESS"], triage.total()),
    }
    return [
        f"{gate} may be too strict: it suppressed {stopped} of {total} candidates."
        for gate, (passed, stopped, total) in tallies.items()
        if is_too_strict(passed=passed, suppressed=stopped, total=total)
    ]


def why_capture_is_off(counters: Mapping[str, int], proposals: Sequence[ProposalRow]) -> str | None:
    """Return why procedures are no longer proposed as skills, or None while they still are.

    Procedure capture is turned off, not tuned, once a fair sample shows that it is noise.
    """
    offered, survived = counters.get("procedures_offered", 0), counters.get("procedures_survived", 0)
    if offered < MIN_PROCEDURES_TO_JUDGE:
        return None
    if survived / offered < MIN_SURVIVAL:
        return f"{_CAPTURE_IS_OFF}, as only {survived} of {offered} such candidates passed triage."
    decided = [it for it in proposals if PROCEDURE_TAG in it.candidate["tags"] and it.status in _DECIDED]
    accepted = sum(it.status in (ProposalStatus.ACCEPTED, ProposalStatus.RESOLVED) for it in decided)
    if decided and accepted / len(decided) < MIN_ACCEPTANCE:
        return f"{_CAPTURE_IS_OFF}, as only {accepted} of {len(decided)} such proposals were accepted."
    return None


def is_unwanted(*, refused: int, total: int) -> bool:
    """Whether the operator refused most of what was raised, once there is enough to tell."""
    return total >= MIN_VERDICTS and refused / total >= UNWANTED_SHARE


def operator_value(proposals: Sequence[ProposalRow], reply_hours: Sequence[int], *, hour: int) -> Iterator[Candidate]:
    """Yield candidates to reflect less often, or at another hour, where the operator refuses or ignores most.

    Each of these two questions weighs only what came after it was last asked.
    """

    def since_asked(label: str) -> list[ProposalRow]:
        last = max((it.id for it in proposals if it.label == label), default=0)
        return [it for it in proposals if it.id > last and it.label not in (PARE_BACK, RETIME)][-TAIL:]

    for what, verb, refusal, among in (
        ("proposals", "dismissed", ProposalStatus.DISMISSED, _DECIDED),
        ("questions", "turned down", ProposalStatus.REJECTED, {ProposalStatus.APPROVED, ProposalStatus.REJECTED}),
    ):
        decided = [it for it in since_asked(PARE_BACK) if it.status in among]
        if is_unwanted(refused=len(refused := [it for it in decided if it.status == refusal]), total=len(decided)):
            yield _value(
                PARE_BACK,
                "Reflect less often",
                f"You {verb} {len(refused)} of the last {len(decided)} {what}.",
                "They take your time and change nothing.",
                "Reflect once a week: set HOTWASH_REFLECT_DAYS=7.",
                refused,
            )
            break
    asked = [
        it
        for it in since_asked(RETIME)
        if it.status in (ProposalStatus.APPROVED, ProposalStatus.REJECTED, ProposalStatus.EXPIRED)
    ]
    if is_unwanted(
        refused=len(expired := [it for it in asked if it.status == ProposalStatus.EXPIRED]), total=len(asked)
    ):
        better = next((it for it, _ in Counter(sorted(reply_hours)).most_common() if it != hour), None)
        yield _value(
            RETIME,
            "Ask at a better time",
            f"{len(expired)} of the last {len(asked)} questions expired unanswered.",
            "The trouble that they named goes on.",
            "Set HOTWASH_NOTIFY_URLS to a channel that you read, and HOTWASH_REFLECT_HOUR to an hour when you do."
            if better is None
            else f"Ask when you mostly write: set HOTWASH_REFLECT_HOUR={better}.",
            expired,
        )


def _value(
    label: str, title: str, problem: str, consequence: str, change: str, rows: Sequence[ProposalRow]
) -> Candidate:
    """Word a candidate about reflection's own settings, citing these proposals."""
    return Candidate(
        label=label,
        gist="",
        title=title,
        tier=1,
        category="improvement",
        problem=problem,
        consequence=consequence,
        change=change,
        evidence=[f"{it.name}: {it.status}" for it in rows[-MAX_QUOTED:]],
        artifact="proposals",
        records=[it.id for it in rows[-MAX_CITED:]],
        weight=len(rows),
        is_for_operator=True,
    )
