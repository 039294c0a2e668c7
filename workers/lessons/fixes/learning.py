"""Bank the fixes that a goal's steps show, update the record of known ones, and log each failure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import bindparam, insert, select, update

from hotwash.experience import project_of, steps_of
from hotwash.messages import PAST_SESSION, GoalCompleted
from workers.delivery.inbox import Stored
from workers.delivery.trail import Decision
from workers.judgement.embeddings import Embedder
from workers.judgement.judge import Judge
from workers.judgement.words import digest
from workers.lessons.bank import deposits
from workers.lessons.bank.protection import retire_or_ask
from workers.lessons.extract.drafts import PITFALL, Draft, title_of
from workers.lessons.extract.quarantine import FROM_EXTERNAL_CONTENT, is_tainted
from workers.lessons.fixes import known
from workers.lessons.fixes.errors import Error
from workers.lessons.fixes.known import KnownFix, key_of
from workers.lessons.fixes.mining import Fix, Run, mine, suspects
from workers.lessons.fixes.record import Trial, exposure_in, is_discredited, trial_after_error, trial_unprompted
from workers.lessons.fixes.repairs import Repair
from workers.lessons.fixes.risks import may_be_planted, risk_of
from workers.lessons.fixes.wording import fix_text, when_to_use
from workers.lessons.keys import in_project, session_of
from workers.lessons.lifecycle import load
from workers.lessons.passages import embed_passage
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import FIX_TAG, Cause
from workers.lessons.tables import call_counts, failed_calls, fix_offers, fixes, lessons
from workers.store.sql import upsert
from workers.store.transactions import Change

STEP = "fixes"
_MAX_OPEN_OFFERS = 50
# This query runs for each completion with steps, so it is built once.
_OPEN_OFFERS = (
    select(fix_offers.c.id, fix_offers.c.lesson_id)
    .filter_by(namespace=bindparam("namespace"), agent=bindparam("agent"), followed=None)
    .where(*(it.is_(None) | (it == bindparam(it.name)) for it in fix_offers.c["session", "project"]))
    .limit(_MAX_OPEN_OFFERS)
)


class Mined(NamedTuple):
    """A completion's steps, with their fixes already found and embedded, so that storing them is quick."""

    completion: Stored[GoalCompleted]
    run: Run
    prepared: Sequence[deposits.PreparedLesson]
    """A lesson for each of the run's fixes."""


def mine_completion(completion: Stored[GoalCompleted], embedder: Embedder | None) -> Mined:
    """Find a completion's fixes, and embed them."""
    run = mine(steps_of(completion.message))
    return Mined(completion, run, [_prepare(completion, fix, embedder) for fix in run.fixes])


def _prepare(completion: Stored[GoalCompleted], fix: Fix, embedder: Embedder | None) -> deposits.PreparedLesson:
    goal, text, risk = completion.message, fix_text(fix.error, fix.repair), risk_of(fix.repair)
    is_doubted = not risk and may_be_planted(fix.repair) and is_tainted(goal)
    draft = Draft(
        text=text,
        kind="reasoning",
        title=title_of(text),
        when_to_use=when_to_use(fix.repair),
        category=goal.category,
        applies_to="domain",
        tags=(FIX_TAG,),
        poignancy=PITFALL,
        judged_by=Judge.LOCAL,
        basis="in a call that failed, and a changed one that worked",
        distrust=FROM_EXTERNAL_CONTENT if is_doubted else None,
        risk=risk,
        is_templated=True,
    )
    # The goal's own subject is left out of what recall searches, as a fix is about the command.
    embedded, project = embed_passage(embedder, text=text, situation=draft.when_to_use), project_of(goal)
    text_key = in_project(digest(FIX_TAG, fix.error.signature, _identity(fix.repair)), project)
    return deposits.PreparedLesson(completion, draft, text_key, draft.when_to_use, embedded, project)


def _identity(repair: Repair) -> str:
    """Return what makes two fixes for an error one lesson. A risky spelling never shares a harmless one's status."""
    return f"{repair.key} {risk_of(repair) or ''}"


def learn_fixes(change: Change, mined: Sequence[Mined]) -> list[Decision]:
    """Learn from each completion in turn, and return what became of its fixes."""
    runs = [it for it in mined if it.run.calls]
    if counts := [{**_source_of(change, it.completion), "calls": len(it.run.calls)} for it in runs]:
        change.connection.execute(insert(call_counts), counts)
    return [decision for it in runs for decision in _learn(change, it)]


def _learn(change: Change, mined: Mined) -> list[Decision]:
    connection, namespace, project = change.connection, change.namespace, project_of(mined.completion.message)
    errors = [error for place in mined.run.failures if (error := mined.run.calls[place].error)]

    def its_own(found: Sequence[KnownFix]) -> dict[int, KnownFix]:
        return {it.lesson_id: it for it in found if it.project in (project, None)}

    before = its_own(known.for_errors(connection, namespace, project, errors))
    _log_failures(change, mined, list(before.values()))
    decisions, found = _bank(change, mined, list(before.values()))
    is_imported = mined.completion.message.source == PAST_SESSION
    offers = {} if is_imported else _open_offers(change, mined.completion.message)
    touched = its_own(known.near_a_warning(connection, namespace, project)) | before
    touched |= {it.lesson_id: it for it in known.with_ids(connection, namespace, {*found, *offers.values()})}
    for fix in touched.values():
        trial = Trial.WORKED if fix.lesson_id in found else trial_after_error(mined.run, fix.error, fix.repair)
        if offered := [offer for offer, lesson_id in offers.items() if lesson_id == fix.lesson_id]:
            trial = trial or trial_unprompted(mined.run, fix.error, fix.repair)
            _close_offers(change, offered, trial)
        if is_imported and trial is Trial.FAILED and mined.completion.at < fix.last_seen_at:
            trial = None  # It has worked since.
        decisions += _add_to_record(change, mined, fix, trial, is_found=fix.lesson_id in found)
    return decisions


def _bank(change: Change, mined: Mined, before: Sequence[KnownFix]) -> tuple[list[Decision], set[int]]:
    """Deposit a run's fixes, and return the decisions and their lessons' ids."""
    candidates = []
    for fix, prepared in zip(mined.run.fixes, mined.prepared, strict=True):
        same = (it for it in before if _identity(it.repair) == _identity(fix.repair) and fix.error.is_like(it.error))
        twin = next(same, None)
        candidates.append(replace(prepared, text_key=twin.text_key, project=twin.project) if twin else prepared)
    if not (decisions := deposits.deposit(change, candidates)):
        return [], set()
    named = select(lessons.c.name, lessons.c.id).filter_by(namespace=change.namespace)
    found = change.connection.execute(named.where(lessons.c.name.in_([it.record_id for it in decisions])))
    ids: dict[str | None, int] = {row.name: row.id for row in found}
    rows = [
        {
            "lesson_id": ids[decision.record_id],
            "signature_key": key_of(fix.error.signature),
            "ending_key": key_of(fix.error.ending),
            "action_key": key_of(fix.repair.action),
            "signature": fix.error.signature,
            "ending": fix.error.ending,
            "setting": fix.setting,
            "repair": fix.repair._asdict(),
        }
        for fix, decision in zip(mined.run.fixes, decisions, strict=True)
    ]
    new = upsert(change.connection, fixes).values(namespace=change.namespace).on_conflict_do_nothing()
    change.connection.execute(new, rows)
    return decisions, set(ids.values())


def _add_to_record(
    change: Change, mined: Mined, fix: KnownFix, trial: Trial | None, *, is_found: bool
) -> list[Decision]:
    """Count a run's calls and its trial towards a fix, and retire the fix if it no longer works."""
    met = exposure_in(mined.run, fix.error, fix.repair, fix.setting)
    has_worked, has_failed = trial is Trial.WORKED, trial is Trial.FAILED
    if not (met.calls or has_worked or has_failed):
        return []
    record = {
        "worked": fix.worked + has_worked,
        "failed": fix.failed + has_failed,
        "failed_in_a_row": 0 if has_worked else fix.failed_in_a_row + has_failed,
    }
    counted = update(fixes).filter_by(lesson_id=fix.lesson_id)
    change.connection.execute(counted.values(**record, **fix.exposure.plus(met)._asdict()))
    if is_found or not (has_worked or has_failed):
        return []
    summary = f"it has worked in {record['worked']} of the {record['worked'] + record['failed']} runs that followed it"
    outcome = "worked" if has_worked else "failed"
    if has_failed and fix.status == LessonStatus.ACTIVE and is_discredited(**record):
        lesson, reason = load(change, fix.lesson_id), f"it failed again, and {summary}"
        outcome = "retired" if retire_or_ask(change, lesson, cause=Cause.UNSUPPORTED, reason=reason) else outcome
    return [Decision(mined.completion.id, STEP, outcome, f"The goal followed this fix, and {summary}.", fix.name)]


def _open_offers(change: Change, goal: GoalCompleted) -> dict[int, int]:
    """Return the lesson of each offer that this goal answers: those to its session, or else to its agent."""
    whose = {"namespace": change.namespace, "agent": goal.agent, "session": session_of(goal)}
    offers = change.connection.execute(_OPEN_OFFERS, {**whose, "project": project_of(goal)})
    return {row.id: row.lesson_id for row in offers}


def _close_offers(change: Change, offer_ids: Sequence[int], trial: Trial | None) -> None:
    worked = {Trial.WORKED: True, Trial.FAILED: False}.get(trial or Trial.UNCLEAR)
    closing = update(fix_offers).where(fix_offers.c.id.in_(offer_ids))
    change.connection.execute(closing.values(followed=trial is not None, worked=worked))


def _source_of(change: Change, completion: Stored[GoalCompleted]) -> dict[str, object]:
    where = {"namespace": change.namespace, "project": project_of(completion.message)}
    return {**where, "message_id": completion.id, "at": completion.at, "session": session_of(completion.message)}


def _log_failures(change: Change, mined: Mined, before: Sequence[KnownFix]) -> None:
    """Store each of a goal's failed calls, with what was known of it by then."""
    run, project = mined.run, project_of(mined.completion.message)
    failed = [(call, call.error) for place in run.failures if (call := run.calls[place]).error]
    if not failed:
        return
    earlier = select(failed_calls.c.id).filter_by(namespace=change.namespace, project=project).limit(1)
    keys = {key_of(error.signature) for _, error in failed}
    seen = {key for key in keys if change.connection.scalar(earlier.filter_by(signature_key=key))}
    rows = [
        {
            **_source_of(change, mined.completion),
            "signature_key": key_of(error.signature),
            "is_repeat": key_of(error.signature) in seen,
            "fix_id": _best_fix(before, error),
            "action": next((it.action for it in suspects(call, error)), call.tool)[:200].replace("\0", ""),
            "error": error.quote,
        }
        for call, error in failed
    ]
    change.connection.execute(insert(failed_calls), rows)


def _best_fix(fixes_known: Sequence[KnownFix], error: Error) -> int | None:
    active = (it for it in fixes_known if it.status == LessonStatus.ACTIVE and error.is_like(it.error))
    best = max(active, key=lambda it: it.worked - it.failed, default=None)
    return best.lesson_id if best else None
