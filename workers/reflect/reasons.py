"""Why a gate suppresses a candidate: the codes that runs record, and what each means in plain words."""

COVERED, COVERED_BY_SKILL = "covered-by-memory", "covered-by-skill"
WEAK_RECURRENCE, WEAK_CONSEQUENCE, NOT_ACTIONABLE = "weak-recurrence", "weak-consequence", "not-actionable"
NO_SESSIONS, NO_EVIDENCE = "no-sessions", "no-evidence"

_MEANINGS = {
    COVERED: "a lesson or a recent yes already covers it",
    COVERED_BY_SKILL: "an installed skill already covers it",
    WEAK_RECURRENCE: "it has not come up often enough",
    WEAK_CONSEQUENCE: "it names no harm",
    NOT_ACTIONABLE: "it names nothing to do",
    NO_SESSIONS: "it cites no session or record",
    NO_EVIDENCE: "the records that it cites do not bear it out",
}


def in_words(code: str | None) -> str:
    """Word a code to follow "because", with the code itself after it."""
    return f"{_MEANINGS.get(code or '', 'a gate stopped it')} ({code})"
