"""Compare new lessons with their nearest neighbours, soon after they are stored, and merge or contest them."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

from sqlalchemy import Connection, func, select

from workers.delivery.runner import Batch, Deferred
from workers.judgement.consult import WaitsForModel, consult
from workers.judgement.entailment import entailment_model
from workers.judgement.replies import UnusableReply
from workers.judgement.words import digest
from workers.lessons.bank.apart import are_kept_apart
from workers.lessons.bank.conflicts import decide_conflict
from workers.lessons.bank.origins import files_of, lessons_in
from workers.lessons.bank.protection import may_overturn, may_restate
from workers.lessons.dedupe.comparison import NEIGHBOUR_COSINE, Pair, PairVerdict
from workers.lessons.dedupe.neighbours import Neighbourhood
from workers.lessons.dedupe.pair_judges import PAIRS_PER_PROMPT, judge_locally, pairs_prompt, read_verdicts
from workers.lessons.dedupe.rivals import ask_about_conflict, ask_about_duplicate
from workers.lessons.lifecycle import amend, is_struck_out, load, merge, survivor_of
from workers.lessons.recall.followers import Followers
from workers.lessons.responses import LessonStatus
from workers.lessons.rows import LessonRow
from workers.lessons.tables import lessons, passages
from workers.store.rows import all_of
from workers.store.transactions import Change, Store

LESSONS_PER_JOB = 20
NEIGHBOURS = 3
LOCAL, MODEL = "local entailment", "the language model"
IS_UNSETTLED = ~lessons.c.settled & (lessons.c.status == LessonStatus.ACTIVE)

# The entailment model runs on one thread a pair, and without Python's lock.
_PAIRS_AT_ONCE = min(os.cpu_count() or 1, 4)

_neighbourhoods: defaultdict[tuple[Store, str], Followers[Neighbourhood]] = defaultdict(Followers)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NeighbourPair:
    """A new lesson and one of its nearest neighbours, which are to be compared."""

    new_id: int
    other_id: int
    pair: Pair


@dataclass(frozen=True)
class PairRuling:
    """The verdict on two neighbours, whether it is plain enough to hide one, and who gave it."""

    comparison: NeighbourPair
    verdict: PairVerdict
    is_plain: bool
    judge: str


def count_unsettled(connection: Connection, namespace: str) -> int:
    """Count the active lessons that have yet to be compared with their neighbours."""
    return connection.execute(select(func.count()).where(lessons.c.namespace == namespace, IS_UNSETTLED)).scalar_one()


def find_comparisons(batch: Batch, fingerprint: str) -> tuple[list[int], list[NeighbourPair]]:
    """Return the ids of the next lessons that have vectors and are not yet compared, and the pairs to judge."""
    store, namespace = batch.backend.store, batch.namespace
    has_vectors = select(passages.c.id).where(
        passages.c.lesson_id == lessons.c.id, passages.c.embedded_by + "" == fingerprint
    )
    not_compared = select(lessons).where(lessons.c.namespace == namespace, IS_UNSETTLED, has_vectors.exists())
    with _neighbourhoods[store, fingerprint].holding(namespace) as slot, store.read() as connection:
        new = all_of(LessonRow, connection.execute(not_compared.order_by(lessons.c.id).limit(LESSONS_PER_JOB)))
        if not new:
            return [], []
        nearby = slot.current(connection, partial(Neighbourhood, namespace, fingerprint))
        earlier: dict[int, str] = {}
        found = []
        # A file's author meant each of its rules, so they are not compared with each other.
        in_the_same_files = cache(partial(lessons_in, connection, namespace))
        for lesson in new:
            apart = in_the_same_files(files_of(connection, lesson.id)) if lesson.origin_file else set()
            nearest = nearby.nearest(
                lesson.id, audience=lesson.audience, also=earlier, floor=NEIGHBOUR_COSINE, count=NEIGHBOURS, apart=apart
            )
            found += [(lesson, other_id, cosine) for other_id, cosine in nearest]
            earlier[lesson.id] = lesson.audience
        wanted = select(lessons.c.id, lessons.c.text).where(lessons.c.id.in_({other_id for _, other_id, _ in found}))
        texts = {row.id: row.text for row in connection.execute(wanted)}
    return list(earlier), [
        NeighbourPair(it.id, other, Pair(it.text, texts[other], cosine)) for it, other, cosine in found
    ]


def rule_on(batch: Batch, comparisons: Sequence[NeighbourPair]) -> list[PairRuling]:
    """Judge each pair by the language model, or by local entailment where that gives no verdict or is long away."""
    rulings: list[PairRuling] = []
    for start in range(0, len(comparisons), PAIRS_PER_PROMPT):
        some = comparisons[start : start + PAIRS_PER_PROMPT]
        rulings += (batch.backend.settings.llm and _ask_the_model(batch, some)) or _ask_locally(batch, some)
    return rulings


def _ask_the_model(batch: Batch, comparisons: Sequence[NeighbourPair]) -> list[PairRuling]:
    pairs = [it.pair for it in comparisons]
    prompt = pairs_prompt(pairs)
    try:
        verdicts = consult(batch, prompt, lambda reply, _: read_verdicts(reply, pairs), topic=digest(prompt.data))
    except WaitsForModel as error:
        if not error.is_lasting:
            raise
        return []
    except UnusableReply as error:  # `status` counts it. One bad reply must not stop deduplication.
        _log.warning("The language model's verdicts cannot be used, so local entailment decides: %s", error)
        return []
    return [
        PairRuling(it, verdict, is_plain=True, judge=MODEL) for it, verdict in zip(comparisons, verdicts, strict=True)
    ]


def _ask_locally(batch: Batch, comparisons: Sequence[NeighbourPair]) -> list[PairRuling]:
    model = entailment_model(batch.backend.settings.entailment_model)
    entailer = model.get()
    if entailer is None and not model.is_off:
        raise Deferred(f"the entailment model: {model.problem}", seconds=5)
    with ThreadPoolExecutor(_PAIRS_AT_ONCE) as threads:
        return list(threads.map(lambda it: PairRuling(it, *judge_locally(it.pair, entailer), LOCAL), comparisons))


def apply_rulings(change: Change, new_ids: Sequence[int], rulings: Sequence[PairRuling]) -> None:
    """Merge the duplicates, decide the contradictions, and mark the new lessons as compared.

    Duplicates go first, so that a contradiction is decided on the whole support of each side. The operator is asked
    about what is not plain, if both lessons are still active after that.
    """
    for ruling in sorted(rulings, key=lambda it: (not it.is_plain, it.verdict is not PairVerdict.DUPLICATE)):
        if ruling.verdict is PairVerdict.DISTINCT:
            continue
        # Either may have changed since it was judged.
        judged = ruling.comparison.new_id, ruling.comparison.other_id
        new, other = (survivor_of(change, load(change, it)) for it in judged)
        if new.id == other.id or new.status != LessonStatus.ACTIVE or new.audience != other.audience:
            continue
        if are_kept_apart(change, new.id, other.id):
            continue
        if (files := files_of(change.connection, new.id)) and files & files_of(change.connection, other.id):
            continue
        if not ruling.is_plain:
            if (new.id, other.id) == judged and other.status == LessonStatus.ACTIVE:
                ask = ask_about_duplicate if ruling.verdict is PairVerdict.DUPLICATE else ask_about_conflict
                ask(change, new, other)
        elif other.status != LessonStatus.ACTIVE:
            is_unapproved_twin = ruling.verdict is PairVerdict.DUPLICATE and may_overturn(new)
            if is_unapproved_twin and is_struck_out(other) and new.id == ruling.comparison.new_id:
                merge(change, new, other, judge=ruling.judge)
        elif ruling.verdict is PairVerdict.CONTRADICTION:
            decide_conflict(change, new, other, is_certain=ruling.judge == MODEL, judge=ruling.judge)
        elif new.id == ruling.comparison.new_id:  # Two lessons are not joined only through a third.
            survivor, duplicate = sorted((new, other), key=_precedence)
            if may_restate(duplicate):
                merge(change, duplicate, survivor, judge=ruling.judge)
    for lesson_id in new_ids:
        amend(change, lesson_id, settled=True)


def _precedence(lesson: LessonRow) -> tuple[int, ...]:
    """Order two duplicates, the survivor first. A guardrail outlives its story, so that `check` still finds it."""
    return -lesson.backing, lesson.kind != "guardrail", lesson.id
