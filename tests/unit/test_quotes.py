import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.admin.forget.quotes import RUN_LENGTH, Quotes

TEXTS = ["The payroll export for Ada Byron failed twice.", "Rotate certificates", "billing", "42", "see ticket ab12cd"]


@pytest.mark.parametrize(
    ("text", "quotes"),
    [
        ("Fix: the payroll export for Ada…", True),
        ("investigate:export-for-ada-byron", True),
        ("Plan: rotate certificates", True),
        ("Billing", True),
        ("AB12CD came up again", True),
        ("The billing job has 42 rows", False),
        ("42", False),
        ("The payroll job failed twice", False),
    ],
)
def test_what_counts_as_a_quote(text, quotes):
    assert Quotes(TEXTS).are_in({"key": [text]}) is quotes


@pytest.mark.parametrize(
    ("said", "text", "quotes"),
    [
        ("We shipped at the end of the sprint.", "Rotate logs at the end of each day", False),
        ("Run the tests", "Always run the tests before a merge", False),
        ("Run the tests", "run the tests.", True),
        ("It broke in the staging environment after the deploy.", "Test in the staging environment first", False),
        ("The nightly backup job fails when the disk is full.", "Fix: nightly backup job fails when the disk…", True),
        ("We met at the end of Rosalind's shift.", "At the end of Rosalind's week", True),
    ],
)
def test_common_words_are_a_quote_only_whole_or_at_length(said, text, quotes):
    assert Quotes([said]).are_in(text) is quotes


@given(st.lists(st.text("xbc1", min_size=1, max_size=6), min_size=RUN_LENGTH, max_size=12), st.integers(0, 8))
def test_any_run_of_words_is_found_unless_another_source_says_it_too(words, start):
    text, start = " ".join(words), min(start, len(words) - RUN_LENGTH)
    quote, quotes = f"“{'-'.join(words[start : start + RUN_LENGTH]).upper()}…”", Quotes([text])
    assert quotes.are_in(quote)
    quotes.allow([f"So: {text}."])
    assert not quotes.are_in(quote)
