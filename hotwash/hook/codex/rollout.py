"""Make turns of the entries in a Codex rollout. This reads no file and no clock.

A rollout tells of a call twice: as what the model said and was sent, and in newer versions as an item that has ended.
A call that a script made has only the item.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from hotwash.hook.codex.calls import add_result, calls_of, calls_of_command, edits_of, end_command, parsed, text_of
from hotwash.hook.debrief import OPENING
from hotwash.hook.session import digest
from hotwash.hook.stamps import UUID, time_of
from hotwash.hook.transcript import Entry, as_object
from hotwash.hook.turns import Call, HostTurn, Remark
from hotwash.host_text import typed_text
from hotwash.outside import reads_outside

_ATTACHED = ("# Context from my IDE setup", "# Files mentioned by the user")
_REQUEST = re.compile(r"(?m)^## My request(?: for Codex)?:")
_SCRIPT_TOOLS = frozenset({"exec", "wait"})
_TOOL_IN_A_SCRIPT = re.compile(r"\btools\W{1,2}(\w+)")
_UNREAD = re.compile(rb'"type": ?"(?:reasoning|token_count|token_usage_record|world_state|compacted|additional_tools)"')
_LINE_START = 160


@dataclass
class CodexTurn(HostTurn):
    """A turn, with what ties it to Codex's files."""

    turn_id: str = ""
    root_id: str = ""
    """The id of the user's turn that a subagent's turn works for."""
    offset: int = 0
    calls_by_id: dict[str, list[Call]] = field(default_factory=dict)
    subagents: dict[str, int] = field(default_factory=dict)
    """For each subagent's thread, the place in `calls` where its own belong."""
    has_ended: bool = False
    was_asked: bool = False
    """The hook has asked for a note, so what follows is no part of the work."""
    script_read_outside: bool = False

    @property
    def read_outside(self) -> bool:
        """Whether text from outside may have shaped the agent's words."""
        return self.script_read_outside or super().read_outside

    def add(self, call_id: str, calls: list[Call]) -> None:
        """Add what one call of a tool did."""
        self.calls += calls
        self.calls_by_id[call_id] = calls


def goal_id_of(turn_id: str) -> str:
    """Return the goal id of a turn. Events, rollouts and a fork's copies all name a turn alike."""
    return f"codex-{digest(turn_id)[:20]}"


def typed_in(prompt: str) -> str:
    """Return a prompt without what Codex's editors put before it."""
    return typed_text(_REQUEST.split(prompt)[-1] if prompt.lstrip().startswith(_ATTACHED) else prompt)


def entry_in(line: bytes) -> Entry | None:
    """Parse a rollout's line, unless its start shows that no turn depends on it."""
    try:
        return (
            None if _UNREAD.search(line, 0, _LINE_START) else as_object(json.loads(line.decode("utf-8-sig", "replace")))
        )
    except (ValueError, RecursionError):
        return None


def turns_in(entries: Iterable[Entry], *, session: str, earlier_task: str = "") -> list[CodexTurn]:
    """Return the turns of a rollout or a part of one, also those that are not `is_worth_reporting`."""
    reader = _Reader(session, earlier_task)
    for entry in entries:
        reader.read(entry)
    return reader.turns


class _Reader:
    def __init__(self, session: str, earlier_task: str) -> None:
        self.turns: list[CodexTurn] = []
        self._session, self._earlier_task, self._folder = session, earlier_task, ""
        self._entry: Entry = {}
        self._processes: dict[str, list[Call]] = {}
        self._polls: dict[str, list[Call]] = {}
        self._with_an_item: set[str] = set()

    def read(self, entry: Entry) -> None:
        self._entry, kind, payload = entry, entry.get("type"), as_object(entry.get("payload"))
        if kind in ("session_meta", "turn_context"):
            self._folder = str(payload.get("cwd") or self._folder)
        elif kind == "event_msg":
            self._read_event(payload)
        elif kind == "response_item":
            self._read_response(payload)

    def _read_event(self, event: Entry) -> None:
        kind, name = event.get("type"), str(event.get("turn_id") or "")
        if kind == "task_started":
            self._begin(name, str(event.get("root_turn_id") or ""))
        elif name and self.turns and self.turns[-1].turn_id not in {"", name}:
            return  # The late end of a process, which the hook would not have had as it reported that turn.
        elif kind == "user_message":
            self._read_user(text_of(event.get("message")))
        elif kind == "agent_message":
            self._read_agent(text_of(event.get("message")))
        elif kind == "item_completed":
            self._read_item(as_object(event.get("item")))
        elif kind in ("task_complete", "turn_aborted") and (turn := self._running()):
            turn.has_ended = True
            if (kind == "turn_aborted" or event.get("error")) and not turn.was_asked:
                turn.interrupt()

    def _read_item(self, item: Entry) -> None:
        kind, name = item.get("type"), str(item.get("id"))
        if kind == "UserMessage":
            self._read_user(text_of(item))
        elif kind == "AgentMessage":
            self._read_agent(text_of(item))
        elif not (turn := self._working()):
            return
        elif kind == "SubAgentActivity":
            turn.subagents.setdefault(str(item.get("agent_thread_id")), len(turn.calls))
        elif kind == "CollabAgentToolCall" and isinstance(threads := item.get("receiver_thread_ids"), list):
            turn.subagents = dict.fromkeys(map(str, threads), len(turn.calls)) | turn.subagents
        elif kind == "WebSearch":
            turn.script_read_outside = True
        elif kind == "CommandExecution" and item.get("source") != "user_shell":
            for call in turn.calls_by_id.get(name, ()):
                end_command(call, item)
            if name not in turn.calls_by_id:
                turn.add(name, calls_of_command(item, self._folder))
            self._with_an_item.add(name)
        elif kind in ("FileChange", "McpToolCall"):
            _read_other_call(turn, name, item)
            self._with_an_item.add(name)

    def _read_user(self, text: str) -> None:
        # The oldest rollouts mark no turns.
        if not self.turns or self.turns[-1].has_ended or not self.turns[-1].turn_id:
            self._begin("")
        if turn := self._running():
            typed, turn.was_asked = typed_in(text), False
            turn.prompt = typed if turn.prompt is None and not turn.calls else turn.prompt
            turn.said += [Remark("user", typed)] if typed else []

    def _read_agent(self, text: str) -> None:
        if text and (turn := self._running()):
            if turn.was_asked:
                turn.debrief_answer = text
            else:
                turn.said.append(Remark("assistant", text))

    def _read_response(self, item: Entry) -> None:
        kind, name = item.get("type"), str(item.get("call_id") or item.get("id"))
        if kind == "message" and item.get("role") == "user" and text_of(item).startswith("<hook_prompt"):
            self._read_hook_prompt(text_of(item))
        elif kind in ("function_call", "custom_tool_call", "local_shell_call", "web_search_call"):
            if turn := self._working():
                self._read_call(turn, name, item)
        elif kind in ("function_call_output", "custom_tool_call_output") and (turn := self._working()):
            self._read_result(turn, name, item.get("output"))

    def _read_hook_prompt(self, text: str) -> None:
        """Read a hook's answer to a stop. The turn was reported then, so further work is a turn of its own."""
        if not (turn := self._running()):
            return
        if OPENING in text:
            turn.was_asked = True
        else:
            turn.has_ended = True
            more = self._begin(turn.turn_id, turn.root_id)
            more.goal_id, more.offset = goal_id_of(turn.goal_id), turn.offset

    def _read_call(self, turn: CodexTurn, name: str, item: Entry) -> None:
        tool, space = str(item.get("name") or str(item["type"]).removesuffix("_call")), str(item.get("namespace") or "")
        given = item.get("arguments") or item.get("input") or item.get("action")
        if tool == "write_stdin":
            process = str(as_object(parsed(given)).get("session_id"))
            self._polls[name] = self._processes.get(process, [])
        elif tool in _SCRIPT_TOOLS and space in {"", "functions"}:
            turn.script_read_outside |= _script_reads_outside(str(given))
        else:
            tool = f"{space.removesuffix('__')}__{tool}" if space.startswith("mcp__") else tool
            turn.add(name, calls_of("web_search" if space == "web" else tool, given, self._folder))
            if item["type"] == "web_search_call":
                turn.calls[-1].output = ""

    def _read_result(self, turn: CodexTurn, name: str, result: object) -> None:
        polled = [it for it in self._polls.pop(name, ()) if it.in_background]
        calls = [] if name in self._with_an_item else turn.calls_by_id.get(name, polled)
        for call in calls:
            if process := add_result(call, result):
                self._processes[process] = calls
            if call.tool == "request_user_input":
                turn.said += _answers(call)
            elif call.tool == "spawn_agent" and (thread := as_object(parsed(call.output)).get("agent_id")):
                turn.subagents.setdefault(str(thread), len(turn.calls))

    def _running(self) -> CodexTurn | None:
        """Return the turn that the entry is part of. One whose start was not read has no id, and is left out."""
        if not self.turns or self.turns[-1].has_ended:
            return None
        self.turns[-1].at = time_of(self._entry) or self.turns[-1].at
        return self.turns[-1]

    def _working(self) -> CodexTurn | None:
        return turn if (turn := self._running()) and not turn.was_asked else None

    def _begin(self, turn_id: str, root_id: str = "") -> CodexTurn:
        if self.turns:
            last = self.turns[-1]
            self._earlier_task = last.title if last.is_worth_reporting else self._earlier_task
            if not last.has_ended and (last.turn_id or not last.reply):
                last.interrupt()
            last.has_ended = True
        offset = self._entry.get("offset", 0)
        goal_id = goal_id_of(turn_id if UUID.fullmatch(turn_id) else f"{self._session} {offset}")
        turn = CodexTurn(goal_id, None, self._earlier_task, at=time_of(self._entry), offset=offset)
        turn.turn_id, turn.root_id = turn_id, root_id
        self.turns.append(turn)
        return turn


def _read_other_call(turn: CodexTurn, name: str, item: Entry) -> None:
    """Read the item of a patch, or of a call to an MCP server."""
    if name not in turn.calls_by_id and item["type"] == "FileChange":
        turn.add(name, edits_of(list(as_object(item.get("changes")))))
    elif name not in turn.calls_by_id:
        turn.add(name, calls_of(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments")))
    output = text_of(item.get("result") or as_object(item.get("error")).get("message") or item.get("stderr"))
    for call in turn.calls_by_id[name]:
        call.output = output.partition("\n")[0] if call.edits else output
        call.ok, call.refused = item.get("status") == "completed", item.get("status") == "declined"


def _script_reads_outside(script: str) -> bool:
    tools = _TOOL_IN_A_SCRIPT.findall(script)
    return any(it.startswith("web_") or reads_outside(it) for it in tools) or reads_outside(
        "", re.sub(r"""["']|\\n""", " ", script)
    )


def _answers(call: Call) -> list[Remark]:
    """Return the agent's questions, each with what the user answered."""
    answers, questions, said = as_object(parsed(call.output)).get("answers"), call.input.get("questions"), []
    for question in map(as_object, questions if isinstance(questions, list) else ()):
        given = as_object(as_object(answers).get(str(question.get("id")))).get("answers")
        if isinstance(given, list) and given:
            said += [Remark("assistant", str(question.get("question"))), Remark("user", "\n".join(map(str, given)))]
    return said
