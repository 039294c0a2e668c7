"""Build an ONNX graph for a DeBERTa-v3 classifier straight from its safetensors.

The graph takes one sequence, already embedded. The embedding table is most of the model, and stays on disk.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

from workers.judgement.onnx_graph import GraphBuilder, Weights

WORD_EMBEDDINGS = "deberta.embeddings.word_embeddings.weight"
# Seven bits, as eight can overflow the 16-bit sums of processors without VNNI.
_WEIGHT_STEPS = 63
# Counted from the top. The layers above it keep little but the three labels.
_TELLING_LAYER = 3


def position_inputs(length: int, config: Mapping[str, Any]) -> dict[str, NDArray[np.int64]]:
    """Return the graph's inputs for relative positions, for a sequence of this length.

    They say which position embedding each distance uses, and which distance each pair of tokens has.
    """
    buckets = config["position_buckets"]
    exact = buckets // 2
    distance = np.arange(1 - length, length)
    size = np.maximum(np.abs(distance), exact)
    far = (
        np.ceil(np.log(size / exact) / math.log((config["max_position_embeddings"] - 1) / exact) * (exact - 1)) + exact
    )
    bucket = np.where(np.abs(distance) <= exact, distance, far * np.sign(distance)).astype(np.int64)
    pairs = np.subtract.outer(np.arange(length), np.arange(length)) + length - 1
    per_head = (config["num_attention_heads"], length, length)
    return {
        "buckets": np.clip(bucket + buckets, 0, 2 * buckets - 1),
        "by_query": np.broadcast_to(pairs, per_head).copy(),
        "by_key": np.broadcast_to(pairs.T, per_head).copy(),
    }


class _Builder(GraphBuilder):
    """Adds DeBERTa's layers to a graph."""

    def __init__(self, weights: Weights, config: Mapping[str, Any], *, quantise: bool) -> None:
        super().__init__(weights, epsilon=config["layer_norm_eps"])
        self._heads, self._width, self._quantise = config["num_attention_heads"], config["hidden_size"], quantise
        distances = weights("deberta.encoder.rel_embeddings.weight")
        centred = distances - distances.mean(axis=1, keepdims=True)
        normalised = centred / np.sqrt(centred.var(axis=1, keepdims=True) + self._epsilon)
        scale, shift = (weights(f"deberta.encoder.LayerNorm.{part}") for part in ("weight", "bias"))
        self._distances = normalised * scale + shift

    def _quantised(self, x: str, name: str) -> str:
        """Add a linear layer with 8-bit weights, unless the graph is to be exact."""
        if not self._quantise:
            return self.dense(x, name)
        weight, bias = self._weights(f"{name}.weight").T, self._weights(f"{name}.bias")
        scale = (np.maximum(np.abs(weight).max(axis=0), 1e-8) / _WEIGHT_STEPS).astype(np.float32)
        steps = np.round(weight / scale).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, steps, scale, "", bias, domain="com.microsoft")

    def _against_distances(self, tokens: str, projection: str, pairs: str) -> str:
        projected = self._distances @ self._weights(f"{projection}.weight").T + self._weights(f"{projection}.bias")
        used = self.by_head(self.op("Gather", projected.astype(np.float32), "buckets"), self._heads, 1, 2, 0)
        return self.op("GatherElements", self.op("MatMul", tokens, used), pairs, axis=2)

    def layer(self, x: str, name: str) -> str:
        projections = [f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = (self.by_head(self._quantised(x, it), self._heads, 1, 0, 2) for it in projections)
        scores = self.op(
            "Sum",
            self.op("MatMul", query, self.op("Transpose", key, perm=(0, 2, 1))),
            self._against_distances(query, projections[1], "by_query"),
            self.op("Transpose", self._against_distances(key, projections[0], "by_key"), perm=(0, 2, 1)),
        )
        shares = self.op("Softmax", self.op("Div", scores, np.float32(math.sqrt(3 * self._width / self._heads))))
        mixed = self.op("Reshape", self.op("Transpose", self.op("MatMul", shares, value), perm=(1, 0, 2)), [0, -1])
        attended = self.op("Add", self._quantised(mixed, f"{name}.attention.output.dense"), x)
        x = self.norm(attended, f"{name}.attention.output.LayerNorm")
        # This one's input has outliers, which eight bits would flatten.
        inner = self.dense(self.op("Gelu", self._quantised(x, f"{name}.intermediate.dense")), f"{name}.output.dense")
        return self.norm(self.op("Add", inner, x), f"{name}.output.LayerNorm")


def build_classifier(weights: Weights, config: Mapping[str, Any], *, quantise: bool = True) -> bytes:
    """Return the serialised ONNX model, or raise `ValueError` for any other architecture.

    Its outputs are the logits, and each token's state in one inner layer.
    """
    if not (config.get("share_att_key") and config.get("position_buckets")) or config.get("position_biased_input"):
        raise ValueError("it is not a DeBERTa-v3 classifier")
    builder = _Builder(weights, config, quantise=quantise)
    x = builder.norm("embedded", "deberta.embeddings.LayerNorm")
    layers = []
    for number in range(config["num_hidden_layers"]):
        layers.append(x := builder.layer(x, f"deberta.encoder.layer.{number}"))
    pooled = builder.op("Gelu", builder.dense(builder.op("Gather", x, [0]), "pooler.dense"))
    logits = builder.dense(pooled, "classifier")
    declare = helper.make_tensor_value_info
    inputs = [
        declare("embedded", TensorProto.FLOAT, ["length", config["hidden_size"]]),
        declare("buckets", TensorProto.INT64, ["distances"]),
        *(declare(name, TensorProto.INT64, ["heads", "length", "length"]) for name in ("by_query", "by_key")),
    ]
    outputs = [declare(it, TensorProto.FLOAT, None) for it in (logits, layers[-_TELLING_LAYER:][0])]
    return builder.serialised("deberta", inputs, outputs, helper.make_opsetid("com.microsoft", 1))
