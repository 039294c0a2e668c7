"""Read a backlog of goals from a Markdown list, lines of text, CSV or JSON."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pydantic import ValidationError

from hotwash.decoding import NotText, decode
from hotwash.envelope import describe_errors, warnings_about
from hotwash.errors import HotwashError
from hotwash.fields import fold
from hotwash.goals import GoalToAdd
from workers.hypotheses.imports.csv_rows import TableRow, read_rows

_DONE = frozenset(("done", "closed", "completed", "resolved", "dropped", "cancelled", "canceled"))
_CHECKBOX = re.compile(r"\[([ xX])\]\s+")
_PROBLEMS_NAMED = 10


def read_backlog(data: bytes, *, name: str, warn: Callable[[str], None]) -> tuple[list[GoalToAdd], int]:
    """Return a file's unfinished goals, and how many were left out as done. One bad entry refuses the whole file.

    Each goal gets a key, so that reading the file again adds nothing.
    """
    goals: list[GoalToAdd] = []
    done: list[GoalToAdd] = []
    problems = []
    for row in _rows(data, PurePath(name).suffix.lower(), warn):
        fields = dict(row.fields) if isinstance(row.fields, dict) else {"title": row.fields}
        states = [fold(str(fields.pop(key))) for key in list(fields) if fold(key) in ("status", "state")]
        try:
            if row.error:
                problems.append(f"line {row.line}: {row.error}")
            else:
                (done if _DONE.intersection(states) else goals).append(GoalToAdd.model_validate(fields))
        except ValidationError as error:
            problems.append(f"line {row.line}: {describe_errors(error.errors())}")
    if problems:
        raise HotwashError(f"No goal was added from {name}. Correct {'; '.join(problems[:_PROBLEMS_NAMED])}.")
    if not (goals or done):
        raise HotwashError(f"{name} holds no goals. Give a Markdown list, a title on each line, CSV or JSON.")
    for warning in dict.fromkeys(it for goal in goals for it in warnings_about(goal, fate="was left out")):
        warn(warning)
    known = {it for goal in (*goals, *done) for it in (goal.key, goal.title)}
    finished = {it for goal in done for it in (goal.key, goal.title)}
    for goal in goals:
        goal.key = goal.key or goal.title
        # A spreadsheet's cell holds a list as one text.
        lists = ([cell] if cell in known else map(str.strip, re.split("[,;]", cell)) for cell in goal.blocked_by)
        names = (it for listed in lists for it in listed)
        goal.blocked_by = [it for it in names if it and it not in finished]
    return goals, len(done)


def _rows(data: bytes, suffix: str, warn: Callable[[str], None]) -> list[TableRow]:
    if suffix not in (".csv", ".tsv", ".xlsx", ".xls"):
        try:
            text = decode(data).text.lstrip("\ufeff")
        except NotText as error:
            raise HotwashError(f"The file cannot be read: {error}.") from None
        if suffix not in (".json", ".jsonl", ".ndjson") and not re.match(r"\s*(?:\{|\[\s*[{\"])", text):
            return list(_list_items(text)) or ([] if suffix in (".md", ".markdown") else list(_lines(text)))
        data = text.encode()
    rows = read_rows(data, required=[("title", "text")], numbers=(), dates=("notbefore",), warn=warn)
    match rows:
        case [TableRow(fields={"goals": list(listed)} as whole)] if len(whole) == 1:  # As the API takes them.
            return [TableRow(rows[0].line, it) for it in listed]
    return rows


def _list_items(text: str) -> Iterator[TableRow]:
    """Yield a row for each item of the outermost lists. What stands under an item is its description."""
    lines = re.split(r"\r\n|\r|\n", text)
    blocks = SyntaxTreeNode(MarkdownIt().parse(text)).children
    for item in (it for block in blocks if block.type.endswith("_list") for it in block.children):
        opening = item.children[0] if item.children else None
        if opening and opening.type == "paragraph" and opening.map and item.map:
            title = " ".join(opening.children[0].content.split())
            box = _CHECKBOX.match(title)
            fields: dict[str, Any] = {"title": title[box.end() :] if box else title}
            fields["description"] = "\n".join(it.strip() for it in lines[opening.map[1] : item.map[1]])
            yield TableRow(item.map[0] + 1, fields | ({"status": "done"} if box and box[1] != " " else {}))


def _lines(text: str) -> Iterator[TableRow]:
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            yield TableRow(number, {"title": line})
