"""Score the judging of lesson pairs against labels, for the local models or a language model of your own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from hotwash.errors import HotwashError, InvalidMessage
from hotwash.json_input import parse_json
from hotwash.redaction import redact
from workers.json_files import read_records
from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import entailment_model
from workers.judgement.llm.causes import ModelDown, RequestRejected
from workers.judgement.llm.client import language_model
from workers.judgement.model_reach import standard_cosine
from workers.judgement.replies import UnusableReply
from workers.lessons.dedupe.comparison import DISTINCT, NEIGHBOUR_COSINE, Pair, PairFinding, PairVerdict
from workers.lessons.dedupe.pair_judges import PAIRS_PER_PROMPT, judge_locally, pairs_prompt, read_verdicts
from workers.settings import Settings

_Counts = Counter[tuple[PairVerdict, PairVerdict]]


class Scores(BaseModel):
    """How well a judge's verdicts on pairs of lessons match their labels."""

    judge: str
    pairs: int
    macro_f1: float
    """Over the labels that the file has."""
    plain_macro_f1: float
    """The same, where a verdict that is not plain enough to hide a lesson counts as distinct."""
    distinct_hidden: int
    distinct_hidden_rate: float
    """The share of the distinct pairs in which a lesson would be merged or contested."""
    false_merges: int
    false_merge_rate: float
    """Of the pairs that are not duplicates."""
    false_contradictions: int
    false_contradiction_rate: float
    confusion: dict[str, dict[str, int]]
    """By label, then by verdict."""


def read_pairs(file: Path) -> tuple[list[tuple[str, str]], list[PairVerdict]]:
    """Return a file's pairs of lessons, and their labels. A pair with no label is distinct."""
    texts, labels = [], []
    with file.open("rb") as source:
        for record in read_records(source):
            try:
                row = {key.lower(): value for key, value in parse_json(record.text).items()}
                texts.append((row["a"].strip(), row["b"].strip()))
                labels.append(PairVerdict(row.get("label", "distinct").strip().lower()))
            except (InvalidMessage, AttributeError, KeyError, ValueError):
                problem = record.error or f"it needs the texts a and b, and a label of {', '.join(PairVerdict)}"
                raise HotwashError(f"{file}, line {record.line}: {problem}.") from None
    if not texts:
        raise HotwashError(f"{file} holds no pairs.")
    return texts, labels


def score(labels: Sequence[PairVerdict], findings: Sequence[PairFinding], *, judge: str) -> Scores:
    """Score findings against their labels. Only a plain duplicate is a merge."""
    counts = Counter(zip(labels, (it.verdict for it in findings), strict=True))
    plain = Counter(zip(labels, (it.verdict if it.is_plain else PairVerdict.DISTINCT for it in findings), strict=True))
    distinct = labels.count(PairVerdict.DISTINCT)
    hidden = distinct - plain[PairVerdict.DISTINCT, PairVerdict.DISTINCT]

    def macro_f1(counted: _Counts) -> float:
        f1 = [2 * counted[it, it] / (labels.count(it) + _given(counted, it)) for it in PairVerdict if it in labels]
        return round(sum(f1) / len(f1), 4)

    def wrongly(counted: _Counts, verdict: PairVerdict) -> tuple[int, float]:
        count = _given(counted, verdict) - counted[verdict, verdict]
        return count, round(count / max(len(labels) - labels.count(verdict), 1), 4)

    merges, merge_rate = wrongly(plain, PairVerdict.DUPLICATE)
    conflicts, conflict_rate = wrongly(counts, PairVerdict.CONTRADICTION)
    return Scores(
        judge=judge,
        pairs=len(labels),
        macro_f1=macro_f1(counts),
        plain_macro_f1=macro_f1(plain),
        distinct_hidden=hidden,
        distinct_hidden_rate=round(hidden / max(distinct, 1), 4),
        false_merges=merges,
        false_merge_rate=merge_rate,
        false_contradictions=conflicts,
        false_contradiction_rate=conflict_rate,
        confusion={label: {verdict: counts[label, verdict] for verdict in PairVerdict} for label in PairVerdict},
    )


def _given(counted: _Counts, verdict: PairVerdict) -> int:
    return sum(counted[label, verdict] for label in PairVerdict)


def judge_all(texts: Sequence[tuple[str, str]], settings: Settings) -> Iterator[PairFinding]:
    """Yield a finding for each pair, as the service would give it. A pair too far apart for neighbours is distinct."""
    embeddings, entailment = embedding_model(settings.embedding_model), entailment_model(settings.entailment_model)
    embedder = embeddings.get()
    entailer = None if settings.llm else entailment.get()
    for model, loaded in ((embeddings, embedder), (entailment, entailer or settings.llm or entailment.is_off)):
        if not loaded:
            raise HotwashError(f"The evaluation needs {model.source}, and {model.problem}.")
    assert embedder is not None
    cosines = (standard_cosine(embedder.fingerprint, float(embedder.embed(a) @ embedder.embed(b))) for a, b in texts)
    pairs = [Pair(redact(a), redact(b), cosine) for (a, b), cosine in zip(texts, cosines, strict=True)]
    for start in range(0, len(pairs), PAIRS_PER_PROMPT):
        some = pairs[start : start + PAIRS_PER_PROMPT]
        findings = _by_model(some, settings) if settings.llm else [judge_locally(pair, entailer) for pair in some]
        yield from (
            it if pair.cosine >= NEIGHBOUR_COSINE else DISTINCT for pair, it in zip(some, findings, strict=True)
        )


def _by_model(pairs: Sequence[Pair], settings: Settings) -> list[PairFinding]:
    try:
        reply = language_model(settings).request(pairs_prompt(pairs))
        return [PairFinding(it) for it in read_verdicts(reply, pairs)]
    except (ModelDown, RequestRejected, UnusableReply) as error:
        raise HotwashError(f"{settings.llm} gave no usable verdicts: {redact(str(error))}.") from None
