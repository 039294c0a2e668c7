"""Read a file of forecasts, with the rules that need to see all of its rows."""

import json
import re
from collections import Counter
from itertools import islice
from typing import Any

from hotwash.envelope import LEFT_OUT, MAX_WARNINGS, warnings_about
from hotwash.errors import InvalidMessage
from hotwash.fields import fold
from hotwash.json_input import MAX_MESSAGE_BYTES, MAX_MESSAGES_IN_A_REQUEST
from workers.hypotheses.imports.csv_rows import read_rows
from workers.hypotheses.imports.forecast_rows import content_id, names_of, read_forecast
from workers.hypotheses.imports.site_exports import CHANCE_COLUMNS, CLAIM_COLUMNS, DATE_COLUMNS, in_our_fields

# What is left for forecasts, once the commas between them are allowed for.
MAX_REQUEST_BYTES = MAX_MESSAGE_BYTES - 4 * MAX_MESSAGES_IN_A_REQUEST
_DATES = ("formed_at", "at", "resolved_at", "resolves_by", "resolves_no_earlier_than")
_CONFIDENCE, _ID = names_of("confidence"), names_of("hypothesis_id")
_WHOLE_WITH_A_POINT = re.compile(r"\d+\.0")
_WHOLE_PERCENT = re.compile(r"(?:[2-9]|[1-9]\d|100)(?:\.\d+)?")
_ONE = re.compile(r"1(?:\.0+)?")
Numbered = tuple[int, dict[str, Any]]


def read_forecast_file(
    data: bytes, warnings: Counter[str], *, agent: str, namespace: str
) -> tuple[list[Numbered], list[dict[str, Any]]]:
    """Return a file's forecasts as JSON with their lines, and its rejected rows. Warnings are added to `warnings`.

    The oldest forecast comes first, as each is calibrated by those before it.
    """
    rows = read_rows(
        data,
        required=[[*names_of("claim"), *CLAIM_COLUMNS], [*names_of("confidence"), *CHANCE_COLUMNS]],
        numbers=[*names_of("confidence", "impact"), *CHANCE_COLUMNS],
        dates=[*names_of(*_DATES), *DATE_COLUMNS],
        warn=lambda text: warnings.update([text]),
    )
    rows = in_our_fields(rows, warn=lambda text: warnings.update([text]))
    _restore_whole_ids([row.fields for row in rows if isinstance(row.fields, dict)])
    has_percentages = any(_WHOLE_PERCENT.fullmatch(_confidence(row.fields)) for row in rows)
    dated, rejected, alike = [], [], Counter[str]()
    for row in rows:
        try:
            if row.error:
                raise InvalidMessage(row.error)
            if has_percentages and _ONE.fullmatch(_confidence(row.fields)):
                raise InvalidMessage("confidence: 1 could mean 1% here, as other rows are over 1; write 100% or 1%")
            forecast = read_forecast(row.fields, agent=agent, namespace=namespace)
            if not forecast.hypothesis_id:  # The same forecast may truly have been made twice.
                alike[name := content_id(forecast)] += 1
                forecast.hypothesis_id = name if alike[name] == 1 else f"{name}-{alike[name]}"
            fields = forecast.model_dump(mode="json", exclude_defaults=True, exclude=set(forecast.model_extra or ()))
            if len(json.dumps(fields)) > MAX_REQUEST_BYTES:
                raise InvalidMessage("it is over the size limit of 1 MiB")
        except InvalidMessage as error:
            rejected.append({"line": row.line, "error": str(error)})
            continue
        warnings.update(islice(warnings_about(forecast, fate=LEFT_OUT), MAX_WARNINGS))
        dated.append((forecast.formed_at.timestamp() if forecast.formed_at else float("inf"), row.line, fields))
    return [(line, fields) for _, line, fields in sorted(dated)], rejected


def _restore_whole_ids(rows: list[dict[str, Any]]) -> None:
    """Turn ids such as 101.0, as a data frame writes them, back into 101. If any id is not so, all stay."""
    ids = [(row, name) for row in rows for name, value in row.items() if value and fold(name) in _ID]
    if all(_WHOLE_WITH_A_POINT.fullmatch(str(row[name])) for row, name in ids):
        for row, name in ids:
            row[name] = str(row[name]).removesuffix(".0")


def _confidence(fields: Any) -> str:
    named = fields.items() if isinstance(fields, dict) else ()
    return next((str(value) for name, value in named if fold(name) in _CONFIDENCE), "")
