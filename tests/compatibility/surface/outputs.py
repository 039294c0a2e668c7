"""List the fields that commands print with `--json`, by running each against a release's store."""

import io
import json
import os
import shlex
import sys
from contextlib import chdir, redirect_stdout
from unittest.mock import patch

import hotwash_launcher
from tests.compatibility.service import serving_with_workers
from tests.compatibility.surface.shapes import of_value
from tests.support.bench import TOKEN

_FILES = {
    "goals.jsonl": '{"goal_id": "new", "title": "Ship it", "colour": "red"}\n{"title": "It has no id"}\n',
    "forecasts.csv": "claim,confidence,outcome\nThe ferry will be full,0.8,yes\nThe bus will be late,many,no\n",
    "CLAUDE.md": "# Ferries\n\n- Always ring the bell before leaving the pier.\n- TODO\n",
    "steps.jsonl": '{"title": "Buy the paint"}\n',
    "sessions/pier.jsonl": "".join(
        json.dumps(
            {"type": role, "uuid": role, "sessionId": "pier", "cwd": "/srv/ferry", "timestamp": "2026-03-01T12:00:00Z"}
            | {"message": {"role": role, "content": [{"type": "text", "text": text}]}}
        )
        + "\n"
        for role, text in [("user", "Never sail in fog."), ("assistant", "Understood.")]
    ),
}
# Left out: `up`, `start`, `stop`, `autostart`, `demo` and `doctor`, which start or probe a whole service, and
# `lessons evaluate`, which needs models.
# A command's output is listed under what comes before the bar. Those that only read come first.
_COMMANDS = """
status
explain | upgrade-quokka7
recall | 'admin panel port'
check | 'force-push to a shared branch'
remedy | 'make ferry' --output 'make: command not found'
notices
lessons list
lessons show | guard-1
lessons patterns
lessons report
goals list | --all
aspirations list | --all
sparks
sparks procedures
hypotheses list
hypotheses show | missed-quokka7
hypotheses calibrate | 0.8
review --accuracy-report
review --category-comparison | perf quokka7
reflect log
reflect ledger
reflect counters
proposals list
proposals show | {proposal}
beliefs list
beliefs at | 2100-01-01
beliefs diff | 2000-01-01
beliefs feeds
beliefs links
claims get | 'quokka7 Inc'
agents
agents standing | default
agents journal | default
agents routines | default
agents versions | default
dead list
dead show | 1
token list
migrate
export | export.jsonl
import | export.jsonl --namespace copy
publish | goals.jsonl
hypotheses import | forecasts.csv
review --resolve
review --learn
review --full-cycle
review --hypothesis | measured
reflect | --agent default
answer | {question} no
proposals create | 'Buy a bell' --consequence 'Fog hides the ferry' --change 'Ring it'
proposals defer | {created}
proposals accept | {created}
proposals resolve | {created}
lessons retire | guard-1
lessons restore | guard-1
lessons block | guard-1
lessons unblock | guard-1
remember | 'Never moor at the north pier.' --everywhere
lessons edit | {created} 'Never moor at the south pier.'
lessons move | {created} --project ferry
lessons pin | {created}
lessons unpin | {created}
lessons approve | {created}
lessons wrong | {created}
lessons import | CLAUDE.md --everywhere
lessons export | LESSONS.md
sessions import | sessions
goals claim | --agent default
goals release | {created} --agent default
goals add | 'Oil the winch'
goals show | {created}
goals drop | {created}
goals reopen | {created}
aspirations add | 'Paint the ferry' --file steps.jsonl
aspirations show | {created}
aspirations drop | {created}
sparks add | ferries 'Was the ferry late?'
sparks retire | {created}
sparks activate | {created}
beliefs confirm | 1
beliefs reject | 1
beliefs run
beliefs withdraw | feed:quokka7
claims save | Acme size --claim 'It is small'
claims extend | Acme size
agents stage | default autonomy
dead retry | 1
dead discard | 1
token create
token revoke | {created}
hook install
hook uninstall
forget | --goal new
"""


def outputs(bench, folder):
    """Yield an item for each field of each command's output. `folder` is the home of the bench's store."""
    for name, content in _FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
    with serving_with_workers(bench) as url, chdir(folder):
        settings = {"HOTWASH_HOME": str(folder), "HOTWASH_URL": url, "HOTWASH_TOKEN": TOKEN}
        proposals = bench.get("proposals")
        ids = {"proposal": proposals[0]["id"], "question": next(it["id"] for it in proposals if it["id"][:2] == "MP")}
        for line in _COMMANDS.strip().splitlines():
            command, _, arguments = line.partition(" | ")
            printed = _run([*command.split(), *shlex.split(arguments.format(**ids)), "--json"], settings)
            yield from of_value(("json output", command), printed)
            if command.endswith((" create", " add", " claim", "remember")):
                ids["created"] = (printed[0] if isinstance(printed, list) else printed)["id"]


def _run(arguments, settings):
    """Run a command in this process, as a new one for each would take a minute in all."""
    with (
        patch.dict(os.environ, settings),
        patch.multiple(sys, argv=["hotwash", *arguments], path=list(sys.path)),
        redirect_stdout(io.StringIO()) as printed,
    ):
        try:
            hotwash_launcher.main()
        except SystemExit as ending:
            status = ending.code
        else:
            status = 0
    # `check` and `publish` exit with 1 here, and still print their answer.
    assert printed.getvalue(), f"`hotwash {shlex.join(arguments)}` printed nothing, and exited with {status}"
    return json.loads(printed.getvalue())
