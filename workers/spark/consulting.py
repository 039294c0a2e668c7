"""The second pass of the spark check: ask the language model about a batch of completions, and apply what it says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy import Connection

from hotwash.experience import project_of
from hotwash.findings import Findings
from workers.agents.profiles import self_description
from workers.deeds import Deed
from workers.delivery.runner import Batch
from workers.delivery.trail import Decision
from workers.hypotheses.create.from_spark import saturated_categories
from workers.judgement.consult import Inquiry, consult_for_each
from workers.judgement.embeddings import Embedder
from workers.judgement.judge import Judge
from workers.lessons.bank import deposits
from workers.lessons.bank.model_override import prefer_models_lessons
from workers.lessons.bank.usefulness import briefed_lessons
from workers.lessons.conversation.learning import relate_to_decisions
from workers.lessons.conversation.turns import said_earlier_in_its_task
from workers.lessons.extract.drafts import from_model
from workers.lessons.passages import embedded_situations
from workers.lessons.queries import latest_in_category
from workers.settings import Settings
from workers.spark import bookkeeping
from workers.spark.check import Source, SparkChecker, answers_by_name, load_runs, questions_for
from workers.spark.completions import Completion, completions_in
from workers.spark.model_answers import MAX_KNOWN_LESSONS, Background, read_findings, spark_prompt
from workers.spark.questions import Question, load_questions
from workers.store.transactions import Change


@dataclass(frozen=True)
class _Case:
    completion: Completion
    questions: list[Question]
    background: Background
    briefed: list[str]

    def inquiry(self) -> Inquiry[tuple[Findings, list[str]]]:
        prompt = spark_prompt(self.completion.message, self.questions, self.background)
        return Inquiry(prompt, lambda reply, last: read_findings(reply, self.questions, is_last_chance=last))


@dataclass(frozen=True)
class ModelFindings:
    """What the language model said about one completion."""

    completion: Completion
    answers: Source
    lessons: list[deposits.PreparedLesson]
    dropped: list[str]
    """What was wrong with the answers that could not be read."""


def _cases(connection: Connection, namespace: str, completions: Sequence[Completion]) -> dict[int, _Case]:
    known, saturated = load_questions(connection, namespace), saturated_categories(connection, namespace)
    runs = load_runs(connection, [it.id for it in completions])
    told = briefed_lessons(connection, namespace, [it.message for it in completions])
    described = cache(lambda agent: self_description(connection, namespace, agent))
    cases = {}
    for it, briefed in zip(completions, told, strict=True):
        goal, run = it.message, runs[it.id]
        nearby = latest_in_category(
            connection, namespace, goal.category, project=project_of(goal), apart_from=it.id, limit=MAX_KNOWN_LESSONS
        )
        purpose, program = described(goal.agent)
        earlier = said_earlier_in_its_task(connection, it) if goal.conversation else []
        background = Background(briefed | nearby, purpose, program, saturated, run.is_misaligned, earlier)
        # The questions of an escalation go along, as it is not yet known whether there will be one.
        asked = [question for question in questions_for(it, known, run, escalated=True) if not question.agent_only]
        cases[it.id] = _Case(it, asked, background, list(briefed.values()))
    return cases


def ask_the_model(batch: Batch, embedder: Embedder | None) -> list[ModelFindings]:
    """Put each completion of a batch to the language model, and prepare what it found."""
    completions = completions_in(batch)
    with batch.backend.store.read() as connection:
        by_message = _cases(connection, batch.namespace, completions)
        situations = embedded_situations(connection, batch.message_ids, embedder)
    cases = {job.id: by_message[job.message_id] for job in batch.jobs if job.message_id}
    replies = consult_for_each(batch, {job_id: case.inquiry() for job_id, case in cases.items()}, topic="spark")
    found = []
    for job_id, case in cases.items():
        findings, dropped = replies[job_id]
        given = answers_by_name(findings)
        answers = Source.of(Judge.MODEL, {it.name: given.get(it.name, []) for it in case.questions}, embedder)
        drafts = from_model(findings.lessons, case.completion.message, case.briefed)
        lessons = [deposits.prepare(case.completion, draft, embedder, situations) for draft in drafts]
        found.append(ModelFindings(case.completion, answers, lessons, dropped))
    return found


def apply_model_findings(change: Change, settings: Settings, found: Sequence[ModelFindings]) -> None:
    """Bank the language model's lessons, and pass its other answers through the gates."""
    checker, runs = SparkChecker(change, settings), load_runs(change.connection, [it.completion.id for it in found])
    for it in found:
        checker.decisions += [Decision(it.completion.id, "model", "dropped an answer", why) for why in it.dropped]
        if not it.lessons:
            checker.decisions.append(Decision(it.completion.id, "model", "no lesson", "It found no new one."))
    lessons = [lesson for it in found for lesson in it.lessons]
    checker.decisions += prefer_models_lessons(change, lessons)
    checker.decisions += deposits.deposit(change, lessons)
    relate_to_decisions(change, lessons)
    for it in found:
        run = runs[it.completion.id]
        checker.check(it.completion, run, [it.answers])
        if run.is_misaligned:
            checker.decisions.append(bookkeeping.answer_misalignment(change, settings, it.completion, run))
    change.count(Deed.COMPLETION_PUT_TO_MODEL, len(found))
    checker.finish()
