"""The belief loop on files, with no service."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.up import run_cli
from workers.beliefs.entries import Entry
from workers.beliefs.fusion import Fusion
from workers.beliefs.log_file import DEFAULT_LOG, read_log, run_on_files

# As another tool writes it: nine fractional digits, and no final newline.
FOREIGN = (
    '{"schema_version":1,"record":"belief_event","node_id":"NODE","at":"2026-07-21T23:51:36.622520700Z",'
    '"to_truth_value":"T","to_opinion":{"b":1.0,"d":0.0,"u":0.0,"a":0.5},"trigger":"loop"}'
).replace("NODE", Entry("the lock is held", "T", 1, "a").node_id)


@pytest.fixture
def beliefs(tmp_path):
    (tmp_path / "lock.py").write_text("# @ai:invariant The lock is held [T:test conf:0.9]\n")
    (tmp_path / "r.json").write_text('[{"claim": "the lock is held", "truth_value": "F", "confidence": 0.7}]')
    return lambda *arguments: run_cli("beliefs", *arguments, home=tmp_path / "no-service")


def test_a_foreign_log_is_continued_and_read_back(beliefs):
    DEFAULT_LOG.parent.mkdir(parents=True)
    DEFAULT_LOG.write_text(FOREIGN)
    assert "Logged 0 new or changed verdicts" in beliefs("run").stdout
    assert "true -> contradictory" in beliefs("run", "--research", "r.json", "--trigger", "recheck").stdout
    first, second = DEFAULT_LOG.read_text().splitlines()
    assert first == FOREIGN
    assert list(json.loads(second))[3:] == ["at", "from_truth_value", "to_truth_value", "trigger", "evidence"]

    def shown(*arguments):
        return json.loads(beliefs(*arguments, "--json").stdout)

    [listed] = shown("list", "--escalated", "--workspace", ".", "--research", "r.json")
    assert (listed["supporting"][0]["place"], listed["opposing"][0]["source"]) == ("lock.py:1", "deep-research")
    assert ([it["truth_value"] for it in shown("at", "2026-07-21")], shown("at", "2026-07-20")) == (["T"], [])
    assert [(it["from_truth_value"], it["trigger"]) for it in shown("diff", "2026-07-22")] == [("T", "recheck")]
    assert beliefs("export").stdout.splitlines()[1] == second


def test_bad_input_names_its_place_and_changes_nothing(beliefs):
    Path("log").write_text(before := f"{FOREIGN}\n{FOREIGN[:50]}\n")
    failed = beliefs("run", "--log", "log", "--research", "r.json")
    assert (failed.returncode, "log, line 2" in failed.stderr, Path("log").read_text()) == (1, True, before)
    Path("r.json").write_text('[\n{"claim": "x", "truth_value": "F", "confidence": 7}]')
    failed = beliefs("run", "--log", "new", "--research", "r.json")
    assert (failed.returncode, "r.json, line 2: confidence" in failed.stderr, Path("new").exists()) == (1, True, False)


entry = st.builds(Entry, st.sampled_from("xyz"), st.sampled_from("TPUDFC"), st.floats(0, 1), st.sampled_from("abc"))


@settings(max_examples=50)
@given(st.lists(st.lists(entry), max_size=3), st.sampled_from(Fusion))
def test_a_second_run_appends_nothing(runs, fusion):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        for entries in runs:
            run_on_files(entries, log, fusion=fusion, trigger="first")
            before = log.read_bytes()
            assert (run_on_files(entries, log, fusion=fusion, trigger="again").appended, log.read_bytes()) == (
                0,
                before,
            )


def many():
    return [Entry(f"claim {number}", "T", 1, "a") for number in range(300)]


def test_runs_at_once_log_each_event_once(tmp_path):
    def run(_):
        return run_on_files(many(), tmp_path / "log", fusion=Fusion.FAIL_CLOSED, trigger="loop").appended

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(run, range(4))) == [0, 0, 0, 300]
    assert len(read_log(tmp_path / "log")) == 300


def test_a_run_that_is_killed_while_it_writes_leaves_a_whole_log(tmp_path):
    (log := tmp_path / "log").write_text(FOREIGN)
    # The kernel kills it in the middle of a line, when the file reaches this size.
    script = f"""
import resource, signal
from tests.integration.test_belief_log import *
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
run_on_files(many(), Path({str(log)!r}), fusion=Fusion.FAIL_CLOSED, trigger="loop")
"""
    assert subprocess.run([sys.executable, "-B", "-c", script], cwd=Path(__file__).parents[2]).returncode < 0
    assert log.read_text() == FOREIGN
    assert run_on_files(many(), log, fusion=Fusion.FAIL_CLOSED, trigger="loop").events == len(read_log(log)) == 301


def test_a_misspelt_key_of_a_deep_research_result_gets_a_warning(beliefs):
    Path("deep.json").write_text('{"findings": [], "refutted": ["A is so"], "summary": "s", "stats": {}}')
    [warning] = json.loads(beliefs("run", "--research", "deep.json", "--json").stdout)["warnings"]
    assert "'refutted' was left out; the nearest known one is 'refuted'" in warning


def test_a_service_that_is_stopped_is_not_swapped_for_a_file(beliefs, tmp_path):
    assert beliefs("run", "--namespace", "shop").returncode == 1
    run_cli("migrate", home=tmp_path / "no-service")
    assert ("hotwash start" in beliefs("run").stderr, DEFAULT_LOG.exists()) == (True, False)
