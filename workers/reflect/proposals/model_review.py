"""Ask the language model to refine candidates that the rules have passed: consequence, wording and tier."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ValidationError

from hotwash.fields import choice
from workers.judgement.prompting import Prompt, as_json, prompt_file, verdicts_schema
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import shorten
from workers.judgement.words import is_placeholder
from workers.lessons.extract.quarantine import addresses_the_model
from workers.reflect.candidates import MAX_TITLE_LENGTH, Candidate, is_critical
from workers.reflect.reasons import NOT_ACTIONABLE, WEAK_CONSEQUENCE
from workers.reflect.responses import Tier

_VERDICTS = ("accept", WEAK_CONSEQUENCE, NOT_ACTIONABLE)
_LENGTHS = {"title": MAX_TITLE_LENGTH, "consequence": 400, "change": 400}
_FIELDS = {
    "candidate": {"type": "integer"},
    "verdict": {"enum": list(_VERDICTS)},
    "tier": {"enum": [1, 2, 3]},
    **{name: {"type": "string"} for name in _LENGTHS},
}
_SCHEMA = verdicts_schema(_FIELDS)


class ModelReview(BaseModel):
    """The language model's verdict on one candidate, with the tier and wording that it suggests."""

    candidate: int
    verdict: Annotated[Literal["accept", "weak-consequence", "not-actionable"], choice(*_VERDICTS)]
    tier: Annotated[Tier | None, BeforeValidator(lambda it: int(it) if it in ("1", "2", "3") else it)] = None
    title: str | None = None
    consequence: str | None = None
    change: str | None = None

    @property
    def objection(self) -> str | None:
        """The reason for which the model would suppress the candidate, or None where it accepts it."""
        return None if self.verdict == "accept" else self.verdict


def judge_prompt(held: Sequence[Candidate]) -> Prompt:
    """Build the prompt that asks for a verdict on each candidate, numbered from 1."""
    shown = {"title", "tier", "problem", "consequence", "change", "evidence"}
    data = [{"candidate": number, **it.model_dump(include=shown)} for number, it in enumerate(held, 1)]
    return Prompt(prompt_file("reflect.md"), as_json(data), _SCHEMA)


def read_reviews(reply: str, count: int) -> list[ModelReview]:
    """Read one review for each of `count` candidates from a reply, in order, or raise `UnusableReply`."""
    try:
        given = map(ModelReview.model_validate, find_object(reply, with_any_of=["verdicts"])["verdicts"])
        by_number = {it.candidate: it for it in given}
        return [by_number[number] for number in range(1, count + 1)]
    except (KeyError, TypeError, ValidationError):
        raise UnusableReply(
            f"it needs a verdict of {', '.join(_VERDICTS)} and a tier of 1, 2 or 3 for each of the {count} candidates"
        ) from None


def reworded(candidate: Candidate, review: ModelReview) -> Candidate:
    """Return the candidate in the model's words, where those are safe to use.

    A change that a yes applies by itself keeps its words, so that the question says what will happen.
    """
    is_fixed = bool(candidate.routine or candidate.purpose) or candidate.is_for_operator
    words = {
        name: shorten(" ".join(text.split()), length)
        for name, length in _LENGTHS.items()
        if (text := getattr(review, name)) and not is_placeholder(text) and (name == "consequence" or not is_fixed)
    }
    if addresses_the_model(*words.values()):
        words = {}
    tier = 3 if is_critical(words.get("change", "")) else candidate.tier
    return candidate.model_copy(update={**words, "tier": tier, "judged_by": "model"})
