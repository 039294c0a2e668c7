"""How long Claude Code waits for the hook, Python's start included."""

import json
import os
import resource
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.common import service, show
from hotwash.hook.hosts import CLAUDE_CODE
from tests.support.bench import goal
from tests.support.up import HOTWASH, ROOT, environment, run_cli

RUNS, LESSONS, STEPS_IN_A_TURN = 21, 1000, 40
RELEASE, RUNS_SIDE_BY_SIDE = "4eba967", 101
A_COMMAND = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}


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
        "PreToolUse": A_COMMAND,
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


def _unpack_release(folder: Path) -> bool:
    """Put the release's code in a folder, and return whether the clone has its commit."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode == 0:
        folder.mkdir()
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return archive.returncode == 0


def _timed(event: str, settings: dict[str, object]) -> tuple[float, float]:
    """Run the hook once, and return the milliseconds that it took and those of its own CPU."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run([HOTWASH, "hook"], input=event, env=environment(**settings), capture_output=True, text=True)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.stderr:
        raise SystemExit(done.stderr)
    return 1000 * seconds, 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def compare_with_release(home: Path, transcript: Path) -> None:
    """Time a check by today's hook and by the release's, in turns, against the same service."""
    release = transcript.with_name("release")
    if not (shutil.which("git") and _unpack_release(release)):
        print(f"Skipped the comparison with the release: this copy does not have its commit, {RELEASE}.")
        return
    common = {"session_id": "s", "cwd": str(Path.cwd()), "transcript_path": str(transcript)}
    event = json.dumps({"hook_event_name": "PreToolUse", **common, **A_COMMAND})
    # Both run from bytecode, as installed code does. The first run writes it.
    shared = {"home": home, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": transcript.with_name("bytecode")}
    turns = [
        [_timed(event, shared | {"PYTHONPATH": code}) for code in (ROOT, release)] for _ in range(1 + RUNS_SIDE_BY_SIDE)
    ]
    for place, what in enumerate(("time", "the hook's CPU")):
        today, released = (statistics.median(turn[side][place] for turn in turns[1:]) for side in (0, 1))
        show(
            f"PreToolUse, today and the release: median of {what}",
            f"{today:.0f}, {released:.0f} ms ({today / released:.2f})",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, service(entailment_model="off") as up:
        transcript = Path(folder, "transcript.jsonl")
        transcript.write_text(_turn(0))
        client = up.client()
        for number in range(LESSONS):
            client.publish(
                goal(f"Always drain region {number} before deploying service {number * 7}.", agent=CLAUDE_CODE.name)
            )
        up.settled()
        client.recall("Build the index")
        compare_with_release(up.home, transcript)
        measure("service up", up.home, transcript)
        up.settled()
        os.kill(up.info["pids"]["api"], signal.SIGSTOP)
        measure("API frozen", up.home, transcript)
        os.kill(up.info["pids"]["api"], signal.SIGCONT)
        up.stop()
        measure("service down", up.home, transcript)
