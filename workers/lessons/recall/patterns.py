"""Pattern signatures: situations that recur, and how often they end as expected."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from hotwash.briefing import RecalledPattern
from hotwash.findings import Pattern
from workers.judgement.meaning import Meaning
from workers.judgement.sentences import shorten
from workers.judgement.twins import Twins
from workers.lessons.rows import PatternRow
from workers.lessons.tables import patterns
from workers.store.paging import Window
from workers.store.rows import all_of, first_of, select_for
from workers.store.sql import IDS
from workers.store.transactions import Change

PREFIX = "sig"
CALIBRATING_AT, VALIDATED_AT, MIN_ACCURACY = 3, 10, 0.30
MAX_IN_A_BRIEFING = 2
_MAX_FIELD_LENGTH = 200
_TWINS = Twins(patterns)


def status_of(*, held: int, outcomes: int) -> str:
    """Return the status that a signature's record earns it."""
    if outcomes >= VALIDATED_AT:
        return "contradicted" if held / outcomes < MIN_ACCURACY else "validated"
    return "calibrating" if outcomes >= CALIBRATING_AT else "active"


def signatures_among(applied: Iterable[str] | None) -> list[str]:
    """Return the ids of signatures among those that a goal applied, in lower case."""
    return [name for name in map(str.lower, applied or ()) if name.startswith(f"{PREFIX}-")]


def observe(
    change: Change, pattern: Pattern, meaning: Meaning, *, message_id: int, judged_by: str, project: str | None
) -> tuple[str | None, bool]:
    """Count an occurrence of a pattern in a project. It gets a signature on its second.

    Returns the signature's id, if it has one, and whether that is new.
    """
    holds_here = patterns.c.project.is_(None) | (patterns.c.project == project)
    alike = _TWINS.of(change, meaning, select_for(PatternRow, patterns).where(holds_here))
    same = PatternRow(*alike[0]) if alike else None
    described = {"conditions": pattern.conditions or "", "expected_outcome": pattern.expected_outcome or ""}
    if same is None:
        first = {"namespace": change.namespace, "status": "seen once", "is_meta": pattern.meta, "judged_by": judged_by}
        counts = {"first_message_id": message_id, "project": project, "held": 0, "outcomes": 0}
        change.connection.execute(insert(patterns).values(**first, **counts, **described, **meaning.as_columns()))
        return None, False
    if same.name or same.first_message_id == message_id:
        return same.name, False
    name = change.next_name(PREFIX)
    _amend(change, same.id, name=name, status="active", **{key: text for key, text in described.items() if text})
    return name, True


def add_meta_signature(change: Change, meaning: Meaning, *, conditions: str, expect: str, message_id: int) -> str:
    """Add a signature for a cause of missed predictions that has already recurred, and return its id."""
    name = change.next_name(PREFIX)
    fields = {"name": name, "status": "active", "is_meta": True, "judged_by": "local", "held": 0, "outcomes": 0}
    described = {"conditions": conditions, "expected_outcome": expect, **meaning.as_columns()}
    change.connection.execute(
        insert(patterns).values(namespace=change.namespace, first_message_id=message_id, **fields, **described)
    )
    return name


def _amend(change: Change, pattern_id: int, **values: Any) -> None:
    change.connection.execute(update(patterns).where(patterns.c.id == pattern_id).values(values))


def signature_named(connection: Connection, namespace: str, name: str) -> PatternRow | None:
    """Return the signature with this id, or None."""
    return first_of(PatternRow, connection.execute(select(patterns).filter_by(namespace=namespace, name=name.lower())))


def record_outcome(change: Change, signature: PatternRow, *, held: bool) -> None:
    """Count one use of a signature, and update its status."""
    counts = {"held": signature.held + held, "outcomes": signature.outcomes + 1}
    _amend(change, signature.id, **counts, status="retired" if signature.status == "retired" else status_of(**counts))


def retire_signature(change: Change, signature: PatternRow) -> None:
    """Stop recalling a signature."""
    _amend(change, signature.id, status="retired")


_SIGNATURES = (
    select(patterns)
    .filter_by(namespace=bindparam("namespace"))
    .where(patterns.c.name.is_not(None))
    .order_by(patterns.c.id)
)


def _described(row: PatternRow, *, length: int) -> RecalledPattern:
    texts = {"name": row.gist, "conditions": row.conditions, "expected_outcome": row.expected_outcome}
    cut = {key: shorten(" ".join(text.split()), length) for key, text in texts.items()}
    return RecalledPattern(
        id=row.name, status=row.status, held=row.held, outcomes=row.outcomes, project=row.project, **cut
    )


def list_signatures(connection: Connection, namespace: str, page: Window) -> list[RecalledPattern]:
    """Return a namespace's signatures, the oldest first."""
    found = connection.execute(page.of(_SIGNATURES), {"namespace": namespace})
    return [_described(row, length=10_000) for row in all_of(PatternRow, found)]


_STILL_TOLD = select(patterns).where(patterns.c.id.in_(IDS), patterns.c.status.not_in(("contradicted", "retired")))


def signatures_to_tell(connection: Connection, ranked_ids: list[int]) -> list[RecalledPattern]:
    """Return the first few of these signatures that are neither contradicted nor retired."""
    rows = all_of(PatternRow, connection.execute(_STILL_TOLD, {"ids": ranked_ids})) if ranked_ids else []
    best = sorted(rows, key=lambda row: ranked_ids.index(row.id))[:MAX_IN_A_BRIEFING]
    return [_described(row, length=_MAX_FIELD_LENGTH) for row in best]
