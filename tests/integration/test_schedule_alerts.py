import subprocess

import yaml

from tests.support.up import ROOT

FIRING = 'count by (schedule) (ALERTS{alertstate="firing"})'


def test_a_schedule_that_never_succeeds_alerts_after_its_own_period(program, tmp_path):
    series = {  # A sample a minute.
        'period_seconds{schedule="minutely"}': "60x150",
        'period_seconds{schedule="hourly"}': "3600x60 stale _x19 3600x69",  # Scrapes fail for a while.
        'period_seconds{schedule="daily"}': "86400x150",
        'period_seconds{schedule="new"}': "_x100 60x50",
        'period_seconds{schedule="mended"}': "60x150",
        'last_success_timestamp_seconds{schedule="mended"}': "_x30 1800+60x120",
    }
    firing_by_minute = {
        10: [],
        20: ["minutely", "mended"],
        40: ["minutely"],
        100: ["minutely"],
        110: ["minutely", "hourly"],
        120: ["minutely", "hourly", "new"],
    }
    test = {
        "interval": "1m",
        "input_series": [{"series": f"hotwash_schedule_{name}", "values": it} for name, it in series.items()],
        "promql_expr_test": [
            {
                "expr": FIRING,
                "eval_time": f"{minute}m",
                "exp_samples": [{"labels": f'{{schedule="{name}"}}', "value": 1} for name in names],
            }
            for minute, names in firing_by_minute.items()
        ],
    }
    rules = [str(ROOT / "ops/prometheus/alerts.yml")]
    (tmp_path / "test.yml").write_text(yaml.dump({"rule_files": rules, "tests": [test]}))
    done = subprocess.run([program("promtool"), "test", "rules", "test.yml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
