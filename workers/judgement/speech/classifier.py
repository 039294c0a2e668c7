"""Score a sentence with weights that `ops/fit_speech.py` fitted: a logistic regression on its wording and meaning."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from workers.judgement.embeddings import Embedder
from workers.judgement.speech.features import wording_features

WEIGHTS = Path(__file__).with_name("weights")
MEANING_SCALE = 0.6

Chances = Mapping[str, float]
"""How likely each label is. They add up to 1."""


class Classifier:
    """One set of weights. It uses a sentence's vector only if it was fitted with one."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as fitted:
            self.embedded_by = str(fitted["embedded_by"])
            self._labels: list[str] = fitted["labels"].tolist()
            self._rows = {name: row for row, name in enumerate(fitted["features"].tobytes().decode().split("\n"))}
            self._wording, self._meaning, self._bias = (
                fitted[name].astype(np.float32) for name in ("wording", "meaning", "bias")
            )

    def chances(self, sentence: str, embedder: Embedder | None = None) -> Chances:
        """Return how likely each label is for a sentence."""
        rows = sorted(self._rows[name] for name in wording_features(sentence) if name in self._rows)
        scores = self._bias + self._wording[rows].sum(axis=0) / math.sqrt(len(rows) or 1)
        if embedder and self.embedded_by:
            scores += MEANING_SCALE * embedder.embed(sentence) @ self._meaning
        odds = np.exp(scores - scores.max())
        return dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True))


@cache
def _classifier(name: str) -> Classifier:
    return Classifier(WEIGHTS / f"{name}.npz")


def user_chances(sentence: str, embedder: Embedder | None) -> Chances:
    """Say whether a user's sentence is a rule, decision, task, question, approval, complaint or chat.

    With another embedding model than the one that the weights were fitted for, or none, its wording alone decides.
    """
    with_meaning = _classifier("user-with-meaning")
    if embedder and embedder.fingerprint == with_meaning.embedded_by:
        return with_meaning.chances(sentence, embedder)
    return _classifier("user").chances(sentence)


def agent_chances(sentence: str) -> Chances:
    """Say whether an agent's sentence is a lesson, report, quote, follow-up, prediction or assumption."""
    return _classifier("agent").chances(sentence)
