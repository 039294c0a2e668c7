"""A service on a throw-away home."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hotwash.config import PREFIX
from hotwash.discovery import SERVICE_FILE
from hotwash.errors import HotwashError
from workers.admin.responses import Status
from workers.interfaces.cli.answers import Answer
from workers.interfaces.cli.options import Service
from workers.interfaces.cli.waiting import Patience
from workers.interfaces.local.child import STOP_WITH_PARENT
from workers.settings import Settings

# The user's database, Redis, token and ports must never be the demo's.
_KEPT_SETTINGS = ("embedding_model", "entailment_model")
DRAINS_WITHIN_SECONDS = 120


@contextmanager
def throwaway_service(settings: Settings) -> Iterator[Path]:
    """Run a service on a temporary home, point this process at it, and yield the home."""
    with tempfile.TemporaryDirectory(prefix="hotwash-demo-") as folder:
        home = Path(folder)
        for name in [name for name in os.environ if name.startswith((PREFIX, "CLAUDE_"))]:
            del os.environ[name]
        os.environ |= {f"{PREFIX}{name.upper()}": str(getattr(settings, name)) for name in _KEPT_SETTINGS}
        os.environ[f"{PREFIX}HOME"] = folder
        os.chdir(home)  # Away from the user's hotwash.toml.
        log = home / "up.log"
        with log.open("wb") as output:
            command = [sys.executable, "-P", "-m", "hotwash_launcher", "up"]
            up = subprocess.Popen(
                command, stdout=output, stderr=output, start_new_session=True, preexec_fn=STOP_WITH_PARENT
            )
        try:
            while not (home / SERVICE_FILE).exists():
                if up.poll() is not None:
                    raise HotwashError(log.read_text().strip().removeprefix("Error: "))
                time.sleep(0.1)
            yield home
        finally:
            up.terminate()
            up.wait()


def drained(service: Service) -> Answer[Status]:
    """Wait until the service has nothing left to do, and return its status."""
    patience = Patience(DRAINS_WITHIN_SECONDS)
    while not (status := service.get(Status, "status")).value.idle:
        patience.pause()
    return status
