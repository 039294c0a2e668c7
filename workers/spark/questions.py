"""The spark questions, which of them an outcome is asked, and their rotation by yield."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, bindparam, select

from hotwash.errors import NotFound, Refused
from hotwash.findings import Findings
from hotwash.messages import OutcomeClass
from hotwash.redaction import redact
from workers.agents.journal import JournalLine, write_journal
from workers.agents.profiles import agent_names
from workers.deeds import Deed
from workers.judgement.prompting import prompt_file
from workers.spark.responses import QuestionReport, QuestionStatus
from workers.spark.tables import questions
from workers.store.sql import upsert_built_once
from workers.store.transactions import Change

RETIRE_BELOW_YIELD, JUDGED_AFTER_ASKS = 0.03, 20
ROTATE_EVERY_SESSIONS = 5
MAX_OWN_QUESTIONS = 20
ROUTINE_CATEGORIES = frozenset(
    (
        "hypothesis_generation",
        "forward_prediction",
        "experiential_hypothesis",
        "first_principles",
        "transfer",
        "surprise",
        "self_evolution",
    )
)
ESCALATION_CATEGORIES = frozenset(("aspiration_generation", "work_discovery"))
ASPIRATION_GENERATION = "sq-007"


@dataclass(frozen=True)
class Question:
    """A spark question, with how often it was asked and how often it sparked."""

    id: str
    name: str
    category: str
    ask: str
    fields: str = ""
    agent_only: bool = False
    """Only the agent can know the answer, so a language model is not asked."""
    status: QuestionStatus = "active"
    asks: int = 0
    sparks: int = 0

    def report(self) -> QuestionReport:
        """Return the question as the API shows it, with its yield."""
        return QuestionReport(
            **vars(self), question=self.ask, yield_rate=round(self.sparks / self.asks, 4) if self.asks else None
        )


_ALL = [
    Question(key, status="candidate" if entry.pop("candidate", False) else "active", **entry)
    for key, entry in tomllib.loads(prompt_file("questions.toml")).items()
]
FOR_GOALS = [question for question in _ALL if question.category != "aspiration"]
FOR_ASPIRATIONS = [question for question in _ALL if question.category == "aspiration"]

_STORED = select(questions).filter_by(namespace=bindparam("namespace")).order_by(questions.c.id)
_SAVE = upsert_built_once(
    questions,
    lambda insert: insert.on_conflict_do_update(
        index_elements=["namespace", "id"], set_={key: insert.excluded[key] for key in ("status", "asks", "sparks")}
    ),
)


def to_ask(known: Iterable[Question], outcome_class: OutcomeClass, *, escalated: bool = False) -> list[Question]:
    """Return the active questions that a class of outcome gets: none if it is routine, and all if it is deep."""
    categories = ROUTINE_CATEGORIES | ESCALATION_CATEGORIES if escalated else ROUTINE_CATEGORIES
    active = (question for question in known if question.status == "active" and outcome_class != "routine")
    return [question for question in active if outcome_class == "deep" or question.category in categories]


def rotation(known: Sequence[Question]) -> list[Question]:
    """Return the questions whose status changes: those of low yield are retired, and a candidate replaces each."""
    barren = [
        it
        for it in known
        if it.status == "active" and it.asks >= JUDGED_AFTER_ASKS and it.sparks / it.asks < RETIRE_BELOW_YIELD
    ]
    promoted = [question for question in known if question.status == "candidate"][: len(barren)]
    return [*(replace(it, status="retired") for it in barren), *(replace(it, status="active") for it in promoted)]


def load_questions(connection: Connection, namespace: str) -> list[Question]:
    """Return the built-in questions and then the namespace's own, each with its status and counts."""
    known = {question.id: question for question in FOR_GOALS}
    for row in connection.execute(_STORED, {"namespace": namespace}):
        question = known.get(row.id) or Question(row.id, row.name, row.category, row.ask)
        known[row.id] = replace(question, status=row.status, asks=row.asks, sparks=row.sparks)
    return list(known.values())


def save_questions(change: Change, changed: Iterable[Question]) -> None:
    """Store these questions' statuses and counts, and the wording of those that are not built in."""
    built_in = {question.id for question in FOR_GOALS}
    rows = [
        {"namespace": change.namespace, "id": it.id, "status": it.status, "asks": it.asks, "sparks": it.sparks}
        | {key: None if it.id in built_in else getattr(it, key) for key in ("name", "category", "ask")}
        for it in changed
    ]
    if rows:
        change.connection.execute(_SAVE(change.connection), rows)


def rotate(change: Change) -> None:
    """Carry out a rotation, and write each change to every agent's evolution log."""
    changed = rotation(load_questions(change.connection, change.namespace))
    save_questions(change, changed)
    change.count(Deed.QUESTION_ROTATED, len(changed))
    agents = agent_names(change.connection, change.namespace) if changed else []
    texts = [f"{it.id} ({it.name}) is now {it.status}, after {it.sparks} sparks in {it.asks} asks." for it in changed]
    lines = [
        JournalLine(agent, None, change.now, "question_rotated", text, is_evolution=True)
        for agent in agents
        for text in texts
    ]
    write_journal(change, lines)


def count_asks(change: Change, known: Iterable[Question], asks: Counter[str], sparks: Counter[str]) -> None:
    """Add these asks and sparks, by question id, to the stored counts."""
    touched = (it for it in known if asks[it.id] or sparks[it.id])
    save_questions(
        change, (replace(it, asks=it.asks + asks[it.id], sparks=it.sparks + sparks[it.id]) for it in touched)
    )


def add_question(change: Change, *, name: str, ask: str, category: str, status: QuestionStatus) -> Question:
    """Add a question of the namespace's own, or raise `Refused` if its name is taken or there are too many."""
    known = load_questions(change.connection, change.namespace)
    if name in Findings.model_fields or any(question.name == name for question in known):
        raise Refused(f"The name '{name}' is taken. `hotwash sparks` lists the questions.")
    if sum(question.status != "retired" for question in known[len(FOR_GOALS) :]) >= MAX_OWN_QUESTIONS:
        raise Refused(f"A namespace can have {MAX_OWN_QUESTIONS} questions of its own. Retire one first.")
    question = Question(change.next_name("sq-own"), name, category, redact(ask), status=status)
    save_questions(change, [question])
    return question


def set_question_status(change: Change, key: str, status: QuestionStatus) -> Question:
    """Change the status of the question with this id or name, and return it.

    One that is made active starts its count afresh, or the next rotation would retire it again.
    """
    question = next((it for it in load_questions(change.connection, change.namespace) if key in (it.id, it.name)), None)
    if question is None:
        raise NotFound(f"There is no question '{key}'. `hotwash sparks` lists them.")
    is_revived = status == "active" and question.status != "active"
    question = replace(question, status=status, asks=0, sparks=0) if is_revived else replace(question, status=status)
    save_questions(change, [question])
    return question
