"""Put the commands together, and turn errors into one line and an exit status."""

import io
import sys
from typing import Annotated

import typer

from hotwash import __version__
from hotwash.errors import HotwashError
from workers.interfaces.cli import (
    agents,
    beliefs,
    claims,
    curation,
    dead,
    hypotheses,
    lessons,
    progress_reports,
    proposals,
    publish,
    reflect,
    review,
    running,
    sparks,
)
from workers.interfaces.cli.demo.command import demo
from workers.interfaces.cli.terminal import err, plain, say

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    demo,
    running.up,
    publish.publish,
    lessons.recall,
    curation.check,
    progress_reports.status,
    progress_reports.explain,
    review.review,
    proposals.answer,
    sparks.notices,
    running.doctor,
    running.migrate,
):
    app.command()(command)
app.add_typer(lessons.group, name="lessons")
app.add_typer(sparks.goals, name="goals")
app.add_typer(sparks.sparks, name="sparks")
app.add_typer(hypotheses.group, name="hypotheses")
app.add_typer(reflect.group, name="reflect")
app.add_typer(proposals.group, name="proposals")
app.add_typer(beliefs.group, name="beliefs")
app.add_typer(claims.group, name="claims")
app.add_typer(agents.group, name="agents")
app.add_typer(dead.group, name="dead")
app.add_typer(running.serve, name="serve")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"hotwash {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The learning loop behind AI agents: completed goals in, the lessons that apply out."""


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that is not UTF-8 gets a "?", not a crash.
    try:
        app(prog_name="hotwash")
    except (HotwashError, OSError) as error:
        say(plain("Error: ", "red"), str(error), to=err)
        sys.exit(1)
