"""Messages about hypotheses."""

from datetime import UTC, datetime, timedelta

CLAIM = "The cache will cut checkout latency below 200 ms"


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def formed(name="h", confidence=0.9, *, days_ago=1, **fields):
    """By default it is active and due."""
    given = {"claim": CLAIM, "resolution_criteria": "The p95 of a day", "category": "perf", "at": ago(days=days_ago)}
    return {"type": "hypothesis.formed", "hypothesis_id": name, "confidence": confidence, **given, **fields}


def seen(verdict, name="h", source="grafana", **fields):
    given = {"hypothesis_id": name, "source": source, "verdict": verdict, "detail": "p95 was 340 ms"}
    return {"type": "evidence.observed", **given, **fields}


def measured(value, metric="p95_ms", **fields):
    return {"type": "measurement.recorded", "metric": metric, "value": value, "at": ago(), **fields}


def settled(name, confidence, verdict, **fields):
    """A hypothesis with a claim of its own, and its evidence."""
    return formed(name, confidence, claim=f"Release {name} will pass its load test", **fields), seen(
        verdict, name, at=ago()
    )
