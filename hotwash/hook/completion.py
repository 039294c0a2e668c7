"""Write a turn as a `goal.completed` message: masked, and within the size of a message whatever the turn."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any, TypeVar

from hotwash.hook.outcome import status_of
from hotwash.hook.turns import MAX_TEXT, MAX_TITLE, Call, HostTurn, Remark
from hotwash.redaction import both_ends, redact_json

T = TypeVar("T")
Message = dict[str, Any]

# In characters.
_MAX_COMMAND, _MAX_ERROR, _MAX_SHELL_OUTPUT, _MAX_ARGUMENT, _MAX_ASIDE, _MAX_TRACED = 2000, 2000, 600, 300, 2000, 1000
_MAX_ARGUMENTS, _MAX_FILES, _MAX_ENTRIES = 12, 100, 500
# In bytes of JSON. A character takes up to 12, so with the summary and the description these stay below 1 MiB.
_CONVERSATION_ROOM, _STEPS_ROOM, _TRACE_ROOM, _FILES_ROOM = 300_000, 300_000, 30_000, 30_000


def completion_of(turn: HostTurn, *, folder: str) -> Message:
    """Return the fields that a turn decides. The caller adds the project, the session and who is reporting."""
    prompt = both_ends(turn.prompt or "", MAX_TEXT)
    changed = dict.fromkeys(it.path.removeprefix(f"{folder}/") for it in turn.calls if it.edits and it.ok and it.path)
    files = list(changed)[:_MAX_FILES]
    return {
        "type": "goal.completed",
        "goal_id": turn.goal_id,
        "id": "turn",
        "at": turn.at,
        "briefing_id": turn.briefing_id,
        "title": turn.title or "Go on with the work",
        "description": prompt if len(prompt) > MAX_TITLE else None,
        "category": "".join(filter(str.isprintable, PurePath(folder).name)),
        "summary": both_ends(turn.reply, MAX_TEXT),
        "status": status_of(turn),
        "outcome_class": "deep" if turn.calls else "routine",
        "origin": origin_of(turn),
        "conversation": _conversation(turn.said),
        "steps": _fitted(turn.calls, step_of, _ends_first(len(turn.calls)), _STEPS_ROOM),
        "trace": "\n".join(_fitted(turn.calls, _traced, reversed(range(len(turn.calls))), _TRACE_ROOM)),
        "changed_files": _fitted(files, lambda it: both_ends(it, _MAX_TRACED), range(len(files)), _FILES_ROOM),
    }


def origin_of(turn: HostTurn) -> str:
    """Return the `origin` of what the agent said in a turn."""
    return "external-content" if turn.read_outside else "own-work"


def step_of(call: Call) -> Message:
    """Return a call as one of a message's `steps`, masked and cut."""
    step: Message = {
        "tool": both_ends(call.tool, MAX_TITLE),
        "input": input_of(call.command, call.input),
        "ok": call.ok,
    }
    if call.refused:
        return step | {"refused": True}
    if call.output is None or (call.ok and call.path):  # The result of reading or editing a file quotes it.
        return step
    length = _MAX_ERROR if not call.ok else _MAX_SHELL_OUTPUT if call.command else _MAX_ARGUMENT
    return step | {"output": both_ends(call.output, length)}


def input_of(command: str, arguments: Message) -> str | Message:
    """Return a shell's command, or else a tool's arguments, masked and cut."""
    if command:
        return both_ends(command, _MAX_COMMAND)
    masked = redact_json(dict(list(arguments.items())[:_MAX_ARGUMENTS]))
    return {name[:MAX_TITLE]: _argument(value) for name, value in masked.items()}


def _argument(value: object) -> object:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return value if len(text) <= _MAX_ARGUMENT else both_ends(text, _MAX_ARGUMENT)


def _named(call: Call) -> str:
    return both_ends(call.command or f"{call.tool} {call.path}".strip(), _MAX_TRACED)


def _traced(call: Call) -> str:
    error = "" if call.ok or call.refused else f"\nError: {both_ends(call.output or '', _MAX_TRACED)}"
    return f"{'$ ' if call.command else ''}{_named(call)}{error}"


def _conversation(said: Sequence[Remark]) -> list[Message]:
    """Keep the prompt and the last reply first, then the user's other words, then the agent's."""

    def entry(it: Remark) -> Message:
        text = both_ends(it.text, MAX_TEXT if it.role == "user" or it is said[-1] else _MAX_ASIDE)
        return {"role": it.role, "text": text} | ({"refused": _named(it.refused)} if it.refused else {})

    places = _ends_first(len(said))
    order = [*places[:2], *sorted(places[2:], key=lambda place: said[place].role != "user")]
    return _fitted(said, entry, order, _CONVERSATION_ROOM)


def _ends_first(count: int) -> list[int]:
    return sorted(range(count), key=lambda place: min(place, count - 1 - place))


def _fitted(items: Sequence[Any], write: Callable[[Any], T], order: Iterable[int], room: int) -> list[T]:
    """Write the items at the given places until the room is used up, and return them in their own order."""
    kept = {}
    for place in islice(order, _MAX_ENTRIES):
        written = write(items[place])
        room -= len(json.dumps(written)) + len(", ")
        if room < 0:
            break
        kept[place] = written
    return [kept[place] for place in sorted(kept)]
