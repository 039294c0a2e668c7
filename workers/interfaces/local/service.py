"""Run the whole service in the foreground until it is told to stop."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from hotwash.discovery import SERVICE_FILE
from hotwash.hook.outage import end_outages
from workers.delivery.redis_fitness import inspect_redis, require_tls_files
from workers.interfaces.local.append_only import mend_torn_end
from workers.interfaces.local.home import LOOPBACK, REDIS_FOLDER, Running, exclusive, prepare_access, write_json
from workers.interfaces.local.leftovers import end_leftovers
from workers.interfaces.local.probes import redis_answers
from workers.interfaces.local.programs import FLOWER_USER, private_redis, reachable_host, service_programs
from workers.interfaces.local.supervisor import Supervisor
from workers.judgement.llm.providers import require_llm_extra
from workers.settings import Settings
from workers.store.engine import database_url
from workers.store.migrate import migrate
from workers.store.transactions import Store

_TICK_WHILE_STARTING_SECONDS, _TICK_SECONDS = 0.1, 0.5


class _StopSignals:
    def __init__(self) -> None:
        self.count = 0
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As `nohup` asked.
                signal.signal(number, self._count)

    def _count(self, *_: Any) -> None:
        self.count += 1


def run_service(settings: Settings, *, on_ready: Callable[[Running, str], None], report: Callable[[str], None]) -> None:
    """Run and supervise the service until a signal stops it.

    `on_ready` is called once all is up, and also gets a description of the database.
    """
    require_llm_extra(settings)
    signals = _StopSignals()
    with exclusive(settings.home), ExitStack() as claims:
        os.umask(0o077)  # The database and the logs hold what agents wrote.
        end_leftovers(settings.home)
        access = prepare_access(settings, claims)
        programs, redis_url = [], settings.redis_url
        if redis_url:
            require_tls_files(redis_url)
            inspect_redis(redis_url)
        else:
            if mended := mend_torn_end(settings.home / REDIS_FOLDER):
                report(mended)
            redis, redis_url = private_redis(settings.home, access)
            programs.append(redis)
        store = Store(database_url(settings))
        complete = {
            "redis_url": redis_url,
            "token": settings.token or access.token,
            "port": access.port,
            "flower_port": access.flower_port,
            "database_url": store.engine.url.render_as_string(hide_password=False),
        }
        settings = settings.model_copy(update=complete)
        token = settings.operator_token()
        migrate(store)
        store.engine.dispose()

        host = reachable_host(settings)
        url = f"http://{f'[{host}]' if ':' in host else host}:{access.port}"
        flower_url = f"http://{FLOWER_USER}:{access.flower_password}@{LOOPBACK}:{access.flower_port}"
        programs += service_programs(settings, access)
        supervisor = Supervisor(settings.home, programs, redis_is_up=redis_answers(redis_url), report=report)
        written: dict[str, int] = {}
        try:
            while not signals.count:
                supervisor.tend()
                # A child that is down keeps its last pid until it is back, so that no key goes missing. One that
                # rests does not, as its pid may be another program's by then.
                pids = {name: it for name, it in (written | supervisor.pids).items() if name not in supervisor.resting}
                running = Running(url, token, redis_url, flower_url, pids)
                if supervisor.has_been_ready and not written:
                    write_json(settings.home / SERVICE_FILE, vars(running))
                    written = running.pids
                    end_outages(settings.home)
                    on_ready(running, store.description)
                elif written and (running.pids != written or not (settings.home / SERVICE_FILE).exists()):
                    with suppress(OSError):  # A full disk must not end the service.
                        write_json(settings.home / SERVICE_FILE, vars(running))
                        written = running.pids
                time.sleep(_TICK_SECONDS if written else _TICK_WHILE_STARTING_SECONDS)
            report("Stopping.")
        finally:
            supervisor.stop(is_impatient=lambda: signals.count > 1)
