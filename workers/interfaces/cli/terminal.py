"""Print for people and for scripts. Text from agents is shown as text: never as markup or terminal escapes."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from workers.wording import visible

_PIPED_WIDTH = 120

T = TypeVar("T")
Columns = Mapping[str, Callable[[T], object]]
"""Each column's header, and how to get its cell from a row."""


def _console(*, stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else _PIPED_WIDTH
    )


out, err = _console(stderr=False), _console(stderr=True)


def plain(text: object, style: str = "") -> Text:
    return Text(visible(str(text)), style=style)


def one_line(text: str, length: int, style: str = "") -> Text:
    line = " ".join(text[: 4 * length].split())
    return plain(line if len(line) <= length else f"{line[: length - 1]}…", style)


def with_notes(text: Text, *notes: object) -> Text:
    """Put the notes that are not empty on a dim line under a text."""
    line = ", ".join(map(str, filter(None, notes)))
    return Text.assemble(text, "\n", plain(line, "dim")) if line else text


def first_lines(text: str, length: int) -> Text:
    """Show the start of a text, with its line breaks but no blank lines."""
    lines = "\n".join(filter(None, (" ".join(it.split()) for it in text[: 4 * length].splitlines())))
    return plain(lines if len(lines) <= length else f"{lines[: length - 1]}…")


def say(*parts: str | Text, to: Console = out) -> None:
    """Print the parts as one line. The terminal wraps it, so that paths and commands can be copied."""
    to.print(Text.assemble(*(plain(part) if isinstance(part, str) else part for part in parts)), soft_wrap=True)


def heading(text: str) -> None:
    say()
    out.rule(plain(text, "bold"), align="left", style="dim")


def warn(text: str) -> None:
    say(plain("Warning: ", "yellow"), text, to=err)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2), flush=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, wide: str) -> Table:
    """Build a table in which only the `wide` column wraps."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold")
    for header in headers:
        grid.add_column(header, no_wrap=header != wide, overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return grid


def print_rows(rows: Sequence[T], columns: Columns[T], *, if_empty: str = "") -> None:
    """Print rows as a table whose last column wraps."""
    if rows:
        cells = ([cell_of(row) for cell_of in columns.values()] for row in rows)
        out.print(table(list(columns), cells, wide=list(columns)[-1]))
    else:
        say(if_empty)


def pairs(rows: Iterable[tuple[str | Text, object]], *, indent: int = 0) -> Table:
    """Build a grid with labels on the left, and text that wraps on the right."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        shown = label if isinstance(label, Text) else plain(label)
        grid.add_row(Text(" " * indent) + shown, value if isinstance(value, Text) else plain(value))
    return grid


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"
