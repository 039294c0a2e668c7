"""Split an agent's prose into paragraphs of sentences, leaving out code and markup."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_SENTENCE_LENGTH = 500

_FENCE = re.compile(r"\s{0,8}(?:```|~~~)")
_ITEM = re.compile(r"\s{0,12}(?:[-*+•>]|\d{1,2}[.)]|#{1,6})\s+")
_END = re.compile(r"""[.!?]["'”’)\]]{0,2} (?=["'“‘(`]?\w)""")
_ABBREVIATION = re.compile(r"(?i)\b(?:e\.g|i\.e|etc|vs|cf|approx|incl|fig|mr|mrs|ms|dr)\.$|\.\.$")
_BOLD = re.compile(r"(?<![\w*])\*\*(\w[^*\n]{0,200}?)\*\*(?![\w*])")
_LABEL = re.compile(r"(?:[A-Z][\w-]*)(?: [\w-]+){0,2}:(?: |$)")
_WRAP_COLUMN = 55
_MAX_LABEL_LENGTH = 40


class Paragraph(NamedTuple):
    """The sentences of one paragraph or list item."""

    label: str
    """The heading, or the short line ending in a colon, that it stands under."""
    sentences: list[str]


def paragraphs(text: str, *, by_line: bool = False) -> Iterator[Paragraph]:
    """Yield the paragraphs of a text, without its code blocks and markup.

    A list item is a paragraph by itself. `by_line` is for logs, where no sentence spans two lines.
    """
    lines: list[str] = []
    label, in_code, is_labelled = "", False, False

    def finished() -> Paragraph:
        return Paragraph(label, [sentence for joined in _unwrap(lines, by_line) for sentence in _sentences(joined)])

    for raw in text.splitlines():
        is_fence = _FENCE.match(raw) is not None and raw.count("```") < 2
        in_code ^= is_fence
        item = _ITEM.match(raw)
        line = "" if in_code or is_fence else _BOLD.sub(r"\1", " ".join(raw[item.end() if item else 0 :].split()))
        is_label = bool(line) and (
            bool(item and "#" in item[0]) or (line.endswith(":") and len(line) <= _MAX_LABEL_LENGTH)
        )
        if lines and (not line or item or is_label):
            yield finished()
            lines = []
        if is_label:
            label, is_labelled = shorten(line.rstrip(":"), MAX_SENTENCE_LENGTH), False
        elif line:
            # A label covers the paragraph after it, or a whole list.
            if not lines and is_labelled and not item:
                label = ""
            lines.append(line)
            is_labelled = True
    if lines:
        yield finished()


def _unwrap(lines: list[str], by_line: bool) -> Iterator[str]:
    """Join the lines that only an editor's width, or a colon, broke apart."""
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
    """Cut a text to at most `length` characters, between words where it can, and mark the cut with "…"."""
    if len(text) <= length:
        return text
    cut = text[: length - 1]
    space = cut.rfind(" ")
    return f"{(cut[:space] if space > length // 2 else cut).rstrip(' ,;:')}…"


def one_line(text: str, length: int) -> str:
    """Collapse a text's white space, and cut it to `length`. Only the start of a long text is read."""
    return shorten(" ".join(text[: 4 * length].split()), length)
