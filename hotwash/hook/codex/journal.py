"""Note what events say of a turn, masked and cut, and make turns of those notes where there is no rollout."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

from hotwash.hook.codex.rollout import CodexTurn, goal_id_of
from hotwash.hook.completion import input_of
from hotwash.hook.transcript import Entry
from hotwash.hook.turns import MAX_TEXT, Call, Remark
from hotwash.redaction import both_ends

_MAX_OUTPUT, _MAX_PATH = 4000, 1000


def prompt_entry(turn_id: str, typed: str, briefing_id: str | None) -> Entry:
    """Return the entry for what the user typed."""
    return _entry(turn_id, prompt=both_ends(typed, MAX_TEXT), briefing_id=briefing_id)


def call_entry(turn_id: str, call_id: str, calls: Iterable[Call]) -> Entry:
    """Return the entry for one call of a tool. A later one with the same id replaces it."""
    return _entry(turn_id, call_id=call_id, calls=[vars(_masked(it)) for it in calls])


def noted_turns(entries: Iterable[Entry]) -> dict[str, CodexTurn]:
    """Return the turns of a journal, by Codex's ids for them."""
    turns: dict[str, CodexTurn] = {}
    for entry in entries:
        name = entry["turn_id"]
        turn = turns.setdefault(name, CodexTurn(goal_id_of(name), turn_id=name))
        turn.at = entry["at"]
        if "prompt" in entry:
            turn.prompt, turn.briefing_id = turn.prompt or entry["prompt"], turn.briefing_id or entry["briefing_id"]
            turn.said.append(Remark("user", entry["prompt"]))
        else:
            turn.calls_by_id[entry["call_id"]] = [Call(**it) for it in entry["calls"]]
    for turn in turns.values():
        turn.calls = [it for calls in turn.calls_by_id.values() for it in calls]
    return turns


def _masked(call: Call) -> Call:
    given, output = input_of(call.command, call.input), call.output and both_ends(call.output, _MAX_OUTPUT)
    if isinstance(given, str):
        return replace(call, input={}, command=given, output=output)
    return replace(call, input=given, path=both_ends(call.path, _MAX_PATH), output=output)


def _entry(turn_id: str, **fields: object) -> Entry:
    return {"turn_id": turn_id, "at": datetime.now(UTC).isoformat(), **fields}
