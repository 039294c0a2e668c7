"""`hotwash hypotheses import`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import typer

from hotwash.envelope import MAX_WARNINGS, warnings_about
from hotwash.errors import InvalidMessage
from hotwash.fields import fold
from hotwash.json_input import MAX_MESSAGE_BYTES, MAX_MESSAGES_IN_A_REQUEST
from workers.hypotheses.forecast_rows import content_id, names_of, read_forecast
from workers.interfaces.cli.options import Agent, Json, Namespace, Service, setting
from workers.interfaces.cli.publish import open_input, print_rejected
from workers.interfaces.cli.table_files import read_rows
from workers.interfaces.cli.terminal import print_json, say, warn
from workers.wording import counted

_ROOM = MAX_MESSAGE_BYTES - 4 * MAX_MESSAGES_IN_A_REQUEST
_DATES = ("formed_at", "at", "resolved_at", "resolves_by", "resolves_no_earlier_than")
_CONFIDENCE, _ID = names_of("confidence"), names_of("hypothesis_id")
_WHOLE_WITH_A_POINT = re.compile(r"\d+\.0")
_WHOLE_PERCENT = re.compile(r"(?:[2-9]|[1-9]\d|100)(?:\.\d+)?")
_ONE = re.compile(r"1(?:\.0+)?")

Numbered = tuple[int, dict[str, Any]]


def import_forecasts(
    file: Annotated[str, typer.Argument(help="CSV, JSON or JSON Lines; - for standard input.")],
    learn: Annotated[bool, typer.Option("--learn", help="Make lessons of the resolved ones too.")] = False,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Import forecasts. Each needs a claim and a confidence. Importing a file again adds nothing."""
    agent = setting("agent", agent)
    service, warnings = Service(namespace, agent=agent), Counter[str]()
    with open_input(file) as source:
        forecasts, rejected = _read(source.read(), warnings, agent=agent, namespace=service.namespace)
    totals = Counter(imported=0, resolved=0, unchanged=0)
    for lines, fields in (zip(*request, strict=True) for request in _requests(forecasts)):
        result = service.post("hypotheses/import", forecasts=fields, learn=learn)
        totals.update({name: result[name] for name in totals})
        warnings.update(result["warnings"])
        rejected += [{**it, "line": lines[it["line"] - 1]} for it in result["rejected"]]
    rejected.sort(key=lambda it: it["line"])
    for warning in [*warnings, *([] if forecasts or rejected else ["the input holds no forecasts"])][:20]:
        warn(warning)
    if as_json:
        print_json({**totals, "rejected": rejected, "warnings": list(warnings)})
    else:
        print_rejected(rejected)
        others = {"resolved": totals["resolved"], "already here": totals["unchanged"], "rejected": len(rejected)}
        rest = "".join(f"; {number:,} {what}" for what, number in others.items() if number)
        say(f"Imported {counted(totals['imported'], 'forecast')}{rest}.")
    if rejected:
        raise typer.Exit(1)


def _read(
    data: bytes, warnings: Counter[str], *, agent: str, namespace: str
) -> tuple[list[Numbered], list[dict[str, Any]]]:
    """The oldest first, as each is calibrated by those before it."""
    rows = read_rows(
        data,
        required=[names_of("claim"), names_of("confidence")],
        numbers=names_of("confidence", "impact"),
        dates=names_of(*_DATES),
        warn=lambda text: warnings.update([text]),
    )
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
            if len(json.dumps(fields)) > _ROOM:
                raise InvalidMessage("it is over the size limit of 1 MiB")
        except InvalidMessage as error:
            rejected.append({"line": row.line, "error": str(error)})
            continue
        unknown = islice(warnings_about(forecast), MAX_WARNINGS)
        warnings.update(it.replace("was kept but has no effect", "was left out") for it in unknown)
        dated.append((forecast.formed_at.timestamp() if forecast.formed_at else float("inf"), row.line, fields))
    return [(line, fields) for _, line, fields in sorted(dated)], rejected


def _restore_whole_ids(rows: list[dict[str, Any]]) -> None:
    """A data frame writes 101 as 101.0. Where another id shows that they are text, all stay as they are."""
    ids = [(row, name) for row in rows for name, value in row.items() if value and fold(name) in _ID]
    if all(_WHOLE_WITH_A_POINT.fullmatch(str(row[name])) for row, name in ids):
        for row, name in ids:
            row[name] = str(row[name]).removesuffix(".0")


def _confidence(fields: Any) -> str:
    named = fields.items() if isinstance(fields, dict) else ()
    return next((str(value) for name, value in named if fold(name) in _CONFIDENCE), "")


def _requests(forecasts: list[Numbered]) -> Iterator[list[Numbered]]:
    request: list[Numbered] = []
    size = 0
    for forecast in forecasts:
        length = len(json.dumps(forecast[1]))
        if len(request) == MAX_MESSAGES_IN_A_REQUEST or size + length > _ROOM:
            yield request
            request, size = [], 0
        request.append(forecast)
        size += length
    if request:
        yield request
