"""Templates, in which every value is escaped."""

import json
import re
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from workers.beliefs.entries import VALUE_NAMES
from workers.store import clock
from workers.wording import counted, visible

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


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


def with_query(address: str, **changes: object) -> str:
    """Change some of an address's parameters. One that is given as None, 0 or empty is taken out."""
    path, _, query = address.partition("?")
    params = {**dict(parse_qsl(query)), **changes}
    return f"{path}?{urlencode(sorted((name, value) for name, value in params.items() if value))}"


def with_code(text: str) -> Markup:
    """Escape a text, and set what it has between backticks as code."""
    parts = _CODE.split(visible(text))
    return Markup().join(Markup("<code>{}</code>").format(it) if place % 2 else it for place, it in enumerate(parts))


templates = Environment(
    loader=PackageLoader("workers.interfaces.pages"),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["TRUTH"] = VALUE_NAMES
templates.filters |= {
    "ago": ago,
    "span": span,
    "with_query": with_query,
    "with_code": with_code,
    "counted": counted,
    "number": "{:,}".format,
    "percent": "{:.0%}".format,
    "as_json": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
}
