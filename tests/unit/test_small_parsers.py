"""What must hold for any input to the readers of single values."""

import unicodedata
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from hotwash.checks import Check
from hotwash.fields import Category, Chance, Time
from hotwash.hook.transcript import read_entries
from workers.judgement.sentences import MAX_SENTENCE_LENGTH, paragraphs
from workers.judgement.words import plain_forms
from workers.reflect.signals import Signal, parse_signal

quick = settings(max_examples=50)
read_time, read_chance, read_category = (TypeAdapter(it).validate_python for it in (Time, Chance, Category))
metric = st.text("ab_.9", min_size=1, max_size=8)
order, space = st.sampled_from(["<", "<=", ">", ">="]), st.sampled_from(["", " ", "  "])


@quick
@given(st.integers(4 * 10**8, 7 * 10**9), st.integers(-48, 56))
def test_every_spelling_of_a_time_is_that_time(seconds, quarters):
    moment = datetime.fromtimestamp(seconds, UTC)
    local = moment.astimezone(timezone(timedelta(minutes=15 * quarters)))
    spellings = [
        seconds,
        str(seconds),
        seconds * 1000,
        local.isoformat(),
        format_datetime(local),
        f"{moment:%Y/%m/%d %X}",
    ]
    assert set(map(read_time, spellings)) == {moment}


@quick
@given(st.integers(0, 1000), space)
def test_a_percentage_is_exactly_its_fraction(thousandths, gap):
    assert read_chance(f"{thousandths / 10}{gap}%") == thousandths / 1000


@quick
@given(st.text("aB /", min_size=1, max_size=10).filter(str.strip))
def test_a_category_has_no_empty_part_and_reads_as_itself(written):
    category = read_category(written)
    assert read_category(category) == category == category.lower()
    assert all(part and part == part.strip() for part in category.split("/"))


@quick
@given(metric, order, st.integers(-(10**6), 10**6), space)
def test_a_comparison_and_a_signal_give_back_their_parts(name, op, cents, gap):
    written = f"{name}{gap}{op}{gap}{cents / 100}"
    assert Check.model_validate(written) == Check(metric=name, op=op, value=cents / 100)
    assert parse_signal(f"avg_{written} over 5 sessions") == Signal(name, op, cents / 100, 5)


@quick
@given(st.text("ae \u0301\u0316ﬁＡ\u1100\u1161", max_size=12), st.integers(1, 200))
def test_normalising_in_pieces_is_normalising(word, times):
    text = f"{word} " * times
    assert plain_forms(text) == unicodedata.normalize("NFKC", text)


@quick
@given(st.lists(st.sampled_from(["\n", "# ", "- ", "```", "**", ". ", ":", " ", "a", "word " * 150])))
def test_any_prose_gives_short_labels_and_sentences(pieces):
    for label, sentences in paragraphs("".join(pieces)):
        assert len(label) <= MAX_SENTENCE_LENGTH
        assert all(0 < len(it) <= MAX_SENTENCE_LENGTH for it in sentences)


@quick
@given(st.lists(st.sampled_from([b'{"message": {"n": 1}}', b'{"message": 1}', b"[", b"\xff", b""])), st.data())
def test_a_transcript_that_is_read_while_it_grows_gives_each_entry_once(tmp_path, lines, data):
    whole, path = b"".join(line + b"\n" for line in lines), tmp_path / "transcript.jsonl"
    path.write_bytes(whole[: data.draw(st.integers(0, len(whole)))])
    early, offset = read_entries(path, 0)
    path.write_bytes(whole)
    assert len(early + read_entries(path, offset)[0]) == lines.count(b'{"message": {"n": 1}}')
