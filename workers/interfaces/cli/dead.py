"""`hotwash dead`: list, retry and discard dead letters."""

from typing import Annotated

import typer

from workers.delivery.responses import DeadLetter, RetriedLetter
from workers.interfaces.cli.answers import show_rows
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.terminal import Columns, one_line, out, pairs, plain, print_json, say, when

group = typer.Typer(help="Messages that could not be accepted or applied.", no_args_is_help=True)

Id = Annotated[int, typer.Argument(metavar="ID", min=1)]
_COLUMNS: Columns[DeadLetter] = {
    "Id": lambda it: it.id,
    "At": lambda it: when(it.at),
    "Goal": lambda it: one_line(it.subject or "", 24),
    "Reason": lambda it: it.reason,
}


@group.command("list")
def list_letters(namespace: Namespace = None, as_json: Json = False) -> None:
    """List dead letters with their reasons. Those whose namespace could not be read are in `default`."""
    answer = Service(namespace).pages(DeadLetter, "dead")
    show_rows(answer, _COLUMNS, as_json=as_json, if_empty="No dead letters.")


@group.command()
def show(letter_id: Id, namespace: Namespace = None, as_json: Json = False) -> None:
    """Show one dead letter with its whole body, secrets masked."""
    answer = Service(namespace).get(DeadLetter, f"dead/{letter_id}")
    if as_json:
        print_json(answer.json)
    else:
        letter = answer.value
        out.print(pairs([("at", when(letter.at)), ("reason", letter.reason)]))
        say(letter.body)


@group.command()
def retry(
    letter_ids: Annotated[list[int] | None, typer.Argument(metavar="[ID]...", help="By default, all.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Try dead letters again. Those that are still not valid stay."""
    service = Service(namespace)
    ids = letter_ids or [letter.id for letter in service.pages(DeadLetter, "dead").value]
    answers = [service.post(RetriedLetter, f"dead/{letter_id}/retry") for letter_id in ids]
    results = [it.value for it in answers]
    if as_json:
        print_json([it.json for it in answers])
    elif not results:
        say("No dead letters.")
    else:
        for it in results:
            outcome = "is queued again." if it.retried else plain(f"is still refused: {it.reason}", "red")
            say(f"Dead letter {it.id} ", outcome)
    if not all(result.retried for result in results):
        raise typer.Exit(1)


@group.command()
def discard(
    letter_ids: Annotated[list[int], typer.Argument(metavar="ID...")],
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Delete dead letters for good."""
    service = Service(namespace)
    letters = [service.post(DeadLetter, f"dead/{letter_id}/discard") for letter_id in letter_ids]
    if as_json:
        print_json([it.json for it in letters])
    else:
        say(f"Discarded dead letter{'s' if len(letter_ids) > 1 else ''} {', '.join(map(str, letter_ids))}.")
