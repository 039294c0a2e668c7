"""Add to a turn what its subagents did, which Codex keeps in rollouts of their own."""

from itertools import chain
from pathlib import Path

from hotwash.hook.codex.rollout import CodexTurn, entry_in, turns_in
from hotwash.hook.stamps import SAFE_ID
from hotwash.hook.transcript import read_entries

_MAX_DEPTH = 5
# Codex's ids start with the time at which they were made.
_TIME_DIGITS = len("01234567-89ab")


def add_subagents(turn: CodexTurn, rollout: Path, depth: int = 0) -> None:
    """Put the calls that subagents made for a turn among its own."""
    for thread, place in reversed(sorted(turn.subagents.items(), key=lambda it: it[1])):  # noqa: C413
        if depth < _MAX_DEPTH and (path := _rollout_of(thread, rollout)):
            for work in reversed(turns_in(read_entries(path, parse=entry_in)[0], session=thread)):
                is_a_copy = work.turn_id[:_TIME_DIGITS] < thread[:_TIME_DIGITS] or work.turn_id == turn.turn_id
                if not is_a_copy and work.root_id in {"", turn.root_id}:
                    add_subagents(work, path, depth + 1)
                    turn.calls[place:place] = work.calls
                    turn.calls_by_id |= work.calls_by_id
                    turn.subagent_read_outside |= work.read_outside


def _rollout_of(thread: str, beside: Path) -> Path | None:
    """Find a thread's file. It is in the folder of the day on which it began."""
    if not SAFE_ID.fullmatch(thread):
        return None
    name, days = f"rollout-*-{thread}.jsonl", [it for it in beside.parents[3:4] if it.name == "sessions"]
    found = chain(beside.parent.glob(name), *(it.glob(f"*/*/*/{name}") for it in days))
    return next((it for it in found if it != beside and it.is_file()), None)
