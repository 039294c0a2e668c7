"""Publish through a storm of faults on both databases, and time the drain. Exits 1 if a promise was broken."""

import argparse
import sys
from contextlib import ExitStack

from benchmarks.common import service, show
from tests.support import faults
from tests.support.servers import PostgresServer


def storm(postgres: PostgresServer | None, *, messages: int, rounds: int, seed: int) -> bool:
    with ExitStack() as running:
        ups = [running.enter_context(service(database_url=postgres and postgres.new_database()))]
        ups += [running.enter_context(faults.second_machine(ups[0]))] if postgres else []
        result = faults.run(ups, postgres, messages=messages, rounds=rounds, seed=seed)
    print("PostgreSQL, with each part running twice" if postgres else "SQLite")
    show("  Published, and distinct", f"{result.published}, {result.distinct}")
    show("  Faults", dict(result.faults))
    show("  Messages", result.status["messages"])
    show("  Each applied exactly once", result.is_exactly_once)
    show("  Seconds from the last fault to an empty backlog", f"{result.drain_seconds:.1f}")
    return result.is_exactly_once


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
