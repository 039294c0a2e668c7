"""Compare commands however they are spelled. A rule names a `Shape`, and a `ProgramCall` fits it or does not."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from workers.judgement.shell import Command, is_flag, parse_shell
from workers.judgement.shell_wrappers import ASSIGNMENT, program_name
from workers.lessons.commands import programs

_VERSION = re.compile(r"(?:(?<=^python)|(?<=^pip))[0-9.]+")
_PLAIN_WORD = re.compile(r"[A-Za-z][\w:-]*")
_SCRIPT = re.compile(r"[\w./-]+\.(?:py|sh|js|mjs|ts|rb|pl|php)")
_STANDS_FOR_ANYTHING = re.compile(r"…|\.\.\.|\$(?!\{?(?:HOME|PWD)\b).*|.*\[REDACTED\].*", re.DOTALL)
_CLUSTER = re.compile(r"-([A-Za-z]{1,8})(\d*|\.\w+)")
_SWITCHED_OFF = frozenset({"false", "none"})
_DOES_NOTHING = frozenset({"--help", "-help", "--dry-run", "--dryrun"})
_NO_FOLDER = frozenset({"", ".", "..", "~", "$HOME", "$PWD"})
_MOST_SUBCOMMANDS = 4


@dataclass(frozen=True)
class Shape:
    """What a rule says of a command. What it leaves out may be anything, and that includes the program."""

    text: str = field(compare=False)
    program: str = ""
    subcommands: tuple[str, ...] = ()
    flags: frozenset[str] = frozenset()
    values: frozenset[str] = frozenset()
    """Operands and the values of flags, in any order."""
    variables: frozenset[str] = frozenset()
    """Each as `NAME=value`, or as `NAME` for any value."""
    wrappers: frozenset[str] = frozenset()
    piped: bool = False
    path: str = ""
    """The program with its folder, where the rule names one, as in `.venv/bin/pytest`."""

    def joined_with(self, option: "Shape") -> "Shape":
        """Return this shape with another's flags, values and variables too."""
        text = f"{option.text} {self.text}" if option.variables else f"{self.text} {option.text}"
        flags = option.as_option_of(self).flags
        values, variables = self.values | option.values, self.variables | option.variables
        return replace(self, text=text, flags=self.flags | flags, values=values, variables=variables)

    def as_option_of(self, act: "Shape") -> "Shape":
        """Return these flags as a command reads them: `-count` is one flag to `go`, and `-f` a file to `make`."""
        if self.program or not self.flags or not (commands := parse_shell(f"{act.bare().text} {self.text}")):
            return self
        return replace(self, flags=shape_of(commands[0], self.text).flags or self.flags)

    def bare(self) -> "Shape":
        """Return the program and its subcommands alone."""
        return Shape(" ".join((self.program, *self.subcommands)), self.program, self.subcommands)

    def covers(self, other: "Shape") -> bool:
        """Whether every call that fits the other shape fits this one too."""
        operands = tuple((word, False) for word in other.subcommands)
        values = other.values | set(other.subcommands)
        return self.fits(
            ProgramCall(
                other.program, operands, other.flags, values, other.variables, other.wrappers, other.piped, other.path
            )
        )

    def fits(self, call: "ProgramCall") -> bool:
        """Whether a call has all that this shape names."""
        names = (call.program, family(call.program))
        words = [word for word, _ in call.operands[:1]]
        return (
            (self.program in names if self.program else call.program not in programs.ONLY_READ_TEXT)
            and all(it in call.flags or long_flag(it, call.program, words) in call.flags for it in self.flags)
            and self.values <= call.values
            and self.variables <= call.variables
            and self.wrappers <= call.wrappers
            and call.piped >= self.piped
            and (not self.path or _may_be_one_file(self.path, call.path))
            and _starts_with(call.operands, self.subcommands)
        )


@dataclass(frozen=True)
class ProgramCall:
    """A command that is about to run, or one of its wrappers, in the terms of a shape."""

    program: str
    operands: tuple[tuple[str, bool], ...]
    """Each with whether it follows a flag, and so may be that flag's value."""
    flags: frozenset[str]
    values: frozenset[str]
    variables: frozenset[str]
    wrappers: frozenset[str]
    piped: bool
    path: str = ""
    """The program's file, where the call does not leave that to the PATH."""
    folder: str = ""
    guessed: frozenset[str] = frozenset()
    """The long flags that a short one stands for in most programs, while this program is not known."""

    def does_nothing(self, named: Shape) -> bool:
        """Whether it only asks for help, a version, a list or a dry run, which the rule does not speak of."""
        words = tuple(word for word, _ in self.operands[:2])
        if len(named.subcommands) == 1 and " ".join((self.program, *words)) in programs.ONLY_LIST:
            return True
        asks_for_a_version = not self.operands and self.flags in ({"--version"}, {"-v"}, {"-h"})
        return not self.flags & named.flags & _DOES_NOTHING and (asks_for_a_version or bool(self.flags & _DOES_NOTHING))

    def installs(self, program: str) -> bool:
        """Whether all that it does is to install this program, as `npm install -g pnpm` does."""
        return [word.partition("@")[0] for word, _ in self.operands] == ["install", program]


def _may_be_one_file(named: str, called: str) -> bool:
    """Whether one path ends in the other. The folder that a call starts in is not known."""
    ours, theirs = ([it for it in reversed(path.split("/")) if it not in _NO_FOLDER] for path in (named, called))
    return bool(theirs) and all(family(a) == family(b) for a, b in zip(ours, theirs, strict=False))


def family(program: str) -> str:
    """Return `python` for `python3.12`, and `pip` for `pip3`."""
    return _VERSION.sub("", program)


def long_flag(flag: str, program: str, words: Sequence[str], *, guess: bool = True) -> str:
    """Return the one spelling that a flag is compared in. With `guess`, `-f` is `--force` unless more is known."""
    program = family(program)
    if program in programs.LONG_FLAGS_HAVE_ONE_DASH:
        return flag.replace("--", "-", 1)
    tables = [programs.LONG_FLAGS.get(it, {}) for it in (" ".join((program, *words[:1])), program)]
    tables += [programs.USUAL_LONG_FLAGS] if guess or program in programs.HAVE_THE_USUAL_FLAGS else []
    return next((table[flag] for table in tables if flag in table), flag)


def calls_in(command: Command) -> list[ProgramCall]:
    """Return a command as each of its wrappers and then itself, so that `npx jest` is a call of both."""
    variables = frozenset(it for name, value in command.variables.items() for it in (name, f"{name}={value}"))
    calls, outer = [], frozenset[str]()
    for wrapper in command.wrappers:
        name, *words = wrapper.split()
        operands = tuple((word, False) for word in (*words, command.program) if not word.startswith("-"))
        flags = frozenset(word for word in words if word.startswith("-"))
        path = _file(next((it for it in command.text.split() if program_name(it) == name), name), command)
        calls.append(ProgramCall(name, operands, flags, frozenset([command.program]), variables, outer, False, path))
        outer |= {family(wrapper)}
    call = _call(command.program, command.arguments, variables, outer, command.piped)
    calls.append(replace(call, path=_file(command.path, command)))
    if script := _script_in(command):
        call = _call(script, command.arguments[1:], variables, outer, command.piped)
        calls.append(replace(call, path=posixpath.join(command.folder or "", command.arguments[0])))
    if command.program in programs.PACKAGE_SCRIPTS and calls[-1].operands[:1] and calls[-1].operands[0][0] == "run":
        calls.append(replace(calls[-1], operands=calls[-1].operands[1:]))
    elif command.program in programs.PACKAGE_SCRIPTS - {"npm"} and programs.PROGRAMS.intersection(
        command.arguments[:1]
    ):
        calls.append(_call(command.arguments[0], command.arguments[1:], variables, outer, command.piped))
    # A wrapper of a call that does nothing does nothing, and a condition may show in any argument.
    idle, values = calls[-1].flags & _DOES_NOTHING, calls[-1].values
    return [replace(it, flags=it.flags | idle, values=it.values | values, folder=command.folder or "") for it in calls]


def shape_of(command: Command, text: str) -> Shape:
    """Return the shape that a rule means by writing this command."""
    script = _script_in(command)
    arguments = [it for it in command.arguments[bool(script) :] if not _STANDS_FOR_ANYTHING.fullmatch(it)]
    wrappers = frozenset(family(it) for it in command.wrappers)
    call = _call(script or command.program, arguments, frozenset(), wrappers, command.piped)
    leading = takewhile(lambda it: not it[1] and _PLAIN_WORD.fullmatch(it[0]), call.operands[:_MOST_SUBCOMMANDS])
    subcommands = [] if family(call.program) in programs.WITHOUT_SUBCOMMANDS else [word for word, _ in leading]
    values = {it for it in call.values - set(subcommands) if not _STANDS_FOR_ANYTHING.fullmatch(it)}
    if call.program in programs.PACKAGE_SCRIPTS and subcommands[:1] == ["run"]:
        subcommands = subcommands[1:] or subcommands
    variables = frozenset(variable(name, value) for name, value in command.variables.items())
    written = command.arguments[0] if script else command.path
    path = written if "/" in posixpath.normpath(written) else ""
    return Shape(
        text=text,
        program=call.program,
        subcommands=tuple(subcommands),
        flags=call.flags,
        values=frozenset(values),
        variables=variables,
        wrappers=call.wrappers,
        piped=call.piped,
        path=path,
    )


def _file(word: str, command: Command) -> str:
    return posixpath.normpath(posixpath.join(command.folder or "", word)) if "/" in word else ""


def variable(name: str, value: str) -> str:
    """Write a variable that a rule names. A value such as `...` stands for any."""
    return name if not value or _STANDS_FOR_ANYTHING.fullmatch(value) else f"{name}={value}"


def _script_in(command: Command) -> str | None:
    first = next(iter(command.arguments), "")
    return (
        program_name(first) if family(command.program) in programs.INTERPRETERS and _SCRIPT.fullmatch(first) else None
    )


def _call(
    program: str, arguments: Sequence[str], variables: frozenset[str], wrappers: frozenset[str], piped: bool
) -> ProgramCall:
    if program == "docker-compose":
        program, arguments, wrappers = "docker", ["compose", *arguments], wrappers | {program}
    full_words: Mapping[str, str] = programs.FULL_WORDS.get(program, {})
    operands: list[tuple[str, bool]] = []
    written: list[str] = []
    values: set[str] = set()
    flag, has_ended = "", False
    for word in arguments:
        if program == "git" and flag in ("-m", "--message") and operands[:1] != [("branch", False)]:
            flag = ""
        elif word == "--" and not has_ended:
            # What follows is for the script, where there is one.
            flag, has_ended = "", program not in programs.PACKAGE_SCRIPTS
        elif is_flag(word) and not has_ended:
            flags, value = _read_flag(word, program)
            written += flags
            values |= {value} if value and flags != ["--message"] else set()
            flag = "" if value else flags[-1]
        else:
            if operands or flag not in programs.FLAGS_WITH_A_VALUE.get(program, ()):
                word = full_words.get(word, word)
                operands.append((word, bool(flag)))
            values.add(word)
            flag = ""
    words = [word for word, _ in operands]
    if program == "git" and words[:1] == ["push"]:
        written += ["--force" for word in words if word.startswith("+")]
        values = {it.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/") for it in values}
    long_flags = frozenset(long_flag(it, program, words) for it in written)
    return ProgramCall(
        program=program,
        operands=tuple(operands),
        flags=long_flags,
        guessed=long_flags - {long_flag(it, program, words, guess=False) for it in written},
        values=frozenset(posixpath.normpath(it) if "/" in it else it for it in values),
        variables=variables
        | {it for word in words if (found := ASSIGNMENT.fullmatch(word)) for it in (word, found[1])},
        wrappers=wrappers,
        piped=piped,
    )


def _read_flag(word: str, program: str) -> tuple[list[str], str]:
    """Return the flags in a word such as `-rf` or `--context=prod`, and the value that is attached."""
    name, _, value = word.partition("=")
    if value.lower() in _SWITCHED_OFF:
        return [word], value
    is_whole = program in programs.LONG_FLAGS_HAVE_ONE_DASH or name in programs.LONG_FLAGS.get(program, ())
    if not is_whole and (cluster := _CLUSTER.fullmatch(name)):
        return [f"-{letter}" for letter in cluster[1]], value or cluster[2]
    return [name], value


def _starts_with(operands: Sequence[tuple[str, bool]], subcommands: Sequence[str]) -> bool:
    left: Iterator[tuple[str, bool]] = iter(operands)
    return all(
        next((word for word, may_be_a_value in left if word == wanted or not may_be_a_value), None) == wanted
        for wanted in subcommands
    )
