"""Take in forecasts that were made elsewhere. Resolved ones count in the report at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import insert, select

from hotwash.envelope import LEFT_OUT, warnings_about
from hotwash.errors import InvalidMessage
from workers.agents.profiles import register
from workers.hypotheses.create.record import new_row
from workers.hypotheses.imports.forecast_rows import Forecast, content_id, read_forecast
from workers.hypotheses.queries import by_name
from workers.hypotheses.resolve.outcomes import Closer
from workers.hypotheses.resolve.triggers import note_first_confirmed
from workers.hypotheses.responses import Imported, Rejection
from workers.hypotheses.rows import HypothesisRow
from workers.hypotheses.rules import scoring
from workers.hypotheses.rules.calibration import Moment, calibrate_in_turn
from workers.hypotheses.rules.stages import CONFIRMED, SCORED, Stage
from workers.hypotheses.rules.tally import NO, YES, Observation, Tally
from workers.hypotheses.tables import hypotheses
from workers.hypotheses.transitions import amend
from workers.judgement.meaning import Meaning
from workers.knowledge.records import add_outcomes
from workers.store.transactions import Change


def read_forecasts(given: Sequence[object], *, agent: str, namespace: str) -> tuple[dict[int, Forecast], Imported]:
    """Validate forecasts. Return the good ones by line, and a result with the rejections and warnings."""
    forecasts, unread = {}, Imported()
    for line, fields in enumerate(given, 1):
        try:
            forecasts[line] = read_forecast(fields, agent=agent, namespace=namespace)
        except InvalidMessage as error:
            unread.rejected.append(Rejection(line=line, error=str(error)))
    warnings = (warning for it in forecasts.values() for warning in warnings_about(it, fate=LEFT_OUT))
    unread.warnings = list(dict.fromkeys(warnings))
    return forecasts, unread


def import_forecasts(change: Change, forecasts: Mapping[int, Forecast], *, learn: bool) -> Imported:
    """Store new forecasts, given by line, and resolve the known ones that now have an outcome."""
    names = {line: it.hypothesis_id or content_id(it) for line, it in forecasts.items()}
    known = by_name(change.connection, change.namespace, names.values())
    result, closer, new, seen = Imported(), Closer(change), defaultdict(list), set()
    for line, forecast in forecasts.items():
        same = known.get(name := names[line])
        if problem := "another line has the same id" if name in seen else same and _conflict(same, forecast):
            result.rejected.append(Rejection(line=line, error=f"{name}: {problem}"))
        elif same is None:
            new[forecast.agent].append(
                _as_row(change, forecast.model_copy(update={"hypothesis_id": name}), learn=learn)
            )
            result.imported += 1
        elif forecast.outcome in SCORED and same.outcome is None:
            verdict, at = YES if forecast.outcome == CONFIRMED else NO, forecast.resolved_at or change.now
            closer.resolve(same, Tally([Observation("import", "import", verdict, "", at)], verdict), learn=learn)
            result.resolved += 1
        else:
            result.unchanged += 1
            if learn and same.stage == Stage.RESOLVED and not same.reflected_at:
                amend(change, same, awaits_learning=True)
        seen.add(name)
    closer.finish()
    for agent, rows in new.items():
        _store(change, agent, rows)
    if any(row["resolves_by"] < change.now and not row["outcome"] for rows in new.values() for row in rows):
        result.warnings.append(
            "some rows have no outcome and are past their deadline, so they will be archived; "
            "give them a later resolves_by"
        )
    return result


def _conflict(row: HypothesisRow, forecast: Forecast) -> str | None:
    """Say why a forecast cannot be the stored one with its id, or return None where it can."""
    if (row.claim.split(), row.stated_confidence) != (forecast.claim.split(), forecast.confidence):
        return "that id already has another claim or confidence, and a forecast is never rewritten"
    if row.outcome and forecast.outcome and row.outcome != forecast.outcome:
        return f"it is already {row.outcome}" + (
            "" if row.outcome in SCORED else "; to count it anew, give the row a new id"
        )
    return None


def _as_row(change: Change, forecast: Forecast, *, learn: bool) -> dict[str, Any]:
    formed_at = forecast.formed_at or forecast.resolved_at or change.now
    row = new_row(change, forecast, Meaning(forecast.claim), formed_at=formed_at)
    row |= {"outcome": forecast.outcome, "outcome_at": None, "surprise": None, "outcome_detail": None}
    if forecast.outcome:
        closed = Stage.RESOLVED if forecast.outcome in SCORED else Stage.ARCHIVED
        stage = Stage.MICRO if row["stage"] is Stage.MICRO else closed
        row |= {"stage": stage, "waits_for": None, "outcome_detail": "It was imported with this outcome."}
    if forecast.outcome in SCORED:
        row["outcome_at"] = max(formed_at, forecast.resolved_at or formed_at)
        row["surprise"] = scoring.surprise(confidence=forecast.confidence, outcome=str(forecast.outcome))
        row["awaits_learning"] = learn and row["stage"] is Stage.RESOLVED
    return row


def _store(change: Change, agent: str, rows: Sequence[dict[str, Any]]) -> None:
    """Insert one agent's new rows, each calibrated by the outcomes before it, and add them to its record."""
    earlier = select(*hypotheses.c["id", "outcome_at", "confidence", "outcome"]).filter_by(
        namespace=change.namespace, agent=agent, stage=Stage.RESOLVED
    )
    outcomes = [
        (Moment(at, number), confidence, outcome == CONFIRMED)
        for number, at, confidence, outcome in change.connection.execute(earlier)
    ]
    numbered = list(enumerate(rows, 1 + max((moment.id for moment, _, _ in outcomes), default=0)))
    resolved = [(number, row) for number, row in numbered if row["stage"] is Stage.RESOLVED]
    outcomes += [
        (Moment(row["outcome_at"], number), row["confidence"], row["outcome"] == CONFIRMED) for number, row in resolved
    ]
    calibrated = calibrate_in_turn(
        [(Moment(row["formed_at"], number), row["confidence"]) for number, row in numbered], outcomes
    )
    change.connection.execute(
        insert(hypotheses),
        [{**row, "calibrated_confidence": round(it, 4)} for row, it in zip(rows, calibrated.tolist(), strict=True)],
    )
    register(change, agent)
    for category in sorted({row["category"] for _, row in resolved if row["outcome"] == CONFIRMED}):
        note_first_confirmed(change, agent, category)
    hits = [
        (row["category"], scoring.is_hit(confidence=row["confidence"], outcome=row["outcome"])) for _, row in resolved
    ]
    add_outcomes(change, agent, hits)
