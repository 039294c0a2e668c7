"""Field types that read values as people and their tools write them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Annotated, Any, ClassVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    model_validator,
)

from hotwash.json_input import MAX_MESSAGE_BYTES, plain_json, storable
from hotwash.redaction import redact_json

# Outside these years a time is a mistake, such as a spreadsheet's day number read as epoch seconds.
EARLIEST_YEAR, LATEST_YEAR = 1980, 2200
DEFAULT_CATEGORY = "general"
MAX_NAME_LENGTH = 255
# An entry of a PostgreSQL index has room for two owners and any name, or for one owner and a path or a URL.
MAX_OWNER_BYTES, MAX_INDEXED_BYTES = 800, 1800

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_DAY_AND_MONTH_FIRST = re.compile(r"\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.-](\d{1,2})[/.-](\d{1,2})")
# Python reads 09.30 as 0.3 seconds past nine.
_FRACTION_BEFORE_SECONDS = re.compile(r"\d{4}-?\d\d-?\d\d\D\d\d(?::?\d\d)?[.,]\d")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAMED = re.compile(
    r"(?:(?P<day>\d\d?)[ -])?(?P<month>[A-Za-z]{3,9})\.?(?(day)|(?: (?P<day_after>\d\d?)))[ ,-]{1,2}(?P<year>\d{4})"
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffd\ud800-\udfff]")
_SEPARATORS = re.compile(r"[\s_-]+")


def fold(name: str) -> str:
    """Reduce a name to its letters and digits in lower case, so that `Goal ID`, `goalId` and `goal_id` are one."""
    plain = name.replace("_", "")
    return (plain if plain.isalnum() else _SEPARATORS.sub("", plain)).lower()


def choice(*allowed: str) -> BeforeValidator:
    """Accept an enum's values in any letter case."""
    by_folded = {fold(value): value for value in allowed}
    return BeforeValidator(lambda value: by_folded.get(fold(value), value) if isinstance(value, str) else value)


def any_case(literal: Any) -> BeforeValidator:
    """Accept a `Literal`'s values in any letter case."""
    return choice(*get_args(literal))


def _number_as_text(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def as_text(value: Any) -> Any:
    """Make a text storable, and a number a text. Anything else is left for validation to refuse."""
    return storable(value) if isinstance(value, str) else _number_as_text(value)


def _unless_blank(text: str) -> str | None:
    return text.replace("\r\n", "\n") if text.strip() else None


def as_name(value: str) -> str:
    """Check that a text can be stored as a name. One that was rewritten needs it again, as lower case can be longer."""
    if _UNPRINTABLE.search(value):
        raise ValueError("must not hold control characters or broken Unicode")
    if not 0 < len(value) <= MAX_NAME_LENGTH:
        raise ValueError(f"must have 1 to {MAX_NAME_LENGTH} characters as stored")
    return value


def within_bytes(limit: int) -> AfterValidator:
    """Refuse a text that has more than `limit` bytes in UTF-8."""

    def checked(text: str) -> str:
        if len(text.encode()) > limit:
            raise ValueError(f"must have at most {limit:,} bytes in UTF-8")
        return text

    return AfterValidator(checked)


def _as_path(name: str) -> str:
    return as_name("/".join(filter(None, map(str.strip, name.lower().split("/")))) or DEFAULT_CATEGORY)


def _anything_as_text(value: Any) -> Any:
    """Write JSON, such as tool calls, as text. It is masked while its keys still say what is secret."""
    if isinstance(value, str):
        return value
    lines, length = [], 0
    for line in _lines(redact_json(plain_json(value))):
        lines.append(line)
        # A key stands before each item of its list, which could make gigabytes. The size limit refuses this much.
        if (length := length + len(line)) > 2 * MAX_MESSAGE_BYTES:
            break
    return "\n".join(lines)


def _lines(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name in sorted(value):
            yield from _lines(value[name], name)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, key)
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        # Prose gets lines of its own, so that a lesson in it doesn't start with a key.
        yield (f"{key}:\n{text}" if " " in text else f"{key}: {text}") if key else text


def _from_epoch(number: float) -> datetime:
    # Milli-, micro- and nanoseconds are told apart by size: the allowed years don't overlap between them.
    for _ in range(3):
        if abs(number) >= 1e11:
            number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _from_text(text: str) -> datetime:
    if _NUMBER.fullmatch(text) and len(text) != len("YYYYMMDD"):
        return _from_epoch(float(text))
    iso = _YEAR_FIRST.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text.upper())
    if _FRACTION_BEFORE_SECONDS.match(iso):
        raise ValueError
    try:
        return datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", iso))
    except ValueError:
        if named := _MONTH_NAMED.fullmatch(text):
            day, month = named["day"] or named["day_after"], _MONTHS.index(named["month"][:3].lower()) + 1
            return datetime(int(named["year"]), month, int(day or ""), tzinfo=UTC)
        moment = parsedate_to_datetime(text)
        if moment.tzinfo is None:  # That parser drops a zone name which it doesn't know.
            raise
        return moment


def _read_time(value: Any) -> datetime:
    if isinstance(value, str) and _DAY_AND_MONTH_FIRST.match(value.strip()):
        raise ValueError("is ambiguous, as day and month come in either order; write the year first, as in 2026-04-03")
    try:
        if isinstance(value, datetime):
            moment = value
        elif isinstance(value, int | float) and not isinstance(value, bool):
            moment = _from_epoch(value)
        else:
            moment = _from_text(str(value).strip())
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise ValueError("is not a time; use ISO 8601, as in 2026-04-03T09:30:00Z, or epoch seconds") from None
    if not EARLIEST_YEAR <= moment.year <= LATEST_YEAR:
        raise ValueError(f"falls in the year {moment.year}, outside {EARLIEST_YEAR} to {LATEST_YEAR}")
    return moment


def end_of_a_bare_date(value: object) -> object:
    """Read a date with no time as the end of that day, for a time that closes a span."""
    if isinstance(value, str) and _MONTH_NAMED.fullmatch(value.strip()):
        with suppress(ValueError):
            value = _from_text(value.strip()).date().isoformat()
    is_bare = isinstance(value, str) and (_YEAR_FIRST.fullmatch(value.strip()) or re.fullmatch(r"\d{8}", value.strip()))
    return f"{str(value).strip()}T23:59:59.999999" if is_bare else value


def _write_time(moment: datetime) -> str:
    # Message keys hold this form, so it must not follow a library's changes.
    return moment.isoformat().replace("+00:00", "Z")


def _read_amount(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value.strip().removeprefix("$") if isinstance(value, str) else value


def _read_chance(value: Any) -> Any:
    if isinstance(value, str) and (percent := re.fullmatch(r"\s*(\d{1,3}(?:\.\d+)?)\s*%\s*", value)):
        return float(Decimal(percent[1]) / 100)
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, bool) or (isinstance(value, int | float) and 1 < value <= 100):
        raise ValueError("must be from 0 to 1, or a percentage with its sign, as in 72%")
    return value


ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list | tuple | set) else [value])

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH),
    BeforeValidator(_number_as_text),
    AfterValidator(as_name),
]
Owner = Annotated[Name, within_bytes(MAX_OWNER_BYTES)]
"""The name of what holds other named things, such as a namespace or an agent."""
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(as_text)]
LongText = Annotated[str, BeforeValidator(_anything_as_text), AfterValidator(_unless_blank)]
Category = Annotated[Name, AfterValidator(_as_path)]
Time = Annotated[datetime, BeforeValidator(_read_time), PlainSerializer(_write_time, when_used="json")]
Dollars = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False), BeforeValidator(_read_amount)]
Number = Annotated[float, Field(ge=-1e18, le=1e18, allow_inf_nan=False), BeforeValidator(_read_amount)]
Chance = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), BeforeValidator(_read_chance)]
Names = Annotated[list[Name], ONE_OR_MANY]
Texts = Annotated[list[Text], ONE_OR_MANY]


@cache
def _names_by_folded(model: type["Lenient"]) -> dict[str, str]:
    """Map each folded name to its field. Exact names are in it too, as most keys need no folding."""
    exact = {name: name for name in model.model_fields}
    return {fold(given): name for given, name in [*model._other_names.items(), *exact.items()]} | exact


class Lenient(BaseModel):
    """A model that forgives the small slips of whoever wrote its input.

    Keys match in any letter case, a null or blank value counts as left out, and unknown fields are kept.
    """

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True, hide_input_in_errors=True)
    _other_names: ClassVar[dict[str, str]] = {}
    """Names that mean one of the fields."""

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and "text" in cls.model_fields:
            return {"text": given}
        if not isinstance(given, Mapping):
            return given
        known = _names_by_folded(cls)
        tidied: dict[str, Any] = {}
        stated = {fold(str(key)) for key in given} if cls._other_names else set()
        for key, value in given.items():
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            name = key if known.get(key) == key else known.get(fold(str(key)), str(key).lower())
            if name != key and fold(name) != fold(str(key)) and fold(name) in stated:
                name = str(key).lower()  # Beside the field itself, its other name is just an unknown field.
            if name in tidied and tidied[name] != value:
                raise ValueError(f"has the field '{name}' twice, with different values")
            tidied[name] = value
        return tidied
