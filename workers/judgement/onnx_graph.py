"""Build a transformer's ONNX graph from its safetensors, which spares users PyTorch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors import safe_open

Weights = Callable[[str], NDArray[np.float32]]
"""Returns a model's tensor by its name."""


def read_tensor(weights: Path, name: str) -> NDArray[np.float32]:
    """Read one tensor of a safetensors file."""
    with safe_open(weights, framework="np") as tensors:  # Closing it frees the pages that were read.
        return np.asarray(tensors.get_tensor(name), dtype=np.float32)


class GraphBuilder:
    """Collects the nodes and constants of a graph. Each method that adds some returns its output's name."""

    def __init__(self, weights: Weights, *, epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator. Each input is the name of an earlier output, or a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(kind, names, [output := f"n{len(self._nodes)}"], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), name := f"c{len(self._constants)}"))
        return name

    def dense(self, x: str, name: str) -> str:
        """Add the linear layer with this name."""
        return self.op("Add", self.op("MatMul", x, self._weights(f"{name}.weight").T), self._weights(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        """Add the layer normalisation with this name."""
        scale, shift = self._weights(f"{name}.weight"), self._weights(f"{name}.bias")
        return self.op("LayerNormalization", x, scale, shift, epsilon=self._epsilon)

    def by_head(self, x: str, heads: int, *order: int) -> str:
        """Split each token's vector among the attention heads, and put the axes (token, head, value) in this order."""
        return self.op("Transpose", self.op("Reshape", x, [0, heads, -1]), perm=order)

    def serialised(self, name: str, inputs: list[Any], outputs: list[Any], *other_opsets: Any) -> bytes:
        """Return the finished model."""
        graph = helper.make_graph(self._nodes, name, inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), *other_opsets]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())
