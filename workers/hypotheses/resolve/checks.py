"""Run a hypothesis's own check."""

import json
import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from os.path import isdir, realpath
from statistics import fmean, median
from typing import Any

from hotwash.checks import Check, linear_matcher
from hotwash.decoding import UNICODE, UNICODE_OR_WINDOWS, WINDOWS_1252
from hotwash.json_input import storable
from hotwash.redaction import redact
from workers.activity.measurements import is_known_metric, values_between
from workers.fetching import SourceDown, Unreadable, allowed_path, fetch_url, read_file
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules.stages import OUTAGE_GRACE
from workers.hypotheses.rules.tally import CHECK, NO, YES, Observation, snippet
from workers.settings import Settings
from workers.store.transactions import Store

INFRA_MISSING, SESSION_EMPTY, SCHEMA_MISSING, INACCESSIBLE, OTHER = (
    "infra-missing",
    "session-empty",
    "schema-missing",
    "log-inaccessible",
    "other",
)
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_AGGREGATES: dict[str, Callable[[Sequence[float]], float]] = {
    "last": operator.itemgetter(-1),
    "mean": fmean,
    "median": median,
    "min": min,
    "max": max,
    "sum": sum,
    "count": len,
}
_PATH_STEP = re.compile(r"""\[["']([^"']*)["']\]|([^.\[\]]+)""")


@dataclass(frozen=True)
class Gap:
    """Why a source that was asked gave no value. That is never a NO."""

    type: str | None
    """The kind of gap, or None where the source had a value that may yet change."""
    detail: str
    is_outage: bool = False

    @classmethod
    def of(cls, error: Unreadable) -> "Gap":
        """Make the gap for a file or page that could not be read."""
        return cls(INACCESSIBLE, f"a source that can be read: {error}", isinstance(error, SourceDown))


Reading = Sequence[Observation] | Gap
_Answer = tuple[bool, str] | Gap


def clean(text: str) -> str:
    """Make text from outside fit for SQL, with its secrets masked."""
    return redact(storable(text))


def run_check(store: Store, settings: Settings, row: HypothesisRow, *, now: datetime) -> Reading:
    """Read a hypothesis's metric, URL or file. Return a YES or NO, or the gap that keeps it from having one yet."""
    check = Check.model_validate(row.check)
    if check.timing == "at_deadline" and now < row.resolves_by:
        return Gap(None, "its deadline, which is when the check runs")
    try:
        if check.metric:
            answer = _measure(store, check, row, now=now)
        elif check.url:
            answer = judge_text(check, fetch_url(check.url, settings.allowed_hosts, _encodings_for(check)))
        else:
            answer = _look_at_file(check, settings)
    except Unreadable as error:
        return Gap.of(error)
    if isinstance(answer, Gap):
        return answer
    holds, detail = answer
    if check.op == "!=" and check.value is None:  # With a value, the comparison has already applied it.
        holds = not holds
    if not holds and check.timing == "by_deadline" and now < row.resolves_by:
        return Gap(None, "the check to hold, or else its deadline")
    could_have_changed = check.timing == "at_deadline" or (holds and check.timing == "by_deadline")
    if could_have_changed and not check.metric and now > row.resolves_by + OUTAGE_GRACE:
        return Gap(OTHER, "other evidence, as the check ran too long after the deadline to tell how things stood then")
    place = str(check.metric or check.url or check.path)
    return [Observation(place, CHECK, YES if holds else NO, clean(detail), now, pointer=place)]


def _measure(store: Store, check: Check, row: HypothesisRow, *, now: datetime) -> _Answer:
    metric, compare = str(check.metric), OPERATORS[check.op]
    with store.read() as connection:
        values = values_between(connection, row.namespace, metric, row.formed_at, row.resolves_by)
        if not values and not is_known_metric(connection, row.namespace, metric):
            return Gap(INFRA_MISSING, f"a measurement of '{metric}', which has never been published")
    # "No incident this week" is shown by there being none, once the week is over.
    adds_up_to_nothing = check.aggregate in ("count", "sum") and check.min_samples == 1 and now >= row.resolves_by
    if len(values) < check.min_samples and not adds_up_to_nothing:
        so_far = f"the check needs {check.min_samples} since the hypothesis was formed, and has {len(values)}"
        return Gap(SESSION_EMPTY, f"more measurements of '{metric}': {so_far}")
    value, what = _AGGREGATES[check.aggregate](values), f"the {check.aggregate}"
    if check.timing == "by_deadline" and check.aggregate == "last" and not compare(value, check.value):
        value, what = next(((it, "one") for it in values if compare(it, check.value)), (value, what))
    detail = f"{what} of {len(values)} measured is {value:.12g}, against {check.op} {check.value:.12g}"
    return compare(value, check.value), detail


def _look_at_file(check: Check, settings: Settings) -> _Answer:
    path = allowed_path(str(check.path), settings.allowed_roots)
    if check.json_path or check.contains or check.pattern:
        return judge_text(check, read_file(path, _encodings_for(check)))
    try:
        exists = path.exists()
    except OSError as error:
        raise Unreadable(f"{check.path} cannot be looked at ({error.strerror})") from None
    if not exists and not any(
        path.is_relative_to(root) for root in map(realpath, filter(isdir, settings.allowed_roots))
    ):
        raise SourceDown(f"the allowed root of {check.path} is missing")
    return exists == check.exists, "it exists" if exists else "it does not exist"


def _encodings_for(check: Check) -> Sequence[str]:
    """Leave out Windows-1252 where it lacks a letter that is sought: another code page would be misread as a NO."""
    letters = "".join(filter(str.isalpha, f"{check.contains}{check.pattern}{check.value}"))
    return UNICODE_OR_WINDOWS if len(letters.encode(WINDOWS_1252, "ignore")) == len(letters) else UNICODE


def judge_text(check: Check, text: str) -> _Answer:
    """Tell whether a text passes a check's `contains`, `pattern` or `json_path`, and what was found."""
    if check.json_path is None:
        holds = linear_matcher(check.pattern).isinstance_python(text) if check.pattern else str(check.contains) in text
        return holds, f"it {'holds' if holds else 'does not hold'} {check.pattern or check.contains!r}"
    try:
        value = json.loads(text)
        for quoted, plain in _PATH_STEP.findall(check.json_path.removeprefix("$")):
            value = value[int(plain)] if isinstance(value, list) else value[quoted or plain]
        found = _comparable(value, like=check.value)
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
        return Gap(
            SCHEMA_MISSING, f"a JSON value at {check.json_path} that can be compared with {json.dumps(check.value)}"
        )
    detail = f"{check.json_path} is {snippet(json.dumps(value))}, against {check.op} {json.dumps(check.value)}"
    return OPERATORS[check.op](found, check.value), detail


def _comparable(value: Any, *, like: Any) -> Any:
    """Convert a JSON value to the type of `like`, or raise. Another kind, null included, is a gap and not a NO."""
    if value is None or isinstance(value, list | dict) or isinstance(value, bool) != isinstance(like, bool):
        raise TypeError
    if isinstance(like, str) and not isinstance(value, str):
        return like if float(like) == value else str(value)
    if isinstance(like, float) and not math.isfinite(float(value)):
        raise ValueError
    return type(like)(value)
