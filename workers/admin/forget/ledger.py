"""Take forgotten messages out of reflection's ledger, and out of the proposals that came from it."""

from collections.abc import Iterator

from sqlalchemy import select, update

from workers.activity.tables import activity
from workers.admin.forget.quotes import Quotes, strings_in
from workers.admin.forget.removal import Removal
from workers.admin.ownership import has_key
from workers.delivery.tables import messages, trail
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning, slug
from workers.judgement.words import digest
from workers.lessons.bank.withdrawal import withdraw_evidence
from workers.lessons.tables import evidence, lessons
from workers.reflect.candidates import PROCEDURE_PREFIX
from workers.reflect.proposals import memory
from workers.reflect.rows import LedgerPatternRow, ProposalRow
from workers.reflect.tables import observations, offers, patterns, proposals
from workers.store.rows import all_of
from workers.store.sql import in_pages

_WORDING = ("title", "problem", "consequence", "change", "success_signal", "gist", "label", "brief")
_BY_AN_OPERATOR = "operator-request"
_LISTS = ("evidence", "tags", "sessions")


def withdraw_observations(removal: Removal, ids: list[int]) -> None:
    """Delete the messages' observations, with the proposals that rested only on them.

    A pattern is worded by its first observation, so one that loses that takes the words of the next.
    """
    connection = removal.change.connection
    is_theirs = observations.c.message_id.in_(ids)
    touched = select(patterns).where(patterns.c.id.in_(select(observations.c.pattern_id).where(is_theirs)))
    rows = all_of(LedgerPatternRow, connection.execute(touched))
    removal.delete_exactly(observations, is_theirs)
    for pattern in rows:
        its_own = {"namespace": pattern.namespace, "agent": pattern.agent, "label": pattern.label}
        raised = all_of(ProposalRow, connection.execute(select(proposals).filter_by(**its_own)))
        left = select(observations.c.text).filter_by(pattern_id=pattern.id, written_by=None).order_by(observations.c.id)
        texts = connection.scalars(left.limit(1)).all()
        # A language model's wording may rest on any of them, and no quote would show it.
        doomed = [it.id for it in raised if not texts or it.candidate["judged_by"] == Judge.MODEL]
        removal.delete_exactly(proposals, proposals.c.id.in_(doomed))
        if connection.scalar(left.filter_by(text=pattern.gist).limit(1)) is None:
            removal.texts.add(pattern.label)
            removal.delete(offers, offers.c.agent == pattern.agent, offers.c.label == pattern.label)
            if texts:
                _reword(removal, pattern, texts[0])
            else:
                removal.delete_exactly(patterns, patterns.c.id == pattern.id)


def withdraw_conclusions(removal: Removal, ids: list[int]) -> None:
    """Delete the lessons and proposals that reflection drew from the messages' work.

    Their wording may rest on any one of their sources, and no quote would show it.
    """
    connection, namespace = removal.change.connection, removal.scope.namespace
    named = select(trail.c.record_id).where(trail.c.message_id.in_(ids), trail.c.step == memory.STEP)
    names = set(connection.scalars(named)) - {None}
    drawn = (
        select(lessons.c.id, trail.c.message_id, trail.c.outcome)
        .join_from(trail, messages)
        .join(lessons, (lessons.c.name == trail.c.record_id) & (lessons.c.namespace == namespace))
        .where(trail.c.record_id.in_(names), messages.c.namespace + "" == namespace, trail.c.step == memory.STEP)
    )
    sources = connection.execute(drawn).all() if names else []
    touched = {lesson for lesson, _, outcome in sources if outcome in memory.NEW_LESSON}
    for page in in_pages((lesson, message_id) for lesson, message_id, _ in sources if lesson in touched):
        removal.note_lessons(withdraw_evidence(removal.change, has_key(evidence, page)))
    going = set(connection.scalars(select(activity.c.id).where(activity.c.message_id.in_(ids))))
    for row in all_of(ProposalRow, connection.execute(select(proposals).filter_by(namespace=namespace))):
        if row.candidate.get("topic") and going.intersection(row.candidate["records"]):
            removal.delete_exactly(proposals, proposals.c.id == row.id)
            removal.delete(offers, offers.c.agent == row.agent, offers.c.label == row.label)


def _reword(removal: Removal, pattern: LedgerPatternRow, text: str) -> None:
    prefix = PROCEDURE_PREFIX if pattern.is_procedure else ""
    label = f"{prefix}{slug(text)}-{digest(text, str(pattern.id))[:6]}"
    this = update(patterns).filter_by(id=pattern.id)
    removal.change.connection.execute(this.values(label=label, **Meaning(text).as_columns()))


def operators_proposals(removal: Removal) -> Iterator[str]:
    """Yield the texts of the proposals that an operator wrote. They rest on no message."""
    for (candidate,) in removal.rows(select(proposals.c.candidate).filter_by(namespace=removal.scope.namespace)):
        if candidate["evidence_source"] == _BY_AN_OPERATOR:
            yield from strings_in([candidate[name] for name in (*_WORDING, *_LISTS)])


def clear_proposals(removal: Removal, quotes: Quotes) -> None:
    """Delete the proposals that are worded by the forgotten text. One that only cites it loses those lines."""
    doomed, citing = [], []
    for row in list(removal.rows(select(proposals).filter_by(namespace=removal.scope.namespace))):
        candidate = row.candidate
        if candidate["evidence_source"] == _BY_AN_OPERATOR:
            continue
        if quotes.are_in([candidate[name] for name in _WORDING]):
            doomed.append((row.id,))
        elif quotes.are_in([candidate[name] for name in _LISTS]):
            kept = {name: [it for it in candidate[name] if not quotes.are_in(it)] for name in _LISTS}
            citing.append(update(proposals).filter_by(id=row.id).values(candidate=candidate | kept))
    removal.each_page(citing, lambda page: [removal.change.connection.execute(it) for it in page])
    removal.delete_in_pages(proposals, doomed)
