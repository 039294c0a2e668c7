"""Ask the service which turns it has had already, from the hook or from an earlier import."""

from collections.abc import Mapping, Sequence

from hotwash.envelope import key_of, seal_json
from hotwash.json_input import MAX_MESSAGES_IN_A_REQUEST
from hotwash.outbox import Outbox
from workers.agents.responses import AgentReport
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.terminal import warn
from workers.interfaces.cli.waiting import Patience


class KnownTurns:
    """The turns that a namespace has, under whichever agent: the hook may have been installed with any name.

    Making one sends the messages that wait in the outbox.
    """

    def __init__(self, service: Service, usual_agents: Sequence[str]) -> None:
        self._service = service
        self._agents = {*usual_agents, *(it.name for it in service.get(list[AgentReport], "agents").value)}
        self._send_what_the_hook_has_waiting()

    def fates(self, goal_ids: Mapping[str, str]) -> dict[str, str]:
        """Return the fate of each turn that the service has or has forgotten, by its goal id.

        `goal_ids` maps each id that a turn may have been reported under to its own.
        """
        turns = {
            key_of(self._service.namespace, agent, "goal.completed", [reported_as], ["id", "turn"]): goal_id
            for reported_as, goal_id in goal_ids.items()
            for agent in self._agents
        }
        keys, found = list(turns), dict[str, str]()
        for start in range(0, len(keys), MAX_MESSAGES_IN_A_REQUEST):
            fates = self._ask(keys[start : start + MAX_MESSAGES_IN_A_REQUEST])
            found |= {turns[key]: fate for key, fate in fates.items() if fate != "unknown"}
        return found

    def _send_what_the_hook_has_waiting(self) -> None:
        """Let the hook's own reports arrive first, as they know which lessons each turn was told."""

        def send(body: str) -> None:
            self._service.link.api.request("POST", "/v1/events", content=body)
            sent.append(seal_json(body).agent)

        while True:
            sent: list[str] = []
            Outbox(self._service.link.address, warn=warn).flush(send)
            self._agents.update(sent)  # The service lists an agent only once it has learned from it.
            if not sent:
                return

    def _ask(self, keys: list[str]) -> dict[str, str]:
        return Patience(None).ask(lambda: self._service.post(dict[str, str], "events/fates", keys=keys)).value
