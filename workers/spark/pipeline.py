"""The three steps that a completion goes through, in order. Each is a job, and queues the next in its own commit.

1. `immediate_learning` banks the lessons that need no language model.
2. `spark_check` answers the spark questions from the agent's findings and by local rules.
3. `consult_model` asks the language model, where there is one.
"""

from workers.activity.recording import record_activity
from workers.deeds import Deed
from workers.delivery.jobs import enqueue
from workers.delivery.kinds import CONSULT_MODEL, IMMEDIATE_LEARNING, SPARK_CHECK
from workers.delivery.runner import Batch, Effects, handles
from workers.delivery.trail import Decision, record_decisions
from workers.judgement.consult import needing_a_reply
from workers.judgement.embeddings import Embedder, embedding_model
from workers.lessons.bank import deposits
from workers.lessons.bank.usefulness import briefed_lessons, record_outcomes
from workers.lessons.conversation.learning import learn_from_turns, relate_to_decisions
from workers.lessons.conversation.turns import hear
from workers.lessons.extract.drafts import offered_lessons
from workers.lessons.fixes.learning import learn_fixes, mine_completion
from workers.lessons.recall.receipt_join import wait_for_receipts
from workers.spark.completions import completions_in, jobs_for, with_what_they_inherit
from workers.spark.consulting import apply_model_findings, ask_the_model
from workers.spark.first_pass import check_completions, has_nothing_to_spark, own_sources
from workers.store.transactions import Change


def _embedder(batch: Batch) -> Embedder | None:
    return embedding_model(batch.backend.settings.embedding_model).get()


@handles(IMMEDIATE_LEARNING)
def immediate_learning(batch: Batch) -> Effects:
    """Bank each completion's lessons, credit the lessons that it was told, and queue its spark check."""
    stored = batch.messages()
    completions = with_what_they_inherit(batch, stored)
    wait_for_receipts(batch.backend.store, completions)
    with batch.backend.store.read() as connection:
        told = briefed_lessons(connection, batch.namespace, [completion.message for completion in completions])
    heard = [hear(it, _embedder(batch)) for it in completions if it.message.conversation]
    rules = {it.completion.id: it.rules for it in heard}
    offers = [
        (it, offered_lessons(it.message, list(briefed.values()), users_rules=rules.get(it.id, ())))
        for it, briefed in zip(completions, told, strict=True)
    ]
    candidates = [
        deposits.prepare(completion, draft, _embedder(batch)) for completion, offer in offers for draft in offer.drafts
    ]
    mined = [mine_completion(it, _embedder(batch)) for it in completions if it.message.steps]
    # With nothing to ask, a second job would cost more than the check itself.
    plain = {it.id: it for it in completions if has_nothing_to_spark(it)}

    def effects(change: Change) -> None:
        decisions = [
            *deposits.deposit(change, candidates),
            *learn_from_turns(change, heard),
            *learn_fixes(change, mined),
        ]
        change.count(Deed.COMPLETION_READ, len(completions))
        relate_to_decisions(change, candidates)
        taught = {it.message_id for it in decisions if it.step == deposits.STEP}
        decisions += [
            Decision(it.id, deposits.STEP, "no lesson", offer.why_none) for it, offer in offers if it.id not in taught
        ]
        record_decisions(change.connection, [*decisions, *record_outcomes(change, completions)])
        record_activity(change, stored, zone=batch.backend.settings.zone)
        enqueue(
            change.connection, SPARK_CHECK, jobs_for(batch.namespace, [it for it in completions if it.id not in plain])
        )
        if plain:
            check_completions(change, batch.backend, [(completion, []) for completion in plain.values()])

    return effects


@handles(SPARK_CHECK)
def spark_check(batch: Batch) -> Effects:
    """Answer the spark questions with no language model, and queue the model's turn."""
    answered = [(completion, own_sources(batch.backend.settings, completion)) for completion in completions_in(batch)]
    return lambda change: check_completions(change, batch.backend, answered)


@handles(CONSULT_MODEL)
def consult_model(batch: Batch) -> Effects:
    """Ask the language model. It is a job of its own, so that a slow or absent model delays nothing else."""
    if not batch.backend.settings.llm:
        skipped = [Decision(it, "model", "skipped", "HOTWASH_LLM is no longer set.") for it in batch.message_ids]
        return lambda change: record_decisions(change.connection, skipped)
    with needing_a_reply():
        found = ask_the_model(batch, _embedder(batch))
    return lambda change: apply_model_findings(change, batch.backend.settings, found)
