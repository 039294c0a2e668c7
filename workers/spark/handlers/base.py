"""What every handler works with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from hotwash.messages import GoalCompleted
from workers.agents.journal import JournalLine, write_journal
from workers.agents.profiles import profile
from workers.agents.responses import AgentReport
from workers.goals.filing import NewGoal, Origin, file_goal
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

    @property
    def goal(self) -> GoalCompleted:
        """The goal that was completed."""
        return self.completion.message

    @cached_property
    def agent(self) -> AgentReport:
        """The profile of the agent that did the goal, read once."""
        return profile(self.change.connection, self.change.namespace, self.goal.agent)

    def file(self, new: NewGoal) -> Gate:
        """File a goal that this completion led to, and return whether it was filed or refused."""
        filing = file_goal(
            self.change, new, Origin.of(self.completion), judged_by=self.judged_by, per_day=self.settings.goals_per_day
        )
        return refuse(filing.refusal, filing.name) if filing.refusal else Gate("filed", new.title, filing.name)

    def log(self, event: str, text: str) -> None:
        """Write a line to the agent's evolution log."""
        write_journal(
            self.change, [JournalLine(self.goal.agent, self.completion.id, self.completion.at, event, text, True)]
        )


Handler = Callable[[Spark, Any], Gate]
