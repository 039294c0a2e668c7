"""`hotwash hypotheses import`: send a file of forecasts to the service."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

from hotwash.json_input import MAX_MESSAGES_IN_A_REQUEST
from workers.hypotheses.imports.forecast_files import MAX_REQUEST_BYTES, Numbered, read_forecast_file
from workers.hypotheses.responses import Imported
from workers.interfaces.cli.options import Agent, Json, Namespace, Service, setting
from workers.interfaces.cli.publish import RejectedLine, open_input, print_rejected
from workers.interfaces.cli.terminal import print_json, say, warn
from workers.wording import counted


def import_forecasts(
    file: Annotated[str, typer.Argument(help="A CSV, JSON or JSON Lines file, or - for standard input.")],
    learn: Annotated[bool, typer.Option("--learn", help="Also draw lessons from those with an outcome.")] = False,
    namespace: Namespace = None,
    agent: Agent = None,
    as_json: Json = False,
) -> None:
    """Import forecasts. Each needs a claim and a confidence. Importing a file again adds nothing."""
    agent = setting("agent", agent)
    service, warnings = Service(namespace, agent=agent), Counter[str]()
    with open_input(file) as source:
        forecasts, unread = read_forecast_file(source.read(), warnings, agent=agent, namespace=service.namespace)
    rejected = [RejectedLine(**it) for it in unread]
    totals = Counter(imported=0, resolved=0, unchanged=0)
    for lines, fields in (zip(*request, strict=True) for request in _requests(forecasts)):
        result = service.post(Imported, "hypotheses/import", forecasts=fields, learn=learn).value
        totals.update(imported=result.imported, resolved=result.resolved, unchanged=result.unchanged)
        warnings.update(result.warnings)
        # The service counts lines within the request.
        rejected += [RejectedLine(lines[it.line - 1], it.error) for it in result.rejected]
    rejected.sort(key=lambda it: it.line)
    for warning in [*warnings, *([] if forecasts or rejected else ["the input holds no forecasts"])][:20]:
        warn(warning)
    if as_json:
        print_json({**totals, "rejected": [it._asdict() for it in rejected], "warnings": list(warnings)})
    else:
        print_rejected(rejected)
        others = {
            "known and now resolved": totals["resolved"],
            "already here": totals["unchanged"],
            "rejected": len(rejected),
        }
        rest = "".join(f"; {number:,} {what}" for what, number in others.items() if number)
        say(f"Imported {counted(totals['imported'], 'forecast')}{rest}.")
    if rejected:
        raise typer.Exit(1)


def _requests(forecasts: list[Numbered]) -> Iterator[list[Numbered]]:
    request: list[Numbered] = []
    size = 0
    for forecast in forecasts:
        length = len(json.dumps(forecast[1]))
        if len(request) == MAX_MESSAGES_IN_A_REQUEST or size + length > MAX_REQUEST_BYTES:
            yield request
            request, size = [], 0
        request.append(forecast)
        size += length
    if request:
        yield request
