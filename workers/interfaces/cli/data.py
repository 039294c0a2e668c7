"""`hotwash export`, `import` and `forget`: move a namespace, or remove what it holds."""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, TYPE_CHECKING, Annotated

import typer

from hotwash.errors import HotwashError
from workers.admin.responses import Forgotten, Transferred
from workers.interfaces.cli.answers import Answer, local_answer
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.publish import open_input
from workers.interfaces.cli.running import explaining_database_errors
from workers.interfaces.cli.terminal import err, plain, print_json, say
from workers.settings import read_settings
from workers.wording import counted

if TYPE_CHECKING:
    from workers.store.transactions import Store

_PATIENCE_SECONDS = 3600.0
_NOUNS = {
    "messages": "message",
    "lessons": "lesson",
    "hypotheses": "prediction",
    "goals": "filed goal",
    "beliefs": "belief",
    "research_claims": "research claim",
    "proposals": "proposal",
    "notices": "notice",
    "dead_letters": "dead letter",
}


def summary_of(rows: dict[str, int]) -> str:
    named = [counted(rows[table], noun) for table, noun in _NOUNS.items() if rows.get(table)]
    return ", ".join(named) or f"no messages or lessons, and {counted(sum(rows.values()), 'other record')}"


def _own_store(service: Service) -> "Store | None":
    """Return the store to open directly, or None to go through the service.

    It is the database that the settings name, or with no service the one in the home. That is how a namespace moves.
    """
    from workers.store.engine import database_url
    from workers.store.transactions import Store

    settings = read_settings()
    is_for_the_service = service.link.address.url and (settings.url or not settings.database_url)
    return None if is_for_the_service else Store(database_url(settings))


def _write_export(service: Service, file: IO[bytes]) -> Transferred:
    if store := _own_store(service):
        from workers.admin.transfer.exporting import export_namespace
        from workers.store.migrate import require_current_schema

        with explaining_database_errors():
            require_current_schema(store)
            return export_namespace(store, service.namespace, file)
    service.link.api.download("/v1/export", file, namespace=service.namespace)
    file.seek(max(0, file.tell() - 10_000))
    return Transferred(namespace=service.namespace, rows=json.loads(file.read().splitlines()[-1])["end"])


def export(
    file: Annotated[str, typer.Argument(help="Where to write it; - for standard output.")] = "-",
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Write all that a namespace holds, as JSON Lines."""
    service = Service(namespace, timeout=_PATIENCE_SECONDS)
    if file == "-":
        with TemporaryFile() as draft:
            exported = _write_export(service, draft)
            draft.seek(0)
            shutil.copyfileobj(draft, sys.stdout.buffer)
    else:
        exported = _export_to(Path(file), service)
    if as_json and file != "-":
        print_json(exported.model_dump())
    else:
        say(f"Exported namespace '{exported.namespace}': {summary_of(exported.rows)}.", to=err)


def _export_to(path: Path, service: Service) -> Transferred:
    """Write an export to a file that only its owner can read. One that fails leaves the last good one in place."""
    if path.exists() and not path.is_file():
        raise HotwashError(f"{path} is not a regular file. Name one, or give - for standard output.")
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
            try:
                exported = _write_export(service, draft)
                draft.flush()
                os.fsync(draft.fileno())
                Path(draft.name).replace(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except HotwashError:
        raise
    except OSError as error:
        raise HotwashError(f"Cannot write {path}: {error.strerror}.") from None
    return exported


def import_(
    file: Annotated[str, typer.Argument(help="What `hotwash export` wrote; - for standard input.")],
    namespace: Annotated[
        str | None, typer.Option(help="The namespace to fill. By default, the one that was exported.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Read an export into a namespace that holds nothing yet."""
    service = Service(namespace, timeout=_PATIENCE_SECONDS)
    with open_input(file) as source:
        if store := _own_store(service):
            answer, place = local_answer(_import_into(store, source, namespace)), store.description
        else:
            sent = service.link.api.upload("/v1/import", source, namespace=namespace)
            answer, place = Answer(Transferred, sent), "the service"
    if as_json:
        print_json(answer.json)
    else:
        imported = answer.value
        say(f"Imported namespace '{imported.namespace}' into {place}: {summary_of(imported.rows)}.")


def _import_into(store: "Store", source: IO[bytes], namespace: str | None) -> Transferred:
    from workers.admin.transfer.importing import import_namespace
    from workers.store.migrate import migrate

    with explaining_database_errors(), TemporaryFile() as copy:
        shutil.copyfileobj(source, copy)  # A pipe cannot be rewound.
        copy.seek(0)
        migrate(store)
        return import_namespace(store, copy, namespace=namespace)


def forget(
    goal: Annotated[str | None, typer.Option(metavar="GOAL_ID", help="Forget every completion of this goal.")] = None,
    agent: Annotated[
        str | None,
        typer.Option(help="Forget all that this agent published. With --goal, only its completions of that goal."),
    ] = None,
    everything: Annotated[bool, typer.Option("--everything", help="Forget the whole namespace.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask for confirmation.")] = False,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Delete a goal, an agent or a namespace, with all that was learned only from it. It cannot be undone."""
    if everything == bool(goal or agent):
        raise typer.BadParameter("give --goal or --agent, or else --everything")
    service = Service(namespace, timeout=_PATIENCE_SECONDS)
    what = f"goal '{goal}'" if goal else f"agent '{agent}'" if agent else "everything"
    what += f" in namespace '{service.namespace}'"
    if not yes and sys.stdin.isatty():
        typer.confirm(plain(f"Forget {what}, for good?").plain, abort=True, err=True)
    elif not yes and everything:
        raise typer.BadParameter("there is no terminal to ask for confirmation on, so --everything needs --yes")
    forgotten = service.post(Forgotten, "forget", goal_id=goal, agent=agent, everything=everything)
    if as_json:
        print_json(forgotten.json)
    else:
        say(f"Forgot {what}: {summary_of(forgotten.value.removed)}. Back-ups and earlier exports still hold it.")
