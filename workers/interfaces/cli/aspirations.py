"""`hotwash aspirations`: initiatives of several goals, and their progress."""

from typing import Annotated

import typer

from hotwash.config import read_project
from hotwash.goals import AspirationDetail, AspirationReport
from hotwash.redaction import redact_json
from workers.interfaces.cli.goals import Backlog, goals_in, print_goals
from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, OnlyProject, Project, Service, setting
from workers.interfaces.cli.terminal import Columns, out, pairs, plain, print_rows, say, with_notes

group = typer.Typer(help="Start and follow aspirations, which are initiatives of several goals.", no_args_is_help=True)

AspirationId = Annotated[str, typer.Argument(metavar="ID")]


def _progress(it: AspirationReport) -> str:
    return f"{it.goals_done} of {it.goals_done + it.goals_open} done" + (
        f", {it.goals_stuck} stuck" if it.goals_stuck else ""
    )


def print_aspirations(listed: list[AspirationReport]) -> None:
    """Print aspirations as a table."""
    columns: Columns[AspirationReport] = {
        "Id": lambda it: it.id,
        "Status": lambda it: it.status,
        "Goals": _progress,
        "Aspiration": lambda it: with_notes(plain(it.title), it.project and f"in {it.project}"),
    }
    print_rows(listed, columns, if_empty="No aspiration is active. `hotwash aspirations add TITLE` starts one.")


def _print_aspiration(it: AspirationDetail) -> None:
    about = [
        (it.id, it.title),
        ("why", it.motivation),
        ("status", f"{it.status}, {_progress(it)}"),
        ("project", it.project),
    ]
    out.print(pairs((label, value) for label, value in about if value))
    if it.goals:
        say()
        print_goals(it.goals)


@group.command("list")
def list_aspirations(
    closed: Annotated[bool, typer.Option("--all", help="Completed and dropped ones too.")] = False,
    project: OnlyProject = None,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List the active aspirations, with their progress."""
    listed = Service(namespace).all(AspirationReport, "aspirations", project=project, closed=closed, proposed_by=agent)
    listed.show(print_aspirations, as_json=as_json)


@group.command()
def show(
    aspiration_id: AspirationId, namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False
) -> None:
    """Show an aspiration with its goals."""
    found = Service(namespace).get(AspirationDetail, "aspiration", id=aspiration_id, agent=agent)
    found.show(_print_aspiration, as_json=as_json)


@group.command()
def add(
    title: str,
    motivation: Annotated[str | None, typer.Option(help="Why it matters, and what belongs to it.")] = None,
    file: Backlog = None,
    category: Annotated[str | None, typer.Option(help="A path, such as deploy/billing.")] = None,
    project: Project = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Start an aspiration. --file gives its steps. Without that, an agent gets a goal to plan them."""
    about = redact_json({"title": title, "motivation": motivation, "category": category})
    about |= {"goals": goals_in(file) if file else [], "project": read_project(project)}
    service = Service(namespace, agent=setting("agent", agent))
    service.post(AspirationDetail, "aspirations", **about).show(_print_aspiration, as_json=as_json)


@group.command()
def drop(aspiration_id: AspirationId, namespace: Namespace = None, agent: Agent = None, as_json: Json = False) -> None:
    """Give an aspiration up, with its unfinished goals."""
    service = Service(namespace, agent=setting("agent", agent))
    service.post(AspirationDetail, "aspirations/drop", id=aspiration_id).show(_print_aspiration, as_json=as_json)
