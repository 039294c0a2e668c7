"""Split an agent's prose into paragraphs of sentences, leaving out code and markup."""

import re
from collections.abc import Iterator

MAX_SENTENCE_LENGTH = 500

_FENCE = re.compile(r"\s{0,8}(?:```|~~~)")
_ITEM = re.compile(r"\s{0,12}(?:[-*+•>]|\d{1,2}[.)]|#{1,6})\s+")
_END = re.compile(r"""[.!?]["'”’)\]]{0,2} (?=["'“‘(`]?\w)""")
_ABBREVIATION = re.compile(r"(?i)\b(?:e\.g|i\.e|etc|vs|cf|approx|incl|fig|mr|mrs|ms|dr)\.$|\.\.$")
_BOLD = re.compile(r"(?<![\w*])\*\*(\w[^*\n]{0,200}?)\*\*(?![\w*])")
_LABEL = re.compile(r"(?:[A-Z][\w-]*)(?: [\w-]+){0,2}:(?: |$)")
_WRAP_COLUMN = 55


def paragraphs(text: str, *, by_line: bool = False) -> Iterator[list[str]]:
    """A list item is a paragraph by itself. `by_line` is for logs, where no sentence spans two lines."""
    lines: list[str] = []
    in_code = False
    for raw in text.splitlines():
        is_fence = _FENCE.match(raw) is not None and raw.count("```") < 2
        in_code ^= is_fence
        item = _ITEM.match(raw)
        line = "" if in_code or is_fence else _BOLD.sub(r"\1", " ".join(raw[item.end() if item else 0 :].split()))
        if lines and (not line or item) and not (lines[-1].endswith(":") and not is_fence):
            yield [sentence for joined in _unwrap(lines, by_line) for sentence in _sentences(joined)]
            lines = []
        if line:
            # A heading labels what follows it, as "Root cause:" would.
            lines.append(f"{line.rstrip(':')}:" if raw.lstrip().startswith("#") and item else line)
    if lines:
        yield [sentence for joined in _unwrap(lines, by_line) for sentence in _sentences(joined)]


def _unwrap(lines: list[str], by_line: bool) -> Iterator[str]:
    """Join the lines that only an editor's width, or a label, broke apart."""
    run = [lines[0]]
    for line in lines[1:]:
        previous = run[-1]
        is_wrapped = len(previous) >= _WRAP_COLUMN or line[0].islower() or previous.endswith(",")
        if not by_line and (previous.endswith(":") or is_wrapped) and not _LABEL.match(line[:80]):
            run.append(line)
        else:
            yield " ".join(run)
            run = [line]
    yield " ".join(run)


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _END.finditer(line):
        sentence = line[start : end.end() - 1] if end.end() - start <= 4 * MAX_SENTENCE_LENGTH else None
        if sentence is None or not (_ABBREVIATION.search(sentence[-10:]) or sentence.count("`") % 2):
            yield shorten(line[start : end.end() - 1], MAX_SENTENCE_LENGTH)
            start = end.end()
    yield shorten(line[start:], MAX_SENTENCE_LENGTH)


def shorten(text: str, length: int) -> str:
    """At most `length` characters, cut between words where there are any."""
    if len(text) <= length:
        return text
    cut = text[: length - 1]
    space = cut.rfind(" ")
    return f"{(cut[:space] if space > length // 2 else cut).rstrip(' ,;:')}…"
