"""`hotwash goals`, `sparks` and `notices`."""

from typing import Annotated, Any
from urllib.parse import quote

import typer

from workers.interfaces.cli.options import Agent, Json, Namespace, OnlyAgent, Service, has_subcommand, setting
from workers.interfaces.cli.terminal import one_line, out, pairs, print_json, print_rows, say, when

goals = typer.Typer(help="The goals that sparks have filed for agents.", no_args_is_help=True)
sparks = typer.Typer(help="The spark questions, with their yield.", invoke_without_command=True)

QuestionId = Annotated[str, typer.Argument(metavar="ID", help="A question's id or name.")]


def print_goals(listed: list[dict[str, Any]], *, as_json: bool = False) -> None:
    def state(goal: dict[str, Any]) -> str:
        if goal["status"] == "claimed":
            return f"claimed by {goal['claimed_by']}"
        return f"waits for {', '.join(goal['blocked_by'])}" if goal["blocked_by"] else str(goal["status"])

    columns = {"Id": "id", "Priority": "priority", "Status": state, "From": "discovered_by", "Goal": "title"}
    print_rows(listed, columns, as_json=as_json, if_empty="No goals are waiting.")


@goals.command("list")
def list_goals(
    closed: Annotated[bool, typer.Option("--all", help="Closed goals too.")] = False,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List filed goals, the most pressing first."""
    print_goals(Service(namespace).all("goals", agent=agent, closed=closed), as_json=as_json)


@goals.command()
def claim(
    goal_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="By default, the most pressing.")] = None,
    minutes: Annotated[float, typer.Option(help="How long the claim lasts.")] = 60,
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


@goals.command()
def release(
    goal_id: Annotated[str, typer.Argument(metavar="ID")],
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Give a claimed goal back."""
    print_goals(Service(namespace, agent=setting("agent", agent)).post("goals/release", id=goal_id), as_json=as_json)


def _print_questions(questions: Any, *, as_json: bool) -> None:
    def yield_of(question: dict[str, Any]) -> str:
        return f"{question['sparks']}/{question['asks']}"

    columns = {"Id": "id", "Name": "name", "Status": "status", "Yield": yield_of, "Question": "question"}
    print_rows(questions, columns, as_json=as_json)


@sparks.callback()
def list_questions(context: typer.Context, namespace: Namespace = None, as_json: Json = False) -> None:
    if not has_subcommand(context):
        _print_questions(Service(namespace).all("sparks"), as_json=as_json)


@sparks.command()
def add(
    name: Annotated[str, typer.Argument(help="The key under `findings.answers` that answers it.")],
    question: str,
    candidate: Annotated[bool, typer.Option("--candidate", help="Wait for a rotation to promote it.")] = False,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Add a question of your own. Its answers go to the agent's evolution log."""
    added = Service(namespace).post(
        "sparks", name=name, question=question, status="candidate" if candidate else "active"
    )
    _print_questions([added], as_json=as_json)


@sparks.command()
def retire(question_id: QuestionId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Stop asking a question."""
    _print_questions(
        [Service(namespace).post(f"sparks/{quote(question_id, safe='')}", status="retired")], as_json=as_json
    )


@sparks.command()
def activate(question_id: QuestionId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Ask a retired question or a candidate from now on."""
    _print_questions(
        [Service(namespace).post(f"sparks/{quote(question_id, safe='')}", status="active")], as_json=as_json
    )


@sparks.command()
def procedures(namespace: Namespace = None, as_json: Json = False) -> None:
    """List the manual procedures that could become skills."""
    columns = {"Id": "id", "Status": "status", "Value": "value", "Times": "encounters", "Procedure": "name"}
    print_rows(
        Service(namespace).all("procedures"), columns, as_json=as_json, if_empty="No procedure has been noticed."
    )


def notices(
    after: Annotated[int, typer.Option(min=0, help="Only those after this id.")] = 0,
    namespace: Namespace = None,
    agent: OnlyAgent = None,
    as_json: Json = False,
) -> None:
    """List what the service has for agents and operators."""
    columns: dict[str, Any] = {
        "Id": "id",
        "Kind": "kind",
        "Agent": "agent",
        "About": lambda it: one_line(it["subject_id"], 20),
        "Notice": "text",
    }
    print_rows(
        list(Service(namespace).pages("notices", after=after, agent=agent)),
        columns,
        as_json=as_json,
        if_empty="No notices.",
    )
