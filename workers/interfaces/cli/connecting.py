"""`hotwash mcp`, and installing `hotwash hook`. The hook itself starts from the launcher, to be quick."""

from pathlib import Path
from typing import Annotated

import typer

from hotwash.config import read_identity, read_project
from hotwash.errors import HotwashError
from hotwash.hook.hosts import CLAUDE_CODE, CODEX, HOSTS, Host, host_named
from hotwash.hook.setting_up import SettingsChange, install_hook, uninstall_hook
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
    typer.Option(
        "--user",
        help="Change your own settings, which apply to all projects. They are in CLAUDE_CONFIG_DIR or ~/.claude, "
        "and for Codex in CODEX_HOME or ~/.codex.",
    ),
]
File = Annotated[
    Path | None,
    typer.Option(
        "--settings",
        help=f"The settings file to change. [default: {CLAUDE_CODE.project_file}, or {CODEX.project_file}]",
        show_default=False,
    ),
]
HostName = Annotated[str, typer.Option("--host", help=f"The coding agent: {' or '.join(HOSTS)}.")]


def mcp(
    project: Annotated[
        str | None,
        typer.Option(
            help="The project for calls that name none. [default: the working folder's repository]", show_default=False
        ),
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


def _one_place(file: Path | None, *, for_user: bool) -> Path | None:
    if file and for_user:
        raise typer.BadParameter("give --settings or --user, not both")
    return file


def _print(change: SettingsChange, *, as_json: bool) -> None:
    if as_json:
        print_json(change.json)
    else:
        say("\n".join(change.lines))


@hook.command()
def install(
    host_name: HostName = CLAUDE_CODE.name,
    for_user: ForUser = False,
    file: File = None,
    namespace: Namespace = None,
    agent: Annotated[
        str | None, typer.Option(help="The agent's name. [default: the value of --host]", show_default=False)
    ] = None,
    debrief: Annotated[bool, typer.Option(help="Now and then, ask the agent for a note on what it learned.")] = True,
    as_json: Json = False,
) -> None:
    """Add the hook to a coding agent's settings. The other settings stay as they are."""
    host, file = _host(host_name), _one_place(file, for_user=for_user)
    _print(
        install_hook(host, file, for_user=for_user, namespace=namespace, agent=agent, debrief=debrief), as_json=as_json
    )


@hook.command()
def uninstall(
    host_name: HostName = CLAUDE_CODE.name, for_user: ForUser = False, file: File = None, as_json: Json = False
) -> None:
    """Take the hook out of a coding agent's settings."""
    _print(uninstall_hook(_host(host_name), _one_place(file, for_user=for_user), for_user=for_user), as_json=as_json)
