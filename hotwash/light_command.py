"""The `hotwash` command of `hotwash-client`, which has only the hook and the MCP server."""

import sys
from typing import TYPE_CHECKING

from hotwash import __version__
from hotwash.errors import HotwashError
from hotwash.hook import main as hook

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_THE_REST = "This is the light client. The service and its other commands come with the package `hotwash`."


def _parser() -> "ArgumentParser":
    import argparse
    from pathlib import Path

    from hotwash.hook.hosts import CLAUDE_CODE, HOSTS

    parser = argparse.ArgumentParser(prog="hotwash", description=_THE_REST)
    parser.add_argument("--version", action="version", version=f"hotwash-client {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    mcp = commands.add_parser("mcp", help="Serve the MCP tools over standard input and output.")
    mcp.add_argument("--project", help="By default, the working folder's repository.")
    actions = commands.add_parser("hook", help="The hook for Claude Code and Codex.").add_subparsers(
        dest="action", required=True
    )
    install = actions.add_parser("install", help="Add the hook to a coding agent's settings.")
    install.add_argument(
        "--debrief", action=argparse.BooleanOptionalAction, default=True, help="Now and then, ask the agent for a note."
    )
    for command in (install, actions.add_parser("uninstall", help="Take the hook out of a coding agent's settings.")):
        command.add_argument("--host", choices=list(HOSTS), default=CLAUDE_CODE.name)
        command.add_argument("--json", action="store_true", help="Print JSON, for scripts.")
        place = command.add_mutually_exclusive_group()
        place.add_argument("--user", action="store_true", help="For all projects.")
        place.add_argument("--settings", type=Path, help="The settings file to change.")
    for command in (mcp, install):
        command.add_argument("--namespace")
        command.add_argument("--agent")
    return parser


def _serve_mcp(given: "Namespace") -> None:
    from hotwash.config import read_identity, read_project
    from hotwash.mcp.light_stdio import serve
    from hotwash.projects import repository_project

    serve(read_identity(given.namespace, given.agent), read_project(given.project) or repository_project("."))


def _set_hook_up(given: "Namespace") -> None:
    import json

    from hotwash.hook.hosts import host_named
    from hotwash.hook.setting_up import install_hook, uninstall_hook

    host = host_named(given.host)
    if given.action == "install":
        who = {"namespace": given.namespace, "agent": given.agent}
        change = install_hook(host, given.settings, for_user=given.user, debrief=given.debrief, **who)
    else:
        change = uninstall_hook(host, given.settings, for_user=given.user)
    print(json.dumps(change.json, indent=2) if given.json else "\n".join(change.lines))


def main() -> None:
    """Run the command line. Exit status 1 is a failure, and 2 wrong usage."""
    if hook.is_an_event(arguments := sys.argv[1:]):
        hook.run(arguments[1:])
        return
    parser = _parser()
    if arguments and arguments[0] not in ("hook", "mcp") and not arguments[0].startswith("-"):
        parser.error(f"there is no command {arguments[0]!r} here. {_THE_REST}")
    given = parser.parse_args(arguments)
    try:
        (_serve_mcp if given.command == "mcp" else _set_hook_up)(given)
    except (HotwashError, OSError) as error:
        sys.exit(f"Error: {error}")
