"""Give verdicts on pairs of lessons, by local entailment or by the language model."""

from collections.abc import Sequence

from workers.judgement.entailment import Entailer
from workers.judgement.language import is_english
from workers.judgement.negation import is_plain_negation
from workers.judgement.prompting import Prompt, as_json, prompt_file, verdicts_schema
from workers.judgement.replies import UnusableReply, find_object
from workers.judgement.sentences import shorten
from workers.lessons.dedupe.comparison import DISTINCT, Pair, PairFinding, PairVerdict, compare, may_be

PAIRS_PER_PROMPT = 20
_MAX_TEXT_LENGTH = 600
_SCHEMA = verdicts_schema({"pair": {"type": "integer"}, "verdict": {"enum": list(PairVerdict)}})


def judge_locally(pair: Pair, entailer: Entailer | None) -> PairFinding:
    """Judge a pair by local entailment. With no such model, only what the wording alone proves is found."""
    if not (is_english(pair.a) and is_english(pair.b)):  # Neither the model nor the classifier can read it.
        return PairFinding(PairVerdict.CONTRADICTION) if is_plain_negation(pair.a, pair.b) else DISTINCT
    return compare(pair, entailer.read if entailer else None)


def pairs_prompt(pairs: Sequence[Pair]) -> Prompt:
    """Build the prompt that asks the language model for a verdict on each pair."""
    numbered = [
        {"pair": number, "a": shorten(pair.a, _MAX_TEXT_LENGTH), "b": shorten(pair.b, _MAX_TEXT_LENGTH)}
        for number, pair in enumerate(pairs, 1)
    ]
    # What is cut from a lesson may be all that tells it from the other.
    return Prompt(prompt_file("pairs.md"), as_json(numbered), _SCHEMA, may_be_cut=False)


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
        verdict if may_be(verdict, pair) else PairVerdict.DISTINCT
        for pair, verdict in zip(pairs, verdicts, strict=True)
    ]
