"""The two gates that a candidate must pass, triage and the judge, as pure rules."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from workers.judgement.meaning import Meaning
from workers.judgement.words import share_particulars
from workers.reflect import reasons
from workers.reflect.candidates import PROCEDURE_PREFIX, Candidate, Topic
from workers.reflect.problems import is_same_problem
from workers.reflect.responses import ProposalStatus, Ruling, Tier
from workers.reflect.rows import ProposalRow

OFFERED_AGAIN_AFTER = timedelta(days=14)
DISMISSAL_LASTS = timedelta(days=30)
RETURNS_WITH_EVIDENCE = 2
MIN_ARCHIVED_SESSIONS = 2
MIN_MEASUREMENTS = 2

_OPEN = (ProposalStatus.PROPOSED, ProposalStatus.DEFERRED, ProposalStatus.PENDING)
_REFUSED = (ProposalStatus.DISMISSED, ProposalStatus.REJECTED)


def skips_recurrence(candidate: Candidate) -> bool:
    """Whether a candidate need not have recurred, as an operator or a scheduled check brought it."""
    return candidate.evidence_source in ("operator-request", "scheduled-check")


def is_about_the_same(candidate: Candidate, meaning: Meaning, earlier: ProposalRow) -> bool:
    """Whether a candidate has the label of an earlier proposal, or describes the same problem."""
    if candidate.evidence_source == "operator-request" and not share_particulars(candidate.gist, earlier.gist):
        return False  # Amounts vary between reports of one trouble, but an operator means the number that they give.
    was_procedure = earlier.label.startswith(PROCEDURE_PREFIX)
    is_alike = bool(candidate.gist and earlier.gist) and candidate.is_procedure == was_procedure
    is_named = earlier.label == candidate.label or _rests_on_the_same_work(candidate, earlier)
    return is_named or (is_alike and is_same_problem(meaning, Meaning.from_row(earlier)))


def _rests_on_the_same_work(candidate: Candidate, earlier: ProposalRow) -> bool:
    """Whether an earlier proposal on this topic, or on the same money, cited most of a candidate's records."""
    topics = {candidate.topic, earlier.candidate.get("topic")}
    if None in topics or (len(topics) > 1 and topics != {Topic.SPENDING, Topic.CHEAPER_MODEL}):
        return False
    return 2 * len(set(candidate.records) & set(earlier.candidate["records"])) > len(candidate.records)


def may_return(candidate: Candidate, dismissed: ProposalRow, now: datetime) -> bool:
    """Whether a dismissed idea may be raised again: 30 days on, and with twice the evidence.

    What an operator asks for has no evidence to double, so time alone lifts their own dismissal.
    """
    has_more = skips_recurrence(candidate) or candidate.weight >= RETURNS_WITH_EVIDENCE * dismissed.candidate["weight"]
    return dismissed.decided_at is not None and now - dismissed.decided_at >= DISMISSAL_LASTS and has_more


def duplicate_of(candidate: Candidate, same: Sequence[ProposalRow], now: datetime) -> str | None:
    """Return the name of a proposal that bars this candidate: one that is open, or whose refusal still holds.

    An accepted or resolved proposal is no bar: the trouble has come back in spite of it.
    """

    def bars(it: ProposalRow) -> bool:
        if it.status == ProposalStatus.EXPIRED:  # The language model may give one idea a new label each day.
            return candidate.topic is not None and now - it.created_at < OFFERED_AGAIN_AFTER
        return it.status in _OPEN or (it.status in _REFUSED and not may_return(candidate, it, now))

    return next((it.name for it in same if bars(it)), None)


def recurs(candidate: Candidate) -> bool:
    """Whether a candidate has come up often enough for its source of evidence, or need not have."""
    if skips_recurrence(candidate):
        return True
    if candidate.evidence_source == "current-session":
        return candidate.tier == 1 or candidate.origin == "external-content" or candidate.is_ephemeral
    if not candidate.sessions:
        return candidate.artifact is not None and len(candidate.records) >= MIN_MEASUREMENTS
    return candidate.archived >= MIN_ARCHIVED_SESSIONS


def triage(candidate: Candidate, *, duplicate: str | None, is_covered: bool, has_skill: bool = False) -> Ruling:
    """Apply the first gate: rule that a candidate is a duplicate, is suppressed for a fault, or goes on."""
    if duplicate:
        return Ruling(label=candidate.label, triage="DUPLICATE", reason=duplicate)
    faults = {
        reasons.COVERED: is_covered and not candidate.is_graduate,
        reasons.COVERED_BY_SKILL: has_skill,
        # False citations are for the judge to name.
        reasons.WEAK_RECURRENCE: not (recurs(candidate) or candidate.is_refuted),
        reasons.WEAK_CONSEQUENCE: not (candidate.consequence or candidate.lesson),
        reasons.NOT_ACTIONABLE: not (candidate.change or candidate.lesson),
    }
    fault = next((code for code, applies in faults.items() if applies), None)
    return Ruling(label=candidate.label, triage="SUPPRESS" if fault else "CREATE", reason=fault)


def judge(
    candidate: Candidate,
    *,
    is_borne_out: bool,
    is_covered: bool,
    tier: Tier | None = None,
    objection: str | None = None,
) -> tuple[Ruling, Tier]:
    """Apply the second gate: check a candidate's evidence, and return the ruling and the final tier.

    `tier` and `objection` are a language model's. It can never lower tier 3.
    """
    faults = {
        reasons.NO_SESSIONS: not (candidate.sessions or candidate.artifact or skips_recurrence(candidate)),
        reasons.NO_EVIDENCE: not (is_borne_out or skips_recurrence(candidate)),
        reasons.COVERED: is_covered and not candidate.is_graduate,
        objection: objection is not None,
    }
    if fault := next((code for code, applies in faults.items() if applies), None):
        return Ruling(label=candidate.label, triage="CREATE", judge="SUPPRESS", reason=fault), candidate.tier
    is_external = candidate.origin == "external-content"
    final: Tier = 3 if is_external or candidate.tier == 3 else tier or candidate.tier
    if final == candidate.tier:
        return Ruling(label=candidate.label, triage="CREATE", judge="ACCEPT"), final
    reason = "quarantine: external origin" if is_external else f"tier {final}"
    return Ruling(label=candidate.label, triage="CREATE", judge="DOWNGRADE", reason=reason), final
