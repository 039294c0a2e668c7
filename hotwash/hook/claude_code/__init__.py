"""Claude Code's events and transcripts."""

from hotwash.hook.hosts import Payload
from hotwash.hook.transcript import has_content

EVENTS = {
    "SessionStart": "on_session_start",
    "UserPromptSubmit": "on_prompt",
    "PreToolUse": "before_call",
    "PostToolUse": "after_call",
    "PostToolUseFailure": "after_failed_call",
    "SubagentStop": "on_subagent_stop",
    "Stop": "on_stop",
    "StopFailure": "on_api_failure",
    "SessionEnd": "on_session_end",
}
"""Each event that is installed, and the method of `events.ClaudeCodeHook` that handles it."""


def needs_handling(payload: Payload) -> bool:
    """Whether an event calls for any work."""
    event = payload.get("hook_event_name")
    if event not in EVENTS:
        return False
    return event != "PostToolUse" or not has_content(payload.get("transcript_path"))
