"""`hotwash agents`."""

from typing import Annotated, Any, Literal

import typer

from workers.interfaces.cli.options import Json, Namespace, OnlyAgent, Service, has_subcommand
from workers.interfaces.cli.terminal import print_rows, when

group = typer.Typer(help="Each agent's record, stage, journal and description of itself.", invoke_without_command=True)

AgentName = Annotated[str, typer.Argument(metavar="AGENT")]


def _print_agents(agents: list[dict[str, Any]], *, as_json: bool) -> None:
    columns: dict[str, Any] = {
        "Agent": "name",
        "Completed": lambda it: f"{it['completed']}/{it['goals']}",
        "Competence": lambda it: f"{it['competence']:.2f}, {it['development']}",
        "Stage": lambda it: it["stage"] + (" (set)" if it["stage_is_set"] else ""),
        "Purpose": lambda it: it["purpose"] or "",
    }
    print_rows(agents, columns, as_json=as_json, if_empty="No agent has published anything here.")


@group.callback()
def list_agents(
    context: typer.Context, namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False
) -> None:
    if not has_subcommand(context):
        _print_agents(Service(namespace).all("agents", agent=agent), as_json=as_json)


@group.command()
def journal(
    name: AgentName,
    evolution: Annotated[bool, typer.Option("--evolution", help="The evolution log: what changed the agent.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 50,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show the latest lines of an agent's journal."""
    lines = Service(namespace).get("agents/journal", agent=name, evolution=evolution, limit=limit)
    print_rows(
        lines,
        {"At": lambda it: when(it["at"]), "Event": "event", "Entry": "text"},
        as_json=as_json,
        if_empty="Nothing yet.",
    )


@group.command()
def routines(name: AgentName, namespace: Namespace = None, as_json: Json = False) -> None:
    """Show an agent's routines, with the changes that were approved."""
    columns: dict[str, Any] = {
        "Routine": "id",
        "Enabled": lambda it: "yes" if it["enabled"] else "no",
        "Schedule": lambda it: it["schedule"] or "",
        "Runs": lambda it: it["skill"] or "",
    }
    print_rows(Service(namespace).get("agents/routines", agent=name), columns, as_json=as_json, if_empty="It has none.")


@group.command()
def stage(
    name: AgentName,
    to: Literal["foundation", "growth", "autonomy", "auto"],
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Set an agent's stage. `auto` lets its record decide again."""
    _print_agents(
        [Service(namespace, agent=name).post("agents/stage", stage=None if to == "auto" else to)], as_json=as_json
    )


@group.command()
def versions(name: AgentName, namespace: Namespace = None, as_json: Json = False) -> None:
    """Show each version of an agent's description of itself."""
    columns: dict[str, Any] = {
        "Version": "version",
        "By": "judged_by",
        "Purpose": lambda it: f"{it['text']} ({it['reason']})",
    }
    print_rows(Service(namespace).all("agents/purposes", agent=name), columns, as_json=as_json, if_empty="It has none.")


@group.command()
def rollback(
    name: AgentName,
    version: Annotated[int | None, typer.Argument(help="By default, the one before the current.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Undo an agent's edit of its description of itself."""
    _print_agents([Service(namespace, agent=name).post("agents/rollback", version=version)], as_json=as_json)
