import itertools
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx2
import pytest
from celery.schedules import crontab
from hypothesis import given
from hypothesis import strategies as st

from hotwash import InvalidMessage
from hotwash.checks import Check
from hotwash.envelope import seal, seal_json
from tests.support.predictions import formed
from workers.delivery.periodic import latest_crontab_slot
from workers.fetching import is_allowed_host
from workers.hypotheses.resolve.checks import judge_text
from workers.hypotheses.rules import scoring
from workers.hypotheses.rules.stages import dates
from workers.hypotheses.rules.tally import Observation, count_up, find_pointer
from workers.knowledge.tree import TrackRecord, build_tree, leaf_confidence, level_of

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("confidence", "outcome", "surprise", "process"),
    [
        (0.65, "CORRECTED", 6, "unlucky_corrected"),
        (0.75, "CORRECTED", 8, "unlucky_corrected"),
        (0.59, "CORRECTED", 6, "deserved_corrected"),
        (0.35, "CONFIRMED", 6, "lucky_confirmed"),
        (0.85, "CONFIRMED", 2, "earned_confirmed"),
        (0.6, "CONFIRMED", 4, "earned_confirmed"),
    ],
)
def test_surprise_and_process(confidence, outcome, surprise, process):
    given = {"confidence": confidence, "outcome": outcome}
    assert (scoring.surprise(**given), scoring.process_class(**given)) == (surprise, process)


@pytest.mark.parametrize(
    ("horizon", "given", "hours"),
    [
        ("session", (None, None), (0, 72)),
        ("short", (None, None), (12, 168)),
        ("long", (None, None), (24, 2160)),
        ("short", (None, 1), (1, 1)),
        ("short", (200, None), (200, 368)),
        ("long", (1, 2), (1, 2)),
    ],
)
def test_dates(horizon, given, hours):
    earliest, deadline = (it and START + timedelta(hours=it) for it in given)
    assert dates(horizon, START, earliest=earliest, deadline=deadline) == tuple(
        START + timedelta(hours=it) for it in hours
    )


@pytest.mark.parametrize(
    "text",
    [
        "see https://ci.example/1",
        "g-115-42",
        "rb-12",
        "in 3fa9c1d",
        "app/db.py:42",
        "Dockerfile:3",
        "error rate 4.2%",
        "p95_ms = 340",
        "took 12 s",
        "3 of 40 failed",
        "PR #123",
        "final score 101-99",
    ],
)
def test_a_pointer(text):
    assert find_pointer(text)


@pytest.mark.parametrize(
    "text",
    ["It went well", "defaced facade", "CORRECTED at 10:30 on 2026-01-01", "I checked 2 times", "call 5551234567"],
)
def test_no_pointer(text):
    assert find_pointer(text) is None


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["YES", "NO", "UNCLEAR"])), max_size=8), st.randoms())
def test_a_tally_goes_by_time_and_not_by_arrival_or_repeats(verdicts, chance):
    said = [
        Observation(source, "published", it, "", START + timedelta(number), "p")
        for number, (source, it) in enumerate(verdicts)
    ]
    latest = list(dict(verdicts).values())
    lead = latest.count("YES") - latest.count("NO")
    assert count_up(chance.sample(said * 2, 2 * len(said))).verdict == (
        None if not lead else "YES" if lead > 0 else "NO"
    )


def test_the_tree():
    assert [
        round(leaf_confidence(TrackRecord(*it)), 3) for it in ((1, 1), (10, 10), (15, 20), (30, 40, 0.1), (0, 1))
    ] == [
        0.715,
        0.85,
        0.75,
        0.65,
        0,
    ]
    assert [level_of(it) for it in (0.299, 0.3, 0.599, 0.6, 0.799, 0.8)] == [
        "EXPLORE",
        *["CALIBRATE"] * 2,
        *["EXPLOIT"] * 2,
        "MASTER",
    ]
    tree = build_tree(
        {
            "a/x/1": TrackRecord(20, 20),
            "a/x/2": TrackRecord(0, 60),
            "a": TrackRecord(18, 20),
            "a-b": TrackRecord(20, 20),
        }
    )
    assert [(it.category, it.confidence, it.sample_size) for it in tree.values()][:2] == [
        ("a", 0.7, 100),
        ("a/x", 0.5, 80),
    ]


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://CI.example.org./x", True),
        ("https://a.b.cdn.example/", True),
        ("http://db.example:81/", True),
        ("http://db.example/", False),
        ("https://evilcdn.example/", False),
        ("https://ci.example.org.evil.example/", False),
        ("https://ci.example.org@evil.example/", False),
        ("ftp://ci.example.org/", False),
    ],
)
def test_allowed_hosts(url, is_allowed):
    assert is_allowed_host(httpx2.URL(url), ["ci.example.org", "*.cdn.example", "db.example:81"]) == is_allowed


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({"confidence": "72"}, "72%"),
        ({"horizon": "micro"}, "resolves_when"),
        ({"resolves_by": "2026-01-01", "resolves_no_earlier_than": "2026-02-01"}, "before"),
        ({"check": "__import__('os')"}, "comparison"),
        ({"check": "p95 < fast"}, "number"),
        ({"check": {"metric": "m", "opp": "<", "value": 1}}, "'opp'"),
        ({"check": {"path": "x", "contains": "a", "exists": False}}, "bare path"),
        ({"check": {"url": "https://me:hunter2@x.example", "contains": "a"}}, "secret"),
        ({"check": {"url": "https://x.example"}}, "json_path"),
        ({"check": {"url": "https://x.example", "path": "x"}}, "exactly one"),
        ({"check": {"path": "x", "json_path": "a"}}, "'value'"),
        ({"check": {"path": "x", "pattern": "(?=x)"}}, "look-around"),
    ],
)
def test_a_refusal_names_its_cause(fields, names):
    with pytest.raises(InvalidMessage, match=names):
        seal(formed(**fields))


def test_a_check_keeps_its_key_when_it_is_sealed_again():
    first = seal(formed(check="p95_ms<=200", at=None, resolves_by="session_end"))
    assert seal_json(first.body) == first


def test_a_pattern_that_backtracks_elsewhere_ends():
    assert judge_text(Check(path="x", pattern="(a+)+$"), "a" * 100_000 + "b")[0] is False


@pytest.mark.parametrize(("month", "day"), [(3, 27), (10, 23)])
def test_the_nightly_slot_fires_once_a_day_across_a_change_of_the_clocks(month, day):
    zone, start = ZoneInfo("Europe/Berlin"), datetime(2026, month, day, 12, tzinfo=UTC).timestamp()
    slots = [
        latest_crontab_slot(now=start + 600 * step, schedule=crontab(hour=2, minute=30), zone=zone)
        for step in range(4 * 144)
    ]
    fired = [datetime.fromtimestamp(slot, zone) for slot, _ in itertools.groupby(slots)]
    assert ([it.day for it in fired], f"{fired[-1]:%H:%M}") == (list(range(day, day + 5)), "02:30")
