"""`hotwash goals`: the queue of goals for agents."""

from typing import Annotated, Any

import typer
from pydantic import ValidationError
from rich.text import Text

from hotwash.config import read_project
from hotwash.envelope import describe_errors
from hotwash.errors import HotwashError
from hotwash.goals import DEFAULT_CLAIM_MINUTES, MAX_GOALS_ADDED, FiledGoal, GoalToAdd
from hotwash.redaction import redact_json
from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, OnlyProject, Project, Service, setting
from workers.interfaces.cli.terminal import (
    Columns,
    out,
    pairs,
    plain,
    print_json,
    print_rows,
    say,
    warn,
    when,
    with_notes,
)
from workers.store import clock
from workers.wording import counted

group = typer.Typer(help="Add, list and claim the goals that wait for agents.", no_args_is_help=True)

GoalId = Annotated[str, typer.Argument(metavar="ID")]
GoalIds = Annotated[list[str], typer.Argument(metavar="ID...")]
Backlog = Annotated[
    str | None,
    typer.Option("--file", help="A Markdown list, a title on each line, CSV or JSON; - for standard input."),
]
_MAX_FILE_BYTES = 16 * 2**20
_SHOWN_OF_A_BACKLOG = 50


def _state(goal: FiledGoal) -> str:
    if goal.status == "claimed":
        return f"claimed by {goal.claimed_by}"
    if goal.status == "open" and goal.blocked_by:
        return f"waits for {', '.join(goal.blocked_by[:3])}{'…' if goal.blocked_by[3:] else ''}"
    if goal.status == "open" and goal.not_before and goal.not_before > clock.now():
        return f"due {goal.not_before:%Y-%m-%d %H:%M}"
    return goal.status


def print_goals(listed: list[FiledGoal]) -> None:
    """Print goals as a table."""

    def described(goal: FiledGoal) -> Text:
        title = with_notes(
            plain(goal.title), goal.project and f"in {goal.project}", goal.handoff_to and f"for {goal.handoff_to}"
        )
        return with_notes(title, goal.status != "claimed" and goal.status_reason)

    columns: Columns[FiledGoal] = {
        "Id": lambda it: it.id,
        "Priority": lambda it: it.priority,
        "Status": _state,
        "Came from": lambda it: it.discovered_by,
        "Goal": described,
    }
    print_rows(listed, columns, if_empty="No goals are waiting.")


def print_first_goals(listed: list[FiledGoal]) -> None:
    """Print the first goals of a backlog and count the rest, as a table of thousands takes seconds to draw."""
    print_goals(listed[:_SHOWN_OF_A_BACKLOG])
    if rest := listed[_SHOWN_OF_A_BACKLOG:]:
        say(f"And {len(rest):,} more. `hotwash goals list` has them all.")


def _print_goal(goal: FiledGoal) -> None:
    details = [
        (goal.id, goal.title),
        ("status", f"{_state(goal)}. {goal.status_reason}" if goal.status_reason else _state(goal)),
        ("about", goal.description),
        *(("done when", it) for it in goal.outcomes),
        ("aspiration", goal.aspiration_id),
        ("project", goal.project),
        ("handed to", goal.handoff_to),
        ("claimed until", goal.claim_expires_at and when(goal.claim_expires_at)),
    ]
    out.print(pairs((label, value) for label, value in details if value))


def goals_in(file: str) -> list[dict[str, Any]]:
    """Read a backlog, and return its unfinished goals as the API takes them."""
    from workers.interfaces.cli.backlog_files import read_backlog
    from workers.interfaces.cli.publish import open_input

    with open_input(file) as source:
        data = source.read(_MAX_FILE_BYTES + 1)
    if len(data) > _MAX_FILE_BYTES:
        raise HotwashError(f"{file} is over the limit of {_MAX_FILE_BYTES // 2**20} MiB. Split it.")
    goals, done = read_backlog(data, name=file, warn=warn)
    if len(goals) > MAX_GOALS_ADDED:
        raise HotwashError(f"{file} has {len(goals):,} goals, over the limit of {MAX_GOALS_ADDED:,}. Split it.")
    if done:
        warn(f"{counted(done, 'goal')} in {file} left out, as already done.")
    return [_as_sent(it) for it in goals]


def _as_sent(goal: GoalToAdd) -> dict[str, Any]:
    return dict(redact_json(goal.model_dump(mode="json", include=set(GoalToAdd.model_fields), exclude_defaults=True)))


@group.command()
def add(
    title: Annotated[str | None, typer.Argument(metavar="[TITLE]")] = None,
    file: Backlog = None,
    description: Annotated[str | None, typer.Option(help="What it asks for.")] = None,
    priority: Annotated[str | None, typer.Option(help="HIGH, MEDIUM or LOW. [default: MEDIUM]")] = None,
    blocked_by: Annotated[
        list[str] | None, typer.Option(help="A goal that must be done first. Repeat it for more.")
    ] = None,
    handoff_to: Annotated[str | None, typer.Option(help="The agent that should take it.")] = None,
    aspiration: Annotated[str | None, typer.Option(help="The aspiration that it is a step of.")] = None,
    project: Project = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Add a goal, or a backlog from a file. Adding the same again changes nothing."""
    details = {"description": description, "priority": priority, "blocked_by": blocked_by, "handoff_to": handoff_to}
    if (title is None) == (file is None):
        raise typer.BadParameter("give either a title or --file")
    if file and any(details.values()):
        raise typer.BadParameter(
            "with --file, give each goal's description, priority, blocked_by and handoff_to in the file"
        )
    try:
        goals = goals_in(file) if file else [_as_sent(GoalToAdd.model_validate({"title": title, **details}))]
    except ValidationError as error:
        raise typer.BadParameter(describe_errors(error.errors())) from None
    service = Service(namespace, agent=setting("agent", agent))
    added = service.post(list[FiledGoal], "goals", goals=goals, aspiration_id=aspiration, project=read_project(project))
    added.show(print_first_goals, as_json=as_json)


@group.command("list")
def list_goals(
    closed: Annotated[bool, typer.Option("--all", help="Closed and quarantined goals too.")] = False,
    ready: Annotated[bool, typer.Option("--ready", help="Only those that can be claimed now.")] = False,
    project: OnlyProject = None,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List filed goals, the most pressing first."""
    listed = Service(namespace).all(FiledGoal, "goals", agent=agent, project=project, closed=closed, ready=ready)
    listed.show(print_goals, as_json=as_json)


@group.command()
def show(goal_id: GoalId, namespace: Namespace = None, agent: OnlyAgent = None, as_json: Json = False) -> None:
    """Show one goal in full."""
    Service(namespace).get(FiledGoal, "goal", id=goal_id, agent=agent).show(_print_goal, as_json=as_json)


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
        _print_goal(claimed.value[0])


@group.command()
def release(
    goal_id: GoalId,
    handoff_to: Annotated[str | None, typer.Option(help="The agent that should take it.")] = None,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Give a claimed goal back, or hand it to another agent."""
    service = Service(namespace, agent=setting("agent", agent))
    service.post(list[FiledGoal], "goals/release", id=goal_id, handoff_to=handoff_to).show(print_goals, as_json=as_json)


def _add_decision(action: str, help_text: str) -> None:
    @group.command(action, help=help_text)
    def decide(goal_ids: GoalIds, namespace: Namespace = None, as_json: Json = False) -> None:
        decided = Service(namespace).post(list[FiledGoal], f"goals/decide/{action}", ids=goal_ids)
        decided.show(print_goals, as_json=as_json)


_add_decision("approve", "Let agents claim goals that were deferred or quarantined.")
_add_decision("reopen", "Bring back goals that failed, expired or were dropped.")
_add_decision("drop", "Give goals up. Those that wait for them go ahead.")
