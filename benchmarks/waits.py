"""How long a user waits: for the import, for the demo, and for `publish` to give up on Redis."""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.common import show
from tests.support.servers import RedisServer
from tests.support.up import run_cli


def median_seconds(action: Callable[[], object], *, runs: int = 3) -> str:
    times = []
    for _ in range(runs):
        started = time.monotonic()
        action()
        times.append(time.monotonic() - started)
    return f"{statistics.median(times):.2f}"


def expect_exit(status: int, *arguments: str, **options: object) -> None:
    done = run_cli(*arguments, **options)
    if done.returncode != status:
        sys.exit(f"hotwash {arguments[0]} exited with {done.returncode}: {done.stderr}")


if __name__ == "__main__":
    for code in ("import hotwash", "from hotwash import Client"):
        importing = partial(subprocess.run, [sys.executable, "-c", code], check=True)
        show(f"python -c '{code}'", median_seconds(importing, runs=5))
    show("hotwash demo", median_seconds(lambda: expect_exit(0, "demo")))
    with tempfile.TemporaryDirectory() as folder:
        redis = RedisServer(Path(folder))
        failing = {"stdin": json.dumps({"goal_id": "g", "title": "t"}), "home": folder, "redis_url": redis.url}
        redis.process.send_signal(signal.SIGSTOP)
        show("hotwash publish, with Redis frozen", median_seconds(lambda: expect_exit(1, "publish", "-", **failing)))
        redis.stop()
        show("hotwash publish, with Redis down", median_seconds(lambda: expect_exit(1, "publish", "-", **failing)))
