"""Run a BERT encoder straight from its safetensors, for an embedding model that comes with no ONNX file.

The embedding table is most of a multilingual model, and stays on disk.
"""

import json
import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper
from safetensors import safe_open

from workers.judgement.model_files import open_session
from workers.judgement.onnx_graph import GraphBuilder, Weights, read_tensor

_WORDS = "embeddings.word_embeddings.weight"


class Bert:
    """Turns one sequence of token ids into a vector for each token."""

    def __init__(self, config: Path, weights: Path) -> None:
        settings = json.loads(config.read_bytes())
        if (settings.get("model_type"), settings.get("hidden_act")) != ("bert", "gelu"):
            raise ValueError("it is not a BERT encoder, so it needs an ONNX file")
        tensor = partial(read_tensor, weights)
        self._session = open_session(_build_encoder(tensor, settings))
        first_type = tensor("embeddings.token_type_embeddings.weight")[0]
        self._places = tensor("embeddings.position_embeddings.weight") + first_type
        self._words = safe_open(weights, framework="np").get_slice(_WORDS)

    def __call__(self, ids: list[int]) -> NDArray[np.float32]:
        words = np.concatenate([self._words[token : token + 1] for token in ids]).astype(np.float32)
        vectors: NDArray[np.float32] = self._session.run(None, {"embedded": words + self._places[: len(ids)]})[0]
        return vectors


def _build_encoder(weights: Weights, config: dict[str, Any]) -> bytes:
    """Return the serialised ONNX model. It takes one sequence, already embedded."""
    graph = GraphBuilder(weights, epsilon=config["layer_norm_eps"])
    x = graph.norm("embedded", "embeddings.LayerNorm")
    for number in range(config["num_hidden_layers"]):
        x = _layer(graph, x, f"encoder.layer.{number}", config)
    shape = ["length", config["hidden_size"]]
    given, result = (helper.make_tensor_value_info(it, TensorProto.FLOAT, shape) for it in ("embedded", x))
    return graph.serialised("bert", [given], [result])


def _layer(graph: GraphBuilder, x: str, name: str, config: dict[str, Any]) -> str:
    heads, op = config["num_attention_heads"], graph.op
    query, key, value = (
        graph.by_head(graph.dense(x, f"{name}.attention.self.{part}"), heads, *order)
        for part, order in (("query", (1, 0, 2)), ("key", (1, 2, 0)), ("value", (1, 0, 2)))
    )
    scores = op("Div", op("MatMul", query, key), np.float32(math.sqrt(config["hidden_size"] / heads)))
    mixed = op("Reshape", op("Transpose", op("MatMul", op("Softmax", scores), value), perm=(1, 0, 2)), [0, -1])
    attended = op("Add", graph.dense(mixed, f"{name}.attention.output.dense"), x)
    x = graph.norm(attended, f"{name}.attention.output.LayerNorm")
    inner = graph.dense(op("Gelu", graph.dense(x, f"{name}.intermediate.dense")), f"{name}.output.dense")
    return graph.norm(op("Add", inner, x), f"{name}.output.LayerNorm")
