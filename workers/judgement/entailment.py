"""Whether one text follows from another, or denies it, by a local model."""

import hashlib
import json
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workers.judgement.language import is_english
from workers.judgement.local_model import LocalModel
from workers.judgement.model_files import open_session, open_tokenizer

FILES = ("config.json", "tokenizer.json", "model.safetensors")
MAX_TOKENS = 256
_MAX_CHARACTERS = 8 * MAX_TOKENS


class Relation(NamedTuple):
    """The probabilities that one text follows from another, and that it contradicts it."""

    entailment: float
    contradiction: float


class Reading(NamedTuple):
    """A relation, with the model's inner state for the two texts, which says more about them than its labels do."""

    relation: Relation
    state: NDArray[np.float32] | None = None
    read_by: str = ""
    """The model's fingerprint. Another model's state means something else."""


class Entailer:
    """Judges pairs of texts with a DeBERTa-v3 classifier for natural language inference."""

    def __init__(self, config: Path, tokenizer: Path, weights: Path, *, quantise: bool = True) -> None:
        from safetensors import safe_open

        from workers.judgement import deberta
        from workers.judgement.onnx_graph import read_tensor

        self._config = json.loads(config.read_bytes())
        self._labels = {label.lower(): int(number) for number, label in self._config["id2label"].items()}
        self._positions = deberta.position_inputs
        tensor = partial(read_tensor, weights)
        self.fingerprint = hashlib.sha256(tensor("classifier.weight").tobytes()).hexdigest()[:16]
        # Building the graph is the service's peak of memory, so the tokenizer comes after it.
        self._session = open_session(deberta.build_classifier(tensor, self._config, quantise=quantise))
        self._tokenizer = open_tokenizer(tokenizer, max_tokens=MAX_TOKENS)
        # Opened anew, so that only the rows which are read stay in memory.
        self._words = safe_open(weights, framework="np").get_slice(deberta.WORD_EMBEDDINGS)

    def _run(self, premise: str, hypothesis: str) -> tuple[dict[str, float], NDArray[np.float32]]:
        ids = self._tokenizer.encode((premise[:_MAX_CHARACTERS], hypothesis[:_MAX_CHARACTERS])).ids
        embedded = np.concatenate([self._words[token : token + 1] for token in ids]).astype(np.float32)
        [values], tokens = self._session.run(None, {"embedded": embedded, **self._positions(len(ids), self._config)})
        return {label: float(values[number]) for label, number in self._labels.items()}, tokens

    def logits(self, premise: str, hypothesis: str) -> dict[str, float]:
        """Return the model's raw score for each of its labels."""
        return self._run(premise, hypothesis)[0]

    def read(self, premise: str, hypothesis: str) -> Reading:
        """Return the relation of two texts, and the model's state: that of the first token, and the mean of all."""
        if not (is_english(premise) and is_english(hypothesis)):  # It would guess, and with confidence.
            return Reading(Relation(0, 0))
        logits, tokens = self._run(premise, hypothesis)
        odds = {label: np.exp(logit) for label, logit in logits.items()}
        relation = Relation(*(float(odds[label] / sum(odds.values())) for label in Relation._fields))
        return Reading(relation, np.concatenate([tokens[0], tokens.mean(axis=0)]), self.fingerprint)

    def relate(self, premise: str, hypothesis: str) -> Relation:
        """Return how likely it is that the premise entails the hypothesis, and that it contradicts it."""
        return self.read(premise, hypothesis).relation


@cache
def entailment_model(source: str) -> LocalModel[Entailer]:
    """Return this process's handle on the entailment model with this name or folder."""
    return LocalModel(source, FILES, Entailer)
