"""The tasks that each completion runs, and the rotation of the questions."""

from collections.abc import Sequence
from functools import partial

from workers.activity.recording import record_activity
from workers.agents import profiles
from workers.agents.journal import JournalLine, write_journal
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import CONSULT_MODEL, IMMEDIATE_LEARNING, ROTATE_QUESTIONS, SPARK_CHECK
from workers.delivery.runner import Batch, Effects, Hopeless, handles
from workers.delivery.sentinel import set_sentinels
from workers.delivery.trail import Decision, record_decisions
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.replies import UnusableReply
from workers.lessons import bank
from workers.lessons.drafts import Judge, effective_class, offered_lessons
from workers.lessons.usefulness import briefed_lessons, record_outcomes
from workers.spark import bookkeeping
from workers.spark.check import Checker, Run, Source, answers_by_name
from workers.spark.completions import GOAL, Completion, as_completions, completions_in
from workers.spark.consulting import apply_opinions, ask_the_model
from workers.spark.handlers.memory import record_pattern_outcomes
from workers.spark.local_answers import local_answers
from workers.spark.questions import load_questions, rotation, save_questions
from workers.store.transactions import Change


def _jobs_for(batch: Batch, completions: Sequence[Completion]) -> list[NewJob]:
    return [NewJob(batch.namespace, completion.id, completion.message.goal_id) for completion in completions]


def _embedder(batch: Batch) -> Embedder | None:
    return embedding_model(batch.backend.settings.embedding_model).get()


@handles(IMMEDIATE_LEARNING)
def immediate_learning(batch: Batch) -> Effects:
    stored = batch.messages()
    completions = as_completions(stored)
    with batch.backend.store.read() as connection:
        told = briefed_lessons(connection, batch.namespace, [completion.message for completion in completions])
    offers = [
        (it, offered_lessons(it.message, list(briefed.values()))) for it, briefed in zip(completions, told, strict=True)
    ]
    candidates = [
        bank.prepare(completion, draft, _embedder(batch)) for completion, offer in offers for draft in offer.drafts
    ]
    empty = [Decision(it.id, bank.STEP, "no lesson", offer.why_none) for it, offer in offers if not offer.drafts]

    # With nothing to ask, a second job would cost more than the check itself.
    plain = {it.id: it for it in completions if _has_nothing_to_spark(it)}

    def effects(change: Change) -> None:
        decisions = [*bank.deposit(change, candidates), *empty, *record_outcomes(change, completions)]
        record_decisions(change.connection, decisions)
        record_activity(change, stored, zone=batch.backend.settings.zone)
        enqueue(change.connection, SPARK_CHECK, _jobs_for(batch, [it for it in completions if it.id not in plain]))
        if plain:
            _check(change, batch, [(completion, []) for completion in plain.values()])

    return effects


def _has_nothing_to_spark(completion: Completion) -> bool:
    goal = completion.message
    return completion.type == GOAL and effective_class(goal) == "routine" and not goal.findings.model_fields_set


def _own_sources(batch: Batch, completion: Completion) -> list[Source]:
    goal = completion.message
    is_read = completion.type == GOAL and effective_class(goal) != "routine"
    local = local_answers(goal, watched_paths=batch.backend.settings.watched_paths) if is_read else {}
    own = answers_by_name(goal.findings)
    embedder = _embedder(batch) if own or any(local.values()) else None
    return [Source.of(Judge.AGENT, own, embedder), Source.of(Judge.LOCAL, local, embedder)]


@handles(SPARK_CHECK)
def spark_check(batch: Batch) -> Effects:
    answered = [(completion, _own_sources(batch, completion)) for completion in completions_in(batch)]
    return lambda change: _check(change, batch, answered)


def _check(change: Change, batch: Batch, answered: Sequence[tuple[Completion, Sequence[Source]]]) -> None:
    settings, completions = batch.backend.settings, [completion for completion, _ in answered]
    thoughtful = [completion for completion in completions if effective_class(completion.message) != "routine"]
    checker = Checker(change, settings)
    checker.decisions += bookkeeping.keep_books(change, settings, completions)
    # An agent's streak is answered by its first completion here that is asked anything.
    firsts = {it.message.agent: it.id for it in reversed(thoughtful) if it.type == GOAL}
    misaligned = {message_id for agent, message_id in firsts.items() if profiles.consume_streak(change, agent)}
    for completion, sources in answered:
        run = Run(is_misaligned=completion.id in misaligned)
        if sources:
            checker.check(completion, run, sources)
        checker.decisions += record_pattern_outcomes(change, completion)
        checker.journal.append(bookkeeping.journal_line(completion))
        if run.is_misaligned and not settings.llm:
            checker.decisions.append(bookkeeping.answer_misalignment(change, settings, completion, run))
    checker.finish()
    if settings.llm:
        enqueue(change.connection, CONSULT_MODEL, _jobs_for(batch, thoughtful))
    change.after_commit.append(
        partial(set_sentinels, batch.backend.redis, {it.key: it.content_hash for it in completions})
    )


@handles(CONSULT_MODEL)
def consult_model(batch: Batch) -> Effects:
    """A job of its own, so that a model which is slow, down or out of budget delays nothing that needs none."""
    if not batch.backend.settings.llm:
        skipped = [Decision(it, "model", "skipped", "HOTWASH_LLM is no longer set.") for it in batch.message_ids]
        return lambda change: record_decisions(change.connection, skipped)
    try:
        opinions = ask_the_model(batch, _embedder(batch))
    except UnusableReply as error:
        raise Hopeless(f"the language model's reply cannot be used: {error}") from None
    return lambda change: apply_opinions(change, batch.backend.settings, opinions)


@handles(ROTATE_QUESTIONS)
def rotate_questions(batch: Batch) -> Effects:
    def effects(change: Change) -> None:
        changed = rotation(load_questions(change.connection, batch.namespace))
        save_questions(change, changed)
        texts = [
            f"{it.id} ({it.name}) is now {it.status}, after {it.sparks} sparks in {it.asks} asks." for it in changed
        ]
        agents = profiles.agent_names(change.connection, batch.namespace) if texts else []
        write_journal(
            change,
            (
                JournalLine(agent, None, change.now, "question_rotated", text, True)
                for agent in agents
                for text in texts
            ),
        )

    return effects
