"""Describe an exception for logs and for users."""

from hotwash.redaction import redact


def describe_error(error: BaseException) -> str:
    """Describe an exception in one masked line, without the statement that SQLAlchemy appends."""
    cause = getattr(error, "orig", None) or error
    lines = redact(str(cause)).strip().splitlines()
    return f"{type(cause).__name__}: {lines[0][:500]}" if lines else type(cause).__name__
