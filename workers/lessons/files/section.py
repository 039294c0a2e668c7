"""The section of Markdown that an export writes and an import reads back. A lesson's text stays text in it."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from hotwash.errors import HotwashError
from hotwash.fields import DEFAULT_CATEGORY
from workers.lessons.files.items import Contents, Item

BEGIN, END = "<!-- hotwash:begin -->", "<!-- hotwash:end -->"
_TITLE = "Lessons"
_PARSER = MarkdownIt("commonmark")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SPAN_OR_SPECIAL = re.compile(
    r"(?P<span>(?<!`)`[^`\s](?:[^`\n]*[^`\s])?`(?!`))|[\\`*\[\]<>~|@]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
)
_OPENS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)]|(?<!\d)[-+#=])")
_DETAILS = {"when": "when_to_use", "category": "category", "project": "project"}


def lines_of(text: str) -> list[str]:
    """Split a text where Markdown does, keeping each line's end."""
    return _LINE.findall(text)


def find_section(text: str) -> tuple[int, int] | None:
    """Return the first line of the section and the line after it, from 0. Markers inside code do not count."""
    if "hotwash:" not in text.lower():
        return None
    blocks = (it for it in _PARSER.parse(text) if it.type == "html_block" and it.map)
    marks = [(mark, it.map[0]) for it in blocks if it.map and (mark := it.content.strip().lower()) in (BEGIN, END)]
    if marks and [mark for mark, _ in marks] != [BEGIN, END]:
        raise HotwashError(f"it must have one {BEGIN} and, after that, one {END}; see line {marks[-1][1] + 1}")
    return (marks[0][1], marks[1][1] + 1) if marks else None


def write_section(items: Sequence[Item]) -> str:
    """Return the section for these lessons, with its markers."""
    entries = ["\n".join(map(_entry, items)), ""] if items else []
    return "\n".join([BEGIN, "", f"## {_TITLE}", "", *entries, END, ""])


def _entry(item: Item) -> str:
    flags = [item.kind, item.by_a_person and "stated", item.pinned and "pinned"]
    details = {"When": item.when_to_use, "Category": item.category, "Project": item.project}
    return "\n".join(
        [
            f"- {escaped(item.text)} <!-- {' '.join(it for it in flags if it)} -->",
            *(
                f"  - {name}: {escaped(it)}"
                for name, it in details.items()
                if it and (name, it) != ("Category", DEFAULT_CATEGORY)
            ),
        ]
    )


def escaped(text: str) -> str:
    """Put a text on one line of Markdown, where it can open no block, link, tag or `@` import."""
    visible = "".join(it if it.isprintable() or it in "\n\u200c\u200d" else " " for it in text).strip()
    safe = _SPAN_OR_SPECIAL.sub(lambda it: it["span"] or f"\\{it[0]}", visible)
    return _OPENS_A_BLOCK.sub(r"\1\\\2", safe).replace("\n", "<br>")


def read_section(text: str, *, first_line: int) -> Contents:
    """Return the lessons of a section, which a reviewer may have edited."""
    contents = Contents()
    for block in Node(_PARSER.parse(text)).children:
        for node in block.children if block.type.endswith("_list") else [block]:
            line = first_line + (node.map[0] if node.map else 0)
            if node.type == "list_item" and node.children and node.children[0].type == "paragraph":
                contents.items.append(_item(node, line))
            elif node.type != "html_block" and _plain(node).lstrip("# ").lower() != _TITLE.lower():
                # A heading or a lead-in could change what the lessons below it mean.
                raise HotwashError(f"line {line} is among exported lessons, but is no `- ` item; move it out of them")
    return contents


def _item(entry: Node, line: int) -> Item:
    comments = (it.content for it in entry.walk() if it.type.startswith("html_") and it.content.startswith("<!--"))
    flags = " ".join(comments).lower().split()
    texts, details = list[str](), dict[str, str]()
    for text in (_plain(it) for it in entry.walk() if it.type in ("paragraph", "fence", "code_block")):
        name, _, value = text.partition(": ")
        if texts and name.lower() in _DETAILS:
            details[_DETAILS[name.lower()]] = value.strip()
        else:
            texts.append(text)
    kind = "guardrail" if "guardrail" in flags else "reasoning" if "reasoning" in flags else None
    standing = {"kind": kind, "by_a_person": "stated" in flags, "pinned": "pinned" in flags, "was_exported": True}
    return Item.model_validate({"text": "\n".join(texts), **details, **standing, "line": line})


def _plain(block: Node) -> str:
    return "".join(_part(it) for it in block.walk() if not it.children and it.token).strip()


def _part(node: Node) -> str:
    if node.type == "code_inline":
        return f"{node.markup}{node.content}{node.markup}"
    if node.type == "html_inline":
        return "\n" if node.content.lower() == "<br>" else "" if node.content.startswith("<!--") else node.content
    return " " if node.type.endswith("break") else node.content
