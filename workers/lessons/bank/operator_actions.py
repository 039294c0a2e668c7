"""What an operator can decide about a lesson. Each undoes something that the service did, and can be undone."""

from typing import Literal

from sqlalchemy import select

from hotwash.errors import Refused
from hotwash.experience import name_in
from hotwash.redaction import redact
from workers.lessons.bank.apart import keep_apart
from workers.lessons.bank.deposits import queue_deduplication
from workers.lessons.bank.doubt import call_wrong, clear_doubts, queue_recheck
from workers.lessons.citations import flags_on
from workers.lessons.extract.quarantine import addresses_the_model
from workers.lessons.keys import in_project
from workers.lessons.lifecycle import (
    amend,
    load,
    load_all,
    note_in_history,
    part_from_rivals,
    recount,
    set_status,
    survivor_of,
)
from workers.lessons.queries import find_lesson
from workers.lessons.responses import LessonAction, LessonStatus
from workers.lessons.rows import Cause, LessonRow
from workers.lessons.tables import lesson_changes, lessons
from workers.store.transactions import Change

_NOT_RELEASED = "nobody has released it from quarantine"


def decide(change: Change, name: str, action: LessonAction, *, reason: str | None = None) -> None:
    """Carry out an operator's decision about a lesson, or raise `Refused` with the rule that stands against it."""
    lesson = find_lesson(change.connection, change.namespace, name)
    why = f"an operator chose to {action} it" + (f": {redact(reason)}" if reason else "")
    if action in ("block", "unblock"):
        _require(
            lesson,
            lesson.kind == "guardrail" and lesson.status != LessonStatus.MERGED,
            "only a guardrail that is not merged can block",
        )
        amend(change, lesson.id, blocking=action == "block")
        note_in_history(change, lesson.id, LessonStatus(lesson.status), cause=Cause.OPERATOR, reason=why)
    elif action in ("pin", "unpin"):
        _require(lesson, action == "unpin" or lesson.status == LessonStatus.ACTIVE, "only an active one can be pinned")
        if lesson.pinned != (action == "pin"):
            amend(change, lesson.id, pinned=action == "pin")
            note_in_history(change, lesson.id, LessonStatus(lesson.status), cause=Cause.OPERATOR, reason=why)
    else:
        {"retire": _retire, "restore": _restore, "approve": _approve, "split": _split}[action](change, lesson, why)


def mark_wrong(
    change: Change, name: str, *, said_by: Literal["operator", "user", "agent"], agent: str, reason: str | None = None
) -> str:
    """Retire a lesson that a person calls wrong, or cast doubt on one that an agent does.

    Return its id, which for a merged lesson is its survivor's.
    """
    lesson = survivor_of(change, find_lesson(change.connection, change.namespace, name))
    reason = reason and redact(reason)
    if said_by == "operator":
        _retire(change, lesson, "an operator called it wrong" + (f": {reason}" if reason else ""))
    elif lesson.applies_to == "specific" and lesson.agent != agent:
        raise Refused(f"{lesson.name} is another agent's own lesson. Only that agent or an operator can call it wrong.")
    else:
        # A reason is told with the lesson, so it must pass the same filter.
        is_fit_to_tell = reason and not addresses_the_model(reason)
        call_wrong(change, lesson, by_user=said_by == "user", reason=reason if is_fit_to_tell else None)
    return lesson.name


def move(change: Change, name: str, project: str | None, reason: str | None = None) -> None:
    """Move a lesson to a project, or with None to all. Its other wordings, rivals and amendments go with it."""
    lesson, project = find_lesson(change.connection, change.namespace, name), name_in(project)
    leader = load(change, lesson.leader_id)
    if lesson.project == project:
        return
    group = load_all(change, (lessons.c.id == leader.id) | (lessons.c.yields_to == leader.id))
    if decisions := {it.decision for it in group} - {None}:
        leaders = {leader.id, *(it.leader_id for it in load_all(change, lessons.c.decision.in_(decisions)))}
        group = load_all(change, lessons.c.id.in_(leaders) | lessons.c.yields_to.in_(leaders))
    group = [it for it in group if it.leader_id == leader.id or it.status != LessonStatus.ACTIVE or it.decision]
    place = f"the project {project}" if project else "all projects"
    taken = lessons.c.text_key.in_([in_project(it.text_key, project) for it in group])
    for twin in load_all(change, lessons.c.namespace == change.namespace, taken):
        raise Refused(f"{twin.name} already says the same for {place}, and is {twin.status}. Keep that one instead.")
    why = f"an operator moved it to {place}" + (f": {redact(reason)}" if reason else "")
    for it in group:
        amend(change, it.id, project=project, text_key=in_project(it.text_key, project), settled=it.is_templated)
        note_in_history(change, it.id, LessonStatus(it.status), cause=Cause.OPERATOR, reason=why)
    queue_deduplication(change)


def _require(lesson: LessonRow, condition: bool, rule: str) -> None:
    if not condition:
        raise Refused(f"{lesson.name} is a {lesson.kind} entry that is {lesson.status}, and {rule}.")


def _retire(change: Change, lesson: LessonRow, why: str) -> None:
    if lesson.status == LessonStatus.QUARANTINED:  # For `_held_for`. A lesson that began there has no such line yet.
        cause, reason = Cause(lesson.status_cause or Cause.RISK), lesson.status_reason or _NOT_RELEASED
        note_in_history(change, lesson.id, LessonStatus.QUARANTINED, cause=cause, reason=reason)
    set_status(change, lesson, LessonStatus.RETIRED, cause=Cause.OPERATOR, reason=why)
    if lesson.status == LessonStatus.MERGED:
        recount(change, [lesson.id, lesson.leader_id])
    if flags_on(change.connection, [lesson.id])[lesson.id]:
        queue_recheck(change, lesson.name)


def _held_for(change: Change, retired: LessonRow) -> tuple[Cause, str] | None:
    """Return why a retired lesson was in quarantine, if that is where it was retired from."""
    lines = select(*lesson_changes.c["status", "cause", "reason"]).filter_by(lesson_id=retired.id)
    earlier = lines.where(lesson_changes.c.status != LessonStatus.RETIRED).order_by(lesson_changes.c.id.desc())
    if last := change.connection.execute(earlier.limit(1)).first():
        return (Cause(last.cause), last.reason) if last.status == LessonStatus.QUARANTINED else None
    # Earlier releases retired such a lesson without a line about its quarantine.
    was_held = retired.origin == "external-content" or addresses_the_model(retired.text)
    return (Cause.RISK, _NOT_RELEASED) if was_held else None


def _restore(change: Change, lesson: LessonRow, why: str) -> None:
    """Make a lesson active again, with a fresh record of outcomes. One that was retired from quarantine returns there.

    One that yielded to another is not compared again, or the same verdict would undo this.
    """
    _require(lesson, lesson.status != LessonStatus.QUARANTINED, "so it needs `approve`")
    if lesson.status == LessonStatus.RETIRED and (held := _held_for(change, lesson)):
        set_status(change, lesson, LessonStatus.QUARANTINED, cause=held[0], reason=held[1])
        return
    if lesson.status != LessonStatus.ACTIVE:
        keep_apart(change, lesson.id, [lesson.leader_id])
        set_status(change, lesson, LessonStatus.ACTIVE, cause=Cause.OPERATOR, reason=why)
        amend(change, lesson.id, settled=lesson.is_templated or lesson.yields_to is not None, outcomes=0, helped=0)
        queue_deduplication(change)
        recount(change, {lesson.id, lesson.leader_id})
    _uphold(change, lesson, why)


def _uphold(change: Change, lesson: LessonRow, why: str) -> None:
    """End any doubt about a lesson. `lesson` is as it was before the operator's decision."""
    if clear_doubts(change, lesson) and lesson.status == LessonStatus.ACTIVE:
        set_status(change, lesson, LessonStatus.ACTIVE, cause=Cause.OPERATOR, reason=why)


def _approve(change: Change, lesson: LessonRow, why: str) -> None:
    """Release a lesson from quarantine, let it win its contradiction, or end the doubt about it and vouch for it."""
    waits = lesson.status in (LessonStatus.QUARANTINED, LessonStatus.CONTESTED)
    _require(lesson, waits or lesson.status == LessonStatus.ACTIVE, "only a quarantined or contested one is approved")
    _uphold(change, lesson, why)
    if waits:
        set_status(change, lesson, LessonStatus.ACTIVE, cause=Cause.OPERATOR, reason=why)
        queue_deduplication(change)
    else:
        keep_apart(change, lesson.id, part_from_rivals(change, lesson))
        if load(change, lesson.id).status_cause != Cause.OPERATOR:
            set_status(change, lesson, LessonStatus.ACTIVE, cause=Cause.OPERATOR, reason=why)
    if lesson.status == LessonStatus.CONTESTED:
        reason = f"an operator chose {lesson.name} over it"
        set_status(
            change,
            load(change, lesson.leader_id),
            LessonStatus.RETIRED,
            cause=Cause.OPERATOR,
            reason=reason,
            yields_to=lesson.id,
        )


def _split(change: Change, lesson: LessonRow, why: str) -> None:
    """Take one wording out of its group, or all of them out of a survivor."""
    members = lessons.c.yields_to == lesson.id, lessons.c.status == LessonStatus.MERGED
    merged = [lesson] if lesson.status == LessonStatus.MERGED else load_all(change, *members)
    _require(lesson, bool(merged), "nothing is merged with it")
    for member in merged:
        _restore(change, member, why)
        keep_apart(change, member.id, (it.id for it in merged))
