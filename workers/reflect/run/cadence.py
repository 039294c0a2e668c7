"""When an agent is due to reflect, how old it is, and which phases its run has to go through."""

from datetime import datetime, time, timedelta, tzinfo

from workers.reflect.responses import Age, Phase

JUVENILE_FROM, ADULT_FROM = timedelta(days=3), timedelta(days=14)
WEEK = timedelta(days=7)


def age_of(*, since: datetime | None, now: datetime) -> Age:
    """Return an agent's age by its first activity: newborn, juvenile from 3 days, and adult from 14.

    One with no known activity counts as an adult.
    """
    if since is None or now - since >= ADULT_FROM:
        return "adult"
    return "juvenile" if now - since >= JUVENILE_FROM else "newborn"


def turn_began(*, now: datetime, every_days: int, hour: int, zone: tzinfo) -> datetime:
    """Return the moment at which the current turn began. An agent that has not reflected since then is due."""
    local = now.astimezone(zone)
    latest = local.date() if local.hour >= hour else local.date() - timedelta(days=1)
    return datetime.combine(latest - timedelta(days=every_days - 1), time(hour), zone)


def is_over_a_week_old(moment: datetime | None, now: datetime) -> bool:
    """Whether something last happened more than a week ago, or never."""
    return moment is None or now - moment > WEEK


def due_phases(
    *,
    now: datetime,
    age: Age,
    has_news: bool,
    has_accepted: bool,
    has_spike: bool,
    last_run_at: datetime | None,
    last_checked_at: datetime | None,
    last_digest_at: datetime | None,
) -> list[Phase]:
    """Return the phases that a full run has to go through. With none, the verdict is EMPTY."""
    is_due: dict[Phase, bool] = {
        "compute": has_news or last_run_at is None,
        "resolution_check": has_accepted and is_over_a_week_old(last_checked_at, now),
        "cost_spike": has_spike,
        "digest": age == "juvenile" and is_over_a_week_old(last_digest_at, now),
        "newborn": age == "newborn",
    }
    return [phase for phase, due in is_due.items() if due]
