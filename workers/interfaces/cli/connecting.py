"""`hotwash mcp`, and installing `hotwash hook`. The hook itself starts from the launcher, to be quick."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from hotwash.config import home_of, read_config, read_identity, read_project
from hotwash.errors import HotwashError
from hotwash.hook.hosts import CLAUDE_CODE, CODEX, HOSTS, Host, host_named
from hotwash.hook.installing import set_hook, settings_file
from hotwash.projects import repository_project
from workers.interfaces.cli.options import Agent, Json, Namespace
from workers.interfaces.cli.terminal import print_json, say

hook = typer.Typer(
    help="The hook for Claude Code and Codex. With no command, it handles the event on standard input, and takes "
    "--host, --home, --namespace, --agent, --timeout and --debrief.",
    no_args_is_help=True,
)

ForUser = Annotated[
    bool,
    typer.Option("--user", help="For all projects: in CLAUDE_CONFIG_DIR or ~/.claude, or in CODEX_HOME or ~/.codex."),
]
File = Annotated[
    Path | None,
    typer.Option(
        "--settings", help=f"[default: {CLAUDE_CODE.project_file}, or {CODEX.project_file}]", show_default=False
    ),
]
HostName = Annotated[str, typer.Option("--host", help=f"The coding agent: {' or '.join(HOSTS)}.")]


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


def _host(name: str) -> Host:
    try:
        return host_named(name)
    except HotwashError as error:
        raise typer.BadParameter(str(error)) from None


def _settings_file(host: Host, file: Path | None, *, for_user: bool) -> Path:
    if file and for_user:
        raise typer.BadParameter("give --settings or --user, not both")
    return file or settings_file(host, for_user=for_user)


@hook.command()
def install(
    host_name: HostName = CLAUDE_CODE.name,
    for_user: ForUser = False,
    file: File = None,
    namespace: Namespace = None,
    agent: Annotated[str | None, typer.Option(help="[default: as --host]", show_default=False)] = None,
    debrief: Annotated[bool, typer.Option(help="Now and then, ask the agent for a note on what it learned.")] = True,
    as_json: Json = False,
) -> None:
    """Add the hook to a coding agent's settings. All else in them stays."""
    host = _host(host_name)
    path, config = _settings_file(host, file, for_user=for_user), read_config()
    options = {} if host is CLAUDE_CODE else {"host": host.name}
    options |= ({"home": str(home_of(config))} if "home" in config else {}) | read_identity(namespace, agent)
    flags = [*(f"--{name}={it}" for name, it in options.items()), *(["--debrief"] if debrief else [])]
    command = shlex.join([str(Path(sys.argv[0]).absolute()), "hook", *flags])
    changed = set_hook(path, command, host)
    if as_json:
        print_json({"settings": str(path.absolute()), "command": command, "changed": changed, "debrief": debrief})
    else:
        say(f"The hook is {'now' if changed else 'already'} in {path}. It takes effect in a new {host.title} session.")
        if host is CODEX:
            say("Codex skips a new or changed hook until you trust it: start `codex`, and review it in /hooks.")
        if host is CODEX and not (for_user or file):
            say("Codex must trust this folder too. The file holds a path of this machine, so keep it out of git.")
        if debrief:
            say(
                "After a correction, a decision or a hard recovery, it asks the agent for a short note, though never "
                f"in {'`codex exec`' if host is CODEX else 'print mode'}. To turn that off, install it again with "
                "--no-debrief."
            )


@hook.command()
def uninstall(
    host_name: HostName = CLAUDE_CODE.name, for_user: ForUser = False, file: File = None, as_json: Json = False
) -> None:
    """Take the hook out of a coding agent's settings."""
    host = _host(host_name)
    changed = set_hook(path := _settings_file(host, file, for_user=for_user), None, host)
    if as_json:
        print_json({"settings": str(path.absolute()), "changed": changed})
    else:
        say(f"The hook is {'no longer' if changed else 'not'} in {path}.")
