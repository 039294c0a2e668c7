"""Publish through a storm of faults on both databases, and time the drain. Exits 1 if a promise was broken."""

import argparse
import sys

from benchmarks.common import service, show
from tests.support import faults
from tests.support.servers import PostgresServer

MAX_DRAIN_SECONDS = 30


def storm(postgres: PostgresServer | None, *, messages: int, rounds: int, seed: int) -> bool:
    with service(database_url=postgres and postgres.new_database()) as up:
        result = faults.run(up, postgres, messages=messages, rounds=rounds, seed=seed)
    print("PostgreSQL" if postgres else "SQLite")
    show("  Published, and distinct", f"{result.published}, {result.distinct}")
    show("  Faults", dict(result.faults))
    show("  Messages", result.status["messages"])
    show("  Each applied exactly once", result.is_exactly_once)
    show("  Seconds from the last fault to an empty backlog", f"{result.drain_seconds:.1f}")
    return result.is_exactly_once and result.drain_seconds <= MAX_DRAIN_SECONDS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=4, help="each round has every fault once")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    server = PostgresServer()
    try:
        sys.exit(not all([storm(None, **options), storm(server, **options)]))
    finally:
        server.stop()
