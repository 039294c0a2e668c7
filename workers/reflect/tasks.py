"""Beat's tick, one agent's run, and the language model's part in it."""

from collections.abc import Sequence
from functools import lru_cache

from workers.delivery.backend import Backend
from workers.delivery.job_args import ReflectArgs
from workers.delivery.kinds import JUDGE_CANDIDATES, REFLECT, REFLECT_LOOP
from workers.delivery.runner import Batch, Effects, PermanentFailure, handles
from workers.judgement.consult import consult, needing_a_reply
from workers.judgement.embeddings import embedding_model
from workers.lessons.recall.recaller import Recaller
from workers.reflect.candidates import Candidate
from workers.reflect.ledger import ingest, ledger
from workers.reflect.proposals import micro_approvals
from workers.reflect.proposals.model_review import ModelReview, judge_prompt, read_reviews
from workers.reflect.proposals.submit import Prepared, prepare
from workers.reflect.responses import QUICK_TRIGGERS
from workers.reflect.rows import RunRow, StateRow
from workers.reflect.run import runs, scheduler
from workers.reflect.run.commit import conclude, conclude_held
from workers.reflect.run.survey import Surveyor
from workers.store import clock
from workers.store.transactions import Change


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
    return [prepare(it, batch.namespace, agent, _recaller(batch.backend), embedder) for it in found]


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
        ledger.append(change, run.agent, page.entries)
        runs.amend_state(change, run.agent, noted_id=page.last_id)
        runs.queue(change, run, up_to=up_to)

    return effects


@handles(JUDGE_CANDIDATES)
def judge_candidates(batch: Batch) -> Effects:
    """Ask the language model about the candidates that a run holds, and finish the run.

    While the model is down, or its reply a dead letter, the run holds its candidates.
    """
    run, settings = _its_run(batch, batch.args(JUDGE_CANDIDATES)), batch.backend.settings
    if run.held is None:
        raise PermanentFailure("its reflection holds no candidates")
    held = [Candidate.model_validate(it) for it in run.held]
    reviews: Sequence[ModelReview | None] = [None] * len(held)
    if settings.llm:
        with needing_a_reply():
            reviews = consult(batch, judge_prompt(held), lambda reply, _: read_reviews(reply, len(held)), topic="judge")
    judged = list(zip(_prepare(batch, run.agent, held), reviews, strict=True))
    return lambda change: conclude_held(change, settings, run, judged)
