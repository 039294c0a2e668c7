"""The connections that one process works with."""

import os
from dataclasses import dataclass
from functools import cache

from redis import Redis

from hotwash.stream import connect
from workers.settings import Settings, process_settings
from workers.store.engine import database_url
from workers.store.transactions import Store


@dataclass(frozen=True)
class Backend:
    """The settings, the database and Redis."""

    settings: Settings
    store: Store
    redis: Redis

    @classmethod
    def open(cls, settings: Settings) -> "Backend":
        """Make the clients for the database and the Redis that the settings name."""
        return cls(settings, Store(database_url(settings)), connect(settings.find_redis_url()))


@cache
def process_backend() -> Backend:
    """Return this process's one backend, opening it at first use."""
    return Backend.open(process_settings())


# A pool child must not share its parent's connections.
os.register_at_fork(after_in_child=process_backend.cache_clear)
