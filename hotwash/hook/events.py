"""What the hook does on each of Claude Code's events."""

import hashlib
import json
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hotwash.discovery import Address
from hotwash.errors import HotwashError, ServiceUnavailable
from hotwash.hook.connection import Connection
from hotwash.hook.transcript import BLOCKED, Turn, cut, prompt_in, read_entries
from hotwash.outbox import Outbox
from hotwash.private_files import write_private
from hotwash.redaction import redact

# Past this, Claude Code gives the model only a preview.
MAX_CONTEXT_LENGTH = 10_000
_MAX_QUERY_LENGTH, _MAX_RULE_LENGTH = 10_000, 500
_FLUSH_SECONDS = 0.1
_FORGET_SESSIONS_AFTER_SECONDS = 30 * 86_400

Payload = dict[str, Any]


class Hook:
    """Each method returns the event's `hookSpecificOutput`, if it has one."""

    def __init__(self, address: Address, who: dict[str, str], payload: Payload, *, seconds: float) -> None:
        self._who, self._payload = who, payload
        self._outbox, self._connection = Outbox(address, warn=warn), Connection(address, seconds=seconds)
        self._session = str(payload.get("session_id") or "unknown")
        address.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (address.home / "hooks").mkdir(mode=0o700, exist_ok=True)
        self._state_file = address.home / "hooks" / f"{_digest(self._session)}.json"

    def on_prompt(self) -> Payload | None:
        if not (prompt := cut(str(self._payload.get("prompt") or ""), _MAX_QUERY_LENGTH).strip()):
            return None
        state = self._state() | {"briefing_id": None}
        try:
            briefing = self._post("/v1/recall", query=prompt)
            state["briefing_id"] = briefing["briefing_id"]
        finally:
            write_private(self._state_file, json.dumps(state))
        with suppress(HotwashError):
            self._flush()
        return {"additionalContext": briefing["markdown"][:MAX_CONTEXT_LENGTH]} if briefing["markdown"] else None

    def before_tool(self) -> Payload | None:
        """It never answers "allow", which would skip the user's own permission rules."""
        command = (self._payload.get("tool_input") or {}).get("command")
        if not isinstance(command, str) or not command.strip():
            return None
        checked = self._post("/v1/check", action=cut(command, _MAX_QUERY_LENGTH))
        rules = "\n".join(f"- [{it['id']}] {_one_line(it['text'])}" for it in checked["guardrails"])
        if checked["verdict"] == "block":
            reason = f"{BLOCKED}:\n{rules}"
            return {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return (
            {"additionalContext": f"Guardrails from earlier work that may bear on this command:\n{rules}"}
            if rules
            else None
        )

    def on_stop(self) -> None:
        state = self._state()
        entries, offset = read_entries(Path(self._payload["transcript_path"]).expanduser(), state.get("offset", 0))
        prompts = [number for number, entry in enumerate(entries) if prompt_in(entry)]
        if prompts:
            # Before the first lies the late end of a turn that was reported. A session that is new to us has a past.
            entries = entries[prompts[0] if "offset" in state else prompts[-1] :]
        turn = Turn()
        for entry in entries:
            turn.add(entry)
        # The transcript may not have the last message yet.
        turn.reply = str(self._payload.get("last_assistant_message") or turn.reply).strip()
        if turn.prompt or turn.tools or (entries and _digest(turn.reply) != state.get("reply")):
            self._outbox.keep(json.dumps(self._completion(turn, offset, state.get("briefing_id"))))
        write_private(self._state_file, json.dumps({"offset": offset, "reply": _digest(turn.reply)}))
        self._prune_states()
        self._flush()

    def _completion(self, turn: Turn, offset: int, briefing_id: str | None) -> Payload:
        folder = str(self._payload.get("cwd") or "")
        name = f"claude-{_digest(self._session)[:8]}-{_digest(f'{offset} {turn.prompt}')[:8]}"
        identity = {"goal_id": name, "id": "turn", "session_id": self._session, "at": datetime.now(UTC).isoformat()}
        category = "".join(filter(str.isprintable, Path(folder).name))
        return {
            **self._who,
            **identity,
            **turn.as_fields(folder=folder),
            "category": category,
            "briefing_id": briefing_id,
        }

    def _post(self, path: str, **body: str) -> Any:
        return self._connection.post(path, json.dumps(self._who | body))

    def _flush(self) -> None:
        def send(body: str) -> None:
            if time.monotonic() > enough:
                raise ServiceUnavailable("The rest of the outbox waits for the next call.")
            self._connection.post("/v1/events", body)

        enough = time.monotonic() + _FLUSH_SECONDS
        self._outbox.flush(send)

    def _state(self) -> Payload:
        try:
            return dict(json.loads(self._state_file.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def _prune_states(self) -> None:
        for path in self._state_file.parent.glob("*.json"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _FORGET_SESSIONS_AFTER_SECONDS:
                    path.unlink()


def warn(problem: str) -> None:
    """Say what went wrong. With exit status 0, Claude Code puts it only in its debug log."""
    print(f"hotwash hook: {redact(problem)}", file=sys.stderr)


def _one_line(rule: str) -> str:
    """Claude Code shows it in a terminal."""
    return " ".join("".join(it if it.isprintable() else " " for it in rule[:_MAX_RULE_LENGTH]).split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


HANDLERS = {"UserPromptSubmit": Hook.on_prompt, "PreToolUse": Hook.before_tool, "Stop": Hook.on_stop}
