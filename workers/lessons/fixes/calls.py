"""Read a tool call as what it does, so that two calls can be compared."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from hotwash.experience import SHELL, command_of
from workers.judgement.shell import Command, is_flag, parse_shell
from workers.lessons.fixes.errors import (
    Error,
    both_ends_of,
    error_in,
    hidden_error_in,
    last_error_in,
    some_tests_passed,
)

# A longer call is a program of its own, and no fix could quote it.
MAX_CALL_LENGTH, _MAX_COMMANDS, _MAX_WORDS, _MAX_ARGUMENTS = 8000, 30, 100, 50
_LOOKS = frozenset(
    {"cat", "head", "tail", "less", "wc", "ls", "tree", "find", "fd", "grep", "egrep", "rg", "ag", "sed", "awk", "cut"}
    | {"sort", "uniq", "tr", "jq", "diff", "stat", "file", "which", "type", "command", "whereis", "echo", "printf"}
    | {"pwd", "env", "printenv", "date", "true", "false", "test", "[", "sleep", "ps", "pgrep", "lsof", "du", "df"}
    | {"id", "whoami", "uname", "nl", "od", "xxd", "tee", "set", "exit", "cd", "pushd", "popd", "read", "wait", "ss"}
    | {"basename", "dirname", "realpath", "readlink", "column"}
)
_ASKS = frozenset(
    {"status", "log", "logs", "diff", "show", "list", "ls", "ps", "info", "freeze", "version", "help", "blame", "grep"}
    | {"rev-parse", "ls-files", "describe", "inspect", "view", "search", "why", "outdated"}
)
_NO_SUBCOMMANDS = frozenset(
    {"pytest", "jest", "mocha", "rspec", "unittest", "mypy", "pyright", "black", "flake8", "eslint", "prettier"}
    | {"mkdir", "rm", "cp", "mv", "ln", "touch", "chmod", "chown", "kill", "pkill", "venv", "virtualenv", "ssh", "psql"}
    | {"source", "tar", "curl", "wget", "tox", "createdb", "dropdb", "vitest"}
)
_SCRIPTS_WITH_SUBCOMMANDS = ("manage.py", "setup.py")
_GROUPS = frozenset({"run", "compose", "pip", "mod", "pr", "issue", "tool", "db", "stash"})
_NEUTRAL_WRAPPERS = frozenset({"time", "timeout", "gtimeout", "nice", "env", "command", "exec", "stdbuf", "nohup"})
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|bash|sh|zsh|tsx|ts-node")
_OWN_INTERPRETER = re.compile(r"(?<![^ ])[^ =]*/(python[\d.]*) -m")
_SUBCOMMAND = re.compile(r"[a-z][a-z_:-]{1,30}")
_RUNS_TESTS = re.compile(r"test|jest|mocha|rspec|phpunit|\btox\b|\bnox\b")
_ONLY_LOUDNESS = re.compile(r"-v+\d?|-q+|--(?:verbose|verbosity|quiet|silent|tb|(?:no-)?colou?r|no-header|no-pager)")
_HOW_TESTS_REPORT = re.compile(r"-[xvsq]+|-r[a-zA-Z]+|--(?:failfast|maxfail|durations|reporter)")
_HOW_CURL_REPORTS = re.compile(r"-[sSiv]{1,4}|--show-error|--include")
_LOUDNESS_VALUE = re.compile(r"\d|short|long|line|no|native|auto|always|never")
_EDITING_TOOL = re.compile(r"(?i)edit|write|patch|replace|create_?file|insert")
_REDIRECTION = re.compile(r"(?<![\d&<>=-])>>? ?(?!/dev/|&|\S{0,200}\.(?:log|out)\b)[\w./~$\"']")
_WRITES_A_FILE = re.compile(r"\.write(?:_text|lines)?\(|writeFile")
_HIDES_FAILURE = re.compile(r"\|\||(?<![&>])&\s*(?:$|\n)")
_MAY_DO_MORE = re.compile(r"\$\(|`|<<|(?<!2)>| -i\b|--in-place|-exec|-delete|\b(?:tee|env|command) ")
_MAY_EDIT = re.compile(r"(?<!2)>|\b(?:sed|perl|tee|patch|apply|apply_patch)\b|write")
_INERT = re.compile(r"""'[^']*+'?|"(?:[^"\\]|\\.)*+"?|2>&1|(?m:^#.*)""")
_SETS_VARIABLE = re.compile(r"export +[A-Za-z_]\w*=[^\n;&|]*")


class Role(Enum):
    """What a command is for."""

    LOOKS = auto()
    ACTIVATES = auto()
    EDITS = auto()
    WORKS = auto()


@dataclass(frozen=True)
class Invocation:
    """One command, or one call of another tool. The comments are for `cd api && CI=1 python -m pip install -e .`."""

    action: str  # "pip install"
    role: Role
    text: str
    program: str = ""  # "pip"
    launcher: str = ""  # "python -m pip"
    head: str = ""  # "python -m pip install"
    words: tuple[str, ...] = ()  # ("-e", "."), without the flags that only change how much is printed
    variables: Mapping[str, str] = field(default_factory=dict)
    folder: str | None = None
    activated: str = ""
    """The command that activated an environment earlier in the line."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    """The arguments of a tool other than the shell."""
    script: str = ""
    """The program that it was given inline."""

    @property
    def runs_tests(self) -> bool:
        """Whether its name says that it runs tests."""
        return self.role is Role.WORKS and bool(_RUNS_TESTS.search(self.action))

    @property
    def operands(self) -> tuple[str, ...]:
        """Its words that are no flags."""
        return tuple(word for word in self.words if not is_flag(word))

    @property
    def setting(self) -> str:
        """Where its program comes from. The same command may fail in one environment and work in another."""
        plain = [it for it in self.launcher.split() if it not in ("python", "python3", "-m")]
        return " ".join(["activated"] * bool(self.activated) + (plain if "/" in self.launcher else plain[:-1]))


class ToolCall:
    """One tool call, and how it went. Its command is parsed only when that is needed, as most never are."""

    def __init__(self, tool: str, given: object, output: str = "", *, ok: bool = True) -> None:
        """Arguments may be JSON in a string, and a shell's may be the bare command."""
        is_json = isinstance(given, str) and given.startswith("{") and len(given) <= MAX_CALL_LENGTH
        self._given = _json_or_text(str(given)) if is_json else given
        self.tool = SHELL if tool.lower() == SHELL else tool
        self.command, self.output, self.ok = command_of(tool, self._given), both_ends_of(output), ok

    @cached_property
    def _commands(self) -> Sequence[Command] | None:
        """None where it is too large to be read."""
        commands = parse_shell(self.command) if len(self.command) <= MAX_CALL_LENGTH else None
        return commands if commands is not None and len(commands) <= _MAX_COMMANDS else None

    @cached_property
    def invocations(self) -> Sequence[Invocation]:
        """What it runs, without the commands that only filter another's output."""
        if self.tool == SHELL:
            return [] if self._commands is None else list(_invocations(self._commands, self.command))
        given = self._given
        arguments = dict(_leaves(given)) if isinstance(given, dict) else {"input": str(given)[:MAX_CALL_LENGTH]}
        return [Invocation(self.tool, Role.EDITS if self.edits else Role.WORKS, "", arguments=arguments)]

    @cached_property
    def only_looks(self) -> bool:
        """Whether it is a shell call that changes nothing, as far as that shows without parsing it."""
        if self.tool != SHELL or len(self.command) > MAX_CALL_LENGTH or _MAY_DO_MORE.search(self.command):
            return False
        programs = {word for part in re.split(r"[;&|\n]", _INERT.sub("", self.command)) for word in part.split()[:1]}
        return programs <= _LOOKS and programs != {"cd"}

    def may_run(self, action: str) -> bool:
        """Whether it is worth parsing to look for this action."""
        return action == self.tool or all(name in self.command for name in action.split() if not is_flag(name))

    @property
    def may_run_tests(self) -> bool:
        """Whether it is worth parsing to look for a test runner."""
        return bool(_RUNS_TESTS.search(self.command))

    @cached_property
    def edits(self) -> bool:
        """Whether it changes files by hand. One that is too large to be read may have done anything."""
        if self.tool != SHELL:
            only_views = isinstance(self._given, dict) and self._given.get("command") == "view"
            return bool(_EDITING_TOOL.search(self.tool)) and "todo" not in self.tool.lower() and not only_views
        if len(self.command) <= MAX_CALL_LENGTH and not _MAY_EDIT.search(self.command):
            return False
        if self._commands is None or _WRITES_A_FILE.search(self.command):
            return True
        prints = any(it.program in ("cat", "echo", "printf") for it in self._commands)
        return bool(prints and _REDIRECTION.search(self.command)) or any(
            it.role is Role.EDITS for it in self.invocations
        )

    @property
    def is_masked(self) -> bool:
        """Whether its exit status may be that of a later command."""
        has_more = any(it in self.command for it in "|;\n") and len(self._commands or ()) > 1
        return has_more or self.command.rstrip().endswith("&")

    @cached_property
    def error(self) -> Error | None:
        """What went wrong, if that is something to fix."""
        if self.ok:
            hidden = hidden_error_in(self.output) if self.command and not self.only_looks else None
            return hidden if hidden and self.is_masked and self._programs else None
        error = error_in(self.output)
        last = last_error_in(self.output) if error else None
        # Of several programs, the last decides the exit status, and an earlier one's error may be in the output too.
        return last if last and last != error and len(self._programs) > 1 else error

    @property
    def _programs(self) -> set[str]:
        return {it.program for it in self.invocations if it.role is Role.WORKS}

    @cached_property
    def worked(self) -> bool:
        """Whether it plainly got through. Tests of which some passed did run, whatever became of the others."""
        if not self.ok:
            return not self.error and some_tests_passed(self.output)
        if self.is_masked and (_HIDES_FAILURE.search(self.command) or " failed" in self.output[-100:].lower()):
            return some_tests_passed(self.output)
        return not self.error

    def fails_with(self, error: Error) -> bool:
        """Whether it shows this error again, even where its exit status hides that."""
        own = self.error or self._error_shown
        return bool(own and own.is_like(error))

    @cached_property
    def _error_shown(self) -> Error | None:
        return error_in(self.output) if self.ok and self.is_masked else None


def _json_or_text(given: str) -> object:
    try:
        return json.loads(given)
    except (ValueError, RecursionError):
        return given


def _leaves(arguments: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in list(arguments.items())[:_MAX_ARGUMENTS]:
        if isinstance(value, dict) and value:
            yield from ((f"{name}.{inner}", it) for inner, it in list(value.items())[:_MAX_ARGUMENTS])
        else:
            yield name, value


def _invocations(commands: Sequence[Command], line: str) -> Iterator[Invocation]:
    if not commands and (export := _SETS_VARIABLE.fullmatch(line.strip())):
        yield Invocation(
            "export", Role.ACTIVATES, export[0], "export", words=(export[0].removeprefix("export").strip(),)
        )
    activated = ""
    for place, command in enumerate(commands):
        if not command.program.strip() or (command.piped and command.program in _LOOKS and command.program != "tee"):
            continue
        invocation = _invocation(command, line, activated)
        if invocation.role is Role.ACTIVATES:
            activated = command.text
        after = commands[place + 1] if place + 1 < len(commands) else None
        if after and after.piped and after.program not in _LOOKS:  # Neither half would do anything alone.
            invocation = replace(invocation, role=Role.WORKS, text=f"{command.text} | {after.text}")
        if not command.piped or invocation.role is Role.EDITS:
            yield invocation


def _invocation(command: Command, line: str, activated: str) -> Invocation:
    words, program, script = list(command.arguments[:_MAX_WORDS]), command.program, ""
    launcher = " ".join([*(it for it in command.wrappers if it not in _NEUTRAL_WRAPPERS), command.path])
    if interpreter := _OWN_INTERPRETER.search(command.text[:300]) if " -m " in launcher else None:
        launcher = launcher.replace(f"{interpreter[1]} -m", interpreter[0], 1)  # Its folder says which environment.
    names, written = [re.sub(r"^(pip|python)[\d.]+$", r"\1", program)], []
    if _INTERPRETER.fullmatch(program):
        first = next((it for it in words if not is_flag(it) or it in ("-c", "-e")), "-")
        if first in ("-c", "-e", "-") and not {"--version", "-V", "-v"} & set(words):
            at = words.index(first) if first in words else len(words)
            script = " ".join(words[at + 1 :]) if first != "-" else line.partition("<<")[2]
            names, words = [*names, "-c" if names == ["python"] else "-e"], words[:at]
        elif first != "-":
            words.remove(first)
            names, written = [first.rpartition("/")[2]], [first]
    if _has_subcommands(names):
        for _ in range(2):
            if not (subcommand := _subcommand_in(words)):
                break
            words.remove(subcommand)
            names, written = [*names, subcommand], [*written, subcommand]
            if subcommand not in _GROUPS:
                break
    if program == "curl":
        words = [it for it in words if not _HOW_CURL_REPORTS.fullmatch(it)]
    action = " ".join(names).strip() or program
    return Invocation(
        action=action,
        role=_role(command, names),
        text=command.text,
        program=program,
        launcher=launcher,
        head=" ".join([launcher, *written]),
        words=tuple(_telling_words(words, of_tests=bool(_RUNS_TESTS.search(action)))),
        variables=command.variables,
        folder=command.folder,
        activated=activated,
        script=script,
    )


def _has_subcommands(names: Sequence[str]) -> bool:
    name = names[0]
    is_script = "." in name and name not in _SCRIPTS_WITH_SUBCOMMANDS
    return len(names) == 1 and not is_script and name not in _LOOKS and name not in _NO_SUBCOMMANDS


def _subcommand_in(words: Sequence[str]) -> str | None:
    """Return the first word, or the first after a few flags that are known to take no value."""
    first = next((it for it in words if it not in ("-y", "-q", "-qq", "--no-pager")), "")
    return first if _SUBCOMMAND.fullmatch(first) else None


def _role(command: Command, names: Sequence[str]) -> Role:
    program, first = command.program, next(iter(command.arguments), "")
    in_place = program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]{0,3}i|--in-place", it) for it in command.flags)
    tees = program == "tee" and not first.endswith((".log", ".out", ".txt"))
    if in_place or tees or program in ("patch", "apply_patch") or names == ["git", "apply"]:
        return Role.EDITS
    if program in ("source", ".") or names[-1] == "activate" or names in (["nvm", "use"], ["pyenv", "shell"]):
        return Role.ACTIVATES
    asks = (
        (len(names) > 1 and names[-1] in _ASKS)
        or (names[-1] == "init" and "-" in command.arguments)
        or {"--version", "--help", "-V"} & set(command.arguments)
    )
    return Role.LOOKS if program in _LOOKS or program.startswith("$(") or asks else Role.WORKS


def _telling_words(words: Sequence[str], *, of_tests: bool) -> Iterator[str]:
    follows_loudness = False
    for word in words:
        name = word.partition("=")[0]
        is_loudness = bool(_ONLY_LOUDNESS.fullmatch(name) or (of_tests and _HOW_TESTS_REPORT.fullmatch(name)))
        if not is_loudness and not (follows_loudness and _LOUDNESS_VALUE.fullmatch(word)):
            yield word
        follows_loudness = is_loudness and "=" not in word
