"""Flag the lessons that cite a belief which is doubtful, false or contradicted, for as long as it is."""

from collections.abc import Sequence

from sqlalchemy import select, update

from workers.beliefs.events import Event
from workers.beliefs.tables import beliefs
from workers.judgement.sentences import shorten
from workers.judgement.words import normalise
from workers.lessons.bank.doubt import announce_doubt, queue_recheck
from workers.lessons.citations import cite
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import citations, lessons
from workers.store.transactions import Change

_IN_DOUBT = {"D": "doubtful", "F": "false", "C": "contradicted"}
# A shorter claim turns up in a lesson by chance.
_MIN_QUOTED_LENGTH = 15
_MAX_CLAIM_SHOWN = 200


def flag_lessons(change: Change, new: Sequence[Event]) -> None:
    """Flag each lesson that cites a doubtful, false or contradicted belief, and clear the flags that no longer hold."""
    _find_quotes(change, [event for event in new if event.to_truth_value in _IN_DOUBT])
    is_cited = (beliefs.c.namespace == citations.c.namespace) & (beliefs.c.node_id == citations.c.node_id)
    cited = (
        select(citations, *beliefs.c["claim", "truth_value"], *lessons.c["name", "agent", "status"])
        .select_from(citations.join(lessons).join(beliefs, is_cited))
        .where(citations.c.namespace == change.namespace)
        .where(beliefs.c.truth_value.in_(_IN_DOUBT) | citations.c.doubt.is_not(None))
    )
    for row in change.connection.execute(cited).all():
        state = _IN_DOUBT.get(row.truth_value)
        doubt = state and f'It rests on "{shorten(row.claim, _MAX_CLAIM_SHOWN)}", which is now {state}.'
        if doubt != row.doubt:
            this = update(citations).filter_by(lesson_id=row.lesson_id, node_id=row.node_id)
            change.connection.execute(this.values(doubt=doubt, is_rechecked=False))
            if doubt and (not row.doubt or row.is_rechecked) and row.status == LessonStatus.ACTIVE:
                announce_doubt(change, row.name, doubt, agent=row.agent)
            elif not doubt:
                queue_recheck(change, row.name)


def _find_quotes(change: Change, fallen: Sequence[Event]) -> None:
    """Record a citation for each lesson that holds the words or the id of one of these beliefs."""
    if not fallen:
        return
    written = select(lessons.c.id, lessons.c.text).filter_by(namespace=change.namespace, is_templated=False)
    texts = [(lesson_id, normalise(text)) for lesson_id, text in change.connection.execute(written)]
    for event in fallen:
        quotes = [it for it in (event.node_id, normalise(event.claim or "")) if len(it) >= _MIN_QUOTED_LENGTH]
        cite(change, [(lesson_id, event.node_id) for lesson_id, text in texts if any(it in text for it in quotes)])
