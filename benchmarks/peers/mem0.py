"""mem0 on pgvector, with its telemetry off. Both are installed on first use, under `.tools/`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.meter import Run, metered
from benchmarks.peers.bare_embedding import MODEL
from tests.support.servers import PostgresServer
from tests.support.up import ROOT
from tests.support.workload import Incident
from workers.judgement.embeddings import FILES, MAX_TOKENS
from workers.judgement.model_files import find_files

# The embedding model runs on our versions. Our other pins would conflict with mem0's own.
PACKAGES = ("mem0ai==2.2.1", "psycopg[binary,pool]", *(f"{it}=={version(it)}" for it in ("onnxruntime", "tokenizers")))
_ENVIRONMENT, _PGVECTOR = ROOT / ".tools/mem0", ROOT / ".tools/pgvector"


def _install() -> None:
    if not list(_ENVIRONMENT.glob("lib/*/site-packages/mem0")):
        subprocess.run([sys.executable, "-m", "venv", "--clear", _ENVIRONMENT], check=True)
        subprocess.run([_ENVIRONMENT / "bin/pip", "install", "-q", *PACKAGES], check=True)
    if not (_PGVECTOR / "bin/initdb").exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if conda is None:
            raise SystemExit("The comparison with mem0 takes pgvector from conda-forge. Install micromamba.")
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run([conda, "create", "-y", "-q", "-p", _PGVECTOR, *channel, "postgresql", "pgvector"], check=True)


class Mem0:
    def __init__(self, workers: Sequence[subprocess.Popen[str]], postgres: PostgresServer) -> None:
        self._workers, self._postgres = workers, postgres

    def ask(self, name: str, *shares: dict[str, Any]) -> list[Any]:
        """One share for each worker that is to take part."""
        for worker, arguments in zip(self._workers, shares, strict=False):
            print(json.dumps([name, arguments]), file=worker.stdin, flush=True)
        return [json.loads(worker.stdout.readline()) for worker in self._workers[: len(shares)]]

    def analyse(self) -> None:
        """What autovacuum would get round to."""
        self._postgres.run("vacuumdb", "-h", "127.0.0.1", "-p", str(self._postgres.port), "-U", "hotwash", "-az")

    def time(self, incidents: Sequence[Incident], *, threads: int) -> Run:
        texts, count = [f"{it.title}\n{it.summary}" for it in incidents], len(self._workers)
        shares = [{"texts": texts[first::count], "threads": threads} for first in range(count)]
        with metered(len(texts), [self._postgres.pid, *(worker.pid for worker in self._workers)]) as run:
            stored = sum(self.ask("add", *shares))
        if stored != len(texts):
            raise SystemExit(f"mem0 stored {stored} memories for {len(texts)} events.")
        return run


@contextmanager
def mem0(llm_base_url: str = "http://127.0.0.1:9/unused") -> Iterator[Mem0]:
    """One process for each core."""
    _install()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hotwash-mem0-"))
        postgres = PostgresServer(programs=_PGVECTOR / "bin")
        stack.callback(postgres.stop)
        setup = {
            "database_url": postgres.new_database("mem0"),
            "llm_base_url": llm_base_url,
            "embedding": [*map(str, find_files(MODEL, FILES)), MAX_TOKENS],
        }
        quiet = {"MEM0_TELEMETRY": "False", "ORT_DISABLE_TELEMETRY": "1", "MEM0_DIR": folder, "OPENAI_API_KEY": "none"}
        workers = [
            stack.enter_context(
                subprocess.Popen(
                    [
                        *(_ENVIRONMENT / "bin/python", "-P", Path(__file__).with_name("mem0_worker.py")),
                        json.dumps(setup | {"history": f"{folder}/history-{number}.db"}),
                    ],
                    env=os.environ | quiet | {"OPENBLAS_NUM_THREADS": "1"},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for number in range(os.cpu_count() or 1)
        ]
        peer = Mem0(workers, postgres)
        peer.ask("load", {"texts": [], "vectors": []})  # One alone creates the table.
        yield peer
