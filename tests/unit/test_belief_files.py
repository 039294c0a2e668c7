"""Research files, logs and annotations, as people and other programs save them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotwash import HotwashError
from workers.beliefs.annotations import Malformed, parse_annotation
from workers.beliefs.entries import Entry
from workers.beliefs.fusion import Fusion
from workers.beliefs.log_file import parse_log, read_log, run_on_files
from workers.beliefs.research import read_research
from workers.beliefs.scanner import scan_workspace

CLAIM = {"claim": "It is quick", "truth_value": "T", "confidence": 0.9}
EVENT = {"node_id": "n", "at": "2026-04-03T09:30:00Z", "from_truth_value": "P", "to_truth_value": "T"}

odd_value = st.sampled_from(
    [None, True, -1, 0.5, 1e308, float("nan"), "", "T", "high", "a\0\ud800", '"\\ud800"', [], {}]
)


@pytest.fixture
def research(tmp_path):
    def read(content):
        (path := tmp_path / "found.json").write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        return read_research(path)

    return read


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("\r\n".encode("utf-16"), "is empty"),
        (f"[\n{json.dumps(CLAIM)},\n".encode(), "cut short"),
    ],
)
def test_a_research_file_that_is_still_being_written_is_refused(research, content, names):
    with pytest.raises(HotwashError, match=names):
        research(content)


def test_an_empty_array_holds_no_claims(research):
    assert research("[ ]".encode("utf-16")).entries == []


def test_the_source_of_a_list_is_that_of_the_claims_that_name_none(research):
    scan = research({"source": "load-test", "claims": [CLAIM, {**CLAIM, "source": "judge"}]})
    assert [it.source for it in scan.entries] == ["load-test", "judge"]


@pytest.mark.parametrize(
    ("result", "names"),
    [
        ({"refuted": [{"claim": "c", "vote": "2 of 3"}]}, "'2 of 3' counts as no vote"),
        ({"refuted": [{"claim": "c", "votes": "2-1", "url": "u"}]}, "the nearest known one is 'vote'"),
        ({"refuted": [], "claims": [CLAIM]}, "'claims' was left out"),
    ],
)
def test_what_a_deep_research_result_loses_gets_a_warning(research, result, names):
    [warning] = research(result).warnings
    assert names in warning


@settings(max_examples=100)
@given(
    st.dictionaries(st.sampled_from([*CLAIM, "source", "sources", "evidence", "vote"]), odd_value, max_size=2),
    st.sampled_from(["claims", "findings", "refuted", "result"]),
)
def test_any_research_is_refused_at_its_line_or_can_be_stored(research, fields, key):
    claim = {**CLAIM, **({"confidence": "high"} if key == "findings" else {}), **fields}
    try:
        [entry] = research({key: claim if key == "result" else [claim]}).entries
    except HotwashError as error:
        entry = str(error)
    if isinstance(entry, str):
        assert "found.json, line 1" in entry
    else:
        assert 0 <= entry.confidence <= 1
        assert b"\0" not in f"{entry.claim}{entry.source}{entry.evidence}".encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", ""])
def test_a_log_that_was_saved_again_is_continued_in_its_own_encoding(tmp_path, encoding, newline):
    before = f"\ufeff{newline}{json.dumps(EVENT)}{newline}".encode(encoding)
    (log := tmp_path / "log").write_bytes(before)
    run_on_files([Entry("Café", "T", 1, "a")], log, fusion=Fusion.FAIL_CLOSED, trigger="loop")
    assert ([it.claim for it in read_log(log)], log.read_bytes().startswith(before)) == ([None, "Café"], True)


def test_a_logs_keys_and_values_match_in_any_letter_case(tmp_path):
    written = {**EVENT, "schema_version": "1", "trigger": None, "to_truth_value": "t"}
    written["From_Truth_Value"] = written.pop("from_truth_value")
    assert parse_log(json.dumps(written).encode(), tmp_path) == parse_log(json.dumps(EVENT).encode(), tmp_path)


def test_a_byte_that_is_not_text_is_named_by_its_line(tmp_path):
    with pytest.raises(HotwashError, match="line 2, is not UTF-8"):
        parse_log(json.dumps(EVENT).encode() + b"\n\xe9", tmp_path)


@settings(max_examples=100)
@given(st.dictionaries(st.sampled_from([*EVENT, "evidence", "trigger"]), odd_value, max_size=2), odd_value)
def test_any_event_is_refused_at_its_line_or_can_be_exported(tmp_path, fields, belief):
    written = {**EVENT, **(fields or {"to_opinion": {"b": belief, "d": 0, "u": 0}})}
    try:
        [event] = parse_log(json.dumps(written).encode(), tmp_path)
    except HotwashError as error:
        event = str(error)
    if isinstance(event, str):
        assert "line 1" in event
    else:
        assert parse_log(event.as_line().encode(), tmp_path) == [event]
        assert b"\0" not in (event.claim or "").encode()


@settings(max_examples=100)
@given(st.lists(st.sampled_from(["a", " ", "[", "]", "[T:test", " conf:", "0.5", "7", " src:"]), max_size=8))
def test_any_annotation_is_malformed_or_has_a_claim_and_a_closed_bracket(pieces):
    line = f"# @ai:hint a [F:assumed{''.join(pieces)}"
    try:
        entry = parse_annotation(line)
    except Malformed:
        assert not line.startswith("# @ai:hint a [F:assumed]")
    else:
        assert (entry.claim[0], 0 <= entry.confidence <= 1, "]" in line) == ("a", True, True)


def test_an_ignore_rule_that_could_take_hours_is_left_out_with_a_warning(tmp_path):
    (tmp_path / ".gitignore").write_text(f"**/*.gen.*\n{'*a' * 20}*b\n")
    for name in ("a" * 100, "x.gen"):
        (tmp_path / f"{name}.py").write_text(f"# @ai:hint {name} [T:test]")
    scan = scan_workspace(tmp_path)
    [warning] = scan.warnings
    assert ([it.claim for it in scan.entries], ".gitignore:2" in warning) == (["a" * 100], True)


def test_damage_in_a_source_file_matters_only_in_an_annotation(tmp_path):
    line = "# @ai:hint Zürich [T:test]\n".encode()
    (tmp_path / "elsewhere.py").write_bytes(b"# \xa9 2001\n" + line)
    (tmp_path / "inside.py").write_bytes(line + b"# @ai:hint Z\xc3\xbcrich \xff [T:test]")
    scan = scan_workspace(tmp_path)
    assert ([(it.claim, it.place) for it in scan.entries], scan.unread) == (
        [("Zürich", "elsewhere.py:2")],
        ["inside.py:"],
    )
    assert "line 2 holds bytes that are not text" in scan.warnings[0]


@pytest.mark.parametrize("name", [".gitignore", ".assumptionignore"])
@pytest.mark.parametrize(
    ("rules", "warned_at"),
    [
        *(("généré.py\r\n".encode(it), []) for it in ("cp1252", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        ("généré.py\n".encode() + b"# \xff\n\xff*\n", ["3"]),
    ],
)
def test_an_ignore_file_is_read_in_its_encoding(tmp_path, name, rules, warned_at):
    (tmp_path / name).write_bytes(rules)
    for stem in ("généré", "kept"):
        (tmp_path / f"{stem}.py").write_bytes(f"# @ai:hint {stem} [T:test]".encode())
    scan = scan_workspace(tmp_path)
    assert ([it.claim for it in scan.entries], [it.split(":")[1] for it in scan.warnings]) == (["kept"], warned_at)
