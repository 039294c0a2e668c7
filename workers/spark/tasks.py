"""The two tasks that each completion runs."""

from hotwash.messages import GoalCompleted
from workers.agents.journal import JournalLine, write_journal
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import IMMEDIATE_LEARNING, SPARK_CHECK
from workers.delivery.runner import Batch, Effects, handles
from workers.delivery.sentinel import set_sentinels
from workers.delivery.trail import Decision, record_decisions
from workers.judgement.embeddings import embedding_model
from workers.lessons import bank
from workers.lessons.drafts import effective_class, offered_lessons
from workers.lessons.tasks import queue_embedding
from workers.store.transactions import Change


@handles(IMMEDIATE_LEARNING)
def immediate_learning(batch: Batch) -> Effects:
    offers = [(completion, offered_lessons(completion.message)) for completion in batch.messages(GoalCompleted)]
    model = embedding_model(batch.backend.settings.embedding_model)
    embedder = model.get()
    candidates = [bank.prepare(completion, draft, embedder) for completion, offer in offers for draft in offer.drafts]
    empty = [Decision(it.id, bank.STEP, "no lesson", offer.why_none) for it, offer in offers if not offer.drafts]

    def effects(change: Change) -> None:
        record_decisions(change.connection, [*bank.deposit(change, candidates), *empty])
        enqueue(
            change.connection, SPARK_CHECK, (NewJob(batch.namespace, it.id, it.message.goal_id) for it, _ in offers)
        )
        if candidates and embedder is None and not model.is_off:
            queue_embedding(change)

    return effects


@handles(SPARK_CHECK)
def spark_check(batch: Batch) -> Effects:
    completions = batch.messages(GoalCompleted)
    lines = [
        JournalLine(
            goal.agent, it.id, it.at, "goal", f"{goal.goal_id} {goal.status}; a {effective_class(goal)} outcome."
        )
        for it, goal in ((it, it.message) for it in completions)
    ]

    def effects(change: Change) -> None:
        write_journal(change, lines)
        record_decisions(
            change.connection,
            (Decision(it.id, "spark", "journalled", line.text) for it, line in zip(completions, lines, strict=True)),
        )
        change.after_commit.append(
            lambda: set_sentinels(batch.backend.redis, {it.key: it.content_hash for it in completions})
        )

    return effects
