"""Small turns of phrase that records, pages and the terminal share."""

import re

from hotwash.json_input import storable

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Make a text safe to print, by spelling out terminal escapes and marks that turn text around."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], storable(text))


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 day" or "1,200 days"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def capitalized(text: str) -> str:
    """Make the first letter a capital. Unlike `str.capitalize`, this leaves the rest as it is."""
    return f"{text[:1].upper()}{text[1:]}"


def statement(text: str) -> str:
    """Give a text a capital letter, and take off its final full stop."""
    return capitalized(text).rstrip(". ")


def where_it_holds(project: str | None) -> str:
    """Word a lesson's project, to follow "it holds"."""
    return f"in the project {project}" if project else "everywhere"


def judge_in_words(judged_by: str) -> str:
    """Name who gave a lesson or a finding, from its `judged_by`."""
    return {"local": "the local rules", "model": "the language model"}.get(judged_by, f"the {judged_by}")


def dollars(amount: float) -> str:
    """Write an amount in dollars and cents, or under ten cents to two significant digits."""
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.2g}"
