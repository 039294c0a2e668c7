"""Run Flower as its own command does, with our history in place of its record of events."""

import logging
import signal
from collections.abc import Awaitable, Callable
from functools import partial

from flower import command, urls
from flower.app import Flower
from flower.options import options
from sqlalchemy.exc import SQLAlchemyError
from tornado.ioloop import PeriodicCallback

from hotwash.errors import HotwashError
from workers.celery import app
from workers.errors import describe_error
from workers.interfaces.flower.forgetting import drop_forgotten_ids
from workers.interfaces.flower.history import History
from workers.interfaces.flower.history_file import FILE_NAME
from workers.interfaces.flower.lost_tasks import LostTasks
from workers.settings import Settings
from workers.store.engine import database_url
from workers.store.transactions import Store

MAX_TASKS = 10_000
_COLUMNS = "name,state,args,kwargs,result,received,runtime,worker,uuid"
_SAVE_EVERY_SECONDS, _LOOK_FOR_LOST_EVERY_SECONDS = 2, 30
_log = logging.getLogger(__name__)


def serve_flower(settings: Settings) -> None:
    """Serve Flower until a signal stops it. Its own `FLOWER_*` variables go above the defaults that are set here."""
    options.address, options.port = settings.flower_host, settings.flower_port
    options.max_tasks, options.tasks_columns = MAX_TASKS, _COLUMNS
    command.apply_env_options()
    if not (any(options.basic_auth or ()) or options.auth):
        raise HotwashError("Flower has no login, and would let anyone in. Set FLOWER_BASIC_AUTH to operator:PASSWORD.")
    command.extract_settings()
    command.setup_logging()

    flower = Flower(capp=app, options=options, **urls.settings)
    try:
        flower.start_http_server()
    except OSError as error:
        raise HotwashError(
            f"Flower cannot listen on {options.address}:{options.port} ({error.strerror}). "
            "Check HOTWASH_FLOWER_HOST and HOTWASH_FLOWER_PORT."
        ) from None
    history = flower.events.state = History(settings.home / FILE_NAME, max_tasks=options.max_tasks)
    store = Store(database_url(settings))

    forget = partial(_despite_an_outage, partial(drop_forgotten_ids, history, store))
    end_lost_tasks = partial(_despite_an_outage, LostTasks(history, store).check)
    PeriodicCallback(end_lost_tasks, 1000 * _LOOK_FOR_LOST_EVERY_SECONDS).start()
    flower.io_loop.add_callback(forget)
    for chore in (forget, history.save):  # Apart, so that a database which hangs holds up no save.
        PeriodicCallback(chore, 1000 * _SAVE_EVERY_SECONDS).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        flower.io_loop.asyncio_loop.add_signal_handler(number, flower.stop)
    flower.start()
    history.save()


async def _despite_an_outage(chore: Callable[[], Awaitable[None]]) -> None:
    try:
        await chore()
    except SQLAlchemyError as error:  # The other processes warn of an outage.
        _log.info("Flower cannot read the database just now: %s", describe_error(error))
