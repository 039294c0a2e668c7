"""`hotwash goals`."""

from typing import Annotated, Any

import typer

from hotwash.goals import DEFAULT_CLAIM_MINUTES
from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, Service, setting
from workers.interfaces.cli.terminal import out, pairs, print_json, print_rows, say, when

group = typer.Typer(help="The goals that sparks have filed for agents.", no_args_is_help=True)


def print_goals(listed: list[dict[str, Any]], *, as_json: bool = False) -> None:
    def state(goal: dict[str, Any]) -> str:
        if goal["status"] == "claimed":
            return f"claimed by {goal['claimed_by']}"
        return f"waits for {', '.join(goal['blocked_by'])}" if goal["blocked_by"] else str(goal["status"])

    columns = {"Id": "id", "Priority": "priority", "Status": state, "From": "discovered_by", "Goal": "title"}
    print_rows(listed, columns, as_json=as_json, if_empty="No goals are waiting.")


@group.command("list")
def list_goals(
    closed: Annotated[bool, typer.Option("--all", help="Closed goals too.")] = False,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List filed goals, the most pressing first."""
    print_goals(Service(namespace).all("goals", agent=agent, closed=closed), as_json=as_json)


@group.command()
def claim(
    goal_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="By default, the most pressing.")] = None,
    minutes: Annotated[float, typer.Option(help="How long the claim lasts.")] = DEFAULT_CLAIM_MINUTES,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Take a goal, so that no other agent does. Publish its completion under its id to close it."""
    claimed = Service(namespace, agent=setting("agent", agent)).post("goals/claim", id=goal_id, minutes=minutes)
    if as_json:
        print_json(claimed)
    elif not claimed:
        say("No goal is ready to be claimed.")
    else:
        [goal] = claimed
        details = [("about", goal["description"]), *(("done when", it) for it in goal["outcomes"])]
        out.print(pairs([(goal["id"], goal["title"]), *details, ("yours until", when(goal["claim_expires_at"]))]))


@group.command()
def release(
    goal_id: Annotated[str, typer.Argument(metavar="ID")],
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Give a claimed goal back."""
    print_goals(Service(namespace, agent=setting("agent", agent)).post("goals/release", id=goal_id), as_json=as_json)
