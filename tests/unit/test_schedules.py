from datetime import UTC, datetime

import pytest
from celery.schedules import crontab

from workers.delivery.periodic import latest_crontab_slot

NOW = datetime(2026, 5, 20, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("when", "last_due"),
    [
        ({}, "2026-05-20"),
        ({"day_of_week": "sun"}, "2026-05-17"),
        ({"day_of_month": 1}, "2026-05-01"),
        ({"day_of_month": 31}, "2026-03-31"),
        ({"month_of_year": 11}, "2025-11-30"),
        ({"month_of_year": 5, "day_of_month": 20, "hour": 13}, "2025-05-20"),
        ({"day_of_month": 13, "day_of_week": "fri"}, "2026-03-13"),
        ({"month_of_year": 2, "day_of_month": 29, "day_of_week": "sun"}, "2004-02-29"),
    ],
)
def test_every_field_of_a_crontab_counts(when, last_due):
    slot = latest_crontab_slot(now=NOW.timestamp(), schedule=crontab(**{"hour": 3, "minute": 0, **when}), zone=UTC)
    assert f"{datetime.fromtimestamp(slot, UTC):%Y-%m-%d}" == last_due
