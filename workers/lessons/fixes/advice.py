"""Tell an agent a fix: at the error, or before a call that has mostly failed. Neither needs a model."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Connection

from hotwash.briefing import CheckRequest, RecalledLesson, Remedy, RemedyLesson, RemedyRequest
from hotwash.experience import MAX_ERROR
from hotwash.redaction import both_ends, redact, redact_json
from workers.lessons.citations import flags_on
from workers.lessons.fixes import known
from workers.lessons.fixes.calls import MAX_CALL_LENGTH, ToolCall
from workers.lessons.fixes.known import KnownFix
from workers.lessons.fixes.record import lacks
from workers.lessons.fixes.wording import as_a_warning, when_to_use, why_it_warns, with_its_record
from workers.lessons.keys import session_key
from workers.lessons.recall.receipt_book import ReceiptBook
from workers.lessons.recall.receipts import FixOffer, Receipt
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import RUNS_TO_AGREE
from workers.lessons.source_goals import source_goals
from workers.store.sql import Revisions, read_revisions
from workers.store.transactions import Store

MAX_AT_AN_ERROR = 2


def remedy(store: Store, receipts: ReceiptBook, request: RemedyRequest) -> Remedy:
    """Return the best fixes for a failed call's very error that its session has not been told, and note the offer."""
    call = ToolCall(request.tool, _masked(request.input), both_ends(request.output, MAX_ERROR), ok=False)
    if not (error := call.error):
        return Remedy(lessons=[])
    session = session_key(request.agent, request.session_id)
    with store.read() as connection:
        if (revisions := read_revisions(connection, request.namespace)).is_hidden:
            return Remedy(lessons=[])
        found = known.for_errors(connection, request.namespace, request.project, [error])
        best = _best_first([it for it in found if it.repair.targets_in(call)])[:MAX_AT_AN_ERROR]
        flags = flags_on(connection, [it.lesson_id for it in best]) if best else {}
    told = receipts.told_to(request.namespace, session) if session and best else set()
    offered = {
        it.lesson_id: RemedyLesson(
            id=it.name,
            text=" Caution: ".join([with_its_record(it.text, runs=it.worked), *flags[it.lesson_id]]),
            runs=it.worked,
        )
        for it in best
        if it.lesson_id not in told
    }
    receipts.keep(*(_offer(request, revisions, lesson_id, it.text, "error") for lesson_id, it in offered.items()))
    if offered and session:
        receipts.keep(
            Receipt(
                namespace=request.namespace,
                revision=revisions.latest,
                agent=request.agent,
                session=session,
                lesson_ids=[*offered],
            )
        )
    return Remedy(lessons=list(offered.values()))


def warn(store: Store, receipts: ReceiptBook, request: CheckRequest) -> list[tuple[int, RecalledLesson]]:
    """Return the warning before a call unless its session has been told that fix, and note the offer."""
    session = session_key(request.agent, request.session_id)
    with store.read() as connection:
        due = warning_before(connection, request)
        if not due or (revisions := read_revisions(connection, request.namespace)).is_hidden:
            return []
    told = receipts.told_to(request.namespace, session) if session else set()
    new = [it for it in due if it[0] not in told]
    receipts.keep(*(_offer(request, revisions, lesson_id, it.text, "before") for lesson_id, it in new))
    return new


def warning_before(connection: Connection, request: CheckRequest) -> list[tuple[int, RecalledLesson]]:
    """Return the best fix for a call that has mostly failed, with its row's id, once two runs agree on it."""
    if not request.tool:
        return []
    call = ToolCall(request.tool, _masked(request.action))
    found = known.for_actions(connection, request.namespace, request.project, {it.action for it in call.invocations})
    agreed = [it for it in found if it.support >= RUNS_TO_AGREE and it.exposure.mostly_fails]
    # A call that has made one of an error's fixes needs none of the others.
    mended = {
        it.signature
        for it in found
        if any(map(it.repair.is_made_in, call.invocations)) and not it.repair.targets_in(call)
    }
    due = _best_first([it for it in agreed if it.signature not in mended and lacks(call, it.repair, it.setting)])[:1]
    goals = source_goals(connection, [it.lesson_id for it in due]) if due else {}
    flags = flags_on(connection, [it.lesson_id for it in due]) if due else {}
    warnings = {it.lesson_id: _as_warning(it, goals[it.lesson_id]) for it in due}
    return [(lesson_id, it.model_copy(update={"flags": flags[lesson_id]})) for lesson_id, it in warnings.items()]


def _offer(
    request: RemedyRequest | CheckRequest,
    revisions: Revisions,
    lesson_id: int,
    text: str,
    moment: Literal["error", "before"],
) -> FixOffer:
    return FixOffer(
        namespace=request.namespace,
        revision=revisions.latest,
        lesson_id=lesson_id,
        agent=request.agent,
        project=request.project,
        session=session_key(request.agent, request.session_id),
        moment=moment,
        length=len(text),
    )


def _masked(given: object) -> object:
    """Mask an input as steps are, so that the two compare."""
    if isinstance(given, str):
        return redact(given) if len(given) <= MAX_CALL_LENGTH else given
    return redact_json(given)


def _best_first(found: Sequence[KnownFix]) -> list[KnownFix]:
    """Rank the active fixes by their record. Where several projects advise one change, it is given once."""
    active = (it for it in found if it.status == LessonStatus.ACTIVE)
    ranked: dict[str, KnownFix] = {}
    for fix in sorted(active, key=lambda it: (it.worked - it.failed, it.last_seen_at), reverse=True):
        ranked.setdefault(fix.repair.key, fix)
    return list(ranked.values())


def _as_warning(fix: KnownFix, goals: list[str]) -> RecalledLesson:
    return RecalledLesson(
        id=fix.name,
        kind="reasoning",
        text=as_a_warning(fix.text),
        when_to_use=when_to_use(fix.repair),
        why=why_it_warns(fix.exposure),
        support=fix.support,
        source_goals=goals,
        project=fix.project,
        last_seen_at=fix.last_seen_at,
    )
