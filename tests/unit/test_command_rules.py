from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.lessons.commands.compiling import compile_rule
from workers.lessons.commands.matches import Fit, commands_in

SUPPORT = Path(__file__).parents[1] / "support"
CASES = [
    block.splitlines()
    for name in ("command_rules.txt", "command_rules_later.txt", "command_rules_near.txt")
    for block in (SUPPORT / name).read_text().split("\n\n")[1:]
]


def fit(rule, line):
    return compile_rule(rule).fit(commands_in(line))


@pytest.mark.parametrize("case", CASES, ids=lambda it: it[0])
def test_a_rule_is_broken_by_the_marked_commands_and_by_no_others(case):
    rule, *lines = case
    known = [it for it in lines if not it.startswith("?")]
    assert [f"{'!' if fit(rule, it[2:]) is Fit.BREAKS else '='} {it[2:]}" for it in known] == known


@pytest.mark.parametrize(
    ("line", "expected"),
    [("git push -f origin main", Fit.BREAKS), ("git push -f", Fit.UNCLEAR), ("git push -f origin topic", Fit.OBEYS)],
)
def test_a_call_may_not_show_whether_a_condition_holds(line, expected):
    assert fit("Never force-push to main.", line) is expected


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("use pnpm, not npm", ["`npm` (use `pnpm`)"]),
        ("Always pass --locked to cargo build.", ["`cargo build` without `--locked`"]),
        ("Never use `--no-verify`.", ["any command with `--no-verify`"]),
        ("Don't push to main.", ["`git push`, where it names the branch main"]),
        ("Don't push on Fridays.", []),
    ],
)
def test_says_what_it_matches(rule, words):
    assert compile_rule(rule).in_words() == words


@pytest.mark.parametrize("text", ["Do not make assumptions.", "Do not touch.", "Use every row, not just one."])
def test_a_program_that_is_also_a_word_is_not_found_in_plain_english(text):
    assert not compile_rule(text).matches


def test_knows_when_part_of_a_rule_was_not_read():
    rules = ["Never run `helm delete`.", "Never run `helm delete` or wipe a volume.", "Never run `helm delete`. " * 99]
    assert [compile_rule(it).is_whole for it in rules] == [True, False, False]


WORDS = sorted({word for case in CASES for word in case[0].split()} | {"`", "<c9>", "<C9>", "\n", "\0", '"', "``", "İ"})


@given(st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join))
def test_any_words_compile_and_none_forbid_an_unrelated_command(text):
    rule = compile_rule(text)
    assert all(rule.in_words())
    assert rule.fit(commands_in("true")) is Fit.OBEYS


@given(
    st.sampled_from([(case[0], it[2:]) for case in CASES for it in case[1:] if it[0] == "!" and "'" not in it]),
    st.sampled_from(["cd /tmp/x; {}", "({})", "true && {}", "for i in 1; do\n{}\ndone", "sh -c '{}'", "x=$({})"]),
)
def test_a_breach_is_seen_wherever_it_stands_but_not_in_quoted_text(breach, setting):
    rule, line = breach
    assert fit(rule, setting.format(line)) is Fit.BREAKS
    assert fit(rule, f"echo '{line}' # {line}\ntee <<E\n{line}\nE") is Fit.OBEYS
