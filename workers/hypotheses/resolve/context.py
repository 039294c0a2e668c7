"""Rate the context that a prediction consulted, and find what a surprise casts doubt on."""

from collections.abc import Sequence

from sqlalchemy import select

from workers.hypotheses.responses import ContextQuality, Reconciliation
from workers.hypotheses.rows import ConsultedLesson, HypothesisRow
from workers.judgement.meaning import Meaning, as_matrix
from workers.judgement.words import belief_id, terms
from workers.lessons.extract.cues import OPENING_LENGTH
from workers.lessons.recall.patterns import PREFIX, signatures_among, signatures_to_tell
from workers.lessons.recall.signature_index import SignatureIndex
from workers.lessons.responses import LessonStatus
from workers.lessons.tables import briefed, briefings, lessons
from workers.store.rows import all_of
from workers.store.sql import read_counter
from workers.store.transactions import Change

MAX_CANDIDATES = 10
_LATEST_READ = 300
_SHARED_WORDS = 0.4


def consulted_lessons(change: Change, row: HypothesisRow) -> list[ConsultedLesson]:
    """Return the lessons of the briefing that a hypothesis names, the best ranked first."""
    if not row.briefing_id:
        return []
    told = select(lessons.c.name, lessons.c.category).select_from(briefed.join(briefings).join(lessons))
    its_own = told.where(briefings.c.id == row.briefing_id, briefings.c.namespace == change.namespace)
    return all_of(ConsultedLesson, change.connection.execute(its_own.order_by(briefed.c.rank)))


def rate_context(*, shown: Sequence[str], applied: Sequence[str] | None, is_hit: bool) -> ContextQuality:
    """Rate how the lessons that were shown or applied served a prediction. `applied` is None where it did not say."""
    used = list(shown) if applied is None else [name.lower() for name in applied]
    consulted = list(dict.fromkeys([*shown, *used]))
    unused = next((name for name in reversed(shown) if name not in used), None)
    if not consulted:
        return ContextQuality(usefulness="irrelevant", consulted=[], chain_note="The prediction names no briefing.")
    if not used:
        note = "The briefing was read, but did not shape the prediction."
        return ContextQuality(usefulness="neutral", consulted=consulted, least_valuable_source=unused, chain_note=note)
    if is_hit:
        note = "The briefing shaped a prediction that was right."
        ends = {"most_valuable_source": used[0], "least_valuable_source": unused}
        return ContextQuality(usefulness="helpful", consulted=consulted, chain_note=note, **ends)
    if applied is None:  # It may as well have warned, and been ignored.
        note = "The prediction was wrong, and does not say which lessons it applied."
        return ContextQuality(usefulness="neutral", consulted=consulted, chain_note=note)
    note = "The briefing shaped a prediction that was wrong."
    return ContextQuality(usefulness="misleading", consulted=consulted, least_valuable_source=used[0], chain_note=note)


class Reconciler:
    """Finds what surprising outcomes cast doubt on. It serves one transaction, in which it reads the bank once."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._latest: list[tuple[str, set[str]]] | None = None
        self._signatures: dict[str, SignatureIndex] = {}

    def candidates(self, row: HypothesisRow, consulted: Sequence[ConsultedLesson]) -> Reconciliation:
        """List the beliefs, lessons, patterns and categories to look at again after this outcome."""
        connection, namespace = self._change.connection, self._change.namespace
        if self._latest is None:
            active = select(lessons.c.name, lessons.c.text).filter_by(namespace=namespace, status=LessonStatus.ACTIVE)
            latest = connection.execute(active.order_by(lessons.c.id.desc()).limit(_LATEST_READ))
            self._latest = [(name, set(terms(text[:OPENING_LENGTH]))) for name, text in latest]
        claim = set(terms(row.claim[:OPENING_LENGTH]))
        alike = [name for name, words in self._latest if len(claim & words) >= max(2, _SHARED_WORDS * len(claim))]
        applied = signatures_among(row.applied)
        matching = [it.id for it in signatures_to_tell(connection, self._signatures_about(Meaning.from_row(row)))]
        return Reconciliation(
            beliefs=[belief_id(row.claim)],
            lessons=list(dict.fromkeys([*(it.name for it in consulted), *alike]))[:MAX_CANDIDATES],
            pattern_signatures=list(dict.fromkeys([*applied, *matching])),
            tree_nodes=list(dict.fromkeys([row.category, *(it.category for it in consulted)])),
        )

    def _signatures_about(self, claim: Meaning) -> list[int]:
        connection, namespace = self._change.connection, self._change.namespace
        if (index := self._signatures.get(claim.embedded_by)) is None:
            older = max(read_counter(connection, namespace, PREFIX) - _LATEST_READ, 0)
            index = self._signatures[claim.embedded_by] = SignatureIndex(
                namespace, claim.embedded_by or None, after=older
            )
        index.catch_up(connection)
        return index.search(claim.text, as_matrix([claim.vector])[0] if claim.vector else None, None)
