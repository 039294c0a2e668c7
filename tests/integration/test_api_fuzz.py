"""Schemathesis against every route. `HOTWASH_FUZZ_EXAMPLES=200` makes it a long run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.busy import fill
from workers.store import clock

EXAMPLES = os.environ.get("HOTWASH_FUZZ_EXAMPLES")


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("database", ["postgresql", *["sqlite"] * bool(EXAMPLES)], indirect=True)
def test_no_request_gives_a_500(bench, served):
    fill(bench, clock.now())
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{served}/openapi.json", "--no-color"]
    options = ["--checks=not_a_server_error", "--seed=1", "--generation-database=none", "--suppress-health-check=all"]
    effort = [f"--max-examples={EXAMPLES or 4}", f"--phases={'examples,coverage,fuzzing' if EXAMPLES else 'fuzzing'}"]
    login = f"--header=Authorization: Bearer {bench.backend.settings.token}"
    done = subprocess.run([*command, *options, *effort, login], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"Tested: {sum(map(len, bench.http.get('/openapi.json').json()['paths'].values()))}" in done.stdout
