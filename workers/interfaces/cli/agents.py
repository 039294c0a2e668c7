"""`hotwash agents`: show each agent's record, set its stage, and undo its edits of its description."""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from hotwash.messages import Routine
from hotwash.standing import Standing
from workers.agents.responses import AgentReport, JournalEntry, PurposeVersion
from workers.interfaces.cli.answers import Answer, list_answer, show_rows
from workers.interfaces.cli.options import (
    Agent,
    Json,
    Namespace,
    OnlyAgent,
    OnlyProject,
    Service,
    has_subcommand,
    setting,
)
from workers.interfaces.cli.terminal import Columns, out, pairs, plain, say, when

group = typer.Typer(help="Show each agent's record, stage, journal and purpose.", invoke_without_command=True)

AgentName = Annotated[str, typer.Argument(metavar="AGENT")]


def _print_agents(agents: Answer[list[AgentReport]], *, as_json: bool) -> None:
    columns: Columns[AgentReport] = {
        "Agent": lambda it: it.name,
        "Completed": lambda it: f"{it.completed}/{it.goals}",
        "Competence": lambda it: f"{it.competence:.2f}, {it.development}",
        "Stage": lambda it: it.stage + (" (set)" if it.stage_is_set else ""),
        "Purpose": lambda it: it.purpose or "",
    }
    show_rows(agents, columns, as_json=as_json, if_empty="No agent has published anything here.")


@group.callback()
def list_agents(
    context: typer.Context, namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False
) -> None:
    """List the agents, each with its record and stage."""
    if not has_subcommand(context):
        _print_agents(Service(namespace).all(AgentReport, "agents", agent=agent), as_json=as_json)


@group.command()
def standing(
    name: Annotated[str | None, typer.Argument(metavar="[AGENT]", help="The same as --agent.")] = None,
    notices_after: Annotated[int, typer.Option(min=0, help="Only the notices after this id.")] = 0,
    agent: Agent = None,
    project: OnlyProject = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show what an agent should know before it chooses its next goal."""
    if name and agent and name != agent:
        raise typer.BadParameter(f"it names '{agent}', but the argument names '{name}'", param_hint="--agent")
    asked = {"agent": setting("agent", name or agent), "project": project, "notices_after": notices_after}
    Service(namespace).get(Standing, "agents/standing", **asked).show(_print_standing, as_json=as_json)


def _print_standing(it: Standing) -> None:
    sections: dict[str, Sequence[str | None]] = {
        "purpose": [it.purpose],
        "program": [it.program],
        "calibration": [it.calibration],
        "often wrong in": [", ".join(it.weak_categories)],
        "advice": it.advice,
        "heuristics": it.heuristics,
        "about itself": it.self_knowledge,
        "saturated": [", ".join(it.saturated_categories)],
        "predictions": [f"{p.id}  {p.claim} (by {p.resolves_by:%Y-%m-%d})" for p in it.open_predictions],
        "ready goals": [f"{goal.id}  {goal.title}" for goal in it.ready_goals],
        "aspirations": [f"{a.id}  {a.title} ({a.goals_done} done, {a.goals_open} open)" for a in it.aspirations],
        "notices": [f"{notice.id}  {notice.kind}: {notice.text}" for notice in it.notices],
        "questions": [", ".join(question.name for question in it.questions)],
    }
    say(plain(it.agent, "bold"), f"  {it.stage} stage, {it.development}")
    rows = (
        ("" if place else label, line) for label, lines in sections.items() for place, line in enumerate(lines) if line
    )
    out.print(pairs(rows, indent=2))


@group.command()
def journal(
    name: AgentName,
    evolution: Annotated[
        bool, typer.Option("--evolution", help="Show the evolution log instead, which has what changed the agent.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 50,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Show the latest lines of an agent's journal."""
    lines = Service(namespace).get(list[JournalEntry], "agents/journal", agent=name, evolution=evolution, limit=limit)
    columns: Columns[JournalEntry] = {
        "At": lambda it: when(it.at),
        "Event": lambda it: it.event,
        "Entry": lambda it: it.text,
    }
    show_rows(lines, columns, as_json=as_json, if_empty=f"Nothing has been written for agent '{name}' yet.")


@group.command()
def routines(name: AgentName, namespace: Namespace = None, as_json: Json = False) -> None:
    """Show an agent's routines, with the changes that were approved."""
    columns: Columns[Routine] = {
        "Routine": lambda it: it.id,
        "Enabled": lambda it: "yes" if it.enabled else "no",
        "Schedule": lambda it: it.schedule or "",
        "Runs": lambda it: it.skill or "",
    }
    found = Service(namespace).get(list[Routine], "agents/routines", agent=name)
    show_rows(found, columns, as_json=as_json, if_empty=f"Agent '{name}' has no routines.")


@group.command()
def stage(
    name: AgentName,
    to: Literal["foundation", "growth", "autonomy", "auto"],
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Set an agent's stage. `auto` lets its record decide again."""
    changed = Service(namespace, agent=name).post(AgentReport, "agents/stage", stage=None if to == "auto" else to)
    _print_agents(list_answer(AgentReport, [changed.json]), as_json=as_json)


@group.command()
def versions(name: AgentName, namespace: Namespace = None, as_json: Json = False) -> None:
    """Show each version of an agent's purpose."""
    columns: Columns[PurposeVersion] = {
        "Version": lambda it: it.version,
        "By": lambda it: it.judged_by,
        "Purpose": lambda it: f"{it.text} ({it.reason})",
    }
    found = Service(namespace).all(PurposeVersion, "agents/purposes", agent=name)
    show_rows(found, columns, as_json=as_json, if_empty=f"Agent '{name}' has not described its purpose.")


@group.command()
def rollback(
    name: AgentName,
    version: Annotated[int | None, typer.Argument(help="By default, the one before the current.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Restore an earlier version of an agent's purpose."""
    changed = Service(namespace, agent=name).post(AgentReport, "agents/rollback", version=version)
    _print_agents(list_answer(AgentReport, [changed.json]), as_json=as_json)
