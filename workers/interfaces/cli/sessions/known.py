"""Ask the service which turns it has had already, from the hook or from an earlier import."""

from collections.abc import Sequence

from hotwash.envelope import key_of
from hotwash.json_input import MAX_MESSAGES_IN_A_REQUEST
from workers.agents.responses import AgentReport
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.waiting import Patience


class KnownTurns:
    """The turns that a namespace has, under whichever agent: the hook may have been installed with any name."""

    def __init__(self, service: Service, usual_agents: Sequence[str]) -> None:
        self._service = service
        self._agents = {*usual_agents, *(it.name for it in service.get(list[AgentReport], "agents").value)}

    def fates(self, goal_ids: Sequence[str]) -> dict[str, str]:
        """Return the fate of each of these turns that the service has or has forgotten."""
        turns = {
            key_of(self._service.namespace, agent, "goal.completed", [goal_id], ["id", "turn"]): goal_id
            for goal_id in goal_ids
            for agent in self._agents
        }
        keys, found = list(turns), dict[str, str]()
        for start in range(0, len(keys), MAX_MESSAGES_IN_A_REQUEST):
            fates = self._ask(keys[start : start + MAX_MESSAGES_IN_A_REQUEST])
            found |= {turns[key]: fate for key, fate in fates.items() if fate != "unknown"}
        return found

    def _ask(self, keys: list[str]) -> dict[str, str]:
        return Patience(None).ask(lambda: self._service.post(dict[str, str], "events/fates", keys=keys)).value
