"""What one message has for the ledger, read by rules alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from hotwash.findings import Procedure
from hotwash.messages import GoalCompleted, Message, SessionClosed
from workers.judgement.procedures import BY_HAND, MIN_STEPS, manual_procedures, ordered_procedures
from workers.judgement.sentences import paragraphs, shorten
from workers.judgement.words import is_placeholder, terms
from workers.lessons.extract import cues
from workers.lessons.extract.extraction import is_prescriptive, is_specific, reads_as_a_reply
from workers.lessons.extract.quarantine import addresses_the_model, is_pasted, without_briefings

MAX_TEXT_LENGTH = 300
MAX_NOTES_OF_A_KIND = 50
_MAX_SUMMARY_LENGTH = 20_000
EXTERNAL_MARK = re.compile(r"(?i)\[origin: ?external\]")
_BLOCKED = re.compile(r"(?i)(?<!not )(?<!longer )\bblocked (?:on|by)\b|^blocker:")
_NOT_BLOCKED = re.compile(
    r"(?i)(?:there (?:were|are|was) |(?:I|we) (?:had|hit|found|have) )?(?:(?:no|zero) (?:\w+ ){0,2}"
    r"(?:blockers?|blocking issues?|obstacles?|issues?|problems?)|nothing (?:\w+ )?block\w+|not blocked|none)\b"
)
_DONE = re.compile(
    r"(?i)^(?:(?:I|we) )?(?:fixed|resolved|refactored|cleaned up|improved|added|implemented|documented|reviewed)\b"
    r"|\b(?:nothing (?:unusual|odd|of note|new)|all (?:green|good|clear)|(?:looks?|looked) (?:fine|good|healthy))\b"
)
_RESERVATION = re.compile(r"(?i)\b(?:but|except|apart from|other than|besides|though|again|still|had to|by hand)\b")
_REMEDIES = (
    cues.OFFERED_FIX,
    cues.NEXT_TIME,
    cues.FIX,
    cues.STATED_LESSON,
    cues.RULE,
    cues.STANDING_RULE,
    cues.INTENTION,
)
_EPHEMERAL = re.compile(r"(?i)(?:^|[\s`'\"(])(?:/tmp/|/var/tmp/|/var/folders/|\$TMPDIR|%TEMP%)")
_QUANTIFIED = re.compile(r"(?i)\b\d+ ?(?:min(?:ute)?s?|h(?:ou)?rs?|times|re-?runs|scripts)\b")
_SHARED_TERMS_OF_A_FIX = 2


class Kind(StrEnum):
    """What an observation in the ledger is of."""

    BLOCKER = "blocker"
    FAILURE = "failure"
    FINDING = "finding"
    PROCEDURE = "procedure"
    COST_SPIKE = "cost-spike"
    QUICK_DEFERRAL = "quick-deferral"


@dataclass(frozen=True)
class Note:
    """Something that a message reported and that may recur, with its fix or its steps if it gave any."""

    kind: Kind
    text: str
    fix: str | None = None
    steps: Sequence[str] = ()
    is_external: bool = False
    is_ephemeral: bool = False
    """A procedure whose scripts will not outlive the session, and whose cost the agent has put a number on."""


def is_good_news(text: str) -> bool:
    """Whether a text reports work that was done, or a check that found nothing. Either may well mention errors."""
    return bool(_DONE.search(text)) and not _RESERVATION.search(text)


def names_harm(text: str) -> bool:
    """Whether a text speaks of trouble, or of work that had to be done by hand."""
    rest = "" if is_good_news(text) else cues.ALL_CLEAR.sub("", text)
    return any(cue.search(rest) for cue in (cues.TROUBLE, cues.PROBLEM, cues.DEFECT, cues.HINDRANCE, BY_HAND))


def _is_empty(text: str) -> bool:
    """Whether a text only says that there is nothing to report.

    Agents fill the list of blockers even when there were none.
    """
    denies = _NOT_BLOCKED.match(text) and not _RESERVATION.search(text) and not text[:8].lower().startswith("none of")
    return is_placeholder(text) or bool(denies and len(_sentences(text)) == 1)


def notes_in(message: Message) -> list[Note]:
    """Return the distinct blockers, failures, findings and procedures in a completed goal or a closed session."""
    if not isinstance(message, GoalCompleted | SessionClosed):
        return []
    found = _in_goal(message) if isinstance(message, GoalCompleted) else _in_session(message)
    distinct = {(it.kind is Kind.PROCEDURE, it.text): it for it in reversed([*found]) if not _is_empty(it.text)}
    return [_with_origin(note, message) for note in reversed(distinct.values())]


def _with_origin(note: Note, message: GoalCompleted | SessionClosed) -> Note:
    """Cut a note's texts to one line each, and mark it as external where it may come from outside."""
    texts = [note.text, note.fix or "", *note.steps]
    is_tool_output = isinstance(message, GoalCompleted) and bool(note.fix and is_pasted(note.fix, message))
    is_marked = any(map(EXTERNAL_MARK.search, texts)) or addresses_the_model(*texts)
    return replace(
        note,
        text=_one_line(note.text),
        fix=note.fix and _one_line(note.fix),
        steps=[_one_line(step) for step in note.steps[:MAX_NOTES_OF_A_KIND]],
        is_external=message.origin == "external-content" or is_marked or is_tool_output,
    )


def _one_line(text: str) -> str:
    return shorten(" ".join(EXTERNAL_MARK.sub("", text[: 4 * MAX_TEXT_LENGTH]).split()) or text, MAX_TEXT_LENGTH)


def _sentences(text: str) -> list[str]:
    return [sentence for _, sentences in paragraphs(text[:_MAX_SUMMARY_LENGTH]) for sentence in sentences]


def _is_remedy(sentence: str) -> bool:
    return any(cue.search(sentence) for cue in _REMEDIES)


def _reported(kind: Kind, text: str, lessons: Sequence[str]) -> Note:
    """Make a note of a reported problem. Its fix is a later sentence of its own, else a lesson on the same subject."""
    first, *rest = _sentences(text) or [text]
    own = [it for it in rest if _is_remedy(it) or cues.OPENING_COMMAND.search(it)]
    problem = " ".join([first, *(it for it in rest if it not in own)])
    if EXTERNAL_MARK.search(text):
        problem += " [origin: external]"
    words = set(terms(problem))
    related = (it for it in lessons if len(words & set(terms(it))) >= _SHARED_TERMS_OF_A_FIX and is_prescriptive(it))
    return Note(kind, problem, next(iter(own), None) or next(related, None))


def _procedures(found: Sequence[Procedure], context: str) -> Iterator[Note]:
    for it in found[:MAX_NOTES_OF_A_KIND]:
        if len(it.steps) >= MIN_STEPS and it.value != "low":
            said = " ".join([it.text, *it.steps])
            is_ephemeral = bool(_EPHEMERAL.search(said) and _QUANTIFIED.search(f"{said} {context}"))
            yield Note(Kind.PROCEDURE, it.text, steps=it.steps, is_ephemeral=is_ephemeral)


def _in_session(session: SessionClosed) -> Iterator[Note]:
    lessons = [it[: 4 * MAX_TEXT_LENGTH] for it in session.lessons]
    for kind, texts in ((Kind.BLOCKER, session.blockers), (Kind.FINDING, session.observations)):
        yield from (_reported(kind, text, lessons) for text in texts[:MAX_NOTES_OF_A_KIND])
    yield from _procedures(list(ordered_procedures(lessons)), "")


def _in_goal(goal: GoalCompleted) -> Iterator[Note]:
    sentences = _sentences(without_briefings(goal.summary or ""))
    lessons = [it.text[: 4 * MAX_TEXT_LENGTH] for it in goal.findings.lessons]
    fix = next((it for it in [*filter(_is_remedy, sentences), *filter(is_prescriptive, lessons)]), None)
    if goal.status == "failed":
        yield Note(Kind.FAILURE, _what_went_wrong(goal, sentences), fix)
    else:
        yield from [Note(Kind.BLOCKER, it, fix) for it in sentences if _BLOCKED.search(it)][:MAX_NOTES_OF_A_KIND]
    for finding in [*goal.findings.gaps, *goal.findings.surprises][:MAX_NOTES_OF_A_KIND]:
        yield _reported(Kind.FINDING, finding.text, lessons)
    if not goal.skill:  # Work that a skill did is no manual procedure.
        found = goal.findings.procedures or [*manual_procedures(sentences), *ordered_procedures(lessons)]
        yield from _procedures(found, " ".join(sentences))


def _what_went_wrong(goal: GoalCompleted, sentences: Sequence[str]) -> str:
    """Return the sentence that best gives a failure's cause, or else say that the goal failed.

    The cause comes first, so that one cause is seen across different goals.
    """
    told = [it for it in sentences if is_specific(it) and not cues.REPLY.search(it)]
    for cue in (cues.ROOT_CAUSE, _BLOCKED, cues.CAUSE, cues.TROUBLE):
        if sentence := next((it for it in told if cue.search(it)), None):
            return sentence
    # With no cue, a sentence of a reply to a customer says nothing about the failure.
    uncued = [] if reads_as_a_reply(goal.summary or "") else told
    return next((it for it in uncued if not _is_remedy(it)), f"{shorten(goal.title, 200)} failed")
