"""Cuts a long command line into short pieces, because tree-sitter takes quadratic time over some broken input."""

import re
from collections.abc import Iterator

PIECE_CHARS = 2000
_LONGEST_KEPT_QUOTE = 40
_MARK = "\ue000"
_SET_ASIDE = re.compile(f"{_MARK}([0-9]{{1,9}}){_MARK}")
_IN_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|(?<![^\s;&|(])\#[^\n]*|<<<|[<>]&|&>|&&|\|[|&]?|[^\\'"$#<>&|;()\n]+"""
    r"""|<<-?[ \t]*+\\?(?P<quote>['"]?)(?P<end>[A-Za-z_][\w.-]{0,80})(?P=quote)|.""",
    re.DOTALL,
)
_IN_QUOTES = re.compile(r"""(?:[^"\\$]|\\.|\$(?!\())++|\$\(|.""", re.DOTALL)
_SEPARATORS = frozenset({";", "\n", "&", "&&", "||", "|", "|&"})


class Pieces:
    """A command line as pieces that each end between two commands. A short line is one piece, as it is.

    A long one loses its comments and here-documents, and its long quotations are set aside until `restore`. Of a
    single command that is still longer than a piece, only the start is kept.
    """

    def __init__(self, line: str) -> None:
        self._set_aside: list[str] = []
        self.texts = [line] if len(line) <= PIECE_CHARS else list(self._pack(line.replace(_MARK, "\ufffd")))

    def restore(self, text: str) -> str:
        """Put the quotations that were set aside back into part of a piece."""
        return _SET_ASIDE.sub(lambda mark: self._set_aside[int(mark[1])], text) if self._set_aside else text

    def _pack(self, line: str) -> Iterator[str]:
        piece = ""
        for command in self._split(line):
            if len(piece) + len(command) > PIECE_CHARS:
                yield piece
                piece = ""
            piece += command[:PIECE_CHARS]
        yield piece

    def _split(self, line: str) -> Iterator[str]:
        """Yield each command, with the separator before it."""
        tokens: list[str] = []
        opened: list[str] = []
        document_ends: list[str] = []
        quotes = at = 0
        while at < len(line):
            quoted = opened[-1:] == ['"']
            found = (_IN_QUOTES if quoted else _IN_CODE).match(line, at)
            assert found
            token, at = found[0], found.end()
            if token == '"':
                quotes += -1 if quoted else 1
                opened[len(opened) - quoted :] = [] if quoted else [token]
            elif token == ("$(" if quoted else "("):
                opened.append("(")
            elif quoted:
                token = self._shorten(token)
            elif token == ")":
                del opened[-1:]
            elif found["end"]:
                document_ends.append(found["end"])
                continue
            elif token.startswith("#") and len(token) > 1:
                continue
            elif token.startswith(("'", "$'")) and token.endswith("'"):
                start = token.index("'") + 1
                token = token[:start] + self._shorten(token[start:-1]) + token[max(start, len(token) - 1) :]
            elif token in _SEPARATORS:
                if token == "\n":
                    at = _skip_documents(line, at, document_ends)
                    document_ends = []
                if not quotes:
                    yield "".join(tokens)
                    tokens = []
            tokens.append(token)
        yield "".join(tokens)

    def _shorten(self, quotation: str) -> str:
        if len(quotation) <= _LONGEST_KEPT_QUOTE:
            return quotation
        self._set_aside.append(quotation)
        return f"{_MARK}{len(self._set_aside) - 1}{_MARK}"


def _skip_documents(line: str, at: int, ends: list[str]) -> int:
    for end in ends:
        while at < len(line):
            start, at = at, line.find("\n", at) + 1 or len(line)
            if line[start:at].strip() == end:
                break
    return at
