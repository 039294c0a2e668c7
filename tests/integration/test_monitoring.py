import json
import logging
import re
import subprocess
from datetime import timedelta

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from beat_schedule import beat_schedule
from hotwash.stream import STREAM
from tests.support.bench import goal
from tests.support.busy import refuse_entry
from tests.support.database import on_sqlite
from tests.support.scripted_model import Failure
from tests.support.up import ROOT
from workers import logs
from workers.admin.metrics import METRICS
from workers.delivery.kinds import IMMEDIATE_LEARNING, KINDS
from workers.delivery.periodic import fire
from workers.delivery.results import JobFailed
from workers.delivery.tables import jobs
from workers.interfaces.local import checkup
from workers.store import clock

ODD = 'a"b\\c'
ALERTS = ROOT / "ops/prometheus/alerts.yml"


def scrape(bench, **options):
    families = text_string_to_metric_families(bench.http.get("/metrics", **options).raise_for_status().text)
    return {
        (it.name, *(value for _, value in sorted(it.labels.items()))): it.value
        for family in families
        for it in family.samples
    }


def test_the_metrics_say_what_the_store_holds(make_bench, model):
    bench = make_bench(**model.settings)
    bench.learn(*[goal("Warm the cache.", summary="It went well.")] * 2)
    bench.sweep()
    model.says(Failure(401))
    bench.learn(goal())
    bench.accept(goal(namespace=ODD), goal(namespace=ODD))
    with bench.store.write() as connection:
        connection.execute(update(jobs).filter_by(namespace=ODD).values(due_at=jobs.c.due_at - 500))
    refuse_entry(bench, "{")
    bench.redis.xadd(STREAM, {"json": "{}"}, id="1000-1")
    found, usage = scrape(bench), bench.get("status")["llm"]
    assert {name for name, *_ in found} == METRICS.keys()
    assert (found["hotwash_jobs", ODD, "learn", "due"], found["hotwash_jobs", "default", "learn", "due"]) == (2, 0)
    assert found["hotwash_jobs_oldest_due_seconds", ODD, "learn"] >= 500
    assert (found[("hotwash_stream_entries",)], found[("hotwash_stream_oldest_seconds",)] > 1e9) == (1, True)
    assert (found["hotwash_dead_letters", "default"], found["hotwash_duplicates_total", "default"]) == (1, 1)
    assert found["hotwash_llm_tokens_total", "input", "default"] == usage["input_tokens"] > 0
    assert found["hotwash_llm_waiting_jobs", "key", "default"] == 1
    succeeded = [it[1:] for it in found if it[0] == "hotwash_schedule_last_success_timestamp_seconds"]
    assert (("default", "resolve-hypotheses") in succeeded, ("default", "nightly-full-cycle") in succeeded) == (
        True,
        False,
    )
    token = bench.http.post("/v1/tokens", params={"namespace": ODD}, json={}).json()["token"]
    assert all(ODD in it for it in scrape(bench, headers={"Authorization": f"Bearer {token}"}))


@on_sqlite
def test_doctor_warns_of_schedules_that_never_succeeded_or_are_late(bench, served, monkeypatch):
    monkeypatch.setenv("HOTWASH_URL", served)
    monkeypatch.setenv("HOTWASH_TOKEN", bench.backend.settings.token)
    bench.learn(goal())
    verdict, said = checkup._service(None)
    assert (verdict, "resolve-hypotheses has never succeeded in namespace 'default'" in said) == ("warning", True)

    now = clock.now()
    with bench.store.write() as connection:
        for name, entry in beat_schedule.items():
            fire(connection, name, KINDS[entry["task"]], bench.backend.settings, slot=int(now.timestamp()))
    bench.work()
    assert checkup._service(None)[0] == "ok"

    monkeypatch.setattr(clock, "now", lambda: now + timedelta(minutes=15))
    verdict, said = checkup._service("default")
    assert (verdict, re.findall(r"schedule (\S+) is late", said)) == ("warning", ["resolve-hypotheses"])


def test_rules_the_board_and_the_runbook_name_what_exists():
    board, runbook = (ROOT / "ops/grafana/hotwash.json").read_text(), (ROOT / "docs/runbook.md").read_text()
    assert set(re.findall(r"hotwash_\w+", ALERTS.read_text() + board)) <= METRICS.keys()
    alerts = [rule["alert"] for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]]
    assert [name for name in (*alerts, *METRICS) if f"`{name}`" not in runbook] == []


def test_prometheus_accepts_every_query_and_fires_every_alert(program, tmp_path):
    labels = '{namespace="shop", schedule="s", percentile="95"}'
    troubled = {'up{job="hotwash"}': 0, "hotwash_redis_up": 0, "hotwash_stream_oldest_seconds": 500}
    healthy = {'up{job="hotwash"}': 1, "hotwash_redis_up": 1, "hotwash_stream_oldest_seconds": 0}
    for name, bad, good in [
        ("jobs_oldest_due_seconds", 1000, 5),
        ("learning_latency_seconds", 100, 0.1),
        ("dead_letters", 1, 0),
        ("llm_budget_used_ratio", 1, 0.5),
        ("schedule_last_success_timestamp_seconds", 0, 1500),
        ("schedule_period_seconds", 60, 60),
    ]:
        troubled[f"hotwash_{name}{labels}"], healthy[f"hotwash_{name}{labels}"] = bad, good
    troubled['hotwash_schedule_period_seconds{namespace="shop", schedule="never"}'] = 60
    for values, causes in [(troubled, ("balance", "down")), (healthy, ("busy", "event"))]:
        values.update({f'hotwash_llm_waiting_jobs{{namespace="shop", cause="{it}"}}': 3 for it in causes})

    def case(values, firing):
        count = {"expr": 'count(ALERTS{alertstate="firing"}) or vector(0)', "eval_time": "30m"}
        series = [{"series": name, "values": f"{value}+0x30"} for name, value in values.items()]
        return {
            "input_series": series,
            "promql_expr_test": [{**count, "exp_samples": [{"value": firing}]}],
            "interval": "1m",
        }

    panels = json.loads((ROOT / "ops/grafana/hotwash.json").read_text())["panels"]
    queries = [{"record": f"panel{it['id']}", "expr": it["targets"][0]["expr"]} for it in panels]
    (tmp_path / "board.yml").write_text(yaml.dump({"groups": [{"name": "board", "rules": queries}]}))
    tests = [case(troubled, ALERTS.read_text().count("- alert:")), case(healthy, 0)]
    (tmp_path / "test.yml").write_text(yaml.dump({"rule_files": [str(ALERTS), "board.yml"], "tests": tests}))
    done = subprocess.run([program("promtool"), "test", "rules", "test.yml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@on_sqlite
def test_json_logs_carry_the_goal_id_and_no_secret(bench, capsys, monkeypatch):
    def fails(_):
        raise ValueError("password=hunter22")

    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    logs.configure_logging("info", "json")
    bench.accept(goal(goal_id="g-7"))
    with pytest.raises(JobFailed):
        bench.run(bench.lease(IMMEDIATE_LEARNING), fails)
    bench.work(IMMEDIATE_LEARNING)
    logging.root.setLevel(logging.WARNING)
    failed, done = map(json.loads, capsys.readouterr().err.splitlines())
    assert (failed["level"], failed["goal_ids"], "password=[REDACTED]" in failed["exception"]) == (
        "error",
        ["g-7"],
        True,
    )
    assert (done["goal_ids"], done["namespace"], done["message"]) == (
        ["g-7"],
        "default",
        "hotwash.immediate_learning: 1 completion read",
    )
