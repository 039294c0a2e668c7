"""Make turns of the entries in a Claude Code transcript. This reads no file and no clock."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hotwash.hook.advice import BLOCKED
from hotwash.hook.debrief import OPENING
from hotwash.hook.session import digest
from hotwash.hook.stamps import UUID, time_of
from hotwash.hook.transcript import Entry, as_object
from hotwash.hook.turns import Call, HostTurn, Remark
from hotwash.host_text import refusal_reason, typed_text

_EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})
_FILE_CONTENTS = frozenset({"content", "old_string", "new_string", "edits", "new_source"})
_UNPROMPTED = re.compile(r"<(?:task-notification|teammate-message|agent-message)\b")
_NOTIFIED = re.compile(r"<(task-id|tool-use-id|status|summary)>([^<]*)<")
_AGENT_ID = re.compile(r"\bagentId: ([\w-]+)")
_NOT_PERMITTED = re.compile(
    r"Claude requested permissions to |Permission (?:to use|for this) |PreToolUse:|\[Request interrupted by user"
    r"|This (?:command requires approval|Bash command contains multiple operations)"
)


@dataclass
class ClaudeCodeTurn(HostTurn):
    """A turn, with what ties it to Claude Code's files."""

    offset: int = 0
    prompt_id: str = ""
    calls_by_id: dict[str, Call] = field(default_factory=dict)
    subagents: dict[str, int] = field(default_factory=dict)
    """For each subagent's id, the place in `calls` where its own belong."""
    was_asked: bool = False
    """The hook has asked for a note, so what follows is no part of the work."""


def turns_in(entries: Iterable[Entry], *, session: str, earlier_task: str = "") -> list[ClaudeCodeTurn]:
    """Return the turns of a transcript or a part of one, also those that are not `is_worth_reporting`.

    A goal id comes from the uuid of the turn's first entry, which a resumed session's copy keeps.
    """
    reader, seen = _Reader(session, earlier_task), set()
    for entry in entries:
        if (uuid := _uuid_of(entry)) is None or uuid not in seen:
            seen.add(uuid)
            reader.read(entry)
    return reader.turns


def is_compaction(entry: Entry) -> bool:
    """Whether the agent's context was replaced by a summary here."""
    return entry.get("subtype") == "compact_boundary" or bool(entry.get("isCompactSummary"))


def call_of(tool: object, given: object) -> Call:
    """Read a tool's name and input, from a transcript or from an event."""
    name, arguments = str(tool or "").strip() or "unknown", as_object(given)
    command = str(arguments.get("command") or "") if name == "Bash" else ""
    edits = name in _EDITING_TOOLS
    return Call(
        tool=name,
        input={key: it for key, it in arguments.items() if not (edits and key in _FILE_CONTENTS)},
        command=command,
        path=str(arguments.get("file_path") or arguments.get("notebook_path") or ""),
        edits=edits,
        in_background=bool(arguments.get("run_in_background")),
    )


def text_of(content: object) -> str:
    """Return the text of a message or a tool's result."""
    return "\n".join(str(it.get("text", "")) for it in _blocks(content) if it.get("type") == "text").strip()


class _Reader:
    def __init__(self, session: str, earlier_task: str) -> None:
        self.turns: list[ClaudeCodeTurn] = []
        self._session, self._earlier_task = session, earlier_task

    def read(self, entry: Entry) -> None:
        kind, message = entry.get("type"), as_object(entry.get("message"))
        blocks = list(_blocks(message.get("content")))
        if kind == "attachment":
            self._read_queued(entry, as_object(entry.get("attachment")))
        elif kind == "assistant":
            self._read_agent(entry, blocks, is_made_up=message.get("model") == "<synthetic>")
        elif kind != "user" or is_compaction(entry):
            return
        elif results := [it for it in blocks if it.get("type") == "tool_result"]:
            for result in results:
                _add_result(self._running(entry), result, entry)
        elif not entry.get("isSidechain"):
            self._read_user(entry, blocks)

    def _read_user(self, entry: Entry, blocks: list[Entry]) -> None:
        text = text_of(blocks)
        typed = "" if entry.get("isMeta") or text.startswith("Stop hook feedback:") else typed_text(text)
        if as_object(entry.get("origin")).get("kind") == "task-notification" or (
            not typed and _UNPROMPTED.search(text)
        ):
            self._read_notification(entry, text, is_between_turns=True)
            return
        if text.startswith("[Request interrupted by user") and self.turns:
            self._running(entry).interrupt()
        if typed or (not entry.get("isMeta") and any(it.get("type") == "image" for it in blocks)):
            self._begin(entry, typed)
        elif OPENING in text and text.startswith("Stop hook"):
            self._running(entry).was_asked = True

    def _read_queued(self, entry: Entry, attachment: Entry) -> None:
        """Read a message that came while the agent was working."""
        if attachment.get("type") != "queued_command" or entry.get("isSidechain"):
            return
        text = text_of(attachment.get("prompt"))
        if _UNPROMPTED.match(text):
            self._read_notification(entry, text, is_between_turns=False)
        elif as_object(attachment.get("origin")).get("kind", "human") == "human" and (typed := typed_text(text)):
            self._running(entry).said.append(Remark("user", typed))

    def _read_notification(self, entry: Entry, text: str, *, is_between_turns: bool) -> None:
        """Go on with the turn that started the background work, if it is the last one."""
        fields = dict(reversed(_NOTIFIED.findall(text)))
        known = {name: turn for turn in self.turns[-20:] for name in turn.calls_by_id}
        is_of_another = self.turns and known.get(fields.get("tool-use-id", ""), self.turns[-1]) is not self.turns[-1]
        if is_between_turns and is_of_another:
            self._begin(entry, None)
        turn = self._running(entry)
        turn.was_asked = False
        if call := turn.calls_by_id.get(fields.get("tool-use-id", "")):
            call.output, call.ok = fields.get("summary", ""), fields.get("status") != "failed"
            call.in_background = fields.get("status") not in {"completed", "failed"}
        if name := fields.get("task-id"):
            turn.subagents[name] = len(turn.calls)

    def _read_agent(self, entry: Entry, blocks: list[Entry], *, is_made_up: bool) -> None:
        if is_made_up and not entry.get("isApiErrorMessage"):
            return
        turn, text = self._running(entry), "" if entry.get("isSidechain") else text_of(blocks)
        if turn.was_asked:
            turn.debrief_answer = text or turn.debrief_answer
            return
        turn.cut_short = bool(entry.get("isApiErrorMessage"))
        if text and not turn.cut_short:
            turn.said.append(Remark("assistant", text))
        for block in blocks:
            name = str(block.get("id") or f"{turn.goal_id}-{len(turn.calls)}")
            is_repeated = entry.get("isFromEvent") and name in turn.calls_by_id
            if block.get("type") == "tool_use" and not is_repeated:
                turn.calls.append(call_of(block.get("name"), block.get("input")))
                turn.calls_by_id[name] = turn.calls[-1]

    def _running(self, entry: Entry) -> ClaudeCodeTurn:
        if not self.turns:
            self._begin(entry, None)
        self.turns[-1].at = time_of(entry) or self.turns[-1].at
        return self.turns[-1]

    def _begin(self, entry: Entry, prompt: str | None) -> None:
        if self.turns:
            last = self.turns[-1]
            self._earlier_task = last.title if last.is_worth_reporting else self._earlier_task
            if last.calls and last.calls[-1].output is None:
                last.interrupt()
        source = _uuid_of(entry) or f"{self._session} {entry.get('uuid')} {entry.get('offset')} {prompt}"
        turn = ClaudeCodeTurn(f"claude-{digest(source)[:20]}", prompt, self._earlier_task, at=time_of(entry))
        turn.offset, turn.prompt_id = entry.get("offset", 0), str(entry.get("promptId") or "")
        turn.said = [Remark("user", prompt)] if prompt else []
        turn.briefing_id = entry.get("briefingId")
        self.turns.append(turn)


def _add_result(turn: ClaudeCodeTurn, result: Entry, entry: Entry) -> None:
    call = turn.calls_by_id.get(str(result.get("tool_use_id")))
    if call is None and turn.calls and not result.get("tool_use_id"):
        call = turn.calls[-1]
    if call is None:
        return
    details = as_object(entry.get("toolUseResult"))
    call.output, call.ok = text_of(result.get("content")), not result.get("is_error")
    call.in_background |= bool(details.get("backgroundTaskId"))
    if not call.ok:
        _read_refusal(turn, call, entry)
    elif call.tool == "AskUserQuestion":
        for question, answer in as_object(details.get("answers")).items():
            turn.said += [Remark("assistant", question), Remark("user", str(answer))]
    elif call.tool in {"Agent", "Task"}:
        named = _AGENT_ID.search(call.output)
        if name := details.get("agentId") or (named and named[1]):
            turn.subagents[str(name)] = len(turn.calls)


def _read_refusal(turn: ClaudeCodeTurn, call: Call, entry: Entry) -> None:
    """Tell a call that was stopped from one that failed, and keep the user's reason."""
    error, was_denied = call.output or "", bool(entry.get("toolDenialKind"))
    if not was_denied and as_object(entry.get("permissionDecision")).get("decision") == "accept":
        return  # It ran, so whatever this says is the tool's output and not the user's word.
    reason = refusal_reason(error)
    call.refused = was_denied or reason is not None or BLOCKED in error or bool(_NOT_PERMITTED.match(error))
    if reason := typed_text(str(entry.get("userFeedback") or "")) or reason:
        turn.said.append(Remark("user", reason, refused=call))


def _blocks(content: object) -> Iterator[Entry]:
    if isinstance(content, str):
        yield {"type": "text", "text": content}
    elif isinstance(content, list):
        yield from (block for block in content if isinstance(block, dict))


def _uuid_of(entry: Entry) -> str | None:
    return uuid if UUID.fullmatch(uuid := str(entry.get("uuid"))) else None
