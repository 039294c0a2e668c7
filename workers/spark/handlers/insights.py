"""Free-text answers that become lessons, so that they are recalled where they apply."""

from dataclasses import dataclass, replace

from sqlalchemy import select

from hotwash.findings import Finding, LessonFinding
from workers.judgement.judge import Judge
from workers.lessons.bank import deposits
from workers.lessons.bank.usefulness import briefed_lessons
from workers.lessons.extract.drafts import from_findings, title_of
from workers.lessons.tables import evidence, lessons
from workers.spark.handlers.base import Gate, Spark, refuse
from workers.spark.handlers.substance import MIN_SUBJECT_TERMS, subject_terms, why_vague

_MOSTLY_SAID = 0.8


@dataclass(frozen=True)
class Insight:
    """A kind of answer that is banked as a lesson. Calling it is its question's handler."""

    tag: str
    label: str
    """It opens the lesson, so that nobody takes a guess or a gap for a rule."""
    applies_elsewhere: bool = False
    """Its own words say where it applies, and the goal's title does not."""
    least_terms: int = MIN_SUBJECT_TERMS

    def __call__(self, spark: Spark, found: Finding) -> Gate:
        """Bank an answer as a lesson, unless it is vague, or the goal has already taught it or was told it."""
        goal, text, by_model = spark.goal, found.text, spark.judged_by is Judge.MODEL
        text = text.removeprefix(f"{self.label}: ")
        if reason := why_vague(text, goal, by_model=by_model, least=self.least_terms):
            return refuse(reason)
        for name, taught, tags in _taught_by(spark):
            if _covers(taught, text, mostly=by_model):
                return refuse(f"this goal has already taught it, as {name}", name)
            if by_model and self.tag in tags:
                return refuse(f"this goal has already given {name}, and a language model adds no second", name)
        [told] = briefed_lessons(spark.change.connection, spark.change.namespace, [goal])
        finding = LessonFinding(
            text=text, kind="reasoning", when_to_use=text if self.applies_elsewhere else None, tags=[self.tag]
        )
        # The gates judge the answer's own words, which the label would dilute.
        briefed = [it.removeprefix(f"{self.label}: ") for it in told.values()]
        if not (drafts := from_findings([finding], goal, spark.judged_by, briefed)):
            return refuse("it only repeats the goal's briefing")
        worded = f"{self.label}: {text}"
        draft = replace(drafts[0], text=worded, title=title_of(worded))
        # Its vectors follow from a job of their own, as nothing slow may run here.
        [stored] = deposits.deposit(spark.change, [deposits.prepare(spark.completion, draft, None)])
        return Gate(stored.outcome, stored.detail if draft.distrust else worded, stored.record_id)


def _taught_by(spark: Spark) -> list[tuple[str, str, list[str]]]:
    """Return the id, text and tags of each lesson that a completion has given so far."""
    its_own = select(lessons.c.name, lessons.c.text, lessons.c.tags).join_from(evidence, lessons)
    return list(spark.change.connection.execute(its_own.where(evidence.c.message_id == spark.completion.id)))


def _covers(lesson: str, answer: str, *, mostly: bool) -> bool:
    subject = subject_terms(answer)
    return len(subject & subject_terms(lesson)) >= (_MOSTLY_SAID if mostly else 1) * len(subject)


SOURCE = Insight("source", "Useful source", least_terms=3)  # A name alone does not say what it is good for.
GAP = Insight("gap", "Knowledge gap")
TRANSFER = Insight("transfer", "Untried transfer", applies_elsewhere=True, least_terms=3)
SURPRISE = Insight("surprise", "Unexpected result")
IMPROVEMENT = Insight("improvement", "Suggested improvement")
TIMING = Insight("timing", "Timing")
DISAGREEMENT = Insight("disagreement", "Sources disagree")
INITIATIVE = Insight("improvement", "On choosing initiatives", applies_elsewhere=True, least_terms=1)
