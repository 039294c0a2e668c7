"""The time that rules and records go by. Leases and delays go by the database's clock instead."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
