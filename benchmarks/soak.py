"""Twenty minutes of every type of message and of recalls, on PostgreSQL. Exits 1 if anything keeps growing."""

import statistics
import sys
import time
from itertools import count
from typing import NamedTuple

from benchmarks.common import show
from benchmarks.meter import family, pss_mb
from benchmarks.rig import Rig, rig
from tests.support import traffic
from workers.delivery.sentinel import PREFIX

MINUTES, MESSAGES_A_SECOND, RECALL_EVERY, SUBJECTS = 20, 20, 10, 50
ALLOWED_GROWTH = 1.02


class Sample(NamedTuple):
    megabytes: float
    open_files: int
    database_connections: int
    redis_connections: int
    redis_keys: int
    """Without the sentinels, which each live an hour."""


def sample(ours: Rig) -> Sample:
    own, redis = family([ours.up.process.pid]), ours.up.redis
    with ours.store.read() as connection:
        backends = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
        database_connections = connection.exec_driver_sql(backends).scalar_one()
    keys = list(redis.scan_iter(count=10_000))
    others = [key for key in keys if not key.startswith(PREFIX.encode())]
    if redis.info("keyspace")["db0"]["expires"] < len(keys) - len(others):
        raise SystemExit("A sentinel has no expiry.")
    files, clients = sum(it.num_fds() for it in own), redis.info("clients")["connected_clients"]
    return Sample(round(pss_mb(own)), files, database_connections, clients, len(others))


def soak(ours: Rig) -> list[Sample]:
    client, samples, started = ours.up.client(), [], time.monotonic()
    for number in count(1):
        client.publish(traffic.message(number, subjects=SUBJECTS))
        if number % RECALL_EVERY == 0:
            client.recall(f"Warm the cache of shard {number % SUBJECTS}, for ticket {number}", project=traffic.PROJECT)
        time.sleep(max(0, started + number / MESSAGES_A_SECOND - time.monotonic()))
        if number % (60 * MESSAGES_A_SECOND) == 0:
            samples.append(sample(ours))
            show(f"Minute {len(samples)}", samples[-1])
        if len(samples) == MINUTES:
            ours.up.settled()
            ours.require_done(number)
            break
    return samples


def main() -> None:
    with rig("PostgreSQL") as ours:
        samples = soak(ours)
    # In the first half, models load and caches fill.
    earlier, later = samples[MINUTES // 2 : MINUTES * 3 // 4], samples[MINUTES * 3 // 4 :]
    has_grown = False
    for place, name in enumerate(Sample._fields):
        before, after = (statistics.median(it[place] for it in quarter) for quarter in (earlier, later))
        show(f"{name}, in the third quarter and the fourth", f"{before:g} and {after:g}")
        has_grown |= after > max(before * ALLOWED_GROWTH, before + 2)
    sys.exit(has_grown)


if __name__ == "__main__":
    main()
