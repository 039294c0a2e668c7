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
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from workers.judgement.model_files import open_session

_WORDS = "embeddings.word_embeddings.weight"


class Bert:
    """Turns one sequence of token ids into a vector for each token."""

    def __init__(self, config: Path, weights: Path) -> None:
        settings = json.loads(config.read_bytes())
        if (settings.get("model_type"), settings.get("hidden_act")) != ("bert", "gelu"):
            raise ValueError("it is not a BERT encoder, so it needs an ONNX file")
        self._session = open_session(_Graph(weights, settings).serialised())
        self._places = _tensor(weights, "embeddings.position_embeddings.weight")
        self._places += _tensor(weights, "embeddings.token_type_embeddings.weight")[0]
        self._words = safe_open(weights, framework="np").get_slice(_WORDS)

    def __call__(self, ids: list[int]) -> NDArray[np.float32]:
        words = np.concatenate([self._words[token : token + 1] for token in ids]).astype(np.float32)
        vectors: NDArray[np.float32] = self._session.run(None, {"embedded": words + self._places[: len(ids)]})[0]
        return vectors


def _tensor(weights: Path, name: str) -> NDArray[np.float32]:
    with safe_open(weights, framework="np") as tensors:  # Closing it frees the pages that were read.
        return np.array(tensors.get_tensor(name), dtype=np.float32)


class _Graph:
    """Collects the nodes and constants of the graph. Each method adds some, and returns its output's name."""

    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        self._tensor, self._config = partial(_tensor, weights), config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialised(self) -> bytes:
        x = self._norm("embedded", "embeddings.LayerNorm")
        for number in range(self._config["num_hidden_layers"]):
            x = self._layer(x, f"encoder.layer.{number}")
        shape = ["length", self._config["hidden_size"]]
        given, result = (helper.make_tensor_value_info(it, TensorProto.FLOAT, shape) for it in ("embedded", x))
        graph = helper.make_graph(self._nodes, "bert", [given], [result], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        return bytes(model.SerializeToString())

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(kind, names, [output := f"n{len(self._nodes)}"], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), name := f"c{len(self._constants)}"))
        return name

    def _dense(self, x: str, name: str) -> str:
        return self._op("Add", self._op("MatMul", x, self._tensor(f"{name}.weight").T), self._tensor(f"{name}.bias"))

    def _norm(self, x: str, name: str) -> str:
        scale, shift = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
        return self._op("LayerNormalization", x, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _layer(self, x: str, name: str) -> str:
        heads, op = self._config["num_attention_heads"], self._op
        query, key, value = (
            op("Transpose", op("Reshape", self._dense(x, f"{name}.attention.self.{part}"), [0, heads, -1]), perm=order)
            for part, order in (("query", (1, 0, 2)), ("key", (1, 2, 0)), ("value", (1, 0, 2)))
        )
        scores = op("Div", op("MatMul", query, key), np.float32(math.sqrt(self._config["hidden_size"] / heads)))
        mixed = op("Reshape", op("Transpose", op("MatMul", op("Softmax", scores), value), perm=(1, 0, 2)), [0, -1])
        attended = op("Add", self._dense(mixed, f"{name}.attention.output.dense"), x)
        x = self._norm(attended, f"{name}.attention.output.LayerNorm")
        inner = self._dense(op("Gelu", self._dense(x, f"{name}.intermediate.dense")), f"{name}.output.dense")
        return self._norm(op("Add", inner, x), f"{name}.output.LayerNorm")
