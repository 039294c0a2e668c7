"""Add lessons to the bank. The same normalised text strengthens the lesson that already has it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from hotwash.messages import GoalCompleted
from workers.delivery.inbox import Stored
from workers.delivery.trail import Decision
from workers.judgement.embeddings import Embedder
from workers.judgement.words import digest
from workers.lessons.drafts import Draft
from workers.lessons.passages import MAX_PASSAGES_PER_LESSON, Embedded, embed_passage, situation_of
from workers.lessons.tables import evidence, lessons, passages
from workers.lessons.trust import quarantine_reason
from workers.reports import LessonStatus
from workers.store.sql import add_to_counter
from workers.store.transactions import Change

STEP = "lessons"
PREFIXES = {"reasoning": "rb", "guardrail": "guard"}


@dataclass(frozen=True)
class Candidate:
    """A draft with everything slow already worked out."""

    completion: Stored[GoalCompleted]
    draft: Draft
    text_key: str
    distrust: str | None
    situation: str
    embedded: Embedded


@dataclass
class _Entry:
    """The part of a lesson's row that new evidence changes."""

    id: int
    name: str
    status: str
    status_reason: str | None
    support: int
    first_seen_at: datetime
    last_seen_at: datetime


_ENTRY_COLUMNS = lessons.c["id", "name", "status", "status_reason", "support", "first_seen_at", "last_seen_at"]


def prepare(completion: Stored[GoalCompleted], draft: Draft, embedder: Embedder | None) -> Candidate:
    goal = completion.message
    distrust = quarantine_reason(draft, origin=goal.origin)
    # Distrusted text must not steer where a lesson is recalled, should that lesson come to be trusted.
    when_to_use, summary = (draft.text, None) if distrust else (draft.when_to_use, goal.summary)
    situation = situation_of(text=draft.text, when_to_use=when_to_use, summary=summary)
    return Candidate(
        completion=completion,
        draft=draft,
        text_key=draft.text_key(agent=goal.agent),
        distrust=distrust,
        situation=situation,
        embedded=embed_passage(embedder, text=draft.text, situation=situation),
    )


def deposit(change: Change, candidates: Sequence[Candidate]) -> list[Decision]:
    if not candidates:
        return []
    entries = _existing(change, {candidate.text_key for candidate in candidates})
    founders: dict[str, Candidate] = {}
    for candidate in candidates:
        if candidate.text_key not in entries:
            founders.setdefault(candidate.text_key, candidate)
    entries |= _create(change, list(founders.values()))

    decisions = [
        _weigh(change, entries[candidate.text_key], candidate, is_new=founders.get(candidate.text_key) is candidate)
        for candidate in candidates
    ]
    _save(change, list(entries.values()))
    _add_evidence(change, candidates, entries)
    _add_passages(change, candidates, entries)
    return decisions


def _existing(change: Change, text_keys: set[str]) -> dict[str, _Entry]:
    rows = change.connection.execute(
        select(lessons.c.text_key, *_ENTRY_COLUMNS).where(
            lessons.c.namespace == change.namespace, lessons.c.text_key.in_(text_keys)
        )
    )
    return {text_key: _Entry(*columns) for text_key, *columns in rows}


def _create(change: Change, founders: Sequence[Candidate]) -> dict[str, _Entry]:
    if not founders:
        return {}
    last_number = {
        kind: add_to_counter(change.connection, change.namespace, PREFIXES[kind], count) - count
        for kind, count in Counter(founder.draft.kind for founder in founders).items()
    }
    rows = []
    for founder in founders:
        kind = founder.draft.kind
        last_number[kind] += 1
        rows.append(_new_row(change, founder, name=f"{PREFIXES[kind]}-{last_number[kind]}"))
    created = change.connection.execute(insert(lessons).returning(lessons.c.text_key, *_ENTRY_COLUMNS), rows)
    return {text_key: _Entry(*columns) for text_key, *columns in created}


def _new_row(change: Change, founder: Candidate, *, name: str) -> dict[str, Any]:
    draft, goal = founder.draft, founder.completion.message
    return {
        "namespace": change.namespace,
        "name": name,
        "text_key": founder.text_key,
        "revision": change.revision,
        "kind": draft.kind,
        "status": LessonStatus.QUARANTINED if founder.distrust else LessonStatus.ACTIVE,
        "status_reason": founder.distrust,
        "support": 0,
        "category": draft.category,
        "type": "failure" if goal.status == "failed" or draft.is_gotcha else "success",
        "applies_to": draft.applies_to,
        "poignancy": draft.poignancy,
        "agent": goal.agent,
        "origin": goal.origin,
        "judged_by": draft.judged_by,
        "first_seen_at": founder.completion.at,
        "last_seen_at": founder.completion.at,
        "tags": list(draft.tags),
        "title": draft.title,
        "text": draft.text,
        "when_to_use": draft.when_to_use,
    }


def _weigh(change: Change, entry: _Entry, candidate: Candidate, *, is_new: bool) -> Decision:
    found = f"Found {candidate.draft.basis}"
    if candidate.distrust:
        outcome = "quarantined" if is_new else "no support"
        return Decision(candidate.completion.id, STEP, outcome, f"{found}, but {candidate.distrust}.", entry.name)
    entry.support += 1
    entry.first_seen_at = min(entry.first_seen_at, candidate.completion.at)
    entry.last_seen_at = max(entry.last_seen_at, candidate.completion.at)
    if entry.status == LessonStatus.QUARANTINED:
        # Otherwise outside text could block any lesson, just by saying it first.
        entry.status, entry.status_reason = LessonStatus.ACTIVE, "an agent reached it in its own work"
        trusted = _new_row(change, candidate, name=entry.name)
        del trusted["kind"]  # The id names it.
        change.connection.execute(update(lessons).where(lessons.c.id == entry.id).values(trusted))
    if is_new:
        return Decision(candidate.completion.id, STEP, "created", f"{found}.", entry.name)
    detail = f"{found}. The bank had the same text, whose support is now {entry.support}."
    return Decision(candidate.completion.id, STEP, "strengthened", detail, entry.name)


def _save(change: Change, entries: Sequence[_Entry]) -> None:
    rows = [
        {"lesson": entry.id, **{k: v for k, v in vars(entry).items() if k not in ("id", "name")}} for entry in entries
    ]
    statement = update(lessons).where(lessons.c.id == bindparam("lesson")).values(revision=change.revision)
    change.connection.execute(statement, rows)


def _add_evidence(change: Change, candidates: Sequence[Candidate], entries: dict[str, _Entry]) -> None:
    rows = [
        {
            "lesson_id": entries[it.text_key].id,
            "message_id": it.completion.id,
            "judged_by": it.draft.judged_by,
            "supports": not it.distrust,
        }
        for it in candidates
    ]
    change.connection.execute(insert(evidence), rows)


def _add_passages(change: Change, candidates: Sequence[Candidate], entries: dict[str, _Entry]) -> None:
    held: dict[int, set[str]] = {entry.id: set() for entry in entries.values()}
    for lesson_id, known in change.connection.execute(
        select(passages.c.lesson_id, passages.c.digest).where(passages.c.lesson_id.in_(held))
    ):
        held[lesson_id].add(known)
    rows = []
    for it in candidates:
        lesson_id, situation = entries[it.text_key].id, digest(it.situation)
        if situation not in held[lesson_id] and len(held[lesson_id]) < MAX_PASSAGES_PER_LESSON:
            held[lesson_id].add(situation)
            where = {"namespace": change.namespace, "lesson_id": lesson_id, "message_id": it.completion.id}
            rows.append({**where, "digest": situation, "situation": it.situation, **it.embedded._asdict()})
    if rows:
        change.connection.execute(insert(passages).values(revision=change.revision), rows)
