"""`hotwash sparks`: list, add and retire spark questions."""

from typing import Annotated
from urllib.parse import quote

import typer

from workers.interfaces.cli.answers import Answer, list_answer, show_rows
from workers.interfaces.cli.options import Json, Namespace, Service, has_subcommand
from workers.interfaces.cli.terminal import Columns
from workers.spark.responses import QuestionReport, QuestionStatus, SkillGapReport

group = typer.Typer(help="List and change the questions that are asked after each goal.", invoke_without_command=True)

QuestionId = Annotated[str, typer.Argument(metavar="ID", help="A question's id or name.")]


def _print_questions(questions: Answer[list[QuestionReport]], *, as_json: bool) -> None:
    columns: Columns[QuestionReport] = {
        "Id": lambda it: it.id,
        "Name": lambda it: it.name,
        "Status": lambda it: it.status,
        "Sparked": lambda it: f"{it.sparks} of {it.asks}",
        "Question": lambda it: it.question,
    }
    show_rows(questions, columns, as_json=as_json)


@group.callback()
def list_questions(context: typer.Context, namespace: Namespace = None, as_json: Json = False) -> None:
    if not has_subcommand(context):
        _print_questions(Service(namespace).all(QuestionReport, "sparks"), as_json=as_json)


@group.command()
def add(
    name: Annotated[str, typer.Argument(help="The key under `findings.answers` that answers it.")],
    question: str,
    candidate: Annotated[
        bool, typer.Option("--candidate", help="Do not ask it until it replaces a question that is retired.")
    ] = False,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Add a question of your own. Each answer reaches you as a notice."""
    added = Service(namespace).post(
        QuestionReport, "sparks", name=name, question=question, status="candidate" if candidate else "active"
    )
    _print_questions(list_answer(QuestionReport, [added.json]), as_json=as_json)


def _set_status(service: Service, question_id: str, status: QuestionStatus, *, as_json: bool) -> None:
    changed = service.post(QuestionReport, f"sparks/{quote(question_id, safe='')}", status=status)
    _print_questions(list_answer(QuestionReport, [changed.json]), as_json=as_json)


@group.command()
def retire(question_id: QuestionId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Stop asking a question."""
    _set_status(Service(namespace), question_id, "retired", as_json=as_json)


@group.command()
def activate(question_id: QuestionId, namespace: Namespace = None, as_json: Json = False) -> None:
    """Ask a retired question or a candidate from now on."""
    _set_status(Service(namespace), question_id, "active", as_json=as_json)


@group.command()
def procedures(namespace: Namespace = None, as_json: Json = False) -> None:
    """List the manual procedures that could become skills."""
    columns: Columns[SkillGapReport] = {
        "Id": lambda it: it.id,
        "Status": lambda it: it.status,
        "Value": lambda it: it.value,
        "Times": lambda it: it.encounters,
        "Procedure": lambda it: it.name,
    }
    found = Service(namespace).all(SkillGapReport, "procedures")
    show_rows(found, columns, as_json=as_json, if_empty="No procedure has been noticed.")
