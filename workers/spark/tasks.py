"""The tasks that each completion runs, and the rotation of the questions."""

from collections.abc import Sequence
from functools import partial

from hotwash.findings import Finding, Findings
from workers.activity.recording import record_activity
from workers.agents import profiles
from workers.agents.journal import JournalLine, write_journal
from workers.delivery.jobs import NewJob, enqueue
from workers.delivery.kinds import CONSULT_MODEL, IMMEDIATE_LEARNING, ROTATE_QUESTIONS, SPARK_CHECK
from workers.delivery.runner import Batch, Effects, Hopeless, handles
from workers.delivery.sentinel import set_sentinels
from workers.delivery.trail import Decision, record_decisions
from workers.hypotheses.proposing import saturated_categories
from workers.judgement.consult import consult
from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.replies import UnusableReply
from workers.judgement.words import is_placeholder
from workers.lessons import bank
from workers.lessons.drafts import Judge, effective_class, from_model, offered_lessons
from workers.lessons.queries import latest_in_category
from workers.lessons.usefulness import briefed_lessons, record_outcomes
from workers.spark import bookkeeping
from workers.spark.check import Checker, Run, Source, load_run, questions_for
from workers.spark.completions import GOAL, Completion, as_completions, completions_in
from workers.spark.handlers.memory import record_pattern_outcomes
from workers.spark.local_answers import local_answers
from workers.spark.model_answers import MAX_KNOWN_LESSONS, Background, read_findings, spark_prompt
from workers.spark.questions import load_questions, rotation, save_questions
from workers.store.transactions import Change


def _jobs_for(batch: Batch, completions: Sequence[Completion]) -> list[NewJob]:
    return [NewJob(batch.namespace, completion.id, completion.message.goal_id) for completion in completions]


def _embedder(batch: Batch) -> Embedder | None:
    return embedding_model(batch.backend.settings.embedding_model).get()


def _by_name(findings: Findings) -> dict[str, Sequence[Finding]]:
    given = {name: found for name, found in findings if isinstance(found, list) and name in Findings.model_fields}
    real = {
        name: [it for it in found if getattr(it, "id", None) or not is_placeholder(it.text)]
        for name, found in (findings.answers | given).items()
        if name not in ("lessons", "pattern_outcomes", "set_aside")
    }
    return {name: found for name, found in real.items() if found}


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

    def effects(change: Change) -> None:
        decisions = [*bank.deposit(change, candidates), *empty, *record_outcomes(change, completions)]
        record_decisions(change.connection, decisions)
        record_activity(change, stored, zone=batch.backend.settings.zone)
        enqueue(change.connection, SPARK_CHECK, _jobs_for(batch, completions))

    return effects


def _own_sources(batch: Batch, completion: Completion) -> list[Source]:
    goal = completion.message
    is_read = completion.type == GOAL and effective_class(goal) != "routine"
    local = local_answers(goal, watched_paths=batch.backend.settings.watched_paths) if is_read else {}
    own = _by_name(goal.findings)
    embedder = _embedder(batch) if own or any(local.values()) else None
    return [Source.of(Judge.AGENT, own, embedder), Source.of(Judge.LOCAL, local, embedder)]


@handles(SPARK_CHECK)
def spark_check(batch: Batch) -> Effects:
    settings, completions = batch.backend.settings, completions_in(batch)
    sources = [_own_sources(batch, completion) for completion in completions]
    thoughtful = [completion for completion in completions if effective_class(completion.message) != "routine"]

    def effects(change: Change) -> None:
        checker = Checker(change, settings)
        checker.decisions += bookkeeping.keep_books(change, settings, completions)
        # An agent's streak is answered by its first completion here that is asked anything.
        firsts = {it.message.agent: it.id for it in reversed(thoughtful) if it.type == GOAL}
        misaligned = {message_id for agent, message_id in firsts.items() if profiles.consume_streak(change, agent)}
        for completion, consulted in zip(completions, sources, strict=True):
            run = Run(is_misaligned=completion.id in misaligned)
            checker.check(completion, run, consulted)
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

    return effects


@handles(CONSULT_MODEL)
def consult_model(batch: Batch) -> Effects:
    """A job of its own, so that a model which is slow, down or out of budget delays nothing that needs none."""
    settings, namespace, [completion] = batch.backend.settings, batch.namespace, completions_in(batch)
    goal = completion.message
    if not settings.llm:
        return lambda change: record_decisions(
            change.connection, [Decision(completion.id, "model", "skipped", "HOTWASH_LLM is no longer set.")]
        )
    with batch.backend.store.read() as connection:
        run = load_run(connection, completion.id)
        # The questions of an escalation go along, as it is not yet known whether there will be one.
        questions = questions_for(completion, load_questions(connection, namespace), run, escalated=True)
        [briefed], agent = (
            briefed_lessons(connection, namespace, [goal]),
            profiles.profile(connection, namespace, goal.agent),
        )
        nearby = latest_in_category(
            connection, namespace, goal.category, apart_from=completion.id, limit=MAX_KNOWN_LESSONS
        )
        background = Background(
            briefed | nearby,
            agent.purpose,
            agent.program,
            saturated_categories(connection, namespace),
            run.is_misaligned,
        )
    prompt = spark_prompt(goal, questions, background)
    try:
        findings, dropped = consult(
            batch, prompt, lambda reply, last: read_findings(reply, questions, is_last_chance=last), topic="spark"
        )
    except UnusableReply as error:
        raise Hopeless(f"the language model's reply cannot be used: {error}") from None
    embedder, answers = _embedder(batch), _by_name(findings)
    source = Source.of(Judge.MODEL, {question.name: answers.get(question.name, []) for question in questions}, embedder)
    drafts = from_model(findings.lessons, goal, list(briefed.values()))
    candidates = [bank.prepare(completion, draft, embedder) for draft in drafts]

    def effects(change: Change) -> None:
        checker, run = Checker(change, settings), load_run(change.connection, completion.id)
        checker.decisions += [Decision(completion.id, "model", "dropped an answer", problem) for problem in dropped]
        checker.decisions += bank.prefer_models_lessons(change, completion.id, candidates)
        checker.decisions += bank.deposit(change, candidates) or [
            Decision(completion.id, "model", "no lesson", "It found no new one.")
        ]
        checker.check(completion, run, [source])
        if run.is_misaligned:
            checker.decisions.append(bookkeeping.answer_misalignment(change, settings, completion, run))
        checker.finish()

    return effects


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
