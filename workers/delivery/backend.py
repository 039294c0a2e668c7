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
    settings: Settings
    store: Store
    redis: Redis

    @classmethod
    def open(cls, settings: Settings) -> "Backend":
        return cls(settings, Store(database_url(settings)), connect(settings.find_redis_url()))


@cache
def process_backend() -> Backend:
    return Backend.open(process_settings())


# A pool child must not share its parent's connections.
os.register_at_fork(after_in_child=process_backend.cache_clear)
