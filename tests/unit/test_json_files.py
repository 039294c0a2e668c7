import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.json_files import read_records

A, B = {"goal_id": "a", "title": "Café \u2028 ☕"}, {"goal_id": "b", "title": "t", "findings": {"lessons": []}}
LINE_A, LINE_B = (json.dumps(it, ensure_ascii=False) for it in (A, B))


def read(content):
    return list(read_records(io.BytesIO(content if isinstance(content, bytes) else content.encode())))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        f"{LINE_A}\n{LINE_B}",
        f"\n\n{LINE_A}\n   \n{LINE_B}\n\n",
        f"[{LINE_A}, {LINE_B}]",
        f"[\n{LINE_A},\n{LINE_B},\n]\n",
        json.dumps([A, B], indent=2) + "\x1a",
        f"{json.dumps(A, indent=2)}\n{json.dumps(B, indent=2)}",
    ],
)
def test_every_layout_gives_the_same_messages(text, newline, encoding):
    records = read(text.replace("\n", newline).encode(encoding))
    assert [(json.loads(record.text), record.error) for record in records] == [(A, None), (B, None)]


def test_each_message_knows_the_line_that_it_starts_on():
    assert [record.line for record in read(f"\n{LINE_A}\n\n{LINE_B}")] == [2, 4]
    assert [record.line for record in read("\n" + json.dumps([A, B], indent=1))] == [3, 7]


@pytest.mark.parametrize("bad", ["oops", '{"goal_id": ', "[1, 2", "[1, 2]", "42"])
def test_a_bad_first_line_does_not_hide_the_good_ones(bad):
    good = [(record.line, record.text) for record in read(f"{bad}\n{LINE_A}\n{LINE_B}\n") if record.line > 1]
    assert good == [(2, LINE_A), (3, LINE_B)]


def test_a_broken_document_is_one_error_at_its_line():
    text = json.dumps([A, B], indent=1).replace('"b"', "b")
    assert [(record.line, bool(record.error)) for record in read(text)] == [(2, False), (7, True)]


def test_an_array_that_was_cut_short_says_so():
    assert "cut short" in read(json.dumps([A, B], indent=1)[:-1])[-1].error


def test_an_array_with_a_message_on_each_line_that_was_cut_short_says_so():
    first, second, cut = read(f"[\n{LINE_A},\n{LINE_B},\n")
    assert (first.text, second.text, "cut short" in cut.error) == (LINE_A, LINE_B, True)


def test_another_encoding_is_refused_and_never_guessed():
    records = read('{"title": "Café"}\n'.encode("cp1252") + LINE_B.encode())
    assert [record.error and "save the file as UTF-8" in record.error for record in records] == [True, None]


@given(st.binary(max_size=40) | st.text('{}[]",:1 \n\\', max_size=40).map(str.encode))
def test_any_bytes_are_read_in_order_without_a_crash(content):
    lines = [record.line for record in read(content)]
    assert lines == sorted(lines)
