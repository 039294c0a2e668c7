"""Celery's configuration. SQL is the record, so Celery is asked to keep and to retry nothing."""

import os
from typing import Any
from urllib.parse import quote, urlencode

from hotwash.stream import connect
from workers.delivery.kinds import QUEUES
from workers.delivery.runner import MAX_RUN_SECONDS
from workers.settings import Settings

_SOCKET_TIMEOUT_SECONDS = 5
_OVERRIDES = ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND")


def tls_options(url: str) -> dict[str, Any] | None:
    """Return the TLS options of a `rediss://` URL. Unless it says otherwise, they check the certificate and its host.

    Given none, Celery would check nothing.
    """
    if not url.lower().startswith("rediss:"):
        return None
    given = {name: it for name, it in connect(url).get_connection_kwargs().items() if name.startswith("ssl_")}
    return {"ssl_cert_reqs": "required", "ssl_check_hostname": True} | given


def _broker_url(url: str) -> str:
    """Write a URL, as our own client reads it, in Celery's form, so that both reach the same server and database."""
    options, scheme = connect(url).get_connection_kwargs(), url.partition(":")[0].lower()
    user, password = (quote(options.get(name) or "", safe="") for name in ("username", "password"))
    login, database = f"{user}:{password}@" if user or password else "", options.get("db", 0)
    if scheme == "unix":
        return f"redis+socket://{login}{quote(options.get('path', ''))}?virtual_host={database}"
    host = options.get("host", "localhost")
    address = f"{scheme}://{login}{f'[{host}]' if ':' in host else host}:{options.get('port', 6379)}/{database}"
    # Celery also reads this URL by itself, and would log that a bare `rediss://` is insecure. Options here replace
    # all of `broker_use_ssl`, so they are left out where one of them would not survive as text.
    tls = tls_options(url)
    return f"{address}?{urlencode(tls)}" if tls and all(isinstance(it, str | bool) for it in tls.values()) else address


def celery_config(settings: Settings) -> dict[str, Any]:
    """Return the Celery settings that workers, beat and dispatch share.

    It drops the variables that Celery would put above them. Those are another app's, and lead to a server that
    nothing here has checked. So there is no result backend.
    """
    for name in _OVERRIDES:
        os.environ.pop(name, None)
    redis_url = settings.find_redis_url()
    return {
        "broker_url": _broker_url(redis_url),
        "broker_use_ssl": tls_options(redis_url),  # Flower reads this too, and not the URL's options.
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
