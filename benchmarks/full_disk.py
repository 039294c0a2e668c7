"""Fill the disk under a busy service, then free it. Exits 1 if a message that was accepted is not applied once.

It mounts a small file system, so it needs root on Linux.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from benchmarks.common import show
from benchmarks.rig import DATABASES
from hotwash import Client, ServiceUnavailable
from tests.support import traffic
from tests.support.faults import Result
from tests.support.servers import PostgresServer
from tests.support.up import Up

BEFORE, FULL_SECONDS, AFTER = 1000, 25, 100


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hotwash-disk-") as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m,mode=1777", "hotwash", folder]).returncode:
            print("Skipped: a file system cannot be mounted.")
            sys.exit(0)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while ballast.write(bytes(1 << 20)):
            pass
    yield
    (disk / "ballast").unlink()


class Publisher:
    def __init__(self, up: Up) -> None:
        self._clients = [up.client(), Client(up.info["url"], up.info["token"])]
        self.accepted = self.refused = 0

    def try_next(self) -> None:
        try:
            self._clients[(self.accepted + self.refused) % 2].publish(traffic.message(self.accepted))
            self.accepted += 1
        except ServiceUnavailable:
            self.refused += 1
            time.sleep(0.1)

    def publish(self, count: int) -> None:
        wanted, deadline = self.accepted + count, time.monotonic() + 120
        while self.accepted < wanted:
            self.try_next()
            if time.monotonic() > deadline:
                raise SystemExit("The service accepts no messages.")


def survives(database: str) -> bool:
    with ExitStack() as stack:
        disk, postgres = stack.enter_context(small_disk()), None
        if database == "PostgreSQL":
            postgres = PostgresServer(parent=disk)
            stack.callback(postgres.stop)
        up = stack.enter_context(Up(disk / "home", database_url=postgres and postgres.new_database()))
        publisher = Publisher(up)
        publisher.publish(BEFORE)
        with filled(disk):
            deadline = time.monotonic() + FULL_SECONDS
            while time.monotonic() < deadline:
                publisher.try_next()
        freed = time.monotonic()
        if postgres and not postgres.is_running():  # It stops where it cannot write its log.
            postgres.start()
        publisher.publish(AFTER)
        status = up.settled(seconds=200)
        with up.store().read() as connection:
            applied = traffic.marks(connection), *traffic.supports(connection)
    published = traffic.types_of(range(publisher.accepted))
    result = Result(published, publisher.accepted, {}, time.monotonic() - freed, status, *applied)
    show(f"{database}: accepted, and refused with an error", f"{publisher.accepted} and {publisher.refused}")
    show("  Each applied exactly once", result.is_exactly_once or result)
    show("  Seconds from free space to an empty backlog", f"{result.drain_seconds:.0f}")
    return result.is_exactly_once and publisher.refused > 0


def main() -> None:
    sys.exit(not all(list(map(survives, DATABASES))))


if __name__ == "__main__":
    main()
