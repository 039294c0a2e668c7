"""Read one forecast of an import."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ValidationError, field_validator

from hotwash.envelope import describe_errors
from hotwash.errors import InvalidMessage
from hotwash.fields import Name, Time, end_of_a_bare_date, fold
from hotwash.hypotheses import Outcome
from hotwash.json_input import plain_json
from hotwash.messages import HypothesisFormed
from hotwash.redaction import redact_json
from workers.hypotheses.rules.stages import CONFIRMED, CORRECTED, EXPIRED, SCORED, UNRESOLVABLE
from workers.judgement.words import digest

_OUTCOMES = {
    **dict.fromkeys(("confirmed", "yes", "y", "true", "1", "1.0", "1,0"), CONFIRMED),
    **dict.fromkeys(("corrected", "no", "n", "false", "0", "0.0", "0,0"), CORRECTED),
    **dict.fromkeys(("open", "pending", "active", "n/a", "na", "null", "none", "nan", ""), None),
    "expired": EXPIRED,
    "unresolvable": UNRESOLVABLE,
}
_POSITIONS, _ANSWERS = ("position", "predicted", "ourhypothesis"), ("actual", "actualoutcome")
_SIDE = re.compile(r"(?i)\s*(yes|no|true|false)\s*(?:$|[,.:;(\u2014\u2013]|-\s)")
_NEGATIVE = re.compile(r"\s*-\d")


def _read_outcome(value: object) -> object:
    """Map a spelling of an outcome to ours. -1, which some sites give an annulled question, is not folded to 1."""
    return value if _NEGATIVE.match(str(value)) else _OUTCOMES.get(fold(str(value)), value)


class Forecast(HypothesisFormed):
    """One forecast of an import: a hypothesis that may already have its outcome."""

    _other_names: ClassVar = {
        **HypothesisFormed._other_names,
        **{"id": "hypothesis_id", "question": "claim", "prediction": "claim", "result": "outcome"},
        **dict.fromkeys(("date", "created_at", "formed_date"), "formed_at"),
        **dict.fromkeys(("outcome_date", "resolution_date_actual"), "resolved_at"),
        "our_confidence": "confidence",
    }

    hypothesis_id: Name = ""
    outcome: Annotated[Outcome | None, BeforeValidator(_read_outcome)] = None
    formed_at: Time | None = None
    resolved_at: Time | None = None

    @field_validator("resolves_by", mode="before")
    @classmethod
    def _ends_its_day(cls, value: object) -> object:
        return end_of_a_bare_date(value)


_FIELDS = {fold(name): name for name in Forecast.model_fields}


def _spelled_as_fields(given: dict[str, Any]) -> dict[str, Any]:
    """Respell keys as the fields that they match, so `Question` is as unknown beside `Claim` as beside `claim`."""
    renamed = {_FIELDS.get(fold(key), key): value for key, value in given.items()}
    return renamed if len(renamed) == len(given) else given


def _as_claim_of_its_position(given: dict[str, Any]) -> dict[str, Any]:
    """Read a record that asks a question, and says apart which answer was predicted and which came.

    Its confidence is in the predicted answer, so a NO becomes part of the claim, and comes true when the answer is NO.
    """
    keys = {fold(key): key for key, value in given.items() if value not in (None, "")}
    position = next((keys[it] for it in _POSITIONS if it in keys), None)
    if position is None or not (side := _SIDE.match(str(given[position]))):
        return given
    is_yes = _read_outcome(side[1]) == CONFIRMED
    fields = {key: value for key, value in given.items() if key != position}
    answers = [fields.pop(keys[it]) for it in _ANSWERS if it in keys]
    for key in (keys[it] for it in names_of("outcome") if it in keys):
        if fold(str(given[key])) not in ("confirmed", "corrected") and _read_outcome(given[key]) in SCORED:
            answers.append(fields.pop(key))  # A bare yes or no answers the question, whichever side was taken.
    if outcomes := {CONFIRMED if (_answer(it) == CONFIRMED) == is_yes else CORRECTED for it in answers}:
        stated = _read_outcome(fields.get("outcome", ""))
        if len(outcomes) > 1 or (stated and stated not in outcomes):
            raise InvalidMessage(f"its outcome does not fit its position, {side[1]}, and its actual answer")
        fields["outcome"] = outcomes.pop()
    if not is_yes and (claim := next((keys[it] for it in names_of("claim") if it in keys), None)):
        fields[claim] = f"Predicted NO: {fields[claim]}"
    return fields


def _answer(value: object) -> object:
    if (answer := _read_outcome(value)) not in SCORED:
        raise InvalidMessage(f"its actual answer must be YES or NO, and not {str(value)[:40]!r}")
    return answer


def read_forecast(given: object, *, agent: str, namespace: str) -> Forecast:
    """Validate one forecast and mask its secrets, or raise `InvalidMessage`. `agent` is for one that names none."""
    if not isinstance(given, Mapping):
        raise InvalidMessage("a forecast must be a JSON object")
    fields = _as_claim_of_its_position(_spelled_as_fields(plain_json(given)))
    ids = {key: value for key, value in fields.items() if fold(key) in ("id", "hypothesisid", "agent")}
    try:
        forecast = Forecast.model_validate(redact_json(fields) | ids)
    except ValidationError as error:
        raise InvalidMessage(describe_errors(error.errors())) from None
    if "namespace" in forecast.model_fields_set and forecast.namespace != namespace:
        raise InvalidMessage(f"it names the namespace '{forecast.namespace}', but this import is into '{namespace}'")
    forecast.agent = forecast.agent if "agent" in forecast.model_fields_set else agent
    forecast.formed_at = forecast.formed_at or forecast.at
    forecast.hypothesis_id = forecast.hypothesis_id or forecast.id or ""
    return forecast


def content_id(forecast: Forecast) -> str:
    """Make an id for a forecast from its content. The outcome is no part of it, so a later file can bring that."""
    formed_at = forecast.formed_at.isoformat() if forecast.formed_at else ""
    parts = (forecast.agent, " ".join(forecast.claim.split()), repr(forecast.confidence), forecast.category, formed_at)
    return f"imp-{digest(*parts)[:16]}"


def names_of(*fields: str) -> list[str]:
    """Return all the names that these fields go by, folded."""
    return [
        fold(name) for name in (*fields, *(other for other, name in Forecast._other_names.items() if name in fields))
    ]
