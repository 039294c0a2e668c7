"""The spark check: put a completion's questions to the sources, and hand each answer to its handler.

It runs once with the agent's own findings and the local rules, and once more with a language model's, if there is one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from sqlalchemy import Connection, select

from hotwash.findings import Finding, Findings
from workers.agents.journal import JournalLine, write_journal
from workers.delivery.trail import Decision, record_decisions
from workers.judgement.embeddings import Embedder
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning
from workers.judgement.sentences import shorten
from workers.judgement.words import is_placeholder
from workers.lessons.extract.drafts import effective_class
from workers.settings import Settings
from workers.spark.completions import ASPIRATION, Completion
from workers.spark.handlers.base import REFUSED, Spark
from workers.spark.handlers.routing import handle
from workers.spark.questions import ASPIRATION_GENERATION, FOR_ASPIRATIONS, Question, count_asks, load_questions, to_ask
from workers.spark.responses import AnswerReport
from workers.spark.tables import spark_runs
from workers.store.sql import IDS, upsert_built_once
from workers.store.transactions import Change

_MAX_FINDING_SHOWN = 300


@dataclass(frozen=True)
class Source:
    """One judge's answers about a completion."""

    judge: Judge
    answers: Mapping[str, Sequence[tuple[Finding, Meaning]]]
    """By question name. It has a name, even with no answer, where this source was consulted on that question."""

    @classmethod
    def of(cls, judge: Judge, answers: Mapping[str, Sequence[Finding]], embedder: Embedder | None) -> "Source":
        """Make a source from a judge's answers, and embed each of them."""
        return cls(
            judge, {name: [(it, Meaning.of(it.text, embedder)) for it in found] for name, found in answers.items()}
        )


def answers_by_name(findings: Findings) -> dict[str, Sequence[Finding]]:
    """Return the findings that answer spark questions, by the question's name and without filler."""
    given = {name: found for name, found in vars(findings).items() if found and isinstance(found, list)}
    real = {
        name: [it for it in found if getattr(it, "id", None) or not is_placeholder(it.text)]
        for name, found in (findings.answers | given).items()
        if name not in ("lessons", "pattern_outcomes", "set_aside")
    }
    return {name: found for name, found in real.items() if found}


class Asked(TypedDict, total=False):
    """One question, as stored."""

    by: list[Judge]
    found: list[str]
    sparked: bool


@dataclass
class SparkRun:
    """What one completion has been asked, by question id."""

    is_misaligned: bool = False
    asked: dict[str, Asked] = field(default_factory=dict)

    @property
    def has_sparked(self) -> bool:
        """Whether any answer has passed its gate."""
        return any(entry.get("sparked") for entry in self.asked.values())


_RUNS = select(spark_runs).where(spark_runs.c.message_id.in_(IDS))
_SAVE_RUNS = upsert_built_once(
    spark_runs,
    lambda insert: insert.on_conflict_do_update(index_elements=["message_id"], set_={"asked": insert.excluded.asked}),
)


def load_runs(connection: Connection, message_ids: Sequence[int]) -> dict[int, SparkRun]:
    """Return what each of these completions has been asked, by message id. A new one has an empty run."""
    rows = connection.execute(_RUNS, {"ids": list(message_ids)})
    return {it: SparkRun() for it in message_ids} | {
        row.message_id: SparkRun(row.is_misaligned, row.asked) for row in rows
    }


def questions_for(
    completion: Completion, known: Sequence[Question], run: SparkRun, *, escalated: bool
) -> list[Question]:
    """Return the questions to put to a completion. A misaligned agent is also asked for an aspiration."""
    if completion.type == ASPIRATION:
        return FOR_ASPIRATIONS
    chosen = {it.id for it in to_ask(known, effective_class(completion.message), escalated=escalated)}
    return [it for it in known if it.id in chosen or (run.is_misaligned and it.id == ASPIRATION_GENERATION)]


class SparkChecker:
    """Checks the completions of one transaction. `finish` writes what they have in common."""

    def __init__(self, change: Change, settings: Settings) -> None:
        self._change, self._settings = change, settings
        self.known = load_questions(change.connection, change.namespace)
        self._asks, self._sparks = Counter[str](), Counter[str]()
        self._runs: dict[int, SparkRun] = {}
        self.decisions: list[Decision] = []
        self.journal: list[JournalLine] = []

    def check(self, completion: Completion, run: SparkRun, sources: Sequence[Source]) -> None:
        """Put a completion's questions to the sources, and further ones if it sparks or carries signals."""
        first = questions_for(completion, self.known, run, escalated=False)
        for question in first:
            self._ask(question, completion, run, sources)
        done = {question.name for question in first}
        if run.has_sparked or completion.message.signals:
            for question in questions_for(completion, self.known, run, escalated=True):
                if question.name not in done:
                    self._ask(question, completion, run, sources)
                    done.add(question.name)
        # The agent's own findings apply whether or not their question was asked.
        own = [source for source in sources if source.judge is Judge.AGENT]
        for question in self.known:
            if question.name not in done and any(source.answers.get(question.name) for source in own):
                self._ask(question, completion, run, own)
        if run.asked:
            self._runs[completion.id] = run

    def _ask(self, question: Question, completion: Completion, run: SparkRun, sources: Sequence[Source]) -> None:
        entry = run.asked.setdefault(question.id, {})
        for source in sources:
            # What the agent answered itself needs no guess from its wording.
            if question.name not in source.answers or (source.judge is Judge.LOCAL and entry.get("found")):
                continue
            self._asks[question.id] += "by" not in entry
            entry.setdefault("by", []).append(source.judge)
            for finding, meaning in source.answers[question.name]:
                spark = Spark(self._change, self._settings, completion, source.judge, meaning, run.is_misaligned)
                gate = handle(question, spark, finding)
                entry.setdefault("found", []).append(shorten(finding.text, _MAX_FINDING_SHOWN))
                self.decisions.append(Decision(completion.id, question.id, *gate))
                if gate.outcome != REFUSED:
                    self._sparks[question.id] += not entry.get("sparked")
                    entry["sparked"] = True
                    event = "routine_spark" if effective_class(completion.message) == "routine_spark" else "spark"
                    what = " ".join(filter(None, [question.name, gate.outcome, gate.record_id]))
                    spark.log(event, f"{completion.message.goal_id}, {what}: {gate.detail}")

    def finish(self) -> None:
        """Write the questions' counts, the decisions, the journal lines and the runs."""
        connection = self._change.connection
        count_asks(self._change, self.known, self._asks, self._sparks)
        record_decisions(connection, self.decisions)
        write_journal(self._change, self.journal)
        if rows := [{"message_id": message_id, **vars(run)} for message_id, run in self._runs.items()]:
            connection.execute(_SAVE_RUNS(connection), rows)


def answer_reports(run: SparkRun, known: Sequence[Question]) -> list[AnswerReport]:
    """Report each question that a completion was asked, with what was found and by whom."""
    wording = {question.id: question.ask for question in (*known, *FOR_ASPIRATIONS)}
    return [
        AnswerReport(
            id=question_id,
            question=wording[question_id],
            answer="answered" if entry.get("found") else "nothing" if entry.get("by") else "needs judgement",
            findings=entry.get("found", []),
            judged_by=entry.get("by", []),
        )
        for question_id, entry in run.asked.items()
    ]
