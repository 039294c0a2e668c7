"""Cast doubt on the lessons behind a prediction that missed."""

import re
from collections.abc import Sequence

from workers.hypotheses.queries import project_behind
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules import scoring
from workers.hypotheses.rules.stages import CORRECTED
from workers.judgement.sentences import one_line
from workers.judgement.words import terms
from workers.lessons.bank.doubt import Ground, cast_doubt
from workers.lessons.extract.cues import OPENING_LENGTH
from workers.lessons.lifecycle import load_all
from workers.lessons.queries import lesson_named
from workers.lessons.rows import LessonRow
from workers.lessons.tables import lessons
from workers.store.transactions import Change

_SHARED_WITH_THE_CLAIM, _MOST_OF_THE_CLAIM, _MAX_CLAIM_SHOWN = 2, 0.75, 120
_DENIES = re.compile(r"(?i)\b(?:no|not|never|cannot|avoid|unless|only|without|wrong|false)\b|n['’]t\b")


def _words(text: str) -> set[str]:
    return set(terms(text[:OPENING_LENGTH]))


def endorses(lesson: str, claim: str) -> bool:
    """Whether a lesson says what a claim says: it has most of its words, and denies no more and no less."""
    wanted = _words(claim)
    has_its_words = len(wanted & _words(lesson)) >= max(3, _MOST_OF_THE_CLAIM * len(wanted))
    return has_its_words and len(_DENIES.findall(lesson[:OPENING_LENGTH])) == len(_DENIES.findall(claim))


def doubt_lessons_behind(
    change: Change, row: HypothesisRow, outcome: str, *, shown: Sequence[str], alike: Sequence[str]
) -> None:
    """Cast doubt on the lessons that a firm miss applied. After a high surprise, others may be behind it too.

    `shown` are the lessons of its briefing, the best first, and `alike` those that share its words.
    """
    if scoring.is_hit(confidence=row.confidence, outcome=outcome):
        return
    behind = _named(change, row, row.applied or ()) if scoring.conviction(row.confidence) >= scoring.FIRM_FROM else []
    if scoring.surprise(confidence=row.confidence, outcome=outcome) >= scoring.HIGH_SURPRISE:
        behind += _likely_applied(row, _named(change, row, shown)) if row.applied is None else []
        behind += _endorsing(change, row, alike) if outcome == CORRECTED and row.message_id else []
    fate = "proved false" if outcome == CORRECTED else "came true"
    warning = f'A prediction in line with it missed: "{one_line(row.claim, _MAX_CLAIM_SHOWN)}" was given '
    for lesson in behind:
        cast_doubt(
            change, lesson, Ground.MISS, f"{warning}{row.confidence:.0%}, and {fate}.", message_id=row.message_id
        )


def _named(change: Change, row: HypothesisRow, names: Sequence[str]) -> list[LessonRow]:
    found = (lesson_named(change.connection, change.namespace, it, for_agent=row.agent) for it in names)
    return [it for it in found if it]


def _likely_applied(row: HypothesisRow, shown: Sequence[LessonRow]) -> list[LessonRow]:
    """Return the lessons of a briefing that are on a prediction's subject, or else the first.

    A warning from an earlier miss was not followed, and is left out.
    """
    advice = [it for it in shown if not (it.is_templated and it.type == "failure")]
    own = _words(row.claim) | _words(row.reasoning or "")
    on_its_subject = [it for it in advice if len(own & _words(it.text)) >= _SHARED_WITH_THE_CLAIM]
    return on_its_subject or [it for it in shown[:1] if it in advice]


def _endorsing(change: Change, row: HypothesisRow, alike: Sequence[str]) -> list[LessonRow]:
    project = project_behind(change.connection, row.message_id)
    found = load_all(
        change, lessons.c.namespace == change.namespace, lessons.c.name.in_(alike), ~lessons.c.is_templated
    )
    return [it for it in found if it.project in (None, project) and endorses(it.text, row.claim)]
