"""Parse Markdown as people write it, and turn its blocks into plain text that keeps their code."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

LISTS, CODE = ("bullet_list", "ordered_list"), ("fence", "code_block")

# With HTML on, a line such as `<important>` would swallow the rules below it, and `<name>` in a rule would vanish.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_SPAN_OR_COMMENT = re.compile(r"(?s)(`[^`]+`)|<!--.*?(-->|$)")
_TYPED_BULLET = re.compile(
    r"^([ \t]*)(?:[•◦▪●‣·][ \t]*|[–—][ \t]+|-(?=[A-Z][a-z]|`)|(?=[✅❌🚫⛔✓✔✗✘]\ufe0f? .*\w \w))"
)
_TIGHT_HEADING = re.compile(r"^(#{1,6})(?=[^\W\d_])")
_HTML_HEADING = re.compile(r"(?i)\s*(?:<details>)?<(?:h([1-6])|summary)\b[^>]*>(.*)</(?:h\d|summary)>\s*")
_LONE_TAG = re.compile(r"\s*<(/?)([\w-]+)(?: [^<>]*)?>\s*")
_TAG_THAT_FORBIDS = re.compile(r"(?i)never|do[-_]?no?ts?|avoid|forbidden|prohibited")
_LABEL_LINE = re.compile(r"(?![-*+] |\d+[.)] |[\s|>#])(?:.{1,60}:[*_]*|\*\*[^*]{1,60}\*\*|[A-Z][A-Z'’ ]{1,30})\s*")
_LIST_LINE = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")


class Document:
    """A Markdown text as a tree of blocks."""

    def __init__(self, text: str, *, first_line: int = 1) -> None:
        numbered = list(_tidied(text.split("\n"), first_line))
        self._lines = [number for number, _ in numbered]
        self.blocks = Node(_PARSER.parse("\n".join(line for _, line in numbered))).children

    def line_of(self, block: Node) -> int:
        """Return the line of the file on which a block starts."""
        return self._lines[block.map[0]] if block.map else self._lines[0]


def _tidied(lines: list[str], first_line: int) -> Iterator[tuple[int, str]]:
    """Drop comments, and mend the slips that would join a heading or a label to the text before it."""
    fence, in_comment, in_list = "", False, False
    for number, line in enumerate(lines, first_line):
        mark = None if in_comment else _FENCE.match(line)
        if fence or mark:
            closes = fence and mark and mark[1].startswith(fence) and not line[mark.end() :].strip()
            fence = "" if closes else fence or (mark[1] if mark else "")
            yield number, line
            continue
        line, in_comment = _without_comments(f"<!--{line}" if in_comment else line)
        line = _TIGHT_HEADING.sub(r"\1 ", _TYPED_BULLET.sub(r"\1- ", line))
        if heading := _HTML_HEADING.fullmatch(line):
            line = f"{'#' * int(heading[1] or 6)} {re.sub('</?[a-z]+>', '', heading[2])}"
        elif tag := _LONE_TAG.fullmatch(line):
            line = f"###### {'' if tag[1] else tag[2]}" if _TAG_THAT_FORBIDS.fullmatch(tag[2]) else ""
        elif in_list and _LABEL_LINE.fullmatch(line):
            yield number, ""
            in_list = False
        in_list = bool(_LIST_LINE.match(line) or (in_list and line.strip()))
        yield number, line


def _without_comments(line: str) -> tuple[str, bool]:
    """Return a line without its comments, and whether the last of them goes on."""
    if "<!--" not in line:
        return line, False
    goes_on = any(it[2] == "" for it in _SPAN_OR_COMMENT.finditer(line)) and line.lstrip().startswith("<!--")
    return _SPAN_OR_COMMENT.sub(lambda it: "" if it[2] or (goes_on and not it[1]) else it[0], line), goes_on


def inline_text(node: Node) -> str:
    """Return the words of a paragraph, a heading or a cell. What is struck through is left out."""
    return "".join(map(_inline, node.children)).strip()


def _inline(node: Node) -> str:
    if node.type == "code_inline":
        return f"{node.markup}{node.content}{node.markup}"
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.type in ("s", "image"):
        return ""
    inner = "".join(map(_inline, node.children)) if node.children else node.content if node.token else ""
    if node.type == "link":
        target = str(node.attrs["href"])
        return inner if target.startswith("#") or target.removeprefix("./") in inner else f"{inner} ({target})"
    # `__init__.py` and `src/*/tests/*.py` parse as emphasis.
    is_a_name = inner.startswith(("/", ".", "_")) or (node.markup == "__" and inner.islower() and " " not in inner)
    return f"{node.markup}{inner}{node.markup}" if node.type in ("em", "strong") and is_a_name else inner


def is_all_bold(paragraph: Node) -> bool:
    """Whether a paragraph is one bold phrase, which people write in place of a heading."""
    parts = [it for it in paragraph.children[0].children if it.type != "text" or it.content.strip(" :")]
    return len(parts) == 1 and parts[0].type == "strong"


def rows_of(table: Node) -> list[tuple[Node, list[tuple[str, str]]]]:
    """Return each row of a table, with its filled cells under their columns' names."""
    head, *rows = (row for part in table.children for row in part.children)
    names = [inline_text(cell) for cell in head.children]
    return [
        (row, [(name, text) for name, text in zip(names, map(inline_text, row.children), strict=False) if text])
        for row in rows
    ]


def block_text(block: Node) -> str:
    """Return a block with all that is nested in it."""
    if block.type in CODE:
        code = "\n".join(it.rstrip() for it in block.content.split("\n")).strip("\n")
        return f"```\n{code}\n```" if "\n" in code or "`" in code else f"`{code.strip()}`" if code.strip() else ""
    if block.type in LISTS:
        marks = [f"{n}." if block.type == "ordered_list" else "-" for n in range(1, len(block.children) + 1)]
        texts = (block_text(it).replace("\n", "\n  ") for it in block.children)
        return "\n".join(f"{mark} {text}" for mark, text in zip(marks, texts, strict=True) if text)
    if block.type == "table":
        return "\n".join("- " + "; ".join(f"{name}: {text}" for name, text in cells) for _, cells in rows_of(block))
    if block.type in ("paragraph", "heading"):
        return inline_text(block)
    return joined(*map(block_text, block.children))


def joined(*texts: str) -> str:
    """Join texts line by line. A single command goes on the line that leads up to it."""
    whole = ""
    for text in filter(None, texts):
        whole += (" " if whole.endswith(":") and text.startswith("`") and "\n" not in text else "\n") + text
    return whole.strip()
