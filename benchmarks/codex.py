"""The hook under the real Codex. The model is scripted, so this proves only the plumbing."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.codex_rig import Codex, ScriptedOpenAI, call, freeform
from benchmarks.common import service, show
from benchmarks.scripted_api import HANG, Reply
from benchmarks.trial import CORRECTION, PINNED, PRINTED_CORRECTION, Trial
from hotwash.hook.advice import BLOCKED
from hotwash.hook.debrief import OPENING
from tests.support.up import HOTWASH, Up
from tests.support.waiting import until
from workers.delivery.tables import messages

LESSON = "When you renumber the invoices, keep the year as their prefix."
GUARDRAIL = "Never run `git push --force`."
FAILING, FIXED, FORBIDDEN = "python3 report.py", "SHOP_ENV=test python3 report.py", "git push --force"
PATCH = "*** Begin Patch\n*** Add File: {}\n+Kept out.\n*** End Patch"
_SAME_IN_AN_IMPORT = ("title", "summary", "status", "conversation", "changed_files", "project", "session_id")


def _bash(command: str, **more: object) -> Reply:
    return call("exec_command", None, cmd=command, **more)


def _scripted(*commands: str, patch: str) -> Reply:
    """Return a reply that makes its calls from a script, as Codex's newer models do."""
    lines = [f"text(await tools.exec_command({json.dumps({'cmd': it})}));" for it in commands]
    return freeform("exec", "\n".join([f"await tools.apply_patch({json.dumps(PATCH.format(patch))});", *lines]))


SCRIPT: dict[str, list[Reply]] = {
    "Renumber the invoices": [freeform("apply_patch", PATCH.format("a.txt")), _bash("sh test.sh"), "Renumbered."],
    "Print the report": [_bash(FAILING), _bash(FIXED), "Printed."],
    "Show the figures": [_scripted(FAILING, FORBIDDEN, patch="b.txt"), "Shown."],
    "Rename the basket": [_bash("ls basket"), HANG],
    "Drop the cache": [_bash("touch x", sandbox_permissions="require_escalated", justification="May I?")],
    "Count the orders": [_bash("ls", workdir="src"), 400],
    "Wait for the export": [_bash("sleep 4")],
    "and zip it": ["Zipped."],
    "Mend the build": [*(_bash(f"ls absent{it}") for it in range(3)), _bash("sh test.sh"), "Mended."],
    "the failures had a cause": ["Note for later: Build before listing the outputs.\nApplies when: building"],
    "Delegate the log": [
        call("spawn_agent", "collaboration", task_name="log", message="Write the log", fork_turns="none"),
        _bash("sleep 5"),
        "Delegated.",
    ],
    "Write the log": [_bash("ls log"), "Written."],
    "Pick a font": ["Picked."],
    "Ask the bank": [freeform("exec", 'text(await tools.mcp__hotwash__recall({query: "Renumber invoices"}))'), "Ok."],
    CORRECTION: ["Switched.\n\nNote for later: Install packages with pnpm, never npm.\nApplies when: installing"],
    PRINTED_CORRECTION: [_bash(FAILING), _bash(FORBIDDEN), _bash("sh test.sh"), "Done."],
}


class CodexTrial(Trial):
    """Codex with the hook installed in its project, and what the service has received from it."""

    def __init__(self, folder: Path, model: ScriptedOpenAI, up: Up) -> None:
        super().__init__(model, up, ours=messages.c.namespace == "default")
        self.codex = codex = Codex(folder, model)
        codex.environment["HOTWASH_HOME"] = str(up.home)
        codex.run("git", "init")
        codex.run("git", "remote", "add", "origin", "git@example.test:acme/shop.git")
        (codex.project / "report.py").write_text("import os\nprint(os.environ['SHOP_ENV'])\n")
        (codex.project / "test.sh").write_text("echo checked\n")
        stated = {"type": "lesson.stated", "agent": "codex", "stated_by": "user"}
        for more in ({"text": PINNED, "pin": True}, {"text": LESSON}, {"text": GUARDRAIL}):
            up.http.post("/v1/events", json=stated | more).raise_for_status()
        up.settled()
        [guardrail] = [
            it["id"] for it in json.loads(self.hotwash("lessons", "list", "--json")) if it["text"] == GUARDRAIL
        ]
        self.hotwash("lessons", "block", guardrail)
        hooks = Path(json.loads(self.hotwash("hook", "install", "--host", "codex", "--json"))["settings"])
        hooks.write_text(hooks.read_text().replace(" hook ", " hook --timeout=5 "))  # For a busy machine.

    def hotwash(self, *arguments: str) -> str:
        """Run a command of Hotwash's, and return what it prints."""
        done = self.codex.run(HOTWASH, *arguments)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def calls(self, title: str) -> list[tuple[object, object]]:
        """Return each step of a goal, with whether it went well or was refused."""
        return [
            (it["input"] if it["tool"] == "Bash" else it["tool"], "refused" if it.get("refused") else it["ok"])
            for it in self.turn(title)["steps"]
        ]

    def say(self, prompt: str, wait_for: str) -> None:
        """Type a prompt, and wait for a text and for the hooks that follow it."""
        self.codex.enter(prompt)
        self.codex.wait_for(wait_for)
        time.sleep(2)


def converse(trial: CodexTrial) -> None:
    """Play one interactive session."""
    codex = trial.codex
    with codex.terminal():
        codex.wait_for("Trust all")
        codex.press("Down", "Enter")
        codex.wait_for("for shortcuts")
        trial.say("Renumber the invoices", "Renumbered.")
        trial.say("Print the report", "Printed.")
        trial.up.settled()
        trial.say("Rename the basket", "basket")
        until(lambda: trial.was_told("cannot access 'basket'"), what="the call's result", seconds=30)
        codex.press("Escape")
        trial.say("Drop the cache", "Would you like to run")
        codex.press("Escape")
        trial.say("Count the orders", "Scripted failure")
        trial.say("Wait for the export", "sleep 4")
        trial.say("and zip it", "Zipped.")
        trial.say("Mend the build", "Build before listing")
        trial.say(CORRECTION, "Switched.")
        trial.expect("a pinned lesson comes once", sum(PINNED in it for it in trial.model.heard), 1)
        trial.say("/compact", "Context compacted")
        trial.say("Pick a font", "Picked.")
        trial.expect("it comes again after a compaction", trial.was_told("Pick a font", PINNED))
        codex.enter("/quit")


def check_session(trial: CodexTrial) -> None:
    """Check what the interactive session was told, and what it reported."""
    turn, calls, expect = trial.turn, trial.calls, trial.expect
    expect("a briefing at the prompt", trial.was_told("Renumber the invoices", LESSON))
    first = turn("Renumber the invoices")
    found = [first.get("status", "completed"), *map(first.get, ("changed_files", "summary", "project"))]
    expect("a turn", found, ["completed", ["a.txt"], "Renumbered.", "example.test/acme/shop"])
    expect("it names its briefing", bool(first.get("briefing_id")))
    expect("a failed command", calls("Print the report"), [(FAILING, False), (FIXED, True)])
    expect("an interrupted turn", calls("Rename the basket"), [("ls basket", False)])
    expect("a refused command", calls("Drop the cache"), [("touch x", "refused")])
    expect("a turn that the API ended", calls("Count the orders"), [("cd src && ls", True)])
    said = [it["text"] for it in turn("Wait for the export")["conversation"]]
    expect("words typed during a turn", said, ["Wait for the export", "and zip it", "Zipped."])
    notes = [it["text"] for it in trial.received("lesson.stated")]
    expect("the debrief after a recovery", "Build before listing the outputs." in notes)
    expect("the debrief with a correction", "Install packages with pnpm, never npm." in notes)
    summaries = [turn(it).get("summary") for it in ("Mend the build", CORRECTION)]
    expect("those turns count once, without their notes", summaries, ["Mended.", "Switched."])
    expect("nothing else is a goal", len(trial.received("goal.completed")), 9)


def check_exec(trial: CodexTrial) -> None:
    """Check sessions that a script starts."""
    calls, expect = trial.calls, trial.expect

    def run(*arguments: str) -> str:
        trial.model.heard.clear()
        done = trial.codex.run("codex", "exec", *arguments)
        if troubles := [it for it in done.stderr.splitlines() if "hook" in it and ("Failed" in it or "warning" in it)]:
            expect("Codex takes the hook's answers", troubles, [])
        return done.stdout

    run("Show the figures")
    expect("a fix at a failed call", trial.was_told("SHOP_ENV=test"))
    expect("a denial", trial.was_told(BLOCKED, FORBIDDEN))
    expect(
        "a script's calls", calls("Show the figures"), [("apply_patch", True), (FAILING, False), (FORBIDDEN, "refused")]
    )
    run("Delegate the log")
    expect("a subagent's calls", ("ls log", False) in calls("Delegate the log"))
    expect("`codex exec` prints only the reply", run("--ephemeral", PRINTED_CORRECTION), "Done.\n")
    expect("it is asked for no note", trial.was_told(OPENING), wanted=False)
    expect("with no transcript, a fix", trial.was_told("SHOP_ENV=test"))
    wanted = [(FAILING, False), (FORBIDDEN, "refused"), ("sh test.sh", True)]
    expect("with no transcript, the steps", calls(PRINTED_CORRECTION), wanted)
    expect("with no exit status, no verdict", trial.turn(PRINTED_CORRECTION).get("status"), "uncertain")
    passed = [f"--env={it}={trial.codex.environment[it]}" for it in ("HOTWASH_HOME", "PYTHONPATH")]
    trial.codex.run("codex", "mcp", "add", "hotwash", *passed, "--", HOTWASH, "mcp", "--agent", "codex")
    config, table = trial.codex.config / "config.toml", "[mcp_servers.hotwash]\n"
    config.write_text(config.read_text().replace(table, f"{table}required = true\n"))  # So that Codex waits for it.
    run("Ask the bank")
    expect(
        "the MCP server",
        (trial.was_told(LESSON, "briefing_id"), calls("Ask the bank")),
        (True, [("mcp__hotwash__recall", True)]),
    )
    expect("no file's contents are sent", "Kept out" in json.dumps(trial.received("goal.completed")), wanted=False)


def check_import(trial: CodexTrial) -> None:
    """Check that an import of the rollouts agrees with the hook."""
    trial.up.settled()
    report = json.loads(trial.hotwash("sessions", "import", "--json"))
    trial.expect(
        "an import adds only the turn from before the trust", (report["imported"], report["already_here"]), (1, 12)
    )
    trial.hotwash("sessions", "import", "--namespace", "past")
    hooked, imported = (
        {
            it["goal_id"]: [it.get(name) for name in _SAME_IN_AN_IMPORT]
            for it in trial.received("goal.completed", among=among)
        }
        for among in (messages.c.namespace == "default", messages.c.namespace == "past")
    )
    trial.expect(
        "an import reads each turn as the hook did", [it for name, it in imported.items() if hooked.get(name) != it], []
    )


def main() -> None:
    """Run an interactive session, some scripted ones, and then an import of them all."""
    if missing := [it for it in ("codex", "tmux", "git") if not shutil.which(it)]:
        print(f"Skipped: {missing[0]} is not on PATH.")
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        service(entailment_model="off") as up,
        ScriptedOpenAI(SCRIPT).serving() as model,
    ):
        up.client().recall("Build the index")
        trial = CodexTrial(Path(folder).resolve(), model, up)
        show("Codex", trial.codex.run("codex", "--version").stdout.strip())
        trial.codex.run("codex", "exec", "Say hello")
        trial.expect("an untrusted hook does not run", trial.received("goal.completed"), [])
        converse(trial)
        check_session(trial)
        check_exec(trial)
        check_import(trial)
    sys.exit(1 if trial.failures else 0)


if __name__ == "__main__":
    main()
