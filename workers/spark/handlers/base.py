"""What every handler works with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from hotwash.experience import project_of
from hotwash.messages import GoalCompleted
from workers.agents.journal import JournalLine, write_journal
from workers.agents.profiles import profile
from workers.agents.responses import AgentReport
from workers.goals.filing import NewGoal, Origin, file_approved, file_goal
from workers.goals.records import filed_goal
from workers.goals.rows import GoalRow
from workers.judgement.judge import Judge
from workers.judgement.meaning import Meaning
from workers.settings import Settings
from workers.spark.completions import Completion
from workers.store.transactions import Change
from workers.wording import capitalized

REFUSED = "refused"


class Gate(NamedTuple):
    """A handler's decision. Anything but a refusal is a spark."""

    outcome: str
    detail: str
    record_id: str | None = None


def refuse(reason: str, record_id: str | None = None) -> Gate:
    """Return the decision that an answer sets off nothing, with the reason."""
    return Gate(REFUSED, f"{capitalized(reason)}.", record_id)


def is_elsewhere(project: str | None, goal: GoalCompleted) -> bool:
    """Whether a record belongs to another project than a goal, which then says nothing about it."""
    return project is not None and project_of(goal) not in (None, project)


@dataclass
class Spark:
    """One answer to one question, on its way to an effect."""

    change: Change
    settings: Settings
    completion: Completion
    judged_by: Judge
    meaning: Meaning
    """Of the answer's text."""
    is_misaligned: bool
    approved_as: str | None = None
    """The quarantined goal that stood for this answer, until an operator approved it."""

    @property
    def goal(self) -> GoalCompleted:
        """The goal that was completed."""
        return self.completion.message

    @cached_property
    def agent(self) -> AgentReport:
        """The profile of the agent that did the goal, read once."""
        return profile(self.change.connection, self.change.namespace, self.goal.agent)

    @cached_property
    def filed(self) -> GoalRow | None:
        """The goal that was completed, where it came from our queue."""
        return filed_goal(self.change, self.goal.goal_id)

    def file(self, new: NewGoal) -> Gate:
        """File a goal that this completion led to, and return whether it was filed, deferred or refused."""
        origin, judge = Origin.of(self.completion), self.judged_by
        # A local rule's goal has a meaning where its words are the agent's own, and none where they are a template.
        if judge is Judge.AGENT or (judge is Judge.LOCAL and new.meaning):
            new = replace(new, may_be_deferred=True)
        if self.approved_as:
            filing = file_approved(self.change, self.approved_as, new, origin, judged_by=judge)
        else:
            filing = file_goal(self.change, new, origin, judged_by=judge, per_day=self.settings.goals_per_day)
        if filing.deferral:
            return Gate("deferred", f"{new.title.rstrip('.')}. It waits, as {filing.deferral}.", filing.name)
        return refuse(filing.refusal, filing.name) if filing.refusal else Gate("filed", new.title, filing.name)

    def log(self, event: str, text: str) -> None:
        """Write a line to the agent's evolution log."""
        write_journal(
            self.change, [JournalLine(self.goal.agent, self.completion.id, self.completion.at, event, text, True)]
        )


Handler = Callable[[Spark, Any], Gate]
