"""`hotwash goals`: list, claim and release the goals that were filed for agents."""

from typing import Annotated

import typer

from hotwash.config import read_project
from hotwash.goals import DEFAULT_CLAIM_MINUTES, FiledGoal
from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, OnlyProject, Project, Service, setting
from workers.interfaces.cli.terminal import Columns, out, pairs, plain, print_json, print_rows, say, when, with_notes

group = typer.Typer(help="The goals that sparks have filed for agents.", no_args_is_help=True)


def print_goals(listed: list[FiledGoal]) -> None:
    def state(goal: FiledGoal) -> str:
        if goal.status == "claimed":
            return f"claimed by {goal.claimed_by}"
        return f"waits for {', '.join(goal.blocked_by)}" if goal.blocked_by else goal.status

    columns: Columns[FiledGoal] = {
        "Id": lambda it: it.id,
        "Priority": lambda it: it.priority,
        "Status": state,
        "From": lambda it: it.discovered_by,
        "Goal": lambda it: with_notes(plain(it.title), it.project and f"in {it.project}"),
    }
    print_rows(listed, columns, if_empty="No goals are waiting.")


@group.command("list")
def list_goals(
    closed: Annotated[bool, typer.Option("--all", help="Closed goals too.")] = False,
    project: OnlyProject = None,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List filed goals, the most pressing first."""
    listed = Service(namespace).all(FiledGoal, "goals", agent=agent, project=project, closed=closed)
    listed.show(print_goals, as_json=as_json)


@group.command()
def claim(
    goal_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="By default, the most pressing.")] = None,
    minutes: Annotated[float, typer.Option(help="How long the claim lasts.")] = DEFAULT_CLAIM_MINUTES,
    project: Project = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Take a goal, so that no other agent does. Publish its completion under its id to close it."""
    service = Service(namespace, agent=setting("agent", agent))
    claimed = service.post(list[FiledGoal], "goals/claim", id=goal_id, minutes=minutes, project=read_project(project))
    if as_json:
        print_json(claimed.json)
    elif not claimed.value:
        say("No goal is ready to be claimed.")
    else:
        [goal] = claimed.value
        details = [("about", goal.description), *(("done when", it) for it in goal.outcomes)]
        details += [("project", goal.project)] if goal.project else []
        until = when(goal.claim_expires_at) if goal.claim_expires_at else ""
        out.print(pairs([(goal.id, goal.title), *details, ("yours until", until)]))


@group.command()
def release(
    goal_id: Annotated[str, typer.Argument(metavar="ID")],
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Give a claimed goal back."""
    service = Service(namespace, agent=setting("agent", agent))
    service.post(list[FiledGoal], "goals/release", id=goal_id).show(print_goals, as_json=as_json)
