"""`hotwash remedy`."""

from typing import Annotated

import typer

from hotwash.briefing import Remedy
from hotwash.config import read_project
from hotwash.experience import SHELL, failed_call
from workers.interfaces.cli.options import Agent, Json, Namespace, Project, Service, SessionId, setting
from workers.interfaces.cli.terminal import plain, say


def remedy(
    given: Annotated[str, typer.Argument(metavar="INPUT", help="The failed command, or a tool's arguments as JSON.")],
    output: Annotated[str, typer.Option(help="What the call printed, with its error.")],
    tool: Annotated[str, typer.Option(help="The tool that was called.")] = SHELL,
    project: Project = None,
    session_id: SessionId = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Show how an earlier agent fixed the error of a call that has just failed."""
    service = Service(namespace)
    asker = {"namespace": service.namespace, "agent": setting("agent", agent), "project": read_project(project)}
    result = service.post(Remedy, "remedy", **failed_call(tool, given, output), session_id=session_id, **asker)
    result.show(_print_remedy, as_json=as_json)


def _print_remedy(found: Remedy) -> None:
    for lesson in found.lessons:
        say(plain(lesson.id, "bold"), "  ", plain(lesson.text))
    if not found.lessons:
        say("No fix is known for this error.")
