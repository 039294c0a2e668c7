"""Reads a shell command line as the simple commands that it would run. Nothing is run or expanded."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from workers.judgement.shell_pieces import Pieces
from workers.judgement.shell_wrappers import ASSIGNMENT, program_name, unwrap

_BASH = Language(tree_sitter_bash.language())
_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh"})
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,5}c[a-z]{0,5}")
_SUBSHELLS = frozenset({"subshell", "command_substitution", "process_substitution"})
_NEVER_RUN = frozenset({"comment", "heredoc_body", "raw_string"})
_ENDS_IN_A_COMMAND = frozenset({"list", "pipeline", "negated_command"})
_ESCAPE = re.compile(r"\\\n|\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\([$`"\\])')
# The grammar's scanner hands characters to C's `isdigit`, which reads out of bounds for large ones.
_NOT_ASCII = bytes.maketrans(bytes(range(128, 256)), b"_" * 128)
# These bound what each command carries, and so keep the whole linear.
_MOST_NESTED_SCRIPTS = 4
_MOST_VARIABLES = 64
_LONGEST_FOLDER = 1000


@dataclass(frozen=True)
class Command:
    """One simple command. For `cd api && CI=1 sudo ./bin/pytest -x "a b"`, the second has the values shown."""

    program: str  # "pytest"
    path: str  # "./bin/pytest"
    arguments: tuple[str, ...]  # ("-x", "a b")
    wrappers: tuple[str, ...]  # ("sudo",)
    variables: Mapping[str, str]  # {"CI": "1"}, and any that were set earlier in the line
    folder: str | None  # "api"
    piped: bool  # Whether it reads from a pipe.
    text: str  # 'CI=1 sudo ./bin/pytest -x "a b"', which leaves out redirections at its end

    @property
    def flags(self) -> tuple[str, ...]:
        """Return the arguments that are flags, as written."""
        return tuple(word for word in self._before_dashes() if is_flag(word))

    @property
    def operands(self) -> tuple[str, ...]:
        """Return the arguments that are not flags: subcommands, paths, and the values that follow flags."""
        before = self._before_dashes()
        return (*(word for word in before if not is_flag(word)), *self.arguments[len(before) + 1 :])

    def _before_dashes(self) -> tuple[str, ...]:
        return self.arguments[: self.arguments.index("--")] if "--" in self.arguments else self.arguments


def parse_shell(command: str) -> list[Command]:
    """List the simple commands of a line in the order written, wherever they stand. Any text can be parsed.

    `bash -c SCRIPT` and `eval SCRIPT` give the script's commands, with `bash -c` or `eval` as a wrapper. `cd` is
    listed; assignments, `export` and `unset` only change the variables of later commands.
    """
    return list(_read(command, _Shell(), depth=0))


@dataclass
class _Shell:
    """What earlier commands left behind for later ones."""

    variables: dict[str, str] = field(default_factory=dict)
    folder: str | None = None
    wrappers: tuple[str, ...] = ()

    def subshell(self) -> "_Shell":
        return replace(self, variables=dict(self.variables))

    def assign(self, word: str) -> None:
        if found := ASSIGNMENT.fullmatch(word):
            self.variables[found[1]] = found[2]
            if len(self.variables) > _MOST_VARIABLES:
                del self.variables[next(iter(self.variables))]

    def enter(self, folder: str) -> None:
        start = "" if folder.startswith(("~", "$")) else self.folder or ""
        self.folder = None if folder == "-" else posixpath.normpath(posixpath.join(start, folder))[-_LONGEST_FOLDER:]


class _Piece:
    """Part of a line, with its syntax tree."""

    def __init__(self, text: str, pieces: Pieces) -> None:
        self._source = text.encode(errors="replace")
        self._pieces = pieces
        self.tree = Parser(_BASH).parse(self._source.translate(_NOT_ASCII))

    def text(self, first: Node, last: Node | None = None) -> str:
        written = self._source[first.start_byte : (last or first).end_byte]
        return self._pieces.restore(written.decode(errors="replace"))

    def word(self, node: Node) -> str:
        """Return a word without its quoting."""
        if node.type in ("command_name", "concatenation", "variable_assignment"):
            return "".join(self.word(part) for part in node.children)
        text = self.text(node)
        if node.type in ("raw_string", "ansi_c_string"):
            return text.removeprefix("$")[1:-1]
        if node.type == "string":
            return _ESCAPE_IN_QUOTES.sub(r"\1", text[1:].removesuffix('"'))
        return _ESCAPE.sub(r"\1", text) if node.type == "word" else text


def _read(line: str, shell: _Shell, depth: int) -> Iterator[Command]:
    pieces = Pieces(line)
    for text in pieces.texts:
        yield from _walk(_Piece(text, pieces), shell, depth)


def _walk(piece: _Piece, outermost: _Shell, depth: int) -> Iterator[Command]:
    waiting = [(piece.tree.root_node, outermost)]
    late_words: dict[int, list[Node]] = {}
    piped = False
    while waiting:
        node, shell = waiting.pop()
        children = node.children
        if node.type in _NEVER_RUN:
            continue
        if node.type in ("|", "|&", "&&", "||", ";", ")"):
            piped = node.type in ("|", "|&")
        elif node.type in _SUBSHELLS:
            shell = shell.subshell()
        elif node.type == "redirected_statement":
            late_words |= _words_after_redirections(node)
        elif node.type == "variable_assignment":
            shell.assign(piece.word(node))
        elif node.type == "declaration_command":
            for word in node.named_children:
                shell.assign(piece.word(word))
        elif node.type == "unset_command":
            for name in node.named_children:
                shell.variables.pop(piece.word(name), None)
        elif node.type == "command":
            late = late_words.get(node.id, [])
            parts = [part for part in node.named_children if part.type not in ("subshell", "comment", "ERROR")]
            words = [piece.word(part) for part in parts + late if not part.type.endswith("_redirect")]
            yield from _commands(words, piece.text(node, late[-1] if late else None), piped, shell, depth)
            piped = False
            # A command's own variables do not outlast it.
            children = [
                inner
                for part in children
                for inner in (part.children if part.type == "variable_assignment" else [part])
            ]
        waiting.extend((child, shell) for child in reversed(children))


def _words_after_redirections(statement: Node) -> dict[int, list[Node]]:
    """Give `git push >log -f` its `-f`, which the grammar takes for part of the redirection."""
    command = statement.child_by_field_name("body")
    while command and command.type in _ENDS_IN_A_COMMAND and command.named_children:
        command = command.named_children[-1]
    words: list[Node] = []
    for redirection in statement.children_by_field_name("redirect"):
        words += redirection.children_by_field_name("destination")[1:] + redirection.children_by_field_name("argument")
    return {command.id: words} if command else {}


def _commands(words: Sequence[str], text: str, piped: bool, shell: _Shell, depth: int) -> Iterator[Command]:
    wrappers, variables, words = unwrap(words)
    if not words or not words[0]:
        return
    command = Command(
        program=program_name(words[0]),
        path=words[0],
        arguments=words[1:],
        wrappers=shell.wrappers + wrappers,
        variables=shell.variables | variables,
        folder=shell.folder,
        piped=piped,
        text=text,
    )
    if depth < _MOST_NESTED_SCRIPTS and (script := _script_of(command)):
        wrapper = "eval" if command.program == "eval" else f"{command.program} -c"
        inherited = dict(list(command.variables.items())[-_MOST_VARIABLES:])
        yield from _read(script, _Shell(inherited, shell.folder, (*command.wrappers, wrapper)), depth + 1)
        return
    yield command
    if command.program in ("cd", "pushd", "popd"):
        shell.enter("-" if command.program == "popd" else next(iter(command.operands), "~"))


def _script_of(command: Command) -> str | None:
    if command.program == "eval":
        return " ".join(command.arguments)
    if command.program in _SHELLS:
        for flag, script in zip(command.arguments, command.arguments[1:], strict=False):
            if _SCRIPT_FLAG.fullmatch(flag):
                return script
    return None


def is_flag(word: str) -> bool:
    """Whether a word of a command is a flag. A lone `-` is an operand."""
    return len(word) > 1 and word.startswith("-")
