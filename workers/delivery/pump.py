"""The intake process: intake and dispatch, each on a thread, each outlasting outages."""

import logging
import threading
from collections.abc import Callable

from celery import Celery
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from workers.delivery.backend import Backend
from workers.delivery.broker import celery_config
from workers.delivery.dispatch import Dispatcher
from workers.delivery.intake import Intake
from workers.delivery.redis_fitness import refuse_unfit_redis
from workers.errors import describe_error
from workers.heartbeat import Heartbeat
from workers.store.engine import is_outage

_OUTAGE_PAUSE_SECONDS = 0.5
_log = logging.getLogger(__name__)


def pump(backend: Backend, stop: threading.Event) -> bool:
    """Run intake and dispatch until `stop` is set.

    Returns False if a fault ended it, so that the process exits and is restarted.
    """
    refuse_unfit_redis(backend.settings.find_redis_url())
    app = Celery("hotwash", set_as_current=False)
    app.conf.update(celery_config(backend.settings))
    intake_turned, dispatch_turned, faulted = threading.Event(), threading.Event(), threading.Event()
    loops = {
        "intake": (Intake(backend, on_progress=intake_turned.set).step, intake_turned),
        "dispatch": (Dispatcher(backend, app).step, dispatch_turned),
    }
    threads = [
        threading.Thread(target=_loop, args=(name, step, turned, stop, faulted), name=name, daemon=True)
        for name, (step, turned) in loops.items()
    ]
    for thread in threads:
        thread.start()
    heartbeat = Heartbeat(backend.settings.heartbeat_file)
    while not stop.wait(0.25):
        if intake_turned.is_set() and dispatch_turned.is_set():
            heartbeat.beat()
            intake_turned.clear()
            dispatch_turned.clear()
    for thread in threads:
        thread.join(timeout=3)
    return not faulted.is_set()


def _loop(
    name: str, step: Callable[[], None], turned: threading.Event, stop: threading.Event, faulted: threading.Event
) -> None:
    """Repeat a step until `stop` is set. An outage is waited out, and any other error stops both loops."""
    outage = None
    while not stop.is_set():
        try:
            step()
            outage = None
        except Exception as error:
            if not (isinstance(error, RedisError | BrokerError) or is_outage(error)):
                _log.exception("The %s loop failed", name)
                faulted.set()
                stop.set()
            elif outage != describe_error(error):
                outage = describe_error(error)
                _log.warning("The %s loop is waiting: %s", name, outage)
            stop.wait(_OUTAGE_PAUSE_SECONDS)
        turned.set()
