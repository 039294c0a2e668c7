"""Templates, in which every value is escaped."""

import json
from datetime import datetime, timedelta

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from workers.store import clock
from workers.wording import counted, visible

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def _as_text(value: object) -> object:
    if value is None:
        return ""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def span(length: float | timedelta) -> str:
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    for unit, size in _UNITS:
        if seconds >= size:
            return counted(int(seconds // size), unit)
    return f"{seconds:.0f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"


def ago(moment: datetime) -> str:
    seconds = (clock.now() - moment).total_seconds()
    return "just now" if abs(seconds) < 60 else f"{span(seconds)} ago" if seconds > 0 else f"in {span(-seconds)}"


templates = Environment(
    loader=PackageLoader("workers.interfaces.pages"),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {
    "ago": ago,
    "span": span,
    "counted": counted,
    "number": "{:,}".format,
    "percent": "{:.0%}".format,
    "as_json": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
}
