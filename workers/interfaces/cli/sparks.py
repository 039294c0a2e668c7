"""`hotwash sparks`."""

from typing import Annotated, Any
from urllib.parse import quote

import typer

from workers.interfaces.cli.options import Json, Namespace, Service, has_subcommand
from workers.interfaces.cli.terminal import print_rows

group = typer.Typer(help="The spark questions, with their yield.", invoke_without_command=True)

QuestionId = Annotated[str, typer.Argument(metavar="ID", help="A question's id or name.")]


def _print_questions(questions: Any, *, as_json: bool) -> None:
    def yield_of(question: dict[str, Any]) -> str:
        return f"{question['sparks']}/{question['asks']}"

    columns = {"Id": "id", "Name": "name", "Status": "status", "Yield": yield_of, "Question": "question"}
    print_rows(questions, columns, as_json=as_json)


@group.callback()
def list_questions(context: typer.Context, namespace: Namespace = None, as_json: Json = False) -> None:
    if not has_subcommand(context):
        _print_questions(Service(namespace).all("sparks"), as_json=as_json)


@group.command()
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


@group.command()
def retire(question_id: QuestionId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Stop asking a question."""
    _print_questions(
        [Service(namespace).post(f"sparks/{quote(question_id, safe='')}", status="retired")], as_json=as_json
    )


@group.command()
def activate(question_id: QuestionId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Ask a retired question or a candidate from now on."""
    _print_questions(
        [Service(namespace).post(f"sparks/{quote(question_id, safe='')}", status="active")], as_json=as_json
    )


@group.command()
def procedures(namespace: Namespace = None, as_json: Json = False) -> None:
    """List the manual procedures that could become skills."""
    columns = {"Id": "id", "Status": "status", "Value": "value", "Times": "encounters", "Procedure": "name"}
    print_rows(
        Service(namespace).all("procedures"), columns, as_json=as_json, if_empty="No procedure has been noticed."
    )
