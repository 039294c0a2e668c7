"""Fit the classifier of lesson pairs on `ops/pairs/`, and print its cross-validation: `python -m ops.fit_pairs`."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from workers.judgement.embeddings import embedding_model
from workers.judgement.entailment import Relation, entailment_model
from workers.lessons.dedupe.classifier import BIAS, COSINE, WEIGHTS, Fitted, Weights
from workers.lessons.dedupe.comparison import (
    NEIGHBOUR_COSINE,
    Finding,
    Pair,
    PairVerdict,
    classify,
    compare,
    features_of,
)
from workers.lessons.dedupe.evaluation import score
from workers.lessons.dedupe.features import Features
from workers.settings import Settings

EXAMPLES = Path(__file__).with_name("pairs")
_LABELS = {"=": PairVerdict.DUPLICATE, "!": PairVerdict.CONTRADICTION, "~": PairVerdict.DISTINCT}
_LOOSENESS = 0.3  # The inverse of the penalty on large weights.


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
    names = sorted(features_of(Pair("", "", 0), lambda *_: Relation(0, 0)))
    return hashlib.sha256(repr([names, [(it.a, it.b, it.label.value) for it in read_examples()]]).encode()).hexdigest()


def fit(features: Sequence[Features], labels: Sequence[str], names: Sequence[str]) -> Weights:
    """Fit on these features, standardised, and return weights that apply to them as they are."""
    table = np.array([[it[name] for name in names] for it in features], dtype=np.float64)
    mean, spread = table.mean(axis=0), table.std(axis=0)
    model = LogisticRegression(C=_LOOSENESS, max_iter=1000).fit((table - mean) / spread, labels)
    return {
        str(label): dict(zip([*names, BIAS], np.append(row, bias - row @ mean).round(4).tolist(), strict=True))
        for label, row, bias in zip(model.classes_, model.coef_ / spread, model.intercept_, strict=True)
    }


def cross_validate(
    examples: Sequence[Example], pairs: Sequence[Pair], features: Sequence[Features], names: Sequence[str]
) -> list[Finding]:
    """Judge each pair with weights that were fitted without its group."""
    found = {}
    for seen, unseen in GroupKFold(5).split(pairs, groups=[it.group for it in examples]):
        weights = fit([features[it] for it in seen], [examples[it].label for it in seen], names)
        for it in unseen:
            by_wording = compare(pairs[it], None)
            is_decided = by_wording.hides_one or pairs[it].cosine < NEIGHBOUR_COSINE
            found[it] = by_wording if is_decided else classify(pairs[it], features[it], weights)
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
    examples = list(read_examples())
    labels = [it.label for it in examples]
    pairs = [Pair(it.a, it.b, float(embedder.embed(it.a) @ embedder.embed(it.b))) for it in examples]
    features = [features_of(it, entailer.relate) for it in pairs]
    every_name = list(features[0])
    weights = {}
    for name, names in (("with_cosine", every_name), ("without_cosine", [it for it in every_name if it != COSINE])):
        print(score(labels, cross_validate(examples, pairs, features, names), judge=name).model_dump_json())
        weights[name] = fit(features, labels, names)
    shipped = Fitted(fitted_on=source_digest(), embedded_by=embedder.fingerprint, **weights)
    WEIGHTS.write_text(shipped.model_dump_json(indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
