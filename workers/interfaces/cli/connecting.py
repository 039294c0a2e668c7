"""`hotwash mcp`, and installing `hotwash hook`. The hook itself starts from the launcher, to be quick."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from hotwash.config import home_of, read_config, read_identity, read_project
from hotwash.hook.installing import set_hook
from hotwash.hook.main import DEFAULT_AGENT
from hotwash.projects import repository_project
from workers.interfaces.cli.options import Agent, Json, Namespace
from workers.interfaces.cli.terminal import print_json, say

hook = typer.Typer(
    help="The hook for Claude Code. With no command, it handles the event on standard input, and takes --home, "
    "--namespace, --agent, --timeout and --debrief.",
    no_args_is_help=True,
)

ForUser = Annotated[
    bool, typer.Option("--user", help="For all projects: settings.json in CLAUDE_CONFIG_DIR or ~/.claude.")
]
File = Annotated[
    Path | None, typer.Option("--settings", help="[default: .claude/settings.local.json]", show_default=False)
]


def mcp(
    project: Annotated[
        str | None, typer.Option(help="[default: the working folder's repository]", show_default=False)
    ] = None,
    namespace: Namespace = None,
    agent: Agent = None,
) -> None:
    """Serve the MCP tools over standard input and output. The API serves them too, at /mcp."""
    from hotwash.mcp.stdio import serve

    serve(read_identity(namespace, agent), read_project(project) or repository_project("."))


def _settings_file(file: Path | None, *, for_user: bool) -> Path:
    if file and for_user:
        raise typer.BadParameter("give --settings or --user, not both")
    users_folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    return file or (users_folder / "settings.json" if for_user else Path(".claude/settings.local.json"))


@hook.command()
def install(
    for_user: ForUser = False,
    file: File = None,
    namespace: Namespace = None,
    agent: Annotated[str | None, typer.Option(help=f"[default: {DEFAULT_AGENT}]", show_default=False)] = None,
    debrief: Annotated[bool, typer.Option(help="Now and then, ask the agent for a note on what it learned.")] = True,
    as_json: Json = False,
) -> None:
    """Add the hook to Claude Code's settings. All else in them stays."""
    path, config = _settings_file(file, for_user=for_user), read_config()
    options = ({"home": str(home_of(config))} if "home" in config else {}) | read_identity(namespace, agent)
    flags = [*(f"--{name}={it}" for name, it in options.items()), *(["--debrief"] if debrief else [])]
    command = shlex.join([str(Path(sys.argv[0]).absolute()), "hook", *flags])
    changed = set_hook(path, command)
    if as_json:
        print_json({"settings": str(path.absolute()), "command": command, "changed": changed, "debrief": debrief})
    else:
        say(f"The hook is {'now' if changed else 'already'} in {path}. It takes effect in a new Claude Code session.")
        if debrief:
            say(
                "After a correction, a decision or a hard recovery, it asks the agent for a short note, though never "
                "in print mode. To turn that off, install it again with --no-debrief."
            )


@hook.command()
def uninstall(for_user: ForUser = False, file: File = None, as_json: Json = False) -> None:
    """Take the hook out of Claude Code's settings."""
    changed = set_hook(path := _settings_file(file, for_user=for_user), None)
    if as_json:
        print_json({"settings": str(path.absolute()), "changed": changed})
    else:
        say(f"The hook is {'no longer' if changed else 'not'} in {path}.")
