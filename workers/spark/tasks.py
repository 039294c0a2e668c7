"""The tasks that each completion runs, and the rotation of the questions."""

from workers.activity.recording import record_activity
from workers.delivery.jobs import enqueue
from workers.delivery.kinds import CONSULT_MODEL, IMMEDIATE_LEARNING, ROTATE_QUESTIONS, SPARK_CHECK
from workers.delivery.runner import Batch, Effects, handles
from workers.delivery.trail import Decision, record_decisions
from workers.judgement.consult import needing_a_reply
from workers.judgement.embeddings import Embedder, embedding_model
from workers.lessons.bank import deposits
from workers.lessons.bank.usefulness import briefed_lessons, record_outcomes
from workers.lessons.extract.drafts import offered_lessons
from workers.spark.completions import as_completions, completions_in, jobs_for
from workers.spark.consulting import apply_model_findings, ask_the_model
from workers.spark.first_pass import check_completions, has_nothing_to_spark, own_sources
from workers.spark.questions import rotate
from workers.store.transactions import Change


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
        deposits.prepare(completion, draft, _embedder(batch)) for completion, offer in offers for draft in offer.drafts
    ]
    empty = [Decision(it.id, deposits.STEP, "no lesson", offer.why_none) for it, offer in offers if not offer.drafts]
    # With nothing to ask, a second job would cost more than the check itself.
    plain = {it.id: it for it in completions if has_nothing_to_spark(it)}

    def effects(change: Change) -> None:
        decisions = [*deposits.deposit(change, candidates), *empty, *record_outcomes(change, completions)]
        record_decisions(change.connection, decisions)
        record_activity(change, stored, zone=batch.backend.settings.zone)
        enqueue(
            change.connection, SPARK_CHECK, jobs_for(batch.namespace, [it for it in completions if it.id not in plain])
        )
        if plain:
            check_completions(change, batch.backend, [(completion, []) for completion in plain.values()])

    return effects


@handles(SPARK_CHECK)
def spark_check(batch: Batch) -> Effects:
    answered = [(completion, own_sources(batch.backend.settings, completion)) for completion in completions_in(batch)]
    return lambda change: check_completions(change, batch.backend, answered)


@handles(CONSULT_MODEL)
def consult_model(batch: Batch) -> Effects:
    """A job of its own, so that a model which is slow, down or out of budget delays nothing that needs none."""
    if not batch.backend.settings.llm:
        skipped = [Decision(it, "model", "skipped", "HOTWASH_LLM is no longer set.") for it in batch.message_ids]
        return lambda change: record_decisions(change.connection, skipped)
    with needing_a_reply():
        found = ask_the_model(batch, _embedder(batch))
    return lambda change: apply_model_findings(change, batch.backend.settings, found)


@handles(ROTATE_QUESTIONS)
def rotate_questions(batch: Batch) -> Effects:
    return rotate
