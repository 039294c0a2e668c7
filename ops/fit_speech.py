"""Fit the sentence classifiers on the examples in `ops/speech/`: `python -m ops.fit_speech [user] [agent]`."""

import hashlib
import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from workers.judgement.embeddings import Embedder, embedding_model
from workers.judgement.speech.classifier import MEANING_SCALE, WEIGHTS
from workers.judgement.speech.features import wording_features
from workers.settings import Settings

EXAMPLES = Path(__file__).with_name("speech")
# The inverse of the penalty on large weights. With more, the users' classifier takes a subject for a speech act.
_LOOSENESS = {"user": 5, "agent": 20}


def read_examples(speaker: str) -> tuple[list[str], list[str]]:
    """Return the labels and the sentences of a speaker's examples."""
    lines = (EXAMPLES / f"{speaker}.tsv").read_text(encoding="utf-8").splitlines()
    labels, sentences = zip(*(line.split("\t") for line in lines), strict=True)
    return list(labels), list(sentences)


def source_digest(speaker: str) -> str:
    """Return a digest of all that a speaker's weights are fitted on, so that a test can tell when they are stale."""
    examples = zip(*read_examples(speaker), strict=True)
    seen = "\n".join(f"{label} {sorted(wording_features(sentence))}" for label, sentence in examples)
    return hashlib.sha256(seen.encode()).hexdigest()


def fit(speaker: str, name: str, embedder: Embedder | None) -> None:
    """Fit one classifier, and write its weights."""
    labels, sentences = read_examples(speaker)
    vectorizer = CountVectorizer(analyzer=wording_features, min_df=2, binary=True, dtype=np.float64)
    wording = normalize(vectorizer.fit_transform(sentences))
    meaning = (
        [sparse.csr_matrix(MEANING_SCALE * np.array([embedder.embed(it) for it in sentences]))] if embedder else []
    )
    model = LogisticRegression(C=_LOOSENESS[speaker], max_iter=1000).fit(
        sparse.hstack([wording, *meaning]).tocsr(), labels
    )
    weights = model.coef_.T.astype(np.float16)
    np.savez_compressed(
        WEIGHTS / f"{name}.npz",
        labels=model.classes_,
        features=np.frombuffer("\n".join(vectorizer.get_feature_names_out()).encode(), dtype=np.uint8),
        wording=weights[: wording.shape[1]],
        meaning=weights[wording.shape[1] :],
        bias=model.intercept_,
        embedded_by=embedder.fingerprint if embedder else "",
        fitted_on=source_digest(speaker),
    )
    print(f"{name}: {len(labels):,} examples, {wording.shape[1]:,} features")


def main(speakers: list[str]) -> None:
    """Fit each speaker's classifier on wording alone, and the user's also with the default embedding model."""
    for it in speakers:
        fit(it, it, None)
    if "user" in speakers:
        default_model = embedding_model(Settings.model_fields["embedding_model"].default)
        default_model.download(show_progress=True)
        if (embedder := default_model.get()) is None:
            raise SystemExit(f"The embedding model is missing: {default_model.problem}.")
        fit("user", "user-with-meaning", embedder)


if __name__ == "__main__":
    main(sys.argv[1:] or ["user", "agent"])
