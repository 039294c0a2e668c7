"""Fit the classifier of lesson pairs on `ops/pairs/`, and print its cross-validation: `python -m ops.fit_pairs`."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import Reading, Relation, entailment_model
from workers.judgement.language import is_english
from workers.lessons.dedupe.classifier import WEIGHTS, Fitted, LabelWeights, PairEvidence, Weights
from workers.lessons.dedupe.comparison import (
    Pair,
    PairFinding,
    PairVerdict,
    by_wording,
    classify,
    evidence_on,
)
from workers.lessons.dedupe.evaluation import score
from workers.settings import Settings

EXAMPLES = Path(__file__).with_name("pairs")
_LABELS = {"=": PairVerdict.DUPLICATE, "!": PairVerdict.CONTRADICTION, "~": PairVerdict.DISTINCT}
_LOOSENESS = 0.3  # The inverse of the penalty on large weights.
_STATE_SCALE = 0.07  # The state has 20 times as many numbers as there are features, so each may count for less.


class Example(NamedTuple):
    """A labelled pair, and the first line of the group that it comes from."""

    a: str
    b: str
    label: PairVerdict
    group: str


def read_examples() -> Iterator[Example]:
    """Yield each line of a group with the group's first line, and with each rewording of that above it."""
    for file in sorted(EXAMPLES.glob("*.txt")):
        for group in file.read_text(encoding="utf-8").strip().split("\n\n"):
            first, *others = group.splitlines()
            wordings = [first]
            for line in others:
                label, text = _LABELS[line[0]], line[2:]
                yield from (Example(it, text, label, first) for it in wordings)
                if label is PairVerdict.DUPLICATE:
                    wordings.append(text)


def source_digest() -> str:
    """Return a digest of the examples and the features' names, so that a test can tell when the weights are stale."""
    names = sorted(evidence_on(Pair("", "", 0), lambda *_: Reading(Relation(0, 0)), usable_from="").features)
    return hashlib.sha256(repr([names, [(it.a, it.b, it.label.value) for it in read_examples()]]).encode()).hexdigest()


def fit(evidence: Sequence[PairEvidence], labels: Sequence[str]) -> Weights:
    """Fit on the evidence, standardised, and return weights that apply to it as it is."""
    names = list(evidence[0].features)
    table = np.array([[*it.features.values(), *(() if it.state is None else it.state)] for it in evidence])
    mean, spread = table.mean(axis=0), table.std(axis=0)
    spread[len(names) :] /= _STATE_SCALE
    model = LogisticRegression(C=_LOOSENESS, max_iter=1000).fit((table - mean) / spread, labels)
    return {
        str(label): LabelWeights(
            bias=round(bias - row @ mean, 5),
            features=dict(zip(names, row[: len(names)], strict=True)),
            state=row[len(names) :].tolist(),
        )
        for label, row, bias in zip(model.classes_, (model.coef_ / spread).round(5), model.intercept_, strict=True)
    }


def cross_validate(
    examples: Sequence[Example], pairs: Sequence[Pair], evidence: Sequence[PairEvidence]
) -> list[PairFinding]:
    """Judge each pair with weights that were fitted without its group."""
    found = {}
    for seen, unseen in GroupKFold(5).split(pairs, groups=[it.group for it in examples]):
        weights = fit([evidence[it] for it in seen], [examples[it].label for it in seen])
        for it in unseen:
            found[it] = by_wording(pairs[it]) or classify(pairs[it], evidence[it], weights)
    return [found[it] for it in range(len(pairs))]


def main() -> None:
    """Run the default models on every example, fit both sets of weights, and write them."""
    embeddings = embedding_model(Settings.model_fields["embedding_model"].default)
    entailment = entailment_model(Settings.model_fields["entailment_model"].default)
    for model in (embeddings, entailment):
        model.download(show_progress=True)
    embedder, entailer = embeddings.get(), entailment.get()
    if embedder is None or entailer is None:
        raise SystemExit(f"A model is missing: {(entailment if embedder else embeddings).problem}.")
    examples = [it for it in read_examples() if is_english(it.a) and is_english(it.b)]  # No other is classified.
    labels = [it.label for it in examples]
    pairs = [Pair(it.a, it.b, float(embedder.embed(it.a) @ embedder.embed(it.b))) for it in examples]
    with_state = [evidence_on(it, entailer.read, usable_from=entailer.fingerprint) for it in pairs]
    weights = {}
    for name, evidence in (
        ("with_state", with_state),
        ("without_state", [it._replace(state=None) for it in with_state]),
    ):
        print(score(labels, cross_validate(examples, pairs, evidence), judge=name).model_dump_json())
        weights[name] = fit(evidence, labels)
    shipped = Fitted(fitted_on=source_digest(), read_by=entailer.fingerprint, **weights)
    WEIGHTS.write_text(shipped.model_dump_json() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
