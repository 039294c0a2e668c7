"""Whatever is accepted can be stored and applied."""

import json
import random
from contextlib import suppress

import pytest

from hotwash import InvalidMessage
from hotwash.envelope import seal
from hotwash.fields import MAX_NAME_LENGTH, MAX_OWNER_BYTES
from hotwash.messages import MESSAGE_TYPES
from tests.support.up import ROOT
from workers.delivery.tables import jobs, messages


def incompressible(length, seed=0):
    """Four bytes to a character. PostgreSQL would squeeze a repeated one into any index."""
    return "".join(map(chr, random.Random(seed).choices(range(0x20000, 0x2A000), k=length)))


def widest_name(seed):
    return incompressible(MAX_NAME_LENGTH, seed)


EXTREMES = [
    "a\0\ud800 b",
    widest_name(0),
    f"https://example.org/{incompressible(480)}",
    "İ" * 255,
    "_",
    "token=a1b2c3 " * 19,
    float("nan"),
    10**30,
    1e18,
    5e-324,
    "1980-01-01",
    "2200-12-31T23:59:59Z",
    "9999-12-31",
]
WHO = {"namespace": incompressible(MAX_OWNER_BYTES // 4, 1), "agent": incompressible(MAX_OWNER_BYTES // 4, 2)}


def example(kind):
    return {**json.loads((ROOT / f"schemas/examples/{kind}.json").read_text()), "type": kind, **WHO}


def saturated(kind, value):
    """The example, with the value in every field that takes it."""
    message = example(kind)
    for name in [*MESSAGE_TYPES[kind].model_fields.keys() - {"type", *WHO}, "unknown"]:
        with suppress(InvalidMessage):
            seal({**example(kind), name: value})
            message[name] = value
    return message


@pytest.fixture(scope="module")
def extreme_messages():
    accepted = []
    for kind in MESSAGE_TYPES:
        for number, value in enumerate(EXTREMES):
            message = {"id": number, **saturated(kind, value)}
            if kind == "beliefs.observed":
                message["claims"] = {"claim": value, "truth_value": "T", "confidence": 5e-324, "evidence": value}
            with suppress(InvalidMessage):
                accepted.append((seal(message).key, message))
    return list(dict(accepted).values())


def test_every_type_with_extremes_in_every_field_is_applied(bench, extreme_messages):
    bench.learn(*extreme_messages)
    stored = bench.rows(messages)
    assert [(it.task, it.last_error) for it in bench.rows(jobs) if it.last_error] == []
    assert (len(stored), {it.type for it in stored}) == (len(extreme_messages), set(MESSAGE_TYPES))


def test_the_widest_names_fit_the_indexes_that_hold_three(bench):
    forecast = {"claim": "It rains", "confidence": 0.9, "outcome": "yes", "category": widest_name(3)}
    # Each of these stands for several letters once it is normalised.
    subject = "".join(map(chr, random.Random(0).choices(range(0x3300, 0x3358), k=255)))
    claim = {"subject": subject, "id": widest_name(4), "claim": "It sells by the seat"}
    imported = bench.http.post("/v1/hypotheses/import", params=WHO, json={"forecasts": [forecast]}).json()
    saved = bench.http.post("/v1/claims", params=WHO, json=claim).json()
    assert (imported["imported"], saved["action"]) == (1, "created")


def test_a_feeds_name_that_no_index_could_hold_is_refused(bench):
    feed = {"name": f"feed:{incompressible(900)}", "entries": []}
    refusal = bench.http.post("/v1/beliefs/run", json={"feeds": [feed]})
    assert (refusal.status_code, "bytes" in refusal.text) == (422, True)
