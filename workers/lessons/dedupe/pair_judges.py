"""Give verdicts on pairs of lessons, by local entailment or by the language model."""

from collections.abc import Sequence
from typing import NamedTuple

from workers.judgement.entailment import Entailer, Relation
from workers.judgement.language import is_english
from workers.judgement.negation import is_plain_negation
from workers.judgement.prompting import Prompt, as_json, prompt_file, verdicts_schema
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import shorten
from workers.judgement.words import share_particulars
from workers.lessons.dedupe.comparison import PairVerdict, compare, is_incident

PAIRS_PER_PROMPT = 20
_MAX_TEXT_LENGTH = 600
_SCHEMA = verdicts_schema({"pair": {"type": "integer"}, "verdict": {"enum": list(PairVerdict)}})


class Pair(NamedTuple):
    """The texts of two lessons, and the cosine between their vectors."""

    a: str
    b: str
    cosine: float


def judge_locally(pair: Pair, entailer: Entailer | None) -> PairVerdict:
    """Judge a pair by local entailment. With no such model, only what the wording alone proves is found."""
    if not (is_english(pair.a) and is_english(pair.b)):  # Neither the model nor the word rules can read it.
        return PairVerdict.CONTRADICTION if is_plain_negation(pair.a, pair.b) else PairVerdict.DISTINCT
    return compare(
        pair.a, pair.b, cosine=pair.cosine, relate=entailer.relate if entailer else lambda *_: Relation(0, 0)
    )


def pairs_prompt(pairs: Sequence[Pair]) -> Prompt:
    """Build the prompt that asks the language model for a verdict on each pair."""
    numbered = [
        {"pair": number, "a": shorten(pair.a, _MAX_TEXT_LENGTH), "b": shorten(pair.b, _MAX_TEXT_LENGTH)}
        for number, pair in enumerate(pairs, 1)
    ]
    return Prompt(prompt_file("pairs.md"), as_json(numbered), _SCHEMA)


def read_verdicts(reply: str, pairs: Sequence[Pair]) -> list[PairVerdict]:
    """Return a reply's verdict for each pair, or raise `UnusableReply`. One that the wording rules out is distinct."""
    try:
        given = find_object(reply, with_any_of=["verdicts"])["verdicts"]
        by_number = {int(it["pair"]): PairVerdict(it["verdict"].strip().lower()) for it in given}
        verdicts = [by_number[number] for number in range(1, len(pairs) + 1)]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise UnusableReply(
            f"it needs a verdict of {', '.join(PairVerdict)} for each of the {len(pairs)} pairs"
        ) from None
    return [
        verdict if _may_be(verdict, pair) else PairVerdict.DISTINCT
        for pair, verdict in zip(pairs, verdicts, strict=True)
    ]


def _may_be(verdict: PairVerdict, pair: Pair) -> bool:
    """Whether a pair's wording allows a verdict. These rules hold whoever judges."""
    if verdict is PairVerdict.CONTRADICTION:
        return not (is_incident(pair.a) or is_incident(pair.b))
    return share_particulars(pair.a, pair.b)
