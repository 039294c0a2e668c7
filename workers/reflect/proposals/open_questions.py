"""Ask the language model what no rule looks for, and check each answer against the records that it cites."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from statistics import median
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from hotwash.fields import choice
from workers.judgement.prompting import Prompt, as_json, object_schema, prompt_file
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import one_line
from workers.judgement.words import is_placeholder, normalise, particulars, terms
from workers.lessons.extract.quarantine import addresses_the_model
from workers.reflect.candidates import MAX_CITED, Candidate, Topic, is_critical, sentence
from workers.reflect.measured import citing
from workers.reflect.problems import label_for
from workers.reflect.work import Work, cost_of, sessions_of, shows_trouble
from workers.wording import counted, dollars

MIN_SESSIONS = 2
MAX_ANSWERS = 3
MAX_RECORDS_LENGTH = 14_000
COSTLY_FACTOR = 2
QUESTIONS = [it for it in Topic if it is not Topic.PURPOSE]
_MAX_SKILLS, _MAX_RAISED, _MAX_NAME_LENGTH = 40, 10, 80
_MAX_SHOWN_LENGTH, _MAX_WORDING_LENGTH, _LISTED = 240, 400, 3
_MIN_QUOTED_TERMS = 2
_STRING = {"type": "string"}
_FIELDS = {
    "question": {"enum": QUESTIONS},
    "evidence": {"type": "array", "items": object_schema({"record": {"type": "integer"}, "quote": _STRING})},
    **dict.fromkeys(("title", "problem", "change", "skill", "lesson"), _STRING),
}
_SCHEMA = object_schema({"answers": {"type": "array", "items": object_schema(_FIELDS)}})


def _as_wording(value: object) -> object:
    if isinstance(value, str) and not is_placeholder(value):
        return one_line(value, _MAX_WORDING_LENGTH)
    return "" if value is None or isinstance(value, str) else value


Wording = Annotated[str, BeforeValidator(_as_wording)]


class Citation(BaseModel):
    """A record's number, and the words that the model says are in it."""

    record: int
    quote: Wording = ""


class Answer(BaseModel):
    """What the language model says to one of the open questions."""

    question: Annotated[Topic, choice(*(it.value for it in QUESTIONS))]
    evidence: Annotated[list[Citation], Field(max_length=MAX_CITED)] = []
    title: Wording = ""
    problem: Annotated[Wording, Field(min_length=1)]
    change: Wording = ""
    skill: Wording = ""
    lesson: Wording = ""


@dataclass(frozen=True)
class Dossier:
    """What the language model is shown of one agent."""

    works: Sequence[Work]
    installed: Sequence[str]
    raised: Sequence[str]
    """The titles of the latest proposals, so that it does not repeat them. They cannot be cited."""

    @cached_property
    def shown(self) -> dict[int, Work]:
        """The records that fit, by number: in turn the latest, the dearest, the bulkiest, and those with a user."""
        latest = [it for it in reversed(self.works) if it.goal_id or it.report or it.cost]
        dearest = sorted((it for it in latest if it.cost), key=lambda it: -(it.cost or 0))
        bulkiest = sorted((it for it in latest if it.large_reads), key=lambda it: -it.output_size)
        turns = zip_longest(latest, dearest, bulkiest, (it for it in latest if it.turns))
        chosen, room = [], MAX_RECORDS_LENGTH
        for work in {it.id: it for turn in turns for it in turn if it}.values():
            if (room := room - len(as_json(_as_record(work))) - 1) < 0:
                break
            chosen.append(work)
        return {it.id: it for it in sorted(chosen, key=lambda it: (it.at, it.id))}

    @property
    def is_worth_asking(self) -> bool:
        """Whether it has records of enough sessions for any answer to pass the gates."""
        return len(sessions_of(list(self.shown.values()))) >= MIN_SESSIONS

    def usual_cost(self, *, of_goals: bool) -> float:
        """Return the median cost of a goal, or else of a session."""
        return median([it.cost for it in self.works if it.cost and bool(it.goal_id) == of_goals] or [0])


def _user_said(work: Work) -> list[str]:
    return [one_line(it.words, _MAX_SHOWN_LENGTH) for it in work.turns[-_LISTED:]]


def _as_record(work: Work) -> dict[str, Any]:
    large = sorted(work.large_reads, key=lambda it: -it.size)[:_LISTED]
    fields = {
        "record": work.id,
        "session": one_line(work.session, _MAX_NAME_LENGTH),
        "goal": work.title,
        "category": work.goal_id and one_line(work.category, _MAX_NAME_LENGTH),
        "status": work.status,
        "routine": work.is_routine,
        "skill": one_line(work.skill or "", _MAX_NAME_LENGTH),
        "cost_usd": work.cost,
        "calls": len(work.calls),
        "large_outputs": [{"call": it.call, "characters": it.size} for it in large],
        "user_said": _user_said(work),
        "report": one_line(work.report, _MAX_SHOWN_LENGTH),
    }
    return {name: value for name, value in fields.items() if value}


def questions_prompt(dossier: Dossier) -> Prompt:
    """Build the one prompt that asks all of the open questions."""
    data = {
        "median_cost_usd": {"goal": dossier.usual_cost(of_goals=True), "session": dossier.usual_cost(of_goals=False)},
        "installed_skills": [one_line(it, _MAX_NAME_LENGTH) for it in dossier.installed[:_MAX_SKILLS]],
        "already_raised": [one_line(it, _MAX_NAME_LENGTH) for it in dossier.raised[-_MAX_RAISED:]],
        "records": list(map(_as_record, dossier.shown.values())),
    }
    return Prompt(prompt_file("open_questions.md"), as_json(data), _SCHEMA)


def read_answers(reply: str, is_last_chance: bool) -> list[Answer]:
    """Read the first `MAX_ANSWERS` answers of a reply, or raise `UnusableReply`.

    At the last chance, those that can be read are kept.
    """
    given = next(it for name, it in find_object(reply, with_any_of=["answers"]).items() if name.lower() == "answers")
    if not isinstance(given, list):
        raise UnusableReply("its answers have to be a list, which may be empty")
    answers = []
    for it in given[:MAX_ANSWERS]:
        with suppress(ValidationError):
            answers.append(Answer.model_validate(it))
    if len(answers) < len(given[:MAX_ANSWERS]) and not (is_last_chance and answers):
        raise UnusableReply(
            f"each answer needs a question ({', '.join(QUESTIONS)}), a problem, and evidence with records' numbers"
        )
    return answers


def _quotable(work: Work, question: Topic) -> list[str]:
    if question is Topic.PREFERENCE:
        return _user_said(work) or [work.report]  # With no conversation, only the agent can say what its user wanted.
    if question is Topic.PRACTICE:
        return [work.report]
    return [work.title, work.report, work.skill or "", *_user_said(work), *(it.call for it in work.large_reads)]


def _is_quoted(citation: Citation, work: Work, answer: Answer) -> bool:
    """Whether a quote is in its record, and bears on the answer. Where words are the only evidence it takes more."""
    quote, words = normalise(citation.quote.strip("…")), set(terms(citation.quote))
    needed = _MIN_QUOTED_TERMS if answer.question in (Topic.PREFERENCE, Topic.PRACTICE) else 1
    shared = words & set(terms(" ".join([answer.title, answer.problem, answer.change, answer.lesson])))
    return len(shared) >= needed and any(quote in normalise(it) for it in _quotable(work, answer.question))


def _is_measured(answer: Answer, cited: Sequence[Work], dossier: Dossier) -> bool:
    """Whether the cited records have the costs, outputs or skills that an answer to its question implies."""
    match answer.question:
        case Topic.SPENDING:
            return all(
                0 < COSTLY_FACTOR * dossier.usual_cost(of_goals=bool(it.goal_id)) <= (it.cost or 0) for it in cited
            )
        case Topic.CHEAPER_MODEL:
            kinds = ({it.skill or it.task for it in cited}, {it.category for it in cited})
            return all(it.status == "completed" and it.cost for it in cited) and 1 in map(len, kinds)
        case Topic.CONTEXT:
            return all(it.large_reads for it in cited)
        case Topic.SKILL_AVOIDED:
            return answer.skill in dossier.installed and all(it.goal_id and not it.skill for it in cited)
        case Topic.SKILL_REWORKED:
            return all(it.skill == answer.skill and shows_trouble(it, dossier.works) for it in cited)
    return True


def _keeps_to(lesson: str, cited: Sequence[Work]) -> bool:
    """Whether half of a lesson's words, and all of its numbers, flags and names from code, are in these records."""
    said, words = " ".join(text for it in cited for text in (it.title, it.report, *_user_said(it))), set(terms(lesson))
    return 2 * len(words & set(terms(said))) >= len(words) and particulars(lesson) <= particulars(said)


def as_candidate(answer: Answer, dossier: Dossier) -> Candidate:
    """Turn an answer into a candidate. The model words it, and its consequence and evidence are measured."""
    citations = {it.record: it for it in answer.evidence}
    cited = [it for it in dossier.shown.values() if it.id in citations]
    lesson = answer.lesson if answer.question in (Topic.PREFERENCE, Topic.PRACTICE) else ""
    is_borne_out = (
        len(cited) == len(citations)
        and all(_is_quoted(citations[it.id], it, answer) for it in cited)
        and _is_measured(answer, cited, dossier)
        and _keeps_to(lesson, cited)
    )
    wording = (answer.title, answer.problem, answer.change, lesson)
    # Outside text can steer an answer that does not cite it.
    is_external = any(it.is_external for it in dossier.shown.values()) or addresses_the_model(*wording)
    is_about_a_skill = answer.question in (Topic.SKILL_AVOIDED, Topic.SKILL_REWORKED)
    return citing(
        cited,
        answer.question,
        answer.skill if is_about_a_skill and answer.skill else label_for(answer.title or answer.problem),
        title=(answer.title or answer.problem).rstrip("."),
        gist=lesson or answer.problem,
        tier=3 if answer.question is Topic.SKILL_REWORKED or is_critical(*wording) else 2,
        category="constraint" if answer.question is Topic.PREFERENCE else "improvement",
        problem=sentence(answer.problem),
        consequence=_measured_consequence(cited),
        change=(answer.change or lesson) and sentence(answer.change or lesson),
        evidence=[f"{it.place}: {citations[it.id].quote}" for it in cited],
        origin="external-content" if is_external else "own-work",
        judged_by="model",
        lesson=lesson and sentence(lesson),
        is_refuted=not is_borne_out,
    )


def _measured_consequence(cited: Sequence[Work]) -> str:
    cost, read = cost_of(cited), sum(read.size for it in cited for read in it.large_reads)
    measures = [f"cost {dollars(cost)}" if cost else "", f"read {read:,} characters of large output" if read else ""]
    took = f", which {' and '.join(filter(None, measures))}" if any(measures) else ""
    return f"It shows in {counted(len(cited), 'record')} of {counted(len(sessions_of(cited)), 'session')}{took}."
