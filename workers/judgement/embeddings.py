"""Sentence vectors from a local model."""

import hashlib
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workers.judgement.local_model import LocalModel
from workers.judgement.model_files import is_folder, open_session, open_tokenizer
from workers.judgement.model_reach import MULTILINGUAL_MARK, can_read
from workers.judgement.words import terms

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
FILES_WITH_NO_ONNX = ("model.safetensors", "tokenizer.json", "config.json")
MAX_TOKENS = 128
_MAX_CHARACTERS = 12 * MAX_TOKENS
# English models have 30,000 to 50,000 tokens, and multilingual ones 105,000 or more.
_MULTILINGUAL_VOCABULARY = 100_000

Vector = NDArray[np.float32]
_Encoder = Callable[[list[int]], NDArray[np.float32]]


class Embedder:
    """Turns a text into a vector, so that texts of like meaning have a high cosine."""

    def __init__(self, model: Path, tokenizer: Path, config: Path | None = None) -> None:
        self._encode, digest = _open_safetensors(model, config) if config else _open_onnx(model)
        self._tokenizer = open_tokenizer(tokenizer, max_tokens=MAX_TOKENS)
        is_multilingual = self._tokenizer.get_vocab_size() >= _MULTILINGUAL_VOCABULARY
        # Vectors of different models cannot be compared, so each is stored with this.
        self.fingerprint = MULTILINGUAL_MARK * is_multilingual + digest[:16]
        self._width = self._encode(self._tokenizer.encode("a").ids).shape[-1]
        self._cached = lru_cache(maxsize=1024)(self._compute)

    def embed(self, text: str) -> Vector:
        """Return the vector of a text's first `MAX_TOKENS` tokens, scaled to length 1.

        A text in a language that the model cannot read gets a vector of its words, and never reaches the model.
        """
        return self._cached(text[:_MAX_CHARACTERS])

    def _compute(self, text: str) -> Vector:
        if can_read(self.fingerprint, text):
            # One text at a time: a quantised model's output depends on the rest of its batch.
            vector = self._encode(self._tokenizer.encode(text).ids).mean(axis=0)
        else:
            vector = _vector_of_words(text, self._width)
        scaled: Vector = (vector / np.linalg.norm(vector)).astype(np.float32)
        return scaled


def _vector_of_words(text: str, width: int) -> Vector:
    """Add up a fixed, random direction for each term. The cosine of two such sums is about their share of terms."""
    noise = b"".join(hashlib.shake_128(it.encode()).digest(width) for it in set(terms(text)) or [text])
    total: Vector = (np.frombuffer(noise, np.uint8).reshape(-1, width) - np.float32(127.5)).sum(axis=0)
    return total


def _open_onnx(model: Path) -> tuple[_Encoder, str]:
    graph = model.read_bytes()
    session = open_session(graph)
    return partial(_run, session, [it.name for it in session.get_inputs()]), hashlib.sha256(graph).hexdigest()


def _run(session: Any, names: list[str], ids: list[int]) -> NDArray[np.float32]:
    row = np.array([ids], dtype=np.int64)
    inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
    tokens: NDArray[np.float32] = session.run(None, {name: inputs[name] for name in names})[0][0]
    return tokens


def _open_safetensors(model: Path, config: Path) -> tuple[_Encoder, str]:
    from workers.judgement.bert import Bert

    with model.open("rb") as file:
        return Bert(config, model), hashlib.file_digest(file, "sha256").hexdigest()


@cache
def embedding_model(source: str) -> LocalModel[Embedder]:
    """Return this process's handle on the embedding model with this name or folder, or on the `multilingual` one."""
    source = MULTILINGUAL_MODEL if source.lower() == "multilingual" else source
    return LocalModel(source, FILES_WITH_NO_ONNX if _has_no_onnx(source) else FILES, Embedder)


def possible_fingerprints(source: str) -> list[str]:
    """Return what a model's fingerprint may be, without loading it. There is none while its files are missing."""
    paths = embedding_model(source).paths()
    return _fingerprints_of(paths[0], paths[0].stat().st_mtime_ns) if paths else []


@lru_cache(maxsize=1)
def _fingerprints_of(weights: Path, _version: int) -> list[str]:
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return [digest, MULTILINGUAL_MARK + digest]


def _has_no_onnx(source: str) -> bool:
    if is_folder(source):
        return Path(source, FILES_WITH_NO_ONNX[0]).exists() and not Path(source, FILES[0]).exists()
    return source == MULTILINGUAL_MODEL
