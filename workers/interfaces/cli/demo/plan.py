"""The demo's plan: an aspiration is planned, meets an outage and a step that is too big, and runs to its end."""

from typing import Any

from hotwash.client import Client
from hotwash.goals import AspirationDetail
from workers.interfaces.cli.answers import Answer
from workers.interfaces.cli.demo.stage import drained
from workers.interfaces.cli.options import Service

_TITLE, _MOTIVATION = "Move invoices to the new bucket", "The old one is shut down in March."
_COPY, _SWITCH, _DELETE = "Copy the invoices", "Switch the download links", "Delete the old bucket"
_STEPS = [{"text": _COPY}, {"text": _SWITCH, "blocked_by": [_COPY]}, {"text": _DELETE, "blocked_by": [_SWITCH]}]
# What the agent reports at its first try of a goal: the plan, an outage, and a step that is too big.
_FIRST_TRIES: dict[str, dict[str, Any]] = {
    f"Plan: {_TITLE}": {"findings": {"discoveries": _STEPS}},
    _COPY: {"status": "failed", "summary": "The API answered 503."},
    _SWITCH: {"status": "failed", "findings": {"stepping_stones": ["Switch the links of one customer"]}},
}


def play_plan(service: Service) -> Answer[AspirationDetail]:
    """Run a plan through the client, and return the aspiration as it ends."""
    started = service.post(AspirationDetail, "aspirations", title=_TITLE, motivation=_MOTIVATION).value
    first_tries = dict(_FIRST_TRIES)
    with Client() as client:
        while goal := client.claim_goal():
            report = first_tries.pop(goal.title, {})
            client.publish({"goal_id": goal.id, "title": goal.title, "id": f"try-{goal.attempts}", **report})
            drained(service)
    return service.get(AspirationDetail, "aspiration", id=started.id)
