"""Read Codex's tool calls and their results, in the shapes that its versions and its events give them."""

import json
import re
import shlex
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from hotwash.hook.codex.tail import command_item
from hotwash.hook.hosts import Payload
from hotwash.hook.transcript import Entry, as_object
from hotwash.hook.turns import Call

_SHELL_TOOLS = frozenset({"Bash", "exec_command", "shell", "shell_command", "local_shell", "container.exec"})
_PATCH_IN_A_SHELL = re.compile(r"\s{0,20}(?:cd \S{1,500} && )?apply_?patch\b")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)")
# What Codex writes above a command's own output.
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process exited|Process running|Original token count|Total output lines)"
    r".{0,60}\n){1,6}Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,10})")
_PROCESS = re.compile(r"running with session ID (\d+)")
_NEVER_RAN = re.compile(
    r"(?:Command|Tool call) blocked by PreToolUse hook|(?:exec command|patch) rejected|approval policy is "
    r"|\w{1,40} failed.{0,500}?\bRejected\(|user (?:rejected|cancelled) MCP"
)
_ABORTED = re.compile(r"(?:Wall time: .{0,30}\n)?aborted(?: by user.{0,30})?$")
_HOST_ERROR = re.compile(r"unsupported call: |failed to parse function arguments|tool call error")
_ERROR_LINE = re.compile(
    r"(?im)^(?:error|fatal|npm (?:err!|error)|make: \*\*\*|[\w.]{0,80}(?:Error|Exception))(?:\[\w+\])?[: ]"
    r"|: (?:command not found|not found|No such file or directory|Permission denied|No module named \S+)$|: error: "
)
_LAST_LINES, _END_LENGTH = 3, 2000


def calls_of(tool: str, given: object, folder: str = "") -> list[Call]:
    """Read a tool's input. A patch gives a call for each file, and a command that ran elsewhere starts with `cd`."""
    arguments = as_object(parsed(given))
    command = _command_of(arguments.get("cmd") or arguments.get("command")) if tool in _SHELL_TOOLS else ""
    if tool == "apply_patch" or _PATCH_IN_A_SHELL.match(command):
        patch = command or str(arguments.get("input") or arguments.get("command") or given)
        return edits_of(_PATCHED_FILE.findall(patch))
    if command:
        command = _move_to(str(arguments.get("workdir") or ""), folder) + command
        return [Call("Bash", {"command": command}, command)]
    return [Call(tool.strip() or "unknown", arguments)]


def edits_of(paths: list[str]) -> list[Call]:
    """Return the calls of one patch, without what it writes."""
    edits = [Call("apply_patch", {"file_path": it}, path=it, edits=True) for it in dict.fromkeys(paths)]
    return edits or [Call("apply_patch", {}, edits=True)]


def calls_of_command(item: Entry, folder: str) -> list[Call]:
    """Read the record of a command that has ended, with its result."""
    workdir = unquote(str(item.get("cwd") or "").removeprefix("file://"))
    calls = calls_of("Bash", {"command": item.get("command"), "workdir": workdir}, folder)
    for call in calls:
        end_command(call, item)
    return calls


def calls_of_event(payload: Payload) -> list[Call]:
    """Read an event's call, with any result. An event has no exit status, so that comes from the rollout."""
    tool, response = str(payload.get("tool_name") or ""), payload.get("tool_response")
    if "tool_response" in payload and (
        item := command_item(payload.get("transcript_path"), payload.get("tool_use_id"))
    ):
        return calls_of_command(item, str(payload.get("cwd") or ""))
    calls = calls_of(tool, payload.get("tool_input"))
    for call in calls if "tool_response" in payload else ():
        if call.command:
            call.output, call.status_hidden = text_of(response), True
            call.ok = not _ERROR_LINE.search("\n".join(call.output[-_END_LENGTH:].splitlines()[-_LAST_LINES:]))
        else:
            add_result(call, response)
    return calls


def end_command(call: Call, item: Entry) -> None:
    """Give a call the result in a command's record. One with no exit status never started."""
    if isinstance(code := item.get("exit_code"), int) and item.get("status") != "declined":
        _end(call, text_of(item.get("aggregated_output")), code)
    else:
        call.output, call.ok, call.refused = "", False, True


def add_result(call: Call, result: object) -> str:
    """Give a call the result that the model was sent. Returns the id of its process, if that still runs."""
    text, earlier = text_of(result), call.output if call.in_background else ""
    wrapped = as_object(parsed(text)) if call.command or call.edits else {}
    header = _HEADER.match(text)
    said, output = (header[0], text[header.end() :]) if header else ("", text)
    output = f"{earlier}\n{output}" if earlier else output
    if isinstance(code := as_object(wrapped.get("metadata")).get("exit_code"), int):
        _end(call, text_of(wrapped.get("output")), code)
    elif exited := _EXIT_CODE.search(said):
        _end(call, output, int(exited[1]))
    elif process := _PROCESS.search(said):
        call.output, call.in_background = output, True
        return process[1]
    elif _NEVER_RAN.match(text):
        call.output, call.ok, call.refused = text, False, True
    elif not _ABORTED.match(text):
        # The shell and the patch tool answer without a status only where Codex could not run them.
        failed = not header and (call.command or (call.edits and not text.startswith("Success")))
        call.ok = not (failed or _HOST_ERROR.match(text) or as_object(result).get("isError"))
        call.output = output.partition("\n")[0] if call.edits else output  # The rest would quote the file.
    return ""


def text_of(content: object) -> str:
    """Return the text of a message or a tool's result."""
    content = content.get("content") if isinstance(content, dict) else content
    if isinstance(content, list):
        content = "\n".join(it["text"] for it in content if isinstance(as_object(it).get("text"), str))
    return content.strip() if isinstance(content, str) else ""


def parsed(given: object) -> Any:
    """Return the object in a string of JSON, and anything else as it is."""
    try:
        return json.loads(given) if isinstance(given, str) and given.lstrip().startswith("{") else given
    except (ValueError, RecursionError):
        return given


def _end(call: Call, output: str, code: int) -> None:
    call.output = (f"Exit code {code}\n{output}" if code else output).strip()
    call.ok, call.refused, call.in_background = code == 0, False, False


def _command_of(given: object) -> str:
    """Return a command as the model wrote it, without the shell that runs it."""
    match given:
        case [_, "-c" | "-lc" | "-Command", str(script)] if str(given[0]).endswith(("sh", "sh.exe", "shell.exe")):
            return script
        case list():
            return shlex.join(map(str, given))
    return given if isinstance(given, str) else ""


def _move_to(workdir: str, folder: str) -> str:
    if not workdir or not folder:
        return ""
    target = PurePosixPath(folder, workdir)
    shown = str(target.relative_to(folder) if target.is_relative_to(folder) else target)
    return "" if shown == "." else f"cd {shlex.quote(shown)} && "
