import json
from collections import Counter

import pytest

from workers.hypotheses.imports.forecast_files import read_forecast_file

FATEBOOK = """Question title|Multiple choice option|Forecast created by|Forecast (scale = 0-1)|Forecast created at|\
Question resolve by|Resolution|Resolved at|Question comments
Will the café open?||ann|0.8|2026-02-03 07:05:9|2026-04-01 00:00:0|YES|2026-03-20 11:00:00|
Which train is late?|The night one|ann|0.25|2026-02-04 07:05:10|2026-04-01 00:00:00|NO|2026-03-21 11:00:00|
Will it snow?||ann|0.5|2026-02-05 07:05:10|2026-04-01 00:00:00|AMBIGUOUS|2026-03-22 11:00:00|
Will the bridge be built?||ann|1|2026-02-06 07:05:10|2030-04-01 00:00:00|||
"""
PREDICTIONBOOK = """created_at|deadline|description_with_group|description|id|mean_confidence|outcome|withdrawn
2026-02-03 07:05:09 UTC|2026-04-01 12:00:00 UTC|[Town] The café opens|The café opens|5|80|true|false
2026-02-04 07:05:09 UTC|2026-04-01 12:00:00 UTC|A comet hits|A comet hits|6|1|FALSE|false
2026-02-05 07:05:09 UTC|2026-04-01 12:00:00 UTC|It snows|It snows|7|50||true
"""


def read(text, encoding="utf-8"):
    forecasts, rejected = read_forecast_file(text.encode(encoding), Counter(), agent="me", namespace="default")
    return [it for _, it in forecasts], [it["error"] for it in rejected]


def gist(forecasts):
    return [(it["claim"], it["confidence"], it.get("outcome")) for it in forecasts]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("|", ","),
        lambda text: "An export\r\n" + text.replace("|", ";").replace("0.", "0,").replace("\n", "\r\n\r\n"),
    ],
    ids=["commas", "by a spreadsheet"],
)
def test_both_sites_exports_are_read_however_they_were_saved(saved, encoding):
    fatebook, rejected = read(saved(FATEBOOK), encoding)
    assert (gist(fatebook), rejected) == (
        [
            ("Will the café open?", 0.8, "CONFIRMED"),
            ("Which train is late? (The night one)", 0.25, "CORRECTED"),
            ("Will it snow?", 0.5, "UNRESOLVABLE"),
            ("Will the bridge be built?", 1, None),
        ],
        [],
    )
    assert (fatebook[0]["formed_at"], fatebook[0]["agent"]) == ("2026-02-03T07:05:09Z", "me")
    assert gist(read(saved(PREDICTIONBOOK), encoding)[0]) == [
        ("[Town] The café opens", 0.8, "CONFIRMED"),
        ("A comet hits", 0.01, "CORRECTED"),
        ("It snows", 0.5, "UNRESOLVABLE"),
    ]


def test_other_peoples_forecasts_do_not_count_as_ones_own_and_ids_stay():
    alone, shared = read(FATEBOOK)[0], read(FATEBOOK + "Will it snow?||bo|0.1|2026-02-07 07:05:10||||\n")[0]
    assert [it["agent"] for it in shared] == ["ann"] * 4 + ["bo"]
    assert [it["hypothesis_id"] for it in shared[:4]] == [it["hypothesis_id"] for it in alone]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"position": "YES", "actual": "NO"}, ("Will it ship?", "CORRECTED")),
        ({"position": "no", "actual_outcome": "No"}, ("Predicted NO: Will it ship?", "CONFIRMED")),
        ({"position": "NO: it is late", "outcome": "CORRECTED"}, ("Predicted NO: Will it ship?", "CORRECTED")),
        ({"predicted": False, "outcome": "yes"}, ("Predicted NO: Will it ship?", "CORRECTED")),
        ({"position": "NO"}, ("Predicted NO: Will it ship?", None)),
        ({"position": "No more than two slips", "outcome": "yes"}, ("Will it ship?", "CONFIRMED")),
        ({"position": "NO", "actual": "NO", "outcome": "CORRECTED"}, "does not fit its position"),
        ({"position": "NO", "actual": "partly"}, "must be YES or NO"),
    ],
)
def test_a_position_says_which_side_was_predicted(fields, expected):
    forecasts, rejected = read(json.dumps({"question": "Will it ship?", "confidence": 0.7, **fields}))
    if isinstance(expected, str):
        assert expected in rejected[0]
    else:
        assert gist(forecasts) == [(expected[0], 0.7, expected[1])]
