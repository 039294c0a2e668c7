"""The commands that run or prepare the service: `up`, `serve`, `migrate` and `doctor`."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from hotwash.config import from_environment, home_of
from hotwash.discovery import SERVICE_FILE
from hotwash.errors import HotwashError
from hotwash.redaction import redact
from workers.interfaces.cli.options import Json, Namespace
from workers.interfaces.cli.terminal import err, out, pairs, plain, print_json, say, warn
from workers.logs import configure_logging
from workers.settings import Settings, misspelt_variables, read_settings

if TYPE_CHECKING:
    from workers.delivery.backend import Backend
    from workers.interfaces.local.home import Running

serve = typer.Typer(help="Run one part of the service, under a supervisor of your own.", no_args_is_help=True)

_MARKS = {"ok": plain("ok", "green"), "warning": plain("warning", "yellow"), "failure": plain("failure", "red")}


@contextmanager
def explaining_database_errors() -> Iterator[None]:
    """Turn a database's error into one that names the setting."""
    from sqlalchemy.exc import DBAPIError

    from workers.errors import describe_error

    try:
        yield
    except DBAPIError as error:
        raise HotwashError(
            f"The database cannot be used ({describe_error(error)}). Check HOTWASH_DATABASE_URL."
        ) from None


def checked_settings() -> Settings:
    """Read the settings, and warn of variables whose names look misspelt."""
    for warning in misspelt_variables():
        warn(warning)
    return read_settings()


def fetch_models(settings: Settings) -> None:
    """Download the local models that are missing, and warn of any that cannot be had."""
    from workers.judgement.embeddings import embedding_model
    from workers.judgement.entailment import entailment_model

    for model, meanwhile in (
        (embedding_model(settings.embedding_model), "recall works on words alone"),
        (entailment_model(settings.entailment_model), "lessons wait to be compared"),
    ):
        if model.is_off or model.is_on_disk():
            continue
        if model.is_damaged:
            warn(f"{model.source} cannot be used: {model.problem}. Until then, {meanwhile}.")
        else:
            say(f"Fetching {model.source}. Until it is here, {meanwhile}.", to=err)
            try:
                model.download(show_progress=True)
            except HotwashError as error:
                warn(f"{error}. Until it is there, {meanwhile}. Offline, point the model's setting at a folder.")


def up(
    as_json: Json = False,
    at_login: Annotated[bool, typer.Option("--at-login", hidden=True, help="For `autostart`'s own use.")] = False,
) -> None:
    """Run everything in the foreground: Redis, intake, workers, beat, the HTTP API and Flower."""
    if at_login:
        from workers.interfaces.local.detached import become_service

        become_service(home_of(from_environment()))
        return
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Before NumPy loads. The service's processes already fill the cores.
    from workers.interfaces.local.service import run_service

    settings = checked_settings()

    def on_ready(running: "Running", database: str) -> None:
        if as_json:
            print_json(vars(running))
        else:
            _print_banner(settings, running, database)
        threading.Thread(target=fetch_models, args=[settings], daemon=True).start()

    def report(line: str) -> None:
        with suppress(OSError):  # A terminal that has gone must not end the service.
            say(line, to=err)

    with explaining_database_errors():
        run_service(settings, on_ready=on_ready, report=report)


def _print_banner(settings: Settings, running: "Running", database: str) -> None:
    say(plain("Hotwash is ready.", "bold green"), " Ctrl-C stops it." if os.isatty(0) else "")
    print_addresses(settings, running, database)


def print_addresses(settings: Settings, running: "Running", database: str = "") -> None:
    """Print where a running service and its files are. Secrets go only to a terminal."""
    flower_url = running.flower_url if out.is_terminal else f"{redact(running.flower_url)}  (login in {SERVICE_FILE})"
    lines = {
        "Dashboard": running.url,
        # Output that is not a terminal is probably a log.
        "Token": running.token if out.is_terminal else f"in {SERVICE_FILE}; it is printed only on a terminal",
        "API": f"{running.url}/v1  (reference at /docs, MCP at /mcp)",
        "Flower": flower_url,
        "Redis": redact(running.redis_url),
        "Store": database,
        "Secrets": str(settings.home / SERVICE_FILE),
        "Logs": str(settings.home / "logs"),
    }
    for label, text in lines.items():
        if text:
            say(plain(f"  {label:<11}", "dim"), text)
    if "port" not in settings.model_fields_set and not running.url.endswith(f":{settings.port}"):
        say(
            f"The dashboard is not on its usual port, {settings.port}. The service takes another port when one is "
            "busy, and keeps it. Set HOTWASH_PORT to choose one."
        )


def _open_backend() -> "Backend":
    from workers.delivery.backend import Backend
    from workers.store.migrate import require_current_schema

    settings = checked_settings()
    configure_logging(settings.log_level, settings.log_format)
    backend = Backend.open(settings)
    with explaining_database_errors():
        require_current_schema(backend.store)
    return backend


@serve.command()
def intake() -> None:
    """Move messages from Redis into SQL, and send due jobs to Celery. Several may run."""
    from workers.delivery.pump import pump
    from workers.interfaces.local.allocator import keep_returning_freed_memory

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    keep_returning_freed_memory()
    if not pump(_open_backend(), stop):
        raise typer.Exit(1)


@serve.command()
def api() -> None:
    """Serve the HTTP API on HOTWASH_HOST and HOTWASH_PORT, behind HOTWASH_TOKEN. Several may run."""
    import uvicorn

    from workers.interfaces.http.app import create_app
    from workers.interfaces.local.allocator import keep_returning_freed_memory

    backend = _open_backend()
    settings, app = backend.settings, create_app(backend)
    app.state.recaller.model.load()
    threading.Thread(target=app.state.recaller.warm_up, name="warm-up", daemon=True).start()
    keep_returning_freed_memory()
    # Beside a busy thread, a recall waits this long for Python's lock after each statement. The default is 5 ms.
    sys.setswitchinterval(0.0002)
    uvicorn.run(app, host=settings.host, port=settings.port, log_config=None, timeout_graceful_shutdown=5)


@serve.command()
def flower() -> None:
    """Serve Flower on HOTWASH_FLOWER_HOST and HOTWASH_FLOWER_PORT, behind FLOWER_BASIC_AUTH, and keep its history."""
    from workers.interfaces.flower.server import serve_flower

    settings = checked_settings()
    configure_logging(settings.log_level, settings.log_format)
    serve_flower(settings)


def migrate(as_json: Json = False) -> None:
    """Create or upgrade the database's tables. `start` and `up` do this by themselves."""
    from workers.store.engine import database_url
    from workers.store.migrate import migrate as migrate_store
    from workers.store.transactions import Store

    store = Store(database_url(read_settings()))
    with explaining_database_errors():
        before, after = migrate_store(store)
    if as_json:
        print_json({"from": before, "to": after})
    else:
        say(f"{store.description} {'already has' if before == after else 'now has'} schema {after}.")


def doctor(namespace: Namespace = None, as_json: Json = False) -> None:
    """Check the settings, the database, Redis, the models and the service, and say how to mend what is wrong."""
    from workers.interfaces.local.checkup import CheckupResult, run_checks

    checks = [CheckupResult(name="settings", status="warning", detail=it) for it in misspelt_variables()]
    checks += run_checks(namespace=namespace)
    is_sound = all(check.status != "failure" for check in checks)
    if as_json:
        print_json({"ok": is_sound, "checks": [check.model_dump() for check in checks]})
    else:
        out.print(pairs((check.name, _MARKS[check.status] + plain(f": {check.detail}")) for check in checks))
    if not is_sound:
        raise typer.Exit(1)
