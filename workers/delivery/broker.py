"""Celery's configuration. SQL is the record, so Celery is asked to keep and to retry nothing."""

from typing import Any

from workers.delivery.kinds import QUEUES
from workers.delivery.runner import MAX_RUN_SECONDS
from workers.settings import Settings

_SOCKET_TIMEOUT_SECONDS = 5


def celery_config(settings: Settings) -> dict[str, Any]:
    """Return the Celery settings that workers, beat and dispatch share."""
    redis_url = settings.find_redis_url()
    return {
        "broker_url": redis_url.replace("unix://", "redis+socket://", 1),
        # A worker that reconnects can crash or hang. One that exits is restarted, and is sound.
        "broker_connection_retry": False,
        "broker_connection_retry_on_startup": False,
        "broker_transport_options": {
            "ack_emulation": False,  # Leases redeliver, far sooner than Celery's visibility timeout would.
            "socket_timeout": _SOCKET_TIMEOUT_SECONDS,
            "socket_connect_timeout": _SOCKET_TIMEOUT_SECONDS,
        },
        "task_queues": {name: {"exchange": name, "routing_key": name} for name in QUEUES},
        "task_default_queue": QUEUES[0],
        "task_ignore_result": True,
        "task_publish_retry_policy": {"max_retries": 1, "interval_start": 0},
        "task_time_limit": MAX_RUN_SECONDS,
        # Together these keep a batch in Redis, where dispatch can see it, until a process is free for it.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        "worker_lost_wait": 1,
        "worker_proc_alive_timeout": 60,
        "worker_send_task_events": True,
        "beat_scheduler": "workers.delivery.periodic:JobScheduler",
    }
