"""Real Redis and PostgreSQL servers on loopback."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil
import uvicorn

from hotwash.stream import connect
from tests.support.waiting import until
from workers.interfaces.local.probes import redis_answers
from workers.interfaces.local.redis_server import find_redis_program

# Each test process has a range of its own, below the ports that outgoing connections take.
_FIRST_PORT = 11_000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_ports = itertools.cycle(range(_FIRST_PORT + secrets.randbelow(500), _FIRST_PORT + 1000))
_ROOM_FOR_SERVERS = 4 * 2**30


def free_port():
    for port in _ports:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return port
    raise AssertionError


class RedisServer:
    def __init__(self, folder, *options):
        self.port = free_port()
        self.url = f"redis://default:pw-{secrets.token_hex(8)}@127.0.0.1:{self.port}/0"
        password = self.url.split(":")[2].split("@")[0]
        where = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", password, "--save", ""]
        self.process = subprocess.Popen(
            [find_redis_program().path, *where, *options], cwd=folder, stdout=subprocess.DEVNULL
        )
        until(redis_answers(self.url), what="Redis")
        self.client = connect(self.url)

    def stop(self):
        self.process.kill()
        self.process.wait()


def postgresql_folder():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


def folder_in_memory():
    """Return Linux's, if it has room. Deleting a server's thousands of files from a disk can take ten seconds."""
    folder = Path("/dev/shm")
    return folder if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > _ROOM_FOR_SERVERS else None


class PostgresServer:
    def __init__(self, *, durable=True, programs=None, parent=None):
        """One that is not durable survives its own crash, but would not survive the machine's."""
        self.port, self._fsync = free_port(), "on" if durable else "off"
        self._programs = programs or postgresql_folder()
        self._folder = Path(tempfile.mkdtemp(prefix="hotwash-pg-", dir=parent))
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self.run("initdb", "-D", "data", "-U", "hotwash", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()

    def run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        # A zone that is not UTC shows up any time that is read without one.
        options = (
            f"-p {self.port} -h 127.0.0.1 -k '' -c timezone=Asia/Kolkata -c max_connections=200 -c fsync={self._fsync}"
        )
        self.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    @property
    def pid(self):
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def is_running(self):
        return (self._folder / "data/postmaster.pid").exists() and psutil.pid_exists(self.pid)

    def crash(self):
        self.run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def new_database(self, name=None):
        name = name or f"test_{uuid.uuid4().hex}"
        self.run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "hotwash", name)
        return f"postgresql://hotwash@127.0.0.1:{self.port}/{name}"

    def stop(self):
        self.crash()
        shutil.rmtree(self._folder)


@contextmanager
def pgbouncer(program, postgres):
    """Run PgBouncer in transaction mode, with one session for each database, and yield its port."""
    port, user = free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="hotwash-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=hotwash\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        with subprocess.Popen([program, "--quiet", "pgbouncer.ini"], cwd=folder, user=user) as process:
            try:
                until(lambda: process.poll() is not None or _is_listening(port), what="PgBouncer")
                yield port
            finally:
                process.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(app):
    port = free_port()
    server = uvicorn.Server(
        uvicorn.Config(app, port=port, log_config=None, lifespan="off", interface="asgi3", ws="none")
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    until(lambda: server.started, what="the API")
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
