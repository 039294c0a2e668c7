"""Add lessons to the bank. The same normalised text strengthens the lesson that already has it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from hotwash.experience import project_of
from hotwash.messages import GoalCompleted
from workers.deeds import Deed
from workers.delivery.inbox import Stored
from workers.delivery.jobs import enqueue_once
from workers.delivery.kinds import DEDUPLICATE_LESSONS, EMBED_BACKLOG, REVISE_BELIEFS
from workers.delivery.notices import notify
from workers.delivery.trail import Decision
from workers.judgement.embeddings import Embedder, Vector
from workers.judgement.judge import Judge
from workers.judgement.words import digest
from workers.lessons.bank.conflicts import decide_conflict, rematch
from workers.lessons.bank.doubt import clear_doubts
from workers.lessons.bank.spreading import suggest_sharing
from workers.lessons.citations import cite
from workers.lessons.extract.drafts import Draft
from workers.lessons.keys import in_project, session_of
from workers.lessons.lifecycle import amend, load, load_all, set_status
from workers.lessons.passages import (
    MAX_PASSAGES_PER_LESSON,
    NO_VECTORS,
    Embedded,
    NewPassage,
    add_passages,
    embed_passage,
    situation_of,
)
from workers.lessons.queries import lesson_named
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import Cause
from workers.lessons.tables import evidence, group_of, lessons, passages
from workers.store.sql import IDS, add_to_counter, upsert_built_once
from workers.store.transactions import Change

STEP = "lessons"
PREFIXES = {"reasoning": "rb", "guardrail": "guard"}
_DEEDS = {
    "created": Deed.LESSON_LEARNED,
    "strengthened": Deed.LESSON_STRENGTHENED,
    "quarantined": Deed.LESSON_QUARANTINED,
}
_REVIVED_BY_EVIDENCE = (Cause.DISTRUST, Cause.UNSUPPORTED, Cause.UNHELPFUL)


@dataclass(frozen=True)
class PreparedLesson:
    """A draft with everything slow already worked out."""

    completion: Stored[GoalCompleted]
    draft: Draft
    text_key: str
    situation: str
    embedded: Embedded
    project: str | None = None


@dataclass
class _Entry:
    """The part of a lesson's row that new evidence reads or changes."""

    id: int
    name: str
    status: str
    status_cause: str | None
    group: int
    support: int
    first_seen_at: datetime
    last_seen_at: datetime


_ENTRY = (
    *lessons.c["id", "name", "status", "status_cause"],
    group_of,
    *lessons.c["support", "first_seen_at", "last_seen_at"],
)
# Every batch runs these, so they are built once.
_KNOWN = select(lessons.c.text_key, *_ENTRY).where(
    lessons.c.namespace == bindparam("namespace"), lessons.c.text_key.in_(bindparam("keys", expanding=True))
)
_SUPPORTED = (
    select(group_of, evidence.c.message_id)
    .join_from(evidence, lessons)
    .where(evidence.c.message_id.in_(IDS), evidence.c.supports)
)
_CREATE = insert(lessons).returning(lessons.c.text_key, *_ENTRY)
_AMEND = update(lessons).where(lessons.c.id == bindparam("lesson"))
_ADD_EVIDENCE = upsert_built_once(evidence, lambda insert: insert.on_conflict_do_nothing())
_DIGESTS = select(passages.c.lesson_id, passages.c.digest).where(passages.c.lesson_id.in_(IDS))


def prepare(
    completion: Stored[GoalCompleted],
    draft: Draft,
    embedder: Embedder | None,
    known: Mapping[str, Vector] | None = None,
) -> PreparedLesson:
    """Embed a draft and work out its key. `known` has the vectors of situations that are embedded already."""
    goal = completion.message
    # Distrusted text must not steer where a lesson is recalled, should that lesson come to be trusted.
    when_to_use, summary = (draft.text, None) if draft.distrust else (draft.when_to_use, goal.summary)
    situation = situation_of(text=draft.text, when_to_use=when_to_use, summary=summary)
    embedded = embed_passage(
        embedder, text=draft.text, situation=situation, situation_vector=(known or {}).get(situation)
    )
    project = project_of(goal)
    text_key = in_project(draft.text_key(agent=goal.agent), project)
    return PreparedLesson(completion, draft, text_key, situation, embedded, project)


def deposit(change: Change, candidates: Sequence[PreparedLesson]) -> list[Decision]:
    """Add each new lesson, strengthen each known one, and return what became of them, in their order."""
    if not candidates:
        return []
    candidates = _with_shared_twins(change, _without_edited_words(change, candidates))
    known = change.connection.execute(
        _KNOWN, {"namespace": change.namespace, "keys": list({it.text_key for it in candidates})}
    )
    entries = {text_key: _Entry(*columns) for text_key, *columns in known}
    founders: dict[str, PreparedLesson] = {}
    for candidate in candidates:
        if candidate.text_key not in entries:
            founders.setdefault(candidate.text_key, candidate)
    entries |= _create(change, list(founders.values()))
    groups = _groups_of(change, entries)

    counted = _already_counted(change, candidates)
    decisions = []
    for candidate in candidates:
        entry, is_new = entries[candidate.text_key], founders.get(candidate.text_key) is candidate
        outcome, detail = _weigh(change, groups[entry.group], candidate, counted, is_new=is_new)
        decisions.append(Decision(candidate.completion.id, STEP, outcome, detail, groups[entry.group].name))
    change.deeds.update(_DEEDS[it.outcome] for it in decisions if it.outcome in _DEEDS)
    _save_support(change, list(groups.values()))
    _add_evidence(change, candidates, entries)
    _add_passages(change, candidates, entries)

    trusted = [(it, groups[entries[it.text_key].group]) for it in candidates if not it.draft.distrust]
    for stated in {group.id for it, group in trusted if it.draft.judged_by is Judge.USER}:
        amend(change, stated, judged_by=Judge.USER)  # An agent may have said it first.
    for loser in {group.id for _, group in trusted if group.status != LessonStatus.ACTIVE}:
        rematch(change, loser)
    decisions += [_supersede(change, it, group.id) for it, group in trusted if it.draft.supersedes]
    if cite(change, ((entries[it.text_key].id, node_id) for it, _ in trusted for node_id in it.draft.cites)):
        enqueue_once(change.connection, REVISE_BELIEFS, namespace=change.namespace)
    for founder in (
        it for it in founders.values() if it.project and not it.draft.distrust and not it.draft.is_templated
    ):
        suggest_sharing(change, founder.text_key)
    if any(it.embedded.vectors is None for it in candidates):
        queue_embedding(change)
    elif founders:
        queue_deduplication(change)
    return decisions


def keys_after_edits(change: Change, text_keys: Iterable[str]) -> dict[str, str]:
    """Return the key of each lesson that had one of these wordings until an operator edited it, by its old key."""
    was_edited = lessons.c.learned_as.in_({in_project(it, None) for it in text_keys})
    edited = load_all(change, was_edited, lessons.c.namespace + "" == change.namespace, ~lessons.c.is_templated)
    return {in_project(str(it.learned_as), it.project): it.text_key for it in edited}


def _without_edited_words(change: Change, candidates: Sequence[PreparedLesson]) -> Sequence[PreparedLesson]:
    """Point the words that an operator replaced at the edited lesson, without support, so that they do not return."""
    now = keys_after_edits(change, (it.text_key for it in candidates))

    def redirected(it: PreparedLesson) -> PreparedLesson:
        own = it.text_key if it.text_key in now else in_project(it.text_key, None)
        if now.get(own, own) == own or it.draft.judged_by is Judge.USER:
            return it
        draft = replace(it.draft, distrust="an operator has replaced those words")
        return replace(it, draft=draft, text_key=now[own], embedded=NO_VECTORS)

    return list(map(redirected, candidates))


def _with_shared_twins(change: Change, candidates: Sequence[PreparedLesson]) -> Sequence[PreparedLesson]:
    """Point a project's lesson at the one that already says the same for all projects."""
    if not (shared_keys := {in_project(it.text_key, None) for it in candidates if it.project}):
        return candidates
    twins = select(lessons.c.text_key, lessons.c.status_cause).filter_by(namespace=change.namespace)
    found = change.connection.execute(twins.where(lessons.c.text_key.in_(shared_keys)))
    standing = {text_key for text_key, cause in found if cause not in _REVIVED_BY_EVIDENCE}
    return [
        replace(it, text_key=shared, project=None) if (shared := in_project(it.text_key, None)) in standing else it
        for it in candidates
    ]


def queue_embedding(change: Change) -> None:
    """Queue the job that embeds the passages which have no vectors."""
    enqueue_once(change.connection, EMBED_BACKLOG, namespace=change.namespace)


def queue_deduplication(change: Change) -> None:
    """Queue the job that compares new lessons with their neighbours."""
    enqueue_once(change.connection, DEDUPLICATE_LESSONS, namespace=change.namespace)


def _groups_of(change: Change, entries: dict[str, _Entry]) -> dict[int, _Entry]:
    """Return by id the lessons that take these entries' evidence. A merged one passes it on to its survivor."""
    groups = {entry.id: entry for entry in entries.values() if entry.id == entry.group}
    if survivors := {entry.group for entry in entries.values()} - groups.keys():
        groups |= {
            row.id: _Entry(*row)
            for row in change.connection.execute(select(*_ENTRY).where(lessons.c.id.in_(survivors)))
        }
    return groups


def _already_counted(change: Change, candidates: Sequence[PreparedLesson]) -> set[tuple[int, int]]:
    """Return the lessons that each completion supports already. It counts once, whatever the wording or source."""
    supported = change.connection.execute(_SUPPORTED, {"ids": list({it.completion.id for it in candidates})})
    return {(group, message_id) for group, message_id in supported}


def create(change: Change, founders: Sequence[PreparedLesson]) -> list[int]:
    """Add lessons that have no evidence or passages yet, and return their ids."""
    entries = _create(change, founders)
    return [entries[it.text_key].id for it in founders]


def _create(change: Change, founders: Sequence[PreparedLesson]) -> dict[str, _Entry]:
    if not founders:
        return {}
    last_number = {
        kind: add_to_counter(change.connection, change.namespace, PREFIXES[kind], count) - count
        for kind, count in Counter(founder.draft.kind for founder in founders).items()
    }
    rows = []
    for founder in founders:
        draft = founder.draft
        last_number[draft.kind] += 1
        name = f"{PREFIXES[draft.kind]}-{last_number[draft.kind]}"
        waits = draft.risk or draft.distrust
        status = LessonStatus.QUARANTINED if waits else LessonStatus.ACTIVE
        identity = {"name": name, "kind": draft.kind, "text_key": founder.text_key, "settled": draft.is_templated}
        standing = {
            "status": status,
            "status_reason": waits,
            "status_cause": Cause.RISK if draft.risk else draft.distrust and Cause.DISTRUST,
        }
        rows.append({**identity, **standing, **description(founder)})
        if waits:
            question = f"{name} is quarantined, as {waits}. `hotwash lessons show {name}` has its text."
            notify(change, "lesson.quarantined", agent=founder.completion.message.agent, subject_id=name, text=question)
    new = {"namespace": change.namespace, "revision": change.revision, "support": 0}
    created = change.connection.execute(_CREATE, [new | row for row in rows])
    return {text_key: _Entry(*columns) for text_key, *columns in created}


def description(candidate: PreparedLesson) -> dict[str, Any]:
    """Return the columns that describe a lesson, as this candidate gives them."""
    draft, goal = candidate.draft, candidate.completion.message
    return {
        "category": draft.category,
        "type": "failure" if goal.status == "failed" or draft.is_warning else "success",
        "applies_to": draft.applies_to,
        "poignancy": draft.poignancy,
        "agent": goal.agent,
        "project": candidate.project,
        "origin": goal.origin,
        "judged_by": draft.judged_by,
        "is_templated": draft.is_templated,
        "first_seen_at": candidate.completion.at,
        "last_seen_at": candidate.completion.at,
        "tags": list(draft.tags),
        "title": draft.title,
        "text": draft.text,
        "when_to_use": draft.when_to_use,
    }


def _weigh(
    change: Change, entry: _Entry, candidate: PreparedLesson, counted: set[tuple[int, int]], *, is_new: bool
) -> tuple[str, str]:
    found, at = f"Found {candidate.draft.basis}", candidate.completion.at
    if candidate.draft.distrust:
        return "quarantined" if is_new else "no support", f"{found}, but {candidate.draft.distrust}."
    if (entry.id, candidate.completion.id) in counted:
        return "no support", f"{found}, but this completion already supports it."
    counted.add((entry.id, candidate.completion.id))
    entry.first_seen_at = min(entry.first_seen_at, at) if entry.support else at
    entry.last_seen_at = max(entry.last_seen_at, at) if entry.support else at
    entry.support += 1
    if entry.status_cause in _REVIVED_BY_EVIDENCE:
        # Otherwise outside text could block any lesson, just by saying it first. None of its other fields stay.
        reason = "an agent reached it in its own work"
        set_status(change, load(change, entry.id), LessonStatus.ACTIVE, cause=Cause.TRUST, reason=reason)
        amend(change, entry.id, **description(candidate), outcomes=0, helped=0)
        clear_doubts(change, load(change, entry.id))
        entry.status, entry.status_cause = LessonStatus.ACTIVE, Cause.TRUST
        queue_deduplication(change)
    if is_new and candidate.draft.risk:
        return "quarantined", f"{found}, but {candidate.draft.risk}."
    if is_new:
        return "created", f"{found}."
    still = "" if entry.status == LessonStatus.ACTIVE else f" It was {entry.status} by then."
    return "strengthened", f"{found}. The bank had the same text, whose support is now {entry.support}.{still}"


def _save_support(change: Change, entries: Sequence[_Entry]) -> None:
    rows = [
        {"lesson": it.id, "support": it.support, "first_seen_at": it.first_seen_at, "last_seen_at": it.last_seen_at}
        for it in entries
    ]
    change.connection.execute(_AMEND, [row | {"revision": change.revision} for row in rows])


def _add_evidence(change: Change, candidates: Sequence[PreparedLesson], entries: dict[str, _Entry]) -> None:
    rows = [
        {
            "lesson_id": entries[it.text_key].id,
            "message_id": it.completion.id,
            "briefing_id": it.completion.message.briefing_id,
            "session": session_of(it.completion.message),
            "judged_by": it.draft.judged_by,
            "supports": not it.draft.distrust,
        }
        for it in candidates
    ]
    change.connection.execute(_ADD_EVIDENCE(change.connection), rows)


def _add_passages(change: Change, candidates: Sequence[PreparedLesson], entries: dict[str, _Entry]) -> None:
    held: dict[int, set[str]] = {entry.id: set() for entry in entries.values()}
    for lesson_id, known in change.connection.execute(_DIGESTS, {"ids": list(held)}):
        held[lesson_id].add(known)
    new = []
    for it in candidates:
        lesson_id, situation = entries[it.text_key].id, digest(it.situation)
        if situation not in held[lesson_id] and len(held[lesson_id]) < MAX_PASSAGES_PER_LESSON:
            held[lesson_id].add(situation)
            new.append(NewPassage(lesson_id, it.completion.id, it.situation, it.embedded))
    add_passages(change, new)


def _supersede(change: Change, candidate: PreparedLesson, lesson_id: int) -> Decision:
    named, completion = str(candidate.draft.supersedes), candidate.completion
    old, new = (
        lesson_named(change.connection, change.namespace, named, for_agent=completion.message.agent),
        load(change, lesson_id),
    )
    if old is None or old.id == new.id or old.status != LessonStatus.ACTIVE or new.status != LessonStatus.ACTIVE:
        return Decision(completion.id, STEP, "not superseded", f"'{named}' and {new.name} are not two active lessons.")
    if old.project != new.project:
        return Decision(completion.id, STEP, "not superseded", f"{old.name} and {new.name} are not of one project.")
    _, loser = decide_conflict(change, new, old, is_certain=True, judge="the word of `supersedes`")
    after = load(change, loser.id)
    return Decision(completion.id, STEP, after.status, f"That is because {after.status_reason}.", after.name)
