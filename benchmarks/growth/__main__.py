"""Run every row, or those that are named."""

import argparse
import gc
import pkgutil
import sys
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from benchmarks import growth
from benchmarks.common import show
from benchmarks.growth.measuring import cost
from benchmarks.growth.rows import ROWS, Row
from benchmarks.rig import DATABASES
from tests.support.servers import PostgresServer, RedisServer


def _grows_as_it_may(row: Row, redis: RedisServer, postgres: PostgresServer | None) -> bool:
    """Measure a row on one database, print the result, and return whether it is within its limit."""
    for _ in range(2):  # A fault shows both times, and noise seldom does.
        small, large = (cost(row, size, redis, postgres) for size in (row.size, 10 * row.size))
        if is_within := large <= row.growth.limit * small:
            break
    verdict = "" if is_within else f". FAILED: the limit for {row.growth.name} is {row.growth.limit}"
    figures = f"{1000 * small:,.1f} ms and {1000 * large:,.1f} ms, {large / small:.1f} times{verdict}"
    show(f"  {DATABASES[bool(postgres)]}, {row.size:,} and {10 * row.size:,} {row.of}", figures)
    return is_within


def main() -> None:
    """Measure the rows, and exit with the names of those that grew too fast."""
    for module in pkgutil.iter_modules(growth.__path__):
        if module.name != "__main__":
            import_module(f"{growth.__name__}.{module.name}")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=growth.__doc__)
    parser.add_argument("names", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--database", choices=DATABASES, help="measure on this one alone")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; --help lists them")
    gc.freeze()  # Otherwise a collection walks every module, in whichever run it happens to fall.
    failed = []
    with ExitStack() as stack:
        redis = RedisServer(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.callback(redis.stop)
        servers: list[PostgresServer | None] = [] if options.database == "PostgreSQL" else [None]
        if options.database != "SQLite":
            servers.append(postgres := PostgresServer(durable=False))
            stack.callback(postgres.stop)
        for name in options.names or ROWS:
            row = ROWS[name]
            print(f"{name} ({row.growth.name}): {str(row.build.__doc__).splitlines()[0]}", flush=True)
            results = [_grows_as_it_may(row, redis, server) for server in servers]
            failed += [] if all(results) else [name]
    sys.exit(f"Grew too fast: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
