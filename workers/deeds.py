"""What a task did, as the counts that Flower shows. The words are fixed, so none of them is a user's."""

from collections.abc import Mapping
from enum import Enum
from itertools import groupby

_PLURALS = {"hypothesis": "hypotheses", "miss": "misses", "piece of evidence": "pieces of evidence"}
NONE_DONE = "no "
"""How the result of a task that found nothing to do begins."""


class Deed(Enum):
    """Something that a task can do, as a noun and what happens to it. A result lists deeds in this order."""

    COMPLETION_READ = "completion", "read"
    COMPLETION_CHECKED = "completion", "checked for sparks"
    COMPLETION_PUT_TO_MODEL = "completion", "put to the language model"
    ACTIVITY_RECORDED = "activity message", "recorded"
    AGENT_UPDATE_APPLIED = "agent update", "applied"
    BELIEF_MESSAGE_READ = "belief message", "read"
    FEED_READ = "feed", "read"
    REVIEW_STARTED = "review", "started"
    REFLECTION_STARTED = "reflection", "started"
    REFLECTION_ADVANCED = "reflection", "caught up by a page"
    REFLECTION_RUN = "reflection", "run"
    CANDIDATE_JUDGED = "candidate", "judged"
    PROPOSAL_RAISED = "proposal", "raised"
    PROPOSAL_EXPIRED = "proposal", "expired"
    REMINDER_SENT = "reminder", "sent"
    HYPOTHESIS_RECORDED = "hypothesis", "recorded"
    HYPOTHESIS_CHECKED = "hypothesis", "checked"
    HYPOTHESIS_RESEARCHED = "hypothesis", "researched"
    HYPOTHESIS_RESOLVED = "hypothesis", "resolved"
    HYPOTHESIS_EXPIRED = "hypothesis", "expired"
    HYPOTHESIS_SHELVED = "hypothesis", "shelved"
    EVIDENCE_READ = "piece of evidence", "read"
    OUTCOME_STUDIED = "outcome", "studied"
    OUTCOME_REPLAYED = "outcome", "replayed"
    MISS_EXPLAINED = "miss", "explained"
    REPORT_WRITTEN = "accuracy report", "written"
    AGENT_ADVISED = "agent", "advised"
    PATTERN_ADDED = "pattern", "added"
    LESSON_COMPARED = "lesson", "compared"
    LESSON_RECHECKED = "lesson", "rechecked"
    LESSON_LEARNED = "lesson", "learned"
    LESSON_STRENGTHENED = "lesson", "strengthened"
    LESSON_QUARANTINED = "lesson", "quarantined"
    LESSON_MERGED = "lesson", "merged"
    LESSON_RETIRED = "lesson", "retired"
    PASSAGE_EMBEDDED = "passage", "embedded"
    GOAL_FILED = "goal", "filed"
    GOAL_OPENED = "goal", "opened"
    GOAL_EXPIRED = "goal", "expired"
    GOAL_DROPPED = "goal", "dropped"
    ASPIRATION_CLOSED = "aspiration", "closed"
    QUESTION_ROTATED = "spark question", "rotated"
    BELIEF_WEIGHED = "belief", "weighed"
    BELIEF_COMPARED = "belief", "compared"
    BELIEF_CHANGED = "belief", "changed"
    BELIEF_ESCALATED = "belief", "escalated"
    CITATION_FETCHED = "citation", "tried"
    CITATION_VERIFIED = "citation", "verified"
    NOTICE_STREAMED = "notice", "streamed"
    NOTICE_PUSHED = "notice", "pushed"
    ROW_PRUNED = "old row", "deleted"
    TRACE_DROPPED = "old trace", "dropped"
    LONG_WRITE_ENDED = "import or forget", "seen to its end"
    FORGET_TIDIED = "forget", "followed up in Redis"

    def __init__(self, noun: str, verb: str) -> None:
        self.noun, self.verb = noun, verb


def describe_deeds(counts: Mapping[Deed, int], *, expected: Deed) -> str:
    """Word the counts, as in "3 hypotheses resolved, 1 expired". With none, say that `expected` was not done."""
    done = [deed for deed in Deed if counts.get(deed)]
    clauses = []
    for noun, deeds in groupby(done, key=lambda it: it.noun):
        first, *others = deeds
        named = noun if counts[first] == 1 else _PLURALS.get(noun, f"{noun}s")
        parts = [f"{counts[first]:,} {named} {first.verb}", *(f"{counts[it]:,} {it.verb}" for it in others)]
        clauses.append(", ".join(parts))
    return "; ".join(clauses) or f"{NONE_DONE}{expected.noun} {expected.verb}"
