"""The processes that make up a local service."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workers.delivery.idleness import idle_file
from workers.interfaces.local.child import Program
from workers.interfaces.local.forking import PYTHON
from workers.interfaces.local.home import LOOPBACK, REDIS_FOLDER, Access
from workers.interfaces.local.probes import Probe, file_is_touched, http_answers, queues_hold_tasks, redis_answers
from workers.interfaces.local.redis_server import find_redis_program, write_redis_config
from workers.interfaces.local.supervisor import REDIS
from workers.judgement.model_files import NO_TELEMETRY
from workers.settings import Settings

FLOWER_USER = "operator"
# One for each of that worker's queues, and one for checks of outside sources.
_LOOP_POOLS = 4

_QUIET = ("--without-gossip", "--without-mingle", "--heartbeat-interval=3")
_HOTWASH = (*PYTHON, "hotwash_launcher")
_CELERY = (*PYTHON, "celery", "--quiet", "-A", "workers")


def reachable_host(settings: Settings) -> str:
    """Return the address at which this machine reaches the API."""
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(settings.host, settings.host)


def private_redis(home: Path, access: Access) -> tuple[Program, str]:
    """Configure a private Redis server, and return its program and its URL."""
    # With no user's name, `redis-cli -u` would send an empty one.
    url = f"redis://default:{access.redis_password}@{LOOPBACK}:{access.redis_port}/0"
    program = find_redis_program()
    config = write_redis_config(home / REDIS_FOLDER, port=access.redis_port, password=access.redis_password)
    # Reading a long append-only file takes as long as it takes, and a restart would only begin it again.
    command = [program.path, str(config)]
    return Program(REDIS, command, config.parent, os.environ, redis_answers(url), starts_within_seconds=math.inf), url


def service_programs(settings: Settings, access: Access) -> list[Program]:
    """List every program of the service but Redis. `settings` must name Redis, the token and the port."""
    # Celery and Flower import from their working folder, so it is one that holds no code.
    folder = settings.home / "run"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CELERY_", "FLOWER_"))}
    environment = {**inherited, **settings.as_environment(), **NO_TELEMETRY, "C_FORCE_ROOT": "1"}

    def beating(name: str, command: Sequence[str]) -> Program:
        file = folder / f"{name}.alive"
        return Program(
            name, command, folder, environment | {"HOTWASH_HEARTBEAT_FILE": str(file)}, file_is_touched(file)
        )

    def serving(name: str, command: Sequence[str], probe: Probe) -> Program:
        # The API passes the dashboard's visitors on to Flower.
        flower = {"FLOWER_BASIC_AUTH": f"{FLOWER_USER}:{access.flower_password}", "HOTWASH_FLOWER_HOST": LOOPBACK}
        return Program(name, command, folder, environment | flower, probe, stalls_after_seconds=30)

    def worker(name: str, queues: str, pool: str, concurrency: int) -> Program:
        node = f"{name.removeprefix('worker-') if '-' in name else queues}@%h"
        options = [f"--hostname={node}", f"--queues={queues}", f"--pool={pool}", f"--concurrency={concurrency}"]
        program = beating(name, [*_CELERY, "worker", *options, *_QUIET])
        return replace(
            program,
            has_pool=pool == "prefork",
            is_idle=file_is_touched(idle_file(Path(program.environment["HOTWASH_HEARTBEAT_FILE"]))),
            has_work=queues_hold_tasks(settings.find_redis_url(), queues.split(",")),
        )

    return [
        worker("worker", "learn", "prefork", settings.learn_processes),
        worker("worker-spark", "spark", "threads", settings.llm_concurrency + settings.max_in_flight),
        worker("worker-loops", "hypotheses,reflect,beliefs", "threads", _LOOP_POOLS * settings.max_in_flight),
        beating("intake", [*_HOTWASH, "serve", "intake"]),
        beating("beat", [*_CELERY, "beat"]),
        serving("api", [*_HOTWASH, "serve", "api"], http_answers(reachable_host(settings), settings.port, "/healthz")),
        serving("flower", [*_HOTWASH, "serve", "flower"], http_answers(LOOPBACK, access.flower_port, "/healthcheck")),
    ]
