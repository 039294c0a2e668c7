"""The first pass of the spark check, with the agent's own findings and the local rules."""

from collections.abc import Sequence
from functools import partial

from hotwash.messages import PAST_SESSION
from workers.agents import profiles
from workers.deeds import Deed
from workers.delivery.backend import Backend
from workers.delivery.jobs import enqueue
from workers.delivery.kinds import CONSULT_MODEL
from workers.delivery.sentinel import set_sentinels
from workers.delivery.trail import Decision
from workers.judgement.embeddings import embedding_model
from workers.judgement.judge import Judge
from workers.lessons.conversation.turns import completions_that_taught
from workers.lessons.extract.drafts import effective_class
from workers.settings import Settings
from workers.spark import bookkeeping
from workers.spark.check import Source, SparkChecker, SparkRun, answers_by_name
from workers.spark.completions import GOAL, Completion, jobs_for
from workers.spark.handlers.discoveries import order_discoveries
from workers.spark.handlers.memory import record_pattern_outcomes
from workers.spark.local_answers import local_answers
from workers.store.transactions import Change


def has_nothing_to_spark(completion: Completion) -> bool:
    """Whether a completion is routine and has no findings, so that no question would be asked of it."""
    goal = completion.message
    return completion.type == GOAL and effective_class(goal) == "routine" and not goal.findings.model_fields_set


def own_sources(settings: Settings, completion: Completion) -> list[Source]:
    """Return the answers that need no language model: the agent's own, and those of the local rules."""
    goal = completion.message
    is_read = completion.type == GOAL and effective_class(goal) != "routine"
    # A user who has their agent edit CLAUDE.md wants no goal filed for it, unless they asked for that.
    is_watching = not goal.conversation or "watched_paths" in settings.model_fields_set
    local = local_answers(goal, watched_paths=settings.watched_paths if is_watching else ()) if is_read else {}
    if goal.source == PAST_SESSION:  # Its follow-ups and predictions are stale, and only this one gives lessons.
        local = {name: found for name, found in local.items() if name == "assumptions"}
    own = answers_by_name(goal.findings)
    embedder = embedding_model(settings.embedding_model).get() if own or any(local.values()) else None
    return [Source.of(Judge.AGENT, own, embedder), Source.of(Judge.LOCAL, local, embedder)]


def check_completions(
    change: Change, backend: Backend, answered: Sequence[tuple[Completion, Sequence[Source]]]
) -> None:
    """Pass each completion's answers through the gates, keep its books, and queue the language model's turn."""
    settings, completions = backend.settings, [completion for completion, _ in answered]
    thoughtful = [completion for completion in completions if effective_class(completion.message) != "routine"]
    checker = SparkChecker(change, settings)
    checker.decisions += bookkeeping.keep_books(change, settings, completions)
    # An agent's streak is answered by its first completion here that is asked anything.
    past = {it.id for it in completions if it.message.source == PAST_SESSION}
    firsts = {it.message.agent: it.id for it in reversed(thoughtful) if it.type == GOAL and it.id not in past}
    misaligned = {message_id for agent, message_id in firsts.items() if profiles.consume_streak(change, agent)}
    for completion, sources in answered:
        run = SparkRun(is_misaligned=completion.id in misaligned)
        if sources:
            checker.check(completion, run, sources)
        checker.decisions += order_discoveries(change, completion)
        checker.decisions += record_pattern_outcomes(change, completion)
        checker.journal.append(bookkeeping.journal_line(completion))
        if run.is_misaligned and not settings.llm:
            checker.decisions.append(bookkeeping.answer_misalignment(change, settings, completion, run))
        if settings.llm and completion.id in past:
            checker.decisions.append(Decision(completion.id, "model", "skipped", "It is from a past session."))
    bookkeeping.move_the_queue_on(change, settings, checker.decisions)
    change.count(Deed.COMPLETION_CHECKED, len(completions))
    checker.finish()
    if settings.llm:
        # A turn that used no tool is routine, and may still hold a correction.
        heard = completions_that_taught(change, [it.id for it in completions if it.message.conversation])
        asked = [it for it in completions if it.id in heard or effective_class(it.message) != "routine"]
        enqueue(change.connection, CONSULT_MODEL, jobs_for(change.namespace, [it for it in asked if it.id not in past]))
    change.after_commit.append(partial(set_sentinels, backend.redis, {it.key: it.content_hash for it in completions}))
