"""Take forgotten messages out of reflection's ledger, and out of the proposals that came from it."""

from typing import Any

from sqlalchemy import Row, select, update

from workers.admin.forget.quotes import Quotes
from workers.admin.forget.scope import Removal
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning, slug
from workers.judgement.words import digest
from workers.reflect.candidates import PROCEDURE_PREFIX
from workers.reflect.tables import observations, offers, patterns, proposals
from workers.store.sql import in_pages

_WORDING = ("title", "problem", "consequence", "change", "success_signal", "gist", "label", "brief")
_LISTS = ("evidence", "tags", "sessions")


def withdraw_observations(removal: Removal) -> None:
    """A pattern is worded by its first observation, so one that loses that takes the words of the next."""
    connection = removal.change.connection
    is_theirs = observations.c.message_id.in_(removal.message_ids)
    touched = select(patterns).where(patterns.c.id.in_(select(observations.c.pattern_id).where(is_theirs)))
    rows = connection.execute(touched).all()
    removal.delete(observations, is_theirs)
    for pattern in rows:
        its_own = {"namespace": pattern.namespace, "agent": pattern.agent, "label": pattern.label}
        raised = connection.execute(select(proposals).filter_by(**its_own)).all()
        left = select(observations.c.text).filter_by(pattern_id=pattern.id, written_by=None).order_by(observations.c.id)
        texts = connection.scalars(left).all()
        # A language model's wording may rest on any of them, and no quote would show it.
        doomed = [it.id for it in raised if not texts or it.candidate["judged_by"] == Judge.MODEL]
        removal.delete_named(proposals, proposals.c.id.in_(doomed))
        if pattern.gist not in texts:
            removal.texts.add(pattern.label)
            removal.delete(offers, offers.c.agent == pattern.agent, offers.c.label == pattern.label)
            if texts:
                _reword(removal, pattern, texts[0])
            else:
                removal.delete(patterns, patterns.c.id == pattern.id)


def _reword(removal: Removal, pattern: Row[Any], text: str) -> None:
    prefix = PROCEDURE_PREFIX if pattern.is_procedure else ""
    label = f"{prefix}{slug(text)}-{digest(text, str(pattern.id))[:6]}"
    this = update(patterns).filter_by(id=pattern.id)
    removal.change.connection.execute(this.values(label=label, **Meaning(text).as_columns()))


def clear_proposals(removal: Removal, quotes: Quotes) -> None:
    """One that is worded by the forgotten text goes. One that only cites it loses those lines."""
    doomed = []
    for row in list(removal.rows(select(proposals).filter_by(namespace=removal.scope.namespace))):
        candidate = row.candidate
        if candidate["evidence_source"] == "operator-request":
            continue
        if quotes.are_in([candidate[name] for name in _WORDING]):
            doomed.append(row.id)
        elif quotes.are_in([candidate[name] for name in _LISTS]):
            kept = {name: [it for it in candidate[name] if not quotes.are_in(it)] for name in _LISTS}
            removal.change.connection.execute(update(proposals).filter_by(id=row.id).values(candidate=candidate | kept))
    for page in in_pages(doomed):
        removal.delete_named(proposals, proposals.c.id.in_(page))
