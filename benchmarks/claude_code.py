"""The hook under the real Claude Code. The model is scripted, so this proves only the plumbing."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.claude_code_rig import ClaudeCode, ScriptedAnthropic, call
from benchmarks.common import service, show
from benchmarks.scripted_api import HANG, Reply
from benchmarks.trial import CORRECTION, PINNED, PRINTED_CORRECTION, Trial
from hotwash.hook.debrief import OPENING
from tests.support.up import HOTWASH, Up
from workers.delivery.tables import messages

REASON = "never touch files by hand, run make stamp"
RELEASED_EVENTS = ("UserPromptSubmit", "PreToolUse", "Stop")


def _bash(command: str, **more: object) -> Reply:
    return call("Bash", command=command, **more)


def _script(project: Path) -> dict[str, list[Reply]]:
    return {
        "Look through the sources": [_bash("cd src && ls"), _bash("ls absent"), "Looked."],
        "Rename the basket": [_bash("ls basket"), HANG],
        "Drop the cache": [_bash("touch dropped")],
        "Stamp the build": [_bash("touch stamp"), "Stamped."],
        "reason for refusing": ["Note for later: Stamp builds with make stamp.\nApplies when: stamping a build"],
        "Delegate the changelog": [call("Agent", description="Changelog", prompt="Write the log"), "Delegated."],
        "Write the log": [
            call("Write", file_path=str(project / "LOG.md"), content="Kept out."),
            _bash("sleep 3"),
            "Ok.",
        ],
        "Wait for the export": [_bash("sleep 2", run_in_background=True), "Waiting."],
        'Agent \\"Changelog\\" finished': ["The changelog is written."],
        "Background command": ["The export has ended."],
        "Count the orders": [_bash("ls"), 400],
        "Ship it to": ["Shipped."],
        "Pick a font": ["Picked."],
        "Sort the shelves": [_bash("ls shelves"), HANG],
        CORRECTION: ["Switched.\n\nNote for later: Install packages with pnpm, never npm.\nApplies when: installing"],
        PRINTED_CORRECTION: [_bash("ls absent"), _bash("ls -a"), "Printed."],
    }


class ClaudeCodeTrial(Trial):
    """Claude Code with the hook installed, and what the service has received from it."""

    def __init__(self, folder: Path, model: ScriptedAnthropic, up: Up, agent: str) -> None:
        super().__init__(model, up, ours=messages.c.agent == agent, prefix=f"{agent}: ")
        self.claude, self.agent = ClaudeCode(folder, model), agent
        model.script = _script(self.claude.project)
        self.claude.environment["HOTWASH_HOME"] = str(up.home)
        self.claude.run("git", "init")
        self.claude.run("git", "remote", "add", "origin", f"git@example.test:{agent}/shop.git")
        (self.claude.config / "commands").mkdir()
        (self.claude.config / "commands" / "ship.md").write_text("---\ndescription: Ships\n---\nShip it to $ARGUMENTS")
        pinned = {"type": "lesson.stated", "agent": agent, "text": PINNED, "pin": True, "stated_by": "user"}
        up.http.post("/v1/events", json=pinned).raise_for_status()
        up.settled()
        self.settings = self.claude.config / "settings.json"
        self.settings.write_text(json.dumps({"permissions": {"allow": ["Bash(sleep:*)", "Write", "Edit"]}}))

    def install(self, *options: str, events: tuple[str, ...] | None = None) -> None:
        """Install the hook for the user, and keep only the given events."""
        self.claude.run(HOTWASH, "hook", "install", "--user", "--agent", self.agent, *options).check_returncode()
        settings = json.loads(self.settings.read_text().replace(" hook ", " hook --timeout=5 "))  # For a busy machine.
        settings["hooks"] = {name: it for name, it in settings["hooks"].items() if name in (events or [name])}
        self.settings.write_text(json.dumps(settings))

    def say(self, prompt: str, until: str) -> None:
        """Type a prompt, and wait for a text and for the hooks that follow it."""
        self.claude.enter(prompt)
        self.claude.wait_for(until)
        time.sleep(1.5)


def _calls(goal: dict[str, Any]) -> list[tuple[object, str]]:
    return [
        (it["input"] if it["tool"] == "Bash" else it["tool"], "refused" if it.get("refused") else str(it["ok"]))
        for it in goal["steps"]
    ]


def converse(trial: ClaudeCodeTrial) -> None:
    """Play one interactive session."""
    claude = trial.claude
    trial.model.heard.clear()
    with claude.terminal():
        trial.say("Look through the sources", "Looked.")
        trial.say("Rename the basket", "basket")
        time.sleep(2)
        claude.press("Escape")
        trial.say("Drop the cache", "Do you want to proceed?")
        claude.press("Escape")
        trial.say("Stamp the build", "Do you want to proceed?")
        claude.press("Up", "Tab")
        trial.say(REASON, "Stamped.")
        trial.say("Delegate the changelog", "The changelog is written.")
        trial.say("Wait for the export", "The export has ended.")
        trial.say("Count the orders", "API Error")
        trial.say(CORRECTION, "Switched.")
        trial.expect("a pinned lesson comes once", sum(PINNED in it for it in trial.model.heard), 1)
        trial.say("/compact", "Compacted")
        trial.say("Pick a font", "Picked.")
        trial.expect("a pinned lesson comes again after a compaction", trial.was_told("Pick a font", PINNED), True)
        trial.say("/ship staging", "Shipped.")
        trial.say("Sort the shelves", "shelves")
        time.sleep(2)
        claude.press("Escape")
        claude.enter("/exit")
        time.sleep(3)


def check_turns(trial: ClaudeCodeTrial) -> None:
    """Check what must hold with any install."""
    turn, expect = trial.turn, trial.expect
    places = {(it["project"], it["category"]) for it in trial.received("goal.completed")}
    expect("`cd` changes neither project nor category", places, {(f"example.test/{trial.agent}/shop", "shop")})
    expect("a failed call counts once", turn("Look through the sources").get("trace", "").count("Error:"), 1)
    expect("an interrupted turn has its own calls", _calls(turn("Rename the basket")), [("ls basket", "False")])
    expect("a refusal with no reason", _calls(turn("Drop the cache")), [("touch dropped", "refused")])
    refusal = {"role": "user", "text": REASON, "refused": "touch stamp"}
    expect("a refusal's reason is the user's word", turn("Stamp the build")["conversation"][1:2], [refusal])
    delegated = turn("Delegate the changelog")
    found = ([name for name, _ in _calls(delegated)], delegated.get("changed_files"))
    expect("a subagent's steps and files", found, (["Agent", "Write", "sleep 3"], ["LOG.md"]))
    expect("background work is one goal", turn("Wait for the export").get("summary"), "The export has ended.")
    expect("an API failure", [turn("Count the orders").get(it) for it in ("status", "summary")], ["uncertain", None])
    expect("a slash command", turn("/ship staging").get("summary"), "Shipped.")


def check_new_install(trial: ClaudeCodeTrial) -> None:
    """Check the debrief, and what needs the further events."""
    turn, expect, claude = trial.turn, trial.expect, trial.claude
    expect("an interrupted last turn", _calls(turn("Sort the shelves")), [("ls shelves", "False")])
    notes = [it["text"] for it in trial.received("lesson.stated")]
    expect("the debrief after a refusal", "Stamp builds with make stamp." in notes, True)
    found = (trial.was_told(CORRECTION, OPENING), "Install packages with pnpm, never npm." in notes)
    expect("the debrief with a correction", found, (True, True))
    summaries = [turn(it).get("summary") for it in ("Stamp the build", CORRECTION)]
    expect("those turns count once, without their notes", summaries, ["Stamped.", "Switched."])
    before = len(trial.received("goal.completed"))
    claude.run("claude", "-p", "Pick a font", "--continue", "--fork-session")
    expect("a fork's copied turns do not count again", len(trial.received("goal.completed")) - before, 1)

    # As when an agent in an interactive session starts another.
    claude.environment |= {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "1"}
    printing = ("claude", "-p", PRINTED_CORRECTION, "--permission-mode", "default", "--no-session-persistence")
    with_hook = claude.run(*printing).stdout
    expect("print mode is not asked", trial.was_told(PRINTED_CORRECTION, OPENING), False)
    expect("with no transcript", _calls(turn(PRINTED_CORRECTION)), [("ls absent", "False"), ("ls -a", "True")])
    claude.run(HOTWASH, "hook", "uninstall", "--user")
    expect("print mode's output is unchanged", [with_hook, claude.run(*printing).stdout], ["Printed.\n"] * 2)


def main() -> None:
    """Run the session under a new install, and under the three events of the first release."""
    if missing := [it for it in ("claude", "tmux", "git") if not shutil.which(it)]:
        print(f"Skipped: {missing[0]} is not on PATH.")
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        service(entailment_model="off") as up,
        ScriptedAnthropic({}).serving() as model,
    ):
        up.client().recall("Build the index")
        new = ClaudeCodeTrial(Path(folder, "new").resolve(), model, up, "new")
        show("Claude Code", new.claude.run("claude", "--version").stdout.strip())
        new.install()
        converse(new)
        check_turns(new)
        check_new_install(new)
        old = ClaudeCodeTrial(Path(folder, "old").resolve(), model, up, "old")
        old.install("--no-debrief", events=RELEASED_EVENTS)
        converse(old)
        check_turns(old)
        old.expect("it asks for no note", [it["text"] for it in old.received("lesson.stated")], [PINNED])
    sys.exit(1 if new.failures or old.failures else 0)


if __name__ == "__main__":
    main()
