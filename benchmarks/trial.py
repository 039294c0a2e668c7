"""What the trials of the hook under Claude Code and under Codex share."""

import json
from typing import Any

from sqlalchemy import ColumnElement, select

from benchmarks.common import show
from benchmarks.scripted_api import ScriptedApi
from tests.support.up import Up
from workers.delivery.tables import messages

CORRECTION = "No, never use npm in this repo. Always use pnpm."
PRINTED_CORRECTION = "No, never use pip in this repo. Always use uv."
PINNED = "Prices in the shop are whole cents."


class Trial:
    """What a host's model was told, what the service has received from its hook, and how many cases have failed."""

    def __init__(self, model: ScriptedApi, up: Up, *, ours: ColumnElement[bool], prefix: str = "") -> None:
        """`ours` picks this trial's messages, and `prefix` starts each line that it prints."""
        self.model, self.up, self.failures = model, up, 0
        self._ours, self._prefix = ours, prefix

    def received(self, kind: str, *, among: ColumnElement[bool] | None = None) -> list[dict[str, Any]]:
        """Return the messages of a type, by default from this trial's own."""
        with self.up.store().read() as connection:
            bodies = connection.scalars(select(messages.c.body).where(self._ours if among is None else among)).all()
        return [it for it in map(json.loads, bodies) if it["type"] == kind]

    def turn(self, title: str) -> dict[str, Any]:
        """Return the one goal with a title, or an empty one if there is none or several."""
        found = [it for it in self.received("goal.completed") if it["title"] == title]
        return found[0] if len(found) == 1 else {"steps": [], "conversation": []}

    def was_told(self, *texts: str) -> bool:
        """Whether the model got all these texts at once."""
        return any(all(text in it for text in texts) for it in self.model.heard)

    def expect(self, label: str, found: object, wanted: object = True) -> None:
        """Show whether a case holds."""
        self.failures += found != wanted
        show(self._prefix + label, "holds" if found == wanted else f"FAILS: {found!r}")
