"""The commands for a service that needs no terminal: `start`, `stop` and `autostart`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import psutil
import typer

from hotwash.config import FILE_NAME, from_environment, from_file, home_of
from hotwash.errors import HotwashError
from hotwash.launching import LOG_FILE, Recipe, open_lock
from hotwash.redaction import redact
from workers.interfaces.cli.options import Json
from workers.interfaces.cli.running import checked_settings, print_addresses
from workers.interfaces.cli.terminal import plain, print_json, say, warn
from workers.interfaces.local import detached
from workers.interfaces.local.append_only import reminder_of_copies
from workers.interfaces.local.autostart import manager_for, require_program
from workers.interfaces.local.home import REDIS_FOLDER
from workers.interfaces.local.recipe import changed_settings, recipe_for

autostart = typer.Typer(help="Start the service at each login, with systemd or launchd.", no_args_is_help=True)

READY_WITHIN_SECONDS = 180
Wait = Annotated[float, typer.Option("--timeout", min=0, help="Fail if it is not ready after this many seconds.")]


def start(timeout: Wait = READY_WITHIN_SECONDS, as_json: Json = False) -> None:
    """Start the service in the background, and return once it is ready. Until `stop`, the hook restarts it."""
    settings = checked_settings()
    home, recipe = settings.home, recipe_for(settings)
    running, is_new = detached.start_service(home, recipe, seconds=timeout)
    supervisor = detached.supervisor_of(home)
    if not is_new:
        _warn_of_changes(detached.kept_recipe(home), recipe)
        with suppress(psutil.Error):
            if supervisor and supervisor.terminal():
                warn(
                    "The service runs in a terminal, and stops when that is closed. "
                    "To run it in the background, run `hotwash stop`, then `hotwash start`."
                )
    if is_new and (reminder := reminder_of_copies(home / REDIS_FOLDER)):
        warn(reminder)
    if settings.url and settings.url.rstrip("/") != running.url:
        warn(f"HOTWASH_URL is {redact(settings.url)}, so commands and the hook use that service, and not this one.")
    if as_json:
        pid = supervisor.pid if supervisor else None
        print_json({"started": is_new, "pid": pid, **vars(running), "log": str(home / LOG_FILE)})
    else:
        state = "Hotwash is ready." if is_new else "Hotwash is already running."
        say(plain(state, "bold green"), " `hotwash stop` stops it.")
        print_addresses(settings, running)


def stop(as_json: Json = False) -> None:
    """Stop the service, however it was started. The hook leaves it stopped until the next `start`."""
    home = _home()
    manager = manager_for(home)
    was_running = bool(detached.supervisor_of(home))
    detached.forbid_restarts(home)
    if is_at_login := manager.file.exists():
        manager.stop()  # It would restart a service that had to be killed. Where it does not answer, it runs nothing.
    stopped = detached.stop_service(home)
    was_running = was_running or stopped.was_running
    if as_json:
        print_json({"stopped": was_running, "killed": stopped.killed, "autostart": is_at_login})
        return
    say("Hotwash has stopped." if was_running else f"Hotwash is not running on {home}.")
    if stopped.killed:
        say(f"{stopped.killed} of its processes had to be killed.")
    if is_at_login:
        say("It starts again at your next login, unless you run `hotwash autostart uninstall`.")


@autostart.command()
def install(timeout: Wait = READY_WITHIN_SECONDS, as_json: Json = False) -> None:
    """Start the service now and at each login, with your current settings. It needs no root."""
    settings = checked_settings()
    home, manager = settings.home, manager_for(settings.home)
    require_program(manager)
    open_lock(home).close()
    recipe = recipe_for(settings)
    changed = manager.install(recipe)
    old_recipe = detached.kept_recipe(home)
    recipe.keep(home)
    if is_running := bool(detached.supervisor_of(home)):
        _warn_of_changes(old_recipe, recipe)
    elif failure := manager.start():
        warn(f"{manager.name} did not start it: {failure.rstrip('.')}. `hotwash start` runs it without {manager.name}.")
    else:
        try:
            is_running = bool(detached.wait_until_ready(home, seconds=timeout))
        except HotwashError as error:
            raise HotwashError(f"{error} {manager.file} stays, so {manager.name} will try again.") from None
    if as_json:
        print_json({"manager": manager.name, "file": str(manager.file), "changed": changed, "running": is_running})
    else:
        say(f"{manager.file} {'now' if changed else 'already'} tells {manager.name} to start Hotwash at each login.")
        if is_running:
            say("Hotwash is running.")


@autostart.command()
def uninstall(as_json: Json = False) -> None:
    """Stop starting the service at login. If systemd or launchd runs it now, that copy stops."""
    home = _home()
    manager = manager_for(home)
    changed = manager.uninstall()
    is_running = bool(detached.supervisor_of(home))
    if as_json:
        print_json({"manager": manager.name, "file": str(manager.file), "changed": changed, "running": is_running})
    else:
        say(f"Hotwash {'no longer starts' if changed else 'was not set to start'} at login.")
        say("It is still running." if is_running else "It is not running. `hotwash start` starts it.")


def _home() -> Path:
    """Return the home. A wrong setting must not keep the user from stopping the service."""
    given = from_environment()
    return home_of(given if "home" in given else given | from_file(Path.cwd() / FILE_NAME))


def _warn_of_changes(old: Recipe | None, new: Recipe) -> None:
    if old and (names := changed_settings(old, new)):
        warn(
            f"The running service was started with different settings: {', '.join(names)}. "
            "To apply yours, run `hotwash stop`, then `hotwash start`."
        )
