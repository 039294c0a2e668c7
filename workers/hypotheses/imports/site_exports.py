"""Turn the exports of Fatebook and PredictionBook into our own fields."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from hotwash.fields import fold
from workers.hypotheses.imports.csv_rows import TableRow
from workers.judgement.words import digest

_FATEBOOK_CHANCE, _PREDICTIONBOOK_CHANCE = fold("Forecast (scale = 0-1)"), "meanconfidence"
CLAIM_COLUMNS = ("questiontitle", "descriptionwithgroup")
CHANCE_COLUMNS = (_FATEBOOK_CHANCE, _PREDICTIONBOOK_CHANCE)
DATE_COLUMNS = ("forecastcreatedat", "questionresolveby", "questionresolvedat", "deadline", "lastjudgementat")
# Fatebook leaves the leading zero out of seconds, and a spreadsheet out of hours.
_ONE_DIGIT_IN_A_TIME = re.compile(r"(?<=:)\d(?!\d)|(?<= )\d(?=:)")
Fields = dict[str, Any]


def in_our_fields(rows: Sequence[TableRow], *, warn: Callable[[str], None]) -> list[TableRow]:
    """Translate each row that comes from one of the sites, and leave the others as they are."""
    folded = [
        {fold(name): value for name, value in it.fields.items()} if isinstance(it.fields, dict) else {} for it in rows
    ]
    forecasters = {it.get("forecastcreatedby") for it in folded if _FATEBOOK_CHANCE in it}
    if len(forecasters) > 1:
        warn("the file holds several people's forecasts, so each is imported as an agent of that name")

    def translated(row: TableRow, given: Fields) -> TableRow:
        if _FATEBOOK_CHANCE in given:
            return row._replace(fields=_from_fatebook(given, names_its_agent=len(forecasters) > 1))
        if _PREDICTIONBOOK_CHANCE in given and "confidence" not in given:
            warn("PredictionBook exports the mean of everyone's confidence in a prediction, and that is what counts")
            return row._replace(fields=_from_predictionbook(given))
        return row

    return [translated(row, given) for row, given in zip(rows, folded, strict=True)]


def _time(value: object) -> object:
    return _ONE_DIGIT_IN_A_TIME.sub(r"0\g<0>", value) if isinstance(value, str) else value


def _from_fatebook(given: Fields, *, names_its_agent: bool) -> Fields:
    """Read one forecast. A question has a row for each option, each forecaster and each change of mind."""
    title, option = given.get("questiontitle"), given.get("multiplechoiceoption")
    claim, formed_at = f"{title} ({option})" if title and option else title, _time(given.get("forecastcreatedat"))
    forecaster, resolution = given.get("forecastcreatedby"), given.get("resolution") or given.get("questionresolution")
    identity = map(str, (forecaster, claim, formed_at, given[_FATEBOOK_CHANCE]))
    return {
        "hypothesis_id": f"fatebook-{digest(*identity)[:16]}",
        "agent": forecaster if names_its_agent else None,
        "claim": claim,
        "confidence": given[_FATEBOOK_CHANCE],
        "outcome": "unresolvable" if fold(str(resolution)) == "ambiguous" else resolution,
        "formed_at": formed_at,
        "resolves_by": _time(given.get("questionresolveby")),
        "resolved_at": _time(given.get("resolvedat") or given.get("questionresolvedat")),
        "reasoning": given.get("questionnotes"),
        "resolution_criteria": "The question's resolution on Fatebook",
    }


def _from_predictionbook(given: Fields) -> Fields:
    """Read one prediction. Its confidence is a percentage with no sign."""
    percent, name = given[_PREDICTIONBOOK_CHANCE], given.get("id")
    return {
        "hypothesis_id": name and f"predictionbook-{str(name).removesuffix('.0')}",
        "claim": given.get("descriptionwithgroup") or given.get("description"),
        "confidence": None if percent in (None, "") else f"{str(percent).rstrip('% ')}%",
        "outcome": "unresolvable" if fold(str(given.get("withdrawn"))) == "true" else given.get("outcome"),
        "formed_at": _time(given.get("createdat")),
        "resolves_by": _time(given.get("deadline")),
        "resolved_at": _time(given.get("lastjudgementat")),
        "resolution_criteria": "The prediction's judgement on PredictionBook",
    }
