"""Sentence vectors from a local ONNX model."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.judgement.local_model import LocalModel
from workers.judgement.model_files import open_session, open_tokenizer

FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 128
_MAX_CHARACTERS = 12 * MAX_TOKENS

Vector = NDArray[np.float32]


class Embedder:
    """Turns a text into a vector, so that texts of like meaning have a high cosine."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        graph = model.read_bytes()
        # Vectors of different models cannot be compared, so each is stored with this.
        self.fingerprint = hashlib.sha256(graph).hexdigest()[:16]
        self._session = open_session(graph)
        self._inputs = {given.name for given in self._session.get_inputs()}
        self._tokenizer = open_tokenizer(tokenizer, max_tokens=MAX_TOKENS)
        self._cached = lru_cache(maxsize=1024)(self._compute)

    def embed(self, text: str) -> Vector:
        """Return the vector of a text's first `MAX_TOKENS` tokens, scaled to length 1."""
        return self._cached(text[:_MAX_CHARACTERS])

    def _compute(self, text: str) -> Vector:
        # One text at a time: a quantised model's output depends on the rest of its batch.
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        mean: Vector = tokens.mean(axis=0)
        return (mean / np.linalg.norm(mean)).astype(np.float32)


@cache
def embedding_model(source: str) -> LocalModel[Embedder]:
    """Return this process's handle on the embedding model with this name or folder."""
    return LocalModel(source, FILES, Embedder)
