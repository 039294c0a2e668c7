"""The app that `celery -A workers` finds."""

from typing import Any

from celery import Celery, signals

from beat_schedule import beat_schedule
from hotwash.errors import HotwashError
from workers.delivery.broker import celery_config
from workers.delivery.redis_fitness import inspect_redis
from workers.delivery.worker_health import WorkerHealth
from workers.logs import configure_logging
from workers.settings import process_settings

TASK_MODULES = [
    "workers.delivery.tasks",
    "workers.activity.tasks",
    "workers.admin.tasks",
    "workers.agents.tasks",
    "workers.beliefs.tasks",
    "workers.goals.tasks",
    "workers.hypotheses.tasks",
    "workers.hypotheses.review.tasks",
    "workers.lessons.tasks",
    "workers.reflect.tasks",
    "workers.spark.pipeline",
    "workers.spark.tasks",
]


def _configuration() -> dict[str, Any]:
    try:
        return {**celery_config(process_settings()), "beat_schedule": beat_schedule}
    except HotwashError as error:
        raise SystemExit(f"Error: {error}") from None


app = Celery("hotwash", include=TASK_MODULES)
app.add_defaults(_configuration)


def _on_worker_init(**_: Any) -> None:
    try:  # Celery too would exit where Redis does not answer, but without saying why.
        inspect_redis(process_settings().find_redis_url())
    except HotwashError as error:
        raise SystemExit(f"Error: {error}") from None
    WorkerHealth(app, process_settings())


def _on_setup_logging(**_: Any) -> None:
    configure_logging(process_settings().log_level, process_settings().log_format)


signals.worker_init.connect(_on_worker_init)
signals.setup_logging.connect(_on_setup_logging)
