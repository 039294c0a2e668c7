"""The time that rules and records go by. Leases and delays go by the database's clock instead."""

from datetime import UTC, datetime


def now() -> datetime:
    """Return the current time in UTC."""
    return datetime.now(UTC)
