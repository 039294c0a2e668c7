import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotwash import HotwashError
from workers.beliefs.annotations import Malformed, parse_annotation
from workers.beliefs.entries import Entry
from workers.beliefs.fusion import Fusion, Verdict, fuse
from workers.beliefs.research import read_research
from workers.beliefs.scanner import scan_workspace


def said(text):
    """`a:T:.9` is source a's entry. The source `auto` stands for an annotation."""
    parts = (it.split(":") for it in text.split())
    return [Entry("x", value, float(sure), source, is_annotation=source == "auto") for source, value, sure in parts]


@pytest.mark.parametrize(
    ("entries", "weighted", "confidence", "fail_closed"),
    [
        ("a:T:.9 b:P:.7", "T", 0.5625, "T"),
        ("a:T:.9 b:F:.85", "C", None, "C"),
        ("a:T:1 b:F:1 c:U:1 d:U:1 e:U:1", "C", None, "C"),
        ("a:T:.9 b:F:.68", "C", None, "C"),
        ("a:T:1 b:F:.75", "T", 0.4, "C"),
        ("a:T:.95 b:F:.6", "T", 0.4419, "C"),
        ("a:T:.9 b:D:.9", "D", None, "C"),
        ("a:T:.9 b:F:.3", "T", None, "T"),
        ("auto:T:1 auto:F:1", "T", None, "U"),
        ("auto:P:.6 auto:P:.6 auto:P:.6 b:T:.9", "P", None, "T"),
        ("a:T:1 b:F:.5", "T", None, "C"),
        ("a:T:1 b:F:.49", "T", None, "T"),
        ("a:P:.4 a:T:.9", "P", 1, "T"),
        ("a:T:0", "T", 1, "T"),
    ],
)
def test_fusion(entries, weighted, confidence, fail_closed):
    lenient, strict = fuse(said(entries), Fusion.WEIGHTED), fuse(said(entries), Fusion.FAIL_CLOSED)
    assert (lenient.truth_value, strict.truth_value, strict.is_escalated) == (weighted, fail_closed, fail_closed == "C")
    assert confidence in (None, round(lenient.confidence, 4))


@pytest.mark.parametrize(
    ("value", "opinion"),
    [("T", (0.5, 0, 0.5)), ("P", (0.3, 0, 0.7)), ("U", (0, 0, 1)), ("D", (0, 0.3, 0.7)), ("F", (0, 0.5, 0.5))],
)
def test_opinions(value, opinion):
    assert tuple(Verdict(value, 0.5).opinion.model_dump().values()) == pytest.approx((*opinion, 0.5))
    assert Verdict("C", 0.5).opinion is None


entries = st.lists(
    st.builds(
        Entry, st.just("x"), st.sampled_from("TPUDFC"), st.integers(0, 20).map(lambda n: n / 20), st.sampled_from("abc")
    ),
    min_size=1,
    max_size=8,
)


@given(entries, st.data())
def test_by_default_neither_order_nor_repeats_matter(given_entries, data):
    verdict = fuse(given_entries, Fusion.FAIL_CLOSED)
    repeats = data.draw(st.lists(st.sampled_from(given_entries), max_size=5))
    assert fuse(data.draw(st.permutations(given_entries + repeats)), Fusion.FAIL_CLOSED) == verdict
    assert fuse(given_entries + repeats, Fusion.WEIGHTED) == fuse(given_entries, Fusion.WEIGHTED)
    assert verdict.confidence <= max(1e-6, *(it.confidence for it in given_entries))


def test_the_id_ignores_case_and_spacing():
    assert Entry(" Caller  Holds  Lock", "T", 1, "a").node_id.startswith("sha256:ddda64a900f9")


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("  // @ai:invariant lock is held [T:test conf:0.9 src:t.rs:3]", ("lock is held", "T", 0.9, "t.rs:3")),
        ("<!-- see @ai:hot-path a[0] is set [P:assumed] --> [T:test]", ("a[0] is set", "P", 0.5, None)),
        ("-- @ai:smell big [D:detected-by-sentrux src:a b]", ("big", "D", 0.5, "a b")),
        ("x = 1  # @ai:hint not first [T:test]", None),
        ("# nothing", None),
    ],
)
def test_annotations(line, read):
    entry = parse_annotation(line)
    assert (entry and (entry.claim, entry.truth_value, entry.confidence, entry.evidence)) == read


@pytest.mark.parametrize(
    "rest", ["rumour x [T:test]", "hint [T:test]", "hint x [X:test]", "hint x [T:sure]", "hint x [T:test conf:7]"]
)
def test_a_malformed_annotation_is_named(rest):
    with pytest.raises(Malformed):
        parse_annotation(f"# @ai:{rest}")


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        content = f"# @ai:hint {name} [T:test]\n" if content is None else content
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def test_what_is_scanned(tmp_path):
    kept = [".hidden/a.sh", "gen/keep.py", "src/a.rs", "src/wanted.py"]
    skipped = ["a.txt", "tests/a.py", "src/node_modules/a.js", "x.md.d/a.py", "gen/a.py", "src/out/a.py", "old/a.py"]
    rules = {
        ".gitignore": "gen/*\n!gen/keep.py\nwanted.py\n[\n",
        "src/.ignore": "out/\n!wanted.py\n",
        ".assumptionignore": "# src\n/old/\n",
    }
    write(tmp_path, dict.fromkeys(kept + skipped) | rules)
    assert sorted(it.claim for it in scan_workspace(tmp_path).entries) == kept


def test_odd_files_do_not_stop_a_scan(tmp_path):
    line = "# @ai:hint café [T:test]\r\n"
    encoded = {f"{name}.py": line.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "cp1252")}
    write(tmp_path, encoded | {"binary.c": b"\0\n" + line.encode(), "bad.py": "\n# @ai:hint no bracket"})
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling.py").symlink_to("nowhere")
    scan = scan_workspace(tmp_path)
    assert [it.claim for it in scan.entries] == ["café"] * 4
    assert [it.split(": ")[0] for it in scan.warnings] == ["bad.py:2"]


def test_a_deep_research_result_is_one_source(tmp_path):
    findings = [
        {"claim": level + str(vote), "confidence": level, "vote": vote, "sources": ["https://a.example"]}
        for level, vote in [("high", "3-0"), ("HIGH", "2-1"), ("medium", "3-0"), ("medium", "2-1"), ("low", None)]
    ]
    refuted = [{"claim": "no", "vote": "0-3"}, {"claim": "hardly", "vote": "1-2"}, "bare"]
    (path := tmp_path / "r.json").write_text(
        json.dumps({"result": {"findings": findings, "refuted": refuted}}, indent=1)
    )
    read = read_research(path).entries
    assert "".join(it.truth_value for it in read) == "TTPPUFFF"
    assert [it.confidence for it in read] == [0.95, 0.85, 0.75, 0.6, 0.4, 0.95, 0.67, 0.6]
    assert ({it.source for it in read}, read[0].evidence) == ({"deep-research"}, "https://a.example")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('[{"claim":"a","truth_value":"T","confidence":1},\n{"claim":"b","truth_value":"T","confidence":7}]', "line 2"),
        ('[{"claim":"a","truth_value":"maybe","confidence":1}]', "truth_value"),
        ("", "is empty"),
        ("[7]", "JSON object"),
    ],
)
def test_a_bad_research_file_is_refused_whole(tmp_path, text, error):
    (path := tmp_path / "r.json").write_text(text)
    with pytest.raises(HotwashError, match=error):
        read_research(path)
