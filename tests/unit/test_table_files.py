import csv
import io
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotwash import HotwashError
from workers.hypotheses.imports.csv_rows import read_rows
from workers.hypotheses.imports.forecast_files import read_forecast_file

CLEAN = 'claim,confidence,outcome,formed_at\n"Café opens, late",0.72,CONFIRMED,2026-04-03\nIt rains,0.5,,2026-04-13\n'


def read(data):
    forecasts, rejected = read_forecast_file(
        data if isinstance(data, bytes) else data.encode(), Counter(), agent="a", namespace="n"
    )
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
        ("x,0.5,-1,", "outcome"),
        ('x,0.5,,"2026-04-1', "quote in it is not closed"),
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


@pytest.mark.parametrize(("other", "one"), [("70", "1"), ("70.0", "1.0"), ("72.5", "1")])
def test_one_among_percentages_is_not_taken_for_certainty(other, one):
    assert read(f"claim,confidence\na,{other}\nb,{one}\n")[0] == []


@pytest.mark.parametrize("rest", ["0.7,It snows\n", '0.7,"It snows"\n'])
def test_an_open_quote_does_not_make_one_claim_of_the_rows_after_it(rest):
    forecasts, [rejected] = read(f'confidence,claim\n0.5,"It rains\n0.6,It hails\n{rest}')
    assert (forecasts, "lines 2 to 4 were not read" in rejected["error"]) == ([], True)


@pytest.mark.parametrize("day", ["2026-05-14", "14-May-2026", "May 14 2026", "14.05.2026"])
def test_a_deadline_is_the_end_of_its_day_however_that_is_written(day):
    [forecast], _ = read(f"claim,confidence,resolves_by\na,0.5,{day}\n")
    assert forecast["resolves_by"] == "2026-05-14T23:59:59.999999Z"


@pytest.mark.parametrize(("second", "ids"), [("2.0", ["1", "2"]), ("1.1", ["1.0", "1.1"])])
def test_ids_that_were_written_as_floats_are_whole_again(second, ids):
    forecasts, _ = read(f"id,claim,confidence\n1.0,a,0.5\n{second},b,0.5\n")
    assert [it["hypothesis_id"] for it in forecasts] == ids


def test_a_field_beats_its_other_name_in_any_letter_case():
    [forecast], _ = read("Question,Claim,Confidence\nWill it rain?,It rains,0.5\n")
    assert forecast["claim"] == "It rains"


cell = st.text('a é,;|"\t\n', max_size=6).map("<{}>".format)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(cell, cell), max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, delimiter, newline, encoding):
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator=newline).writerows([("a", "b"), *rows])
    found = read_rows(file.getvalue().encode(encoding), required=["a", "b"], numbers=(), dates=(), warn=pytest.fail)
    assert [row.fields for row in found] == [{"a": a, "b": b} for a, b in rows]


@settings(max_examples=100)
@given(st.lists(st.sampled_from([b",", b'"', b"\n", b"\r", b"\0", b"\xff", b"a", b"0.5", b"1e999", b"31/31/2026"])))
def test_any_rows_become_forecasts_or_errors_with_their_lines(pieces):
    data = b"claim,confidence,date\n" + b"".join(pieces)
    forecasts, rejected = read(data)
    assert all(0 <= it["confidence"] <= 1 and "\0" not in it["claim"] for it in forecasts)
    assert all(2 <= it["line"] <= len(data.splitlines()) and it["error"] for it in rejected)


@pytest.mark.parametrize(
    "lines",
    [
        ["claim,confidence", "Zürich wins,0.5", "Bern? wins,0.5"],
        ["", '{"claim": "Zürich wins", "confidence": 0.5}', '{"claim": "Bern? wins", "confidence": 0.5}'],
    ],
)
def test_a_bad_byte_in_utf_8_costs_only_its_row(lines):
    [forecast], [rejected] = read("\n".join(lines).encode().replace(b"?", b"\xe9"))
    assert (forecast["claim"], rejected["line"], "UTF-8" in rejected["error"]) == ("Zürich wins", 3, True)


def test_a_bad_byte_in_the_header_refuses_the_file():
    with pytest.raises(HotwashError, match="header on line 1"):
        read(b"claim,confidence,outc\xffme\n" + "Zürich wins,0.5,yes".encode())
