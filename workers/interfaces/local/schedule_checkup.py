"""What `hotwash doctor` says of the schedules. It reads the metrics, so it sees what the alerts see."""

import io
from collections.abc import Iterator

from prometheus_client.parser import text_string_to_metric_families

from hotwash.api import Api
from workers.store import clock

# As in the alert `HotwashScheduleLate`.
_LATE_AFTER_PERIODS, _GRACE_SECONDS = 1.5, 600
_MAX_NAMED = 3


def schedule_problem(api: Api, namespace: str | None) -> str | None:
    """Name the schedules that are late or have never succeeded, with what to do, or return None."""
    scrape = io.BytesIO()
    api.download("/metrics", scrape, **({"namespace": namespace} if namespace else {}))
    found = list(_overdue(scrape.getvalue().decode(), now=clock.now().timestamp()))
    if not found:
        return None
    others = [f"The same holds for {len(found) - _MAX_NAMED:,} more."] if len(found) > _MAX_NAMED else []
    cure = "Check that beat is running. `hotwash status` and `hotwash dead list` show jobs that wait or have failed."
    return " ".join([*found[:_MAX_NAMED], *others, cure])


def _overdue(metrics: str, *, now: float) -> Iterator[str]:
    by_metric = {
        family.name: {(it.labels.get("namespace"), it.labels.get("schedule")): it.value for it in family.samples}
        for family in text_string_to_metric_families(metrics)
    }
    last_successes = by_metric.get("hotwash_schedule_last_success_timestamp_seconds", {})
    for (namespace, schedule), period in by_metric.get("hotwash_schedule_period_seconds", {}).items():
        last_success = last_successes.get((namespace, schedule))
        if last_success is None:
            yield f"The schedule {schedule} has never succeeded in namespace '{namespace}'."
        elif now - last_success > _LATE_AFTER_PERIODS * period + _GRACE_SECONDS:
            yield f"The schedule {schedule} is late in namespace '{namespace}'."
