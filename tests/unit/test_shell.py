import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workers.judgement.shell import parse_shell
from workers.judgement.shell_pieces import PIECE_CHARS, Pieces

PADDING = "true; " * 400
LINES = {
    "a 1 && b || c; d & e | f": ["a 1", "b", "c", "d", "e", "f"],
    "for x in 1 2; do a $x; done; if b; then c; else d; fi": ["a $x", "b", "c", "d"],
    'a "$(b 1)" <(c) `d`': ["a $(b 1) <(c) `d`", "b 1", "c", "d"],
    "X=$(a) b": ["b", "a"],
    "echo 'a; b' \"c && d\" # e; f": ["echo a; b c && d"],
    "cat <<EOF | a\nb\n$(c)\nEOF\nd": ["cat", "a", "d"],
    "git push >log 2>&1 -f": ["git push -f"],
    "git \\\n  pu'sh' \\-f": ["git push -f"],
    "bash -lc 'a; sh -c \"b 1\"'": ["a", "b 1"],
    "eval 'a 1'": ["a 1"],
    "sudo -u me timeout -k 1 5 env A=1 uv run --with x python3 -m pytest -q": ["pytest -q"],
    "command -v git; env; python x.py -m y": ["command -v git", "env", "python x.py -m y"],
    "ls | xargs -n 1 /bin/rm": ["ls", "rm"],
    "echo é {\U0010ffff": ["echo é {\U0010ffff"],
    "": [],
}


def written(line):
    return [" ".join((command.program, *command.arguments)) for command in parse_shell(line)]


@pytest.mark.parametrize("line", LINES)
def test_finds_each_command_in_a_short_line_and_in_a_long_one(line):
    assert written(line) == LINES[line]
    assert written(PADDING + line)[400:] == LINES[line]


def test_a_command_has_its_parts():
    *_, command = parse_shell('export A=1; B=2; cd api; cd v1 && ls | C="3 4" sudo ./bin/pytest -x "a b" -- -y >log')
    assert (command.program, command.path, command.wrappers) == ("pytest", "./bin/pytest", ("sudo",))
    assert (command.flags, command.operands) == (("-x",), ("a b", "-y"))
    assert (command.variables, command.folder, command.piped) == ({"A": "1", "B": "2", "C": "3 4"}, "api/v1", True)
    assert command.text == 'C="3 4" sudo ./bin/pytest -x "a b" -- -y'


def test_variables_and_folders_end_with_their_scope():
    *_, last = parse_shell("A=1 a | b; (cd x; export B=1); export C=1; unset C; last")
    assert (last.variables, last.folder, last.piped) == ({}, None, False)


def test_long_quotations_and_documents_stay_text():
    message = 'rm -rf "x"; it\'s (so\n' * 500
    assert parse_shell(f"git commit -m {shlex.quote('a; ' * 2000)} -n")[0].arguments[2:] == ("a; " * 2000, "-n")
    commands = parse_shell(f"git commit -m \"$(cat <<'EOF'\n{message}EOF\n)\" -n && b")
    assert [command.program for command in commands] == ["git", "cat", "b"]
    assert commands[0].flags == ("-m", "-n")


@pytest.mark.parametrize("unit", ["a|", ")", "$(", "a=(", "$[", "<<a\n", '"$(', "eval ", "sudo ", "cd a;", "'"])
def test_the_parser_is_only_given_short_pieces(unit):
    line = unit * (6000 // len(unit))
    assert max(map(len, Pieces(line).texts)) <= PIECE_CHARS
    assert written(f"first; {line}")[0] == "first"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])), max_size=5))
def test_quoted_arguments_come_back_as_they_were(arguments):
    quoted = ["'" + argument.replace("'", "'\"'\"'") + "'" for argument in arguments]
    assert [command.arguments for command in parse_shell(" ".join(["run", *quoted]))] == [tuple(arguments)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"a '\"`$(){}[]<>|&;#=\\\n\0\ud800é", "<<E", "bash -c ", "cd ", "do "])).map("".join))
def test_any_text_can_be_parsed(line):
    assert all(command.program for command in parse_shell(line) + parse_shell(f"{'x' * PIECE_CHARS};{line}"))
