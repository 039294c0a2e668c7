from collections import Counter

import pytest

from hotwash import HotwashError
from workers.interfaces.cli.forecast_import import _read

CLEAN = 'claim,confidence,outcome,formed_at\n"Café opens, late",0.72,CONFIRMED,2026-04-03\nIt rains,0.5,,2026-04-13\n'


def read(data):
    forecasts, rejected = _read(data if isinstance(data, bytes) else data.encode(), Counter(), agent="a", namespace="n")
    return [fields for _, fields in forecasts], rejected


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("2026-04-03", "3-Apr-2026").replace("2026-04-13", '"April 13, 2026"'),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        "sep=;\nMy forecasts;;\n\nClaim;Confidence;Outcome;Formed At;\n"
        "Café opens, late;0,72;yes;03.04.2026;\nIt rains;50 %;;13.04.2026;\n;;;\n",
        "date\tquestion\tprobability\tresult\n4/13/2026\tIt rains\t50%\topen\n4/3/2026\tCafé opens, late\t72%\t1\n",
        '{"claim": "Café opens, late", "confidence": 0.72, "outcome": true, "formed_at": 1775174400}\n'
        '{"CLAIM": "It rains", "confidence": 0.5, "outcome": null, "at": "2026-04-13"}\n',
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(data):
    def essence(forecasts):
        return [{name: value for name, value in it.items() if name != "at"} for it in forecasts]

    forecasts, rejected = read(data)
    assert (essence(forecasts), rejected) == read(CLEAN)
    assert [it["confidence"] for it in forecasts] == [0.72, 0.5]


@pytest.mark.parametrize(
    ("row", "names"),
    [
        ("x,72,,", "72%"),
        ("x,0.5,maybe,", "outcome"),
        ("x,0.5,,03/04/2026", "ambiguous"),
        ("x,0,5,yes,2026-01-01", "more cells"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_in(row, names):
    forecasts, [rejected] = read(f"{CLEAN}{row}\n")
    assert (len(forecasts), rejected["line"], names in rejected["error"]) == (2, 4, True)


def test_the_same_forecast_made_twice_is_two():
    assert len({it["hypothesis_id"] for it in read("claim,confidence\nHeads,0.5\nHeads,0.5\n")[0]}) == 2


def test_a_file_with_no_header_says_so():
    with pytest.raises(HotwashError, match="'claim' and 'confidence'"):
        read("a,b\n1,2\n")


def test_one_among_whole_percentages_is_not_taken_for_certainty():
    assert read("claim,confidence\na,70\nb,1\n")[0] == []
