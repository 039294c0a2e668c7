"""The real `hotwash up`, and the real command line against it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2

from hotwash import Client
from hotwash.discovery import read_service_file
from hotwash.stream import connect
from tests.support import warm_cli
from tests.support.servers import free_port
from tests.support.waiting import until
from workers.settings import Settings
from workers.store.engine import database_url
from workers.store.transactions import Store

ROOT = Path(__file__).resolve().parents[2]
HOTWASH = str(Path(sys.executable).with_name("hotwash"))


def environment(**settings):
    """This process's environment, with only the given Hotwash settings. Capitals pass as they are."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("HOTWASH_")}
    named = {name if name.isupper() else f"HOTWASH_{name.upper()}": value for name, value in settings.items()}
    return clean | {name: str(value) for name, value in named.items() if value is not None}


def _needs_a_new_interpreter(arguments, settings):
    """A benchmark times the start, a hook has a start of its own, and other variables may be read at the start."""
    is_in_a_test = "PYTEST_CURRENT_TEST" in os.environ
    return not is_in_a_test or arguments[:1] == ("hook",) or any(map(str.isupper, settings))


def run_cli(*arguments, stdin=None, cwd=None, **settings):
    command = [HOTWASH, *map(str, arguments)]
    given = {"env": environment(**settings), "input": stdin, "cwd": cwd}
    if _needs_a_new_interpreter(arguments, settings):
        done = subprocess.run(command, **given, capture_output=True, text=True)
    else:
        done = warm_cli.run(command, **given)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def own_ports():
    return {"port": free_port(), "flower_port": free_port(), "redis_port": free_port()}


class Up:
    def __init__(self, home, **settings):
        self.home = Path(home)
        self.settings = own_ports() | settings | {"home": home}
        self.log = self.home.with_name(f"{self.home.name}.log")

    def start(self):
        before = self.info
        self.process = self._launch([HOTWASH, "up"], environment(**self.settings))
        until(lambda: self.info not in ({}, before) or self.process.poll() is not None, what="hotwash up")
        assert self.process.poll() is None, self.log.read_text()
        info = self.info
        headers = {"Authorization": f"Bearer {info['token']}"}
        self.http = httpx2.Client(base_url=info["url"], headers=headers, timeout=60, trust_env=False)
        self.redis = connect(info["redis_url"])
        return self

    def _launch(self, command, env):
        if not _needs_a_new_interpreter(("up",), self.settings):
            return warm_cli.start_service(command, env=env, log=self.log)
        with self.log.open("ab") as log:
            return subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def stop(self):
        self.process.terminate()
        return self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    @property
    def info(self):
        return read_service_file(self.home)

    def store(self):
        return Store(database_url(Settings(home=self.home, database_url=self.settings.get("database_url"))))

    def client(self, **options):
        """Publishes over Redis."""
        return Client(self.info["url"], self.info["token"], redis_url=self.info["redis_url"], **options)

    def cli(self, *arguments, stdin=None):
        return run_cli(*arguments, stdin=stdin, home=self.home)

    def json(self, *arguments, stdin=None):
        done = self.cli(*arguments, "--json", stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def get(self, path, **params):
        return self.http.get(f"/v1/{path}", params=params).raise_for_status().json()

    def settled(self, namespace="default", seconds=120):
        """The status, once nothing is unread, due or running."""

        def idle_status():
            try:
                status = self.get("status", namespace=namespace)
            except httpx2.HTTPError:
                return None
            return status if status["idle"] else None

        return until(idle_status, seconds=seconds, what="the backlog to drain")
