"""Put the commands together, and turn errors into one line and an exit status."""

import io
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from hotwash import __version__
from hotwash.errors import HotwashError
from workers.interfaces.cli.terminal import err, plain, say

# Only the command that runs is imported, as all of them together take a second.
COMMANDS = {
    "demo": "demo.command:demo",
    "start": "background:start",
    "stop": "background:stop",
    "autostart": "background:autostart",
    "up": "running:up",
    "publish": "publish:publish",
    "recall": "lessons:recall",
    "check": "curation:check",
    "remedy": "remedy:remedy",
    "remember": "remember:remember",
    "status": "status:status",
    "explain": "explain:explain",
    "review": "review:review",
    "answer": "proposals:answer",
    "notices": "notices:notices",
    "doctor": "running:doctor",
    "migrate": "running:migrate",
    "lessons": "curation:group",
    "sessions": "sessions.command:group",
    "goals": "goals:group",
    "aspirations": "aspirations:group",
    "sparks": "sparks:group",
    "hypotheses": "hypotheses:group",
    "reflect": "reflect:group",
    "proposals": "proposals:group",
    "beliefs": "beliefs:group",
    "claims": "claims:group",
    "agents": "agents:group",
    "dead": "dead:group",
    "mcp": "connecting:mcp",
    "hook": "connecting:hook",
    "export": "data:export",
    "import": "data:import_",
    "forget": "data:forget",
    "token": "tokens:group",
    "serve": "running:serve",
}


def _print_version(asked: bool) -> None:
    if asked:
        say(f"hotwash {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The learning loop behind AI agents: completed goals in, the lessons that apply out."""


def _build(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in names:
        module, _, attribute = COMMANDS[name].partition(":")
        command = getattr(import_module(f"{__package__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that is not UTF-8 gets a "?", not a crash.
    try:
        _build([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="hotwash")
    except (HotwashError, OSError) as error:
        say(plain("Error: ", "red"), str(error), to=err)
        sys.exit(1)
