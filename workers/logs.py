"""Logging, as text or as JSON, with secrets masked in messages and tracebacks alike."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from hotwash.redaction import redact
from workers.wording import visible

_about: ContextVar[dict[str, object]] = ContextVar("about")


@contextmanager
def logging_about(**fields: object) -> Iterator[None]:
    """Add these fields to each JSON line that is logged in the block."""
    before = _about.set(_about.get({}) | fields)
    try:
        yield
    finally:
        _about.reset(before)


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(redact(super().format(record)))


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": redact(record.getMessage()),
            **_about.get({}),
        }
        return json.dumps(
            line | ({"exception": redact(self.formatException(record.exc_info))} if record.exc_info else {})
        )


def configure_logging(level: str, log_format: str) -> None:
    """Send all logs and warnings to standard error, masked, as text or as JSON."""
    handler = logging.StreamHandler()
    text = _TextFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
    handler.setFormatter(_JsonFormatter() if log_format == "json" else text)
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
