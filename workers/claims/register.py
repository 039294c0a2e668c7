"""Get, save and extend research claims."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, Select, func, insert, select, update

from hotwash.claims import ResearchClaim, ResearchClaims, SavedClaim, TrailEntry
from hotwash.errors import ClaimError
from workers.claims.requests import ClaimQuery, ClaimUpdate, Extension
from workers.claims.rows import ClaimRow
from workers.claims.rules import expiry, has_expired, subject_key
from workers.claims.tables import CHANGED, claims, trails
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import REVISE_BELIEFS
from workers.judgement.words import normalise
from workers.store.rows import each, first_of, one_of
from workers.store.transactions import Change

UNTESTED, NO_TOPIC = "untested", "general"
_Action = Literal["created", "updated", "extended"]


def _about(namespace: str, subject: str) -> Select[Any]:
    return select(claims).filter_by(namespace=namespace, subject_key=subject_key(subject)).order_by(claims.c.id)


def _not_found(subject: str, name: str, next_step: str = "") -> ClaimError:
    return ClaimError(f"'{subject}' has no claim '{name}'. Check the subject and the id{next_step}.", "not_found")


def _expired(row: ClaimRow, next_step: str) -> ClaimError:
    return ClaimError(f"'{row.name}' expired on {row.expires_at:%Y-%m-%d}. {next_step}.", "expired")


def with_trails(connection: Connection, which: Select[Any], *, now: datetime) -> list[tuple[ClaimRow, ResearchClaim]]:
    """Run a query for whole rows of claims, and return each row with its response, evidence included."""
    theirs = select(trails).where(trails.c.claim_id.in_(which.with_only_columns(claims.c.id).order_by(None)))
    trail = defaultdict(list)
    for entry in connection.execute(theirs.order_by(trails.c.at, trails.c.id)).mappings():
        trail[entry["claim_id"]].append(TrailEntry(**entry))

    def described(row: ClaimRow) -> ResearchClaim:
        return ResearchClaim(
            **{**row._asdict(), "id": row.name},
            confidence=row.level,
            evidence=[it.evidence for it in trail[row.id]],
            trail=trail[row.id],
            expired=has_expired(row.expires_at, now=now),
        )

    return [(row, described(row)) for row in each(ClaimRow, connection.execute(which))]


def get_claims(connection: Connection, namespace: str, query: ClaimQuery, *, now: datetime) -> ResearchClaims:
    """Return a subject's claims that match a query. Expired ones are only counted, unless it asks for them."""
    found = with_trails(connection, _about(namespace, query.subject), now=now)
    subject = found[0][0].subject if found else query.subject
    if query.id is not None:
        if not (found := [(row, it) for row, it in found if it.id == query.id]):
            raise _not_found(query.subject, query.id)
        if found[0][1].expired and not query.include_expired:
            raise _expired(found[0][0], "Ask again with include_expired, or --include-expired")
    topic = (query.topic or "").casefold()
    matching = [it for _, it in found if query.confidence in (None, it.confidence) and topic in it.topic.casefold()]
    shown = [it for it in matching if query.include_expired or not it.expired]
    return ResearchClaims(company=subject, count=len(shown), hypotheses=shown, hidden=len(matching) - len(shown))


def save_claim(change: Change, given: ClaimUpdate, *, agent: str) -> SavedClaim:
    """Create a claim, or update its level, topic and evidence.

    New evidence renews it. Raises `ClaimError` for a change that is not allowed, such as a new level with no evidence.
    """
    connection, about = change.connection, _about(change.namespace, given.subject)
    at = min(given.at or change.now, change.now)
    row = first_of(ClaimRow, connection.execute(about.filter_by(name=given.id)))
    if row is None and given.claim is None:
        raise _not_found(given.subject, given.id, ", or give a claim to create it")
    if row and given.claim and normalise(given.claim) != normalise(row.claim):
        raise ClaimError(f"'{given.id}' is already the claim \"{row.claim[:200]}\". Use another id.", "duplicate_id")
    was = row.level if row else UNTESTED
    level = given.confidence or was
    if level != was and not given.evidence:
        raise ClaimError(f"Changing '{given.id}' from {was} to {level} needs evidence.", "missing_evidence")
    if row and not given.evidence and has_expired(row.expires_at, now=change.now):
        raise _expired(row, "Give new evidence, or extend it. include_expired shows it")

    action: _Action = "updated" if row else "created"
    row = row or _create(
        change, given, subject=connection.scalar(about.with_only_columns(claims.c.subject)), agent=agent, at=at
    )
    values: dict[str, Any] = {"topic": given.topic or row.topic, "level": level, "renewed_at": row.renewed_at}
    if given.evidence and _is_news(connection, row, level, given.evidence, now=change.now):
        entry = {"claim_id": row.id, "at": at, "agent": agent, "confidence": level, "evidence": given.evidence}
        connection.execute(insert(trails), entry)
        values["renewed_at"] = max(at, row.renewed_at)
        if connection.scalar(select(func.max(trails.c.at)).filter_by(claim_id=row.id)) > at:
            values["level"] = was  # Older evidence joins the trail, and the latest still decides.
    if (values["topic"], values["renewed_at"]) != (row.topic, row.renewed_at):
        renewed = expiry(values["topic"], renewed_at=values["renewed_at"])
        if renewed and row.expires_at and values["topic"] == row.topic:
            renewed = max(renewed, row.expires_at)  # An extension stays.
        values["expires_at"] = renewed
    return _write(change, row, action, **values, updated_at=max(at, row.updated_at))


def _create(change: Change, given: ClaimUpdate, *, subject: str | None, agent: str, at: datetime) -> ClaimRow:
    topic = given.topic or NO_TOPIC
    names = {"subject": subject or given.subject, "subject_key": subject_key(given.subject), "name": given.id}
    times = {
        **dict.fromkeys(("created_at", "updated_at", "renewed_at"), at),
        "expires_at": expiry(topic, renewed_at=at),
    }
    new = insert(claims).values(namespace=change.namespace, agent=agent, claim=given.claim, level=UNTESTED, topic=topic)
    return one_of(ClaimRow, change.connection.execute(new.values(**names, **times).returning(claims)))


def _is_news(connection: Connection, row: ClaimRow, level: str, evidence: str, *, now: datetime) -> bool:
    """Whether this evidence adds to the trail, which a retried call does not.

    The same words for an expired claim mean that they were checked again.
    """
    last = connection.scalar(select(trails.c.evidence).filter_by(claim_id=row.id).order_by(trails.c.id.desc()).limit(1))
    return (last, row.level) != (evidence, level) or has_expired(row.expires_at, now=now)


def extend_claim(change: Change, given: Extension) -> SavedClaim:
    """Put off a claim's expiry, to the given days or its topic's term from now."""
    this = _about(change.namespace, given.subject).filter_by(name=given.id)
    row = first_of(ClaimRow, change.connection.execute(this))
    if row is None:
        raise _not_found(given.subject, given.id)
    renewed = change.now + timedelta(days=given.days) if given.days else expiry(row.topic, renewed_at=change.now)
    expires_at = row.expires_at and renewed and max(row.expires_at, renewed)  # It never brings the end closer.
    return _write(change, row, "extended", expires_at=expires_at, renewed_at=change.now, updated_at=change.now)


def _write(change: Change, row: ClaimRow, action: _Action, **values: object) -> SavedClaim:
    """Update a claim, and queue the revision of the beliefs that follow from claims."""
    changing = update(claims).filter_by(id=row.id).values(**values, in_beliefs=CHANGED)
    saved = change.connection.execute(changing.returning(claims)).one()
    enqueue_once(change.connection, REVISE_BELIEFS, namespace=change.namespace)
    return SavedClaim(action=action, hypothesis_id=saved.name, confidence=saved.level, expires_at=saved.expires_at)
