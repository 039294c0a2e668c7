"""How the demo prints: sentences, and under them the lines of a session."""

from collections.abc import Mapping

from workers.interfaces.cli.terminal import out, pairs, plain


def tell(sentences: str) -> None:
    """Print sentences, wrapped between words."""
    out.print(plain(sentences))


def show(*rows: tuple[str, str]) -> None:
    """Print labelled lines, indented."""
    out.print(pairs(rows, indent=2))


def show_told(by_project: Mapping[str, str]) -> None:
    """Print what the hook told the agent in each project, word for word."""
    rows = [(f"In {it}", plain(told.strip(), "green") if told else "Nothing.") for it, told in by_project.items()]
    out.print(pairs(rows, indent=2))
