"""What is to be forgotten."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement

from hotwash.envelope import Envelope
from hotwash.messages import DEFAULT_NAME
from workers.activity.recording import GOAL
from workers.delivery.dead_letters import named_in
from workers.delivery.tables import MessageState, messages

BLANK = "[forgotten]"


@dataclass(frozen=True)
class Scope:
    """What is to be forgotten: a goal, an agent, or with neither the whole namespace."""

    namespace: str
    goal_id: str | None = None
    agent: str | None = None
    up_to: int | None = None
    """The id of the last message that was stored when forgetting began. Later ones stay."""

    @property
    def is_everything(self) -> bool:
        """Whether the whole namespace is to be forgotten."""
        return self.goal_id is None and self.agent is None

    @property
    def whole_agent(self) -> str | None:
        """The agent, where all that it published is to be forgotten."""
        return self.agent if self.goal_id is None else None

    @property
    def _wanted(self) -> dict[str, tuple[str, ...]]:
        """The values that a message in this scope may have, by column. A note on a goal goes with that goal."""
        goal = {"subject": (self.goal_id,), "type": (GOAL, "lesson.stated")} if self.goal_id else {}
        return {"namespace": (self.namespace,), **goal, **({"agent": (self.agent,)} if self.agent else {})}

    def covers(self, envelope: Envelope) -> bool:
        """Whether a message that is not yet stored is in this scope."""
        return all(getattr(envelope, name) in values for name, values in self._wanted.items())

    @property
    def its_messages(self) -> ColumnElement[bool]:
        """The condition for the messages in this scope that are not yet forgotten."""
        condition = messages.c.state != MessageState.FORGOTTEN
        if self.up_to is not None:
            condition &= messages.c.id + 0 <= self.up_to  # The sum keeps the planner on the namespace's indexes.
        for name, values in self._wanted.items():
            condition &= messages.c[name].in_(values)
        return condition

    @property
    def description(self) -> str:
        """The scope in words, for an error."""
        parts = {"goal": self.goal_id, "agent": self.agent, "namespace": self.namespace}
        return " of ".join(f"{kind} '{name}'" for kind, name in parts.items() if name)

    def covers_refused(self, subject: str | None, body: str) -> bool:
        """Whether an entry that is no valid message, and may not even be JSON, is in this scope."""
        is_its_goal = self.goal_id in (None, subject)
        return is_its_goal and self.agent in (None, named_in(body, "agent") or DEFAULT_NAME)
