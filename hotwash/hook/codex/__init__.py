"""Codex's events, and its transcripts, which it calls rollouts."""

from hotwash.hook.codex.tail import command_item
from hotwash.hook.hosts import Payload
from hotwash.hook.transcript import has_content

EVENTS = {
    "SessionStart": "on_session_start",
    "UserPromptSubmit": "on_prompt",
    "PreToolUse": "before_call",
    "PostToolUse": "after_call",
    "Stop": "on_stop",
    "Interrupt": "on_cut",
    "SessionEnd": "on_cut",
}
"""Each event that is installed, and the method of `events.CodexHook` that handles it."""


def needs_handling(payload: Payload) -> bool:
    """Whether an event calls for any work. A call that went well does not, where the rollout has it."""
    event, path = payload.get("hook_event_name"), payload.get("transcript_path")
    if event == "UserPromptSubmit" and payload.get("agent_id"):
        return False  # A subagent's prompt is another agent's words.
    if event != "PostToolUse" or not has_content(path):
        return event in EVENTS
    if payload.get("tool_name") != "Bash":
        return isinstance(response := payload.get("tool_response"), dict) and bool(response.get("isError"))
    return command_item(path, payload.get("tool_use_id")).get("exit_code") != 0
