"""The demo's plan: an aspiration is planned, meets an outage and a step that is too big, and runs to its end."""

from collections.abc import Callable
from typing import Any

from hotwash.client import Client
from hotwash.goals import AspirationDetail
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.terminal import heading, out, pairs

_TITLE, _MOTIVATION = "Move invoices to the new bucket", "The old one is shut down in March."
_COPY, _SWITCH, _DELETE = "Copy the invoices", "Switch the download links", "Delete the old bucket"
_STEPS = [{"text": _COPY}, {"text": _SWITCH, "blocked_by": [_COPY]}, {"text": _DELETE, "blocked_by": [_SWITCH]}]
# What the agent reports at its first try of a goal, and how the demo words that.
_FIRST_TRIES: dict[str, tuple[str, dict[str, Any]]] = {
    f"Plan: {_TITLE}": ("three steps, each waiting for the one before", {"findings": {"discoveries": _STEPS}}),
    _COPY: ("an outage, so it returns at once", {"status": "failed", "summary": "The API answered 503."}),
    _SWITCH: (
        "too big, so it returns after a stepping stone",
        {"status": "failed", "findings": {"stepping_stones": ["Switch the links of one customer"]}},
    ),
}


def play_plan(service: Service, wait: Callable[[], object]) -> dict[str, Any]:
    """Run a plan through the client, and return the aspiration as it ends."""
    heading("An aspiration is planned, and its goals are claimed until none is left")
    started = service.post(AspirationDetail, "aspirations", title=_TITLE, motivation=_MOTIVATION).value
    first_tries, rows = dict(_FIRST_TRIES), []
    with Client() as client:
        while goal := client.claim_goal():
            note, report = first_tries.pop(goal.title, ("done", {}))
            client.publish({"goal_id": goal.id, "title": goal.title, "id": f"try-{goal.attempts}", **report})
            rows.append((goal.id, f"{'✗' if report.get('status') else '✓'} {goal.title}: {note}"))
            wait()
    ended = service.get(AspirationDetail, "aspiration", id=started.id)
    out.print(pairs([*rows, (started.id, f"{ended.value.status} by itself, with {ended.value.goals_done} goals done")]))
    return dict(ended.json)
