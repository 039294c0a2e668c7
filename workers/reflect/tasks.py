"""Beat's tick, one agent's run, and the language model's part in it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from workers.deeds import Deed
from workers.delivery.backend import Backend
from workers.delivery.due_work import Signs, signs_of_work
from workers.delivery.job_args import ReflectArgs
from workers.delivery.kinds import JUDGE_CANDIDATES, REFLECT, REFLECT_LOOP
from workers.delivery.runner import Batch, Deferred, Effects, PermanentFailure, handles
from workers.judgement.consult import consult, needing_a_reply
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.replies import UnusableReply
from workers.lessons.recall.recaller import Recaller
from workers.reflect.candidates import Candidate
from workers.reflect.ledger import ingest, ledger
from workers.reflect.proposals import memory, micro_approvals, open_questions
from workers.reflect.proposals.model_review import ModelReview, judge_prompt, read_reviews
from workers.reflect.proposals.submit import Prepared, prepare
from workers.reflect.responses import QUICK_TRIGGERS
from workers.reflect.rows import RunRow, StateRow
from workers.reflect.run import runs, scheduler
from workers.reflect.run.commit import conclude, conclude_held
from workers.reflect.run.survey import Surveyor, not_offered_lately
from workers.settings import Settings
from workers.store import clock
from workers.store.transactions import Change


@signs_of_work(REFLECT_LOOP)
def _has_something_due(settings: Settings, now: datetime) -> Signs:
    yield micro_approvals.needs_following_up(now)
    if settings.reflect_days:
        yield from scheduler.signs_of_due_runs(settings, now)


@handles(REFLECT_LOOP)
def reflect_loop(batch: Batch) -> Effects:
    """On beat's tick, remind of or expire open questions, and start the runs that are due."""
    settings = batch.backend.settings

    def effects(change: Change) -> None:
        micro_approvals.follow_up(change)
        if settings.reflect_days:
            scheduler.start_due_runs(change, settings)

    return effects


@lru_cache(maxsize=1)
def _recaller(backend: Backend) -> Recaller:
    return Recaller(backend.store, backend.settings)


def _prepare(batch: Batch, agent: str, found: Sequence[Candidate]) -> list[Prepared]:
    embedder = embedding_model(batch.backend.settings.embedding_model).get() if found else None
    prepared = [prepare(it, batch.namespace, agent, _recaller(batch.backend), embedder) for it in found]
    return [_with_its_lesson(batch, it, embedder) if it.candidate.lesson else it for it in prepared]


def _with_its_lesson(batch: Batch, it: Prepared, embedder: Embedder | None) -> Prepared:
    with batch.backend.store.read() as connection:
        sources = memory.sources_of(connection, it.candidate)
        has_lesson = it.has_lesson or memory.have_taught(connection, sources)
    return replace(it, has_lesson=has_lesson, deposits=memory.prepare_lesson(it.candidate, sources, embedder))


def _its_run(batch: Batch, args: ReflectArgs) -> RunRow:
    if args.run is None:
        raise PermanentFailure("it names no reflection")
    with batch.backend.store.read() as connection:
        return runs.find(connection, batch.namespace, args.run)


@handles(REFLECT)
def reflect(batch: Batch) -> Effects:
    """Do the next step of an agent's run, or start a quick run where the job names only the agent.

    First the ledger catches up, in as many jobs as that takes. Then one job reflects.
    """
    args, settings, now = batch.args(REFLECT), batch.backend.settings, clock.now()
    if (agent := args.agent) is not None:
        return lambda change: scheduler.start_after_routine(change, agent)
    run = _its_run(batch, args)
    with batch.backend.store.read() as connection:
        [state] = runs.load_states(connection, batch.namespace, agent=run.agent)
    # Fixed at the start, or a busy agent's run would never catch up.
    up_to = state.latest_id if args.up_to is None else args.up_to
    if state.noted_id < up_to:
        return _note_a_page(batch, run, state, up_to)
    with batch.backend.store.read() as connection:
        surveyor = Surveyor(connection, state, settings, now)
        found = surveyor.quick() if run.trigger in QUICK_TRIGGERS else surveyor.full()
    prepared = _prepare(batch, run.agent, found.candidates)
    return lambda change: conclude(change, settings, run, state, found, prepared)


def _note_a_page(batch: Batch, run: RunRow, state: StateRow, up_to: int) -> Effects:
    page = ingest.next_page(batch, run.agent, after=state.noted_id, up_to=up_to, now=clock.now())

    def effects(change: Change) -> None:
        change.count(Deed.REFLECTION_ADVANCED)
        ledger.append(change, run.agent, page.entries)
        runs.amend_state(change, run.agent, noted_id=page.last_id)
        runs.queue(change, run, up_to=up_to)

    return effects


@handles(JUDGE_CANDIDATES)
def judge_candidates(batch: Batch) -> Effects:
    """Ask the language model about the candidates that a run holds, then the open questions, and finish the run.

    While the model is down, or its reply a dead letter, the run holds its candidates.
    """
    run, settings = _its_run(batch, batch.args(JUDGE_CANDIDATES)), batch.backend.settings
    if run.held is None:
        raise PermanentFailure("its reflection holds no candidates")
    held = [Candidate.model_validate(it) for it in run.held]
    reviews: Sequence[ModelReview | None] = [None] * len(held)
    if settings.llm and held:
        with needing_a_reply():
            reviews = consult(batch, judge_prompt(held), lambda reply, _: read_reviews(reply, len(held)), topic="judge")
    judged = list(zip(_prepare(batch, run.agent, held), reviews, strict=True))
    answers, notes = _ask_open_questions(batch, run)
    prepared = _prepare(batch, run.agent, answers)
    return lambda change: conclude_held(change, settings, run, judged, prepared, notes)


def _ask_open_questions(batch: Batch, run: RunRow) -> tuple[list[Candidate], list[str]]:
    """Return the language model's answers as candidates, or else a note that says why there are none.

    The run never waits for them, since the next one asks about the same work.
    """
    settings = batch.backend.settings
    if not settings.llm or "compute" not in run.details["phases"]:
        return [], []
    with batch.backend.store.read() as connection:
        [state] = runs.load_states(connection, batch.namespace, agent=run.agent)
        dossier = Surveyor(connection, state, settings, clock.now()).dossier()
    if not dossier.is_worth_asking:
        return [], []
    try:
        answers = consult(batch, open_questions.questions_prompt(dossier), open_questions.read_answers, topic="open")
    except Deferred as error:
        return [], [f"The open questions were not asked, as they would have had to wait for {error}."]
    except UnusableReply:
        return [], ["The language model gave no usable answer to the open questions."]
    found = [open_questions.as_candidate(it, dossier) for it in answers]
    with batch.backend.store.read() as connection:
        return not_offered_lately(connection, state, found, now=clock.now()), []
