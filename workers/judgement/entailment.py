"""Whether one text follows from another, or denies it, by a local model."""

import json
from functools import cache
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


class Entailer:
    """Judges pairs of texts with a DeBERTa-v3 classifier for natural language inference."""

    def __init__(self, config: Path, tokenizer: Path, weights: Path, *, quantise: bool = True) -> None:
        from safetensors import safe_open

        from workers.judgement import deberta

        self._config = json.loads(config.read_bytes())
        self._labels = {label.lower(): int(number) for number, label in self._config["id2label"].items()}
        self._positions = deberta.position_inputs

        def tensor(name: str) -> NDArray[np.float32]:
            with safe_open(weights, framework="np") as tensors:  # Closing it frees the pages that were read.
                return np.asarray(tensors.get_tensor(name), dtype=np.float32)

        # Building the graph is the service's peak of memory, so the tokenizer comes after it.
        self._session = open_session(deberta.build_classifier(tensor, self._config, quantise=quantise))
        self._tokenizer = open_tokenizer(tokenizer, max_tokens=MAX_TOKENS)
        # Opened anew, so that only the rows which are read stay in memory.
        self._words = safe_open(weights, framework="np").get_slice(deberta.WORD_EMBEDDINGS)

    def logits(self, premise: str, hypothesis: str) -> dict[str, float]:
        """Return the model's raw score for each of its labels."""
        ids = self._tokenizer.encode((premise[:_MAX_CHARACTERS], hypothesis[:_MAX_CHARACTERS])).ids
        embedded = np.concatenate([self._words[token : token + 1] for token in ids]).astype(np.float32)
        values = self._session.run(None, {"embedded": embedded, **self._positions(len(ids), self._config)})[0][0]
        return {label: float(values[number]) for label, number in self._labels.items()}

    def relate(self, premise: str, hypothesis: str) -> Relation:
        """Return how likely it is that the premise entails the hypothesis, and that it contradicts it."""
        if not (is_english(premise) and is_english(hypothesis)):  # It would guess, and with confidence.
            return Relation(0, 0)
        odds = {label: np.exp(logit) for label, logit in self.logits(premise, hypothesis).items()}
        return Relation(*(float(odds[label] / sum(odds.values())) for label in Relation._fields))


@cache
def entailment_model(source: str) -> LocalModel[Entailer]:
    """Return this process's handle on the entailment model with this name or folder."""
    return LocalModel(source, FILES, Entailer)
