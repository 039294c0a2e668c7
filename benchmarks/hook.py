"""How long Claude Code waits for the hook, Python's start included."""

import json
import os
import signal
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.common import service, show
from hotwash.hook.main import DEFAULT_AGENT
from tests.support.bench import goal
from tests.support.up import run_cli

RUNS, LESSONS, STEPS_IN_A_TURN = 21, 1000, 40


def _turn(number: int) -> str:
    call = {"type": "tool_use", "name": "Bash", "input": {"command": f"pytest -q tests/test_{number}.py"}}
    result = {"type": "tool_result", "content": "A line of output.\n" * 500}
    said = [("user", f"Fix test {number}"), *[("assistant", [call]), ("user", [result])] * STEPS_IN_A_TURN]
    return "".join(json.dumps({"type": role, "message": {"content": it}}) + "\n" for role, it in said)


def measure(state: str, home: Path, transcript: Path) -> None:
    """Time each of the events that a turn waits for."""
    common = {"session_id": "s", "cwd": str(Path.cwd()), "transcript_path": str(transcript)}
    events = {
        "UserPromptSubmit": {"prompt": "Deploy the billing service to region 7"},
        "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "git push --force"}},
        "PostToolUse": {"tool_name": "Read", "tool_input": {"file_path": "a.py"}, "tool_response": {}},
        "Stop": {"last_assistant_message": "Fixed."},
    }
    for event, fields in events.items():
        times = []
        for number in range(RUNS):
            if event == "Stop":
                with transcript.open("a") as file:
                    file.write(_turn(number))
            started = time.monotonic()
            run_cli("hook", stdin=json.dumps({"hook_event_name": event, **common, **fields}), home=home)
            times.append(1000 * (time.monotonic() - started))
        show(f"{event}, {state}: median and slowest, ms", f"{statistics.median(times):.0f}, {max(times):.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, service(entailment_model="off") as up:
        transcript = Path(folder, "transcript.jsonl")
        transcript.write_text(_turn(0))
        client = up.client()
        for number in range(LESSONS):
            client.publish(
                goal(f"Always drain region {number} before deploying service {number * 7}.", agent=DEFAULT_AGENT)
            )
        up.settled()
        client.recall("Build the index")
        measure("service up", up.home, transcript)
        up.settled()
        os.kill(up.info["pids"]["api"], signal.SIGSTOP)
        measure("API frozen", up.home, transcript)
        os.kill(up.info["pids"]["api"], signal.SIGCONT)
        up.stop()
        measure("service down", up.home, transcript)
