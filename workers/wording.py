"""Small turns of phrase that records and the terminal share."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest as it is."""
    return f"{text[:1].upper()}{text[1:]}"


def statement(text: str) -> str:
    return capitalized(text).rstrip(". ")
