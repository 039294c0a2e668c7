"""Three agents work through a long plan while the workers are killed. Exits 1 if a goal is lost or done twice."""

import argparse
import sys
from collections import Counter

from benchmarks.common import service, show
from tests.support import rush
from tests.support.servers import PostgresServer

# Shorter than the workers take to recover, so that claims run out while their reports are still unread.
CLAIM_SECONDS = 5


def measure(postgres: PostgresServer | None, *, goals: int, kills: int, seed: int) -> bool:
    """Run the plan on one database, print what came of it, and return whether each goal was done once."""
    with service(database_url=postgres and postgres.new_database()) as up:
        size = {"goals": goals, "chains": 10, "kills": kills, "seed": seed}
        result = rush.run(up, namespace="default", claim_minutes=CLAIM_SECONDS / 60, seconds=1800, **size)
    print("PostgreSQL" if postgres else "SQLite")
    show("  Goals, and times that one was worked on", f"{goals}, {len(result.done)}")
    show("  By agent", dict(Counter(agent for _, agent in result.done)))
    show("  Workers killed", result.kills)
    show("  Each done once and in order, and one spark", result.is_exactly_once)
    return result.is_exactly_once


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goals", type=int, default=200)
    parser.add_argument("--kills", type=int, default=5, help="how many times both workers are killed")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    server = PostgresServer()
    try:
        sys.exit(not all([measure(None, **options), measure(server, **options)]))
    finally:
        server.stop()
