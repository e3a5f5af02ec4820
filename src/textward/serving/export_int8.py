"""Rewriting a graph to compute in bytes, with standard operators and a scale for each token.

onnxruntime's own quantiser takes one scale from a whole batch, so that texts change each other's scores.
"""

from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import NameFixPass, RemoveUnusedNodesPass

_STEPS = 127
_WEIGHT_STEPS = 63  # any more, and processors without VNNI overflow their 16-bit sums
_TINY = 1e-12


def to_int8(model: ir.Model) -> None:
    """The word vectors, and the linear layers that run for every token. The head stays in float32."""
    rewriter = _Rewriter(model.graph)
    for node in list(model.graph):
        if node.op_type == "MatMul" and (weights := _matrix(node.inputs[1])) is not None:
            rewriter.product(node, weights)
    lookups = [node for node in model.graph if node.op_type == "Gather" and node.attributes.get_int("axis", 0) == 0]
    tables = [(node, table) for node in lookups if (table := _matrix(node.inputs[0])) is not None]
    if tables:
        rewriter.lookup(*max(tables, key=lambda found: found[1].size))
    RemoveUnusedNodesPass()(model)
    NameFixPass()(model)


def _matrix(value: ir.Value | None) -> NDArray[np.float32] | None:
    if value is None:
        return None
    if (source := value.producer()) and source.op_type == "Transpose":  # left unfolded where layers share weights
        weights = _matrix(source.inputs[0])
        return None if weights is None else weights.transpose(source.attributes.get_ints("perm"))
    tensor = value.const_value
    return tensor.numpy() if tensor and tensor.dtype == ir.DataType.FLOAT and len(tensor.shape) == 2 else None


class _Rewriter:
    def __init__(self, graph: ir.Graph) -> None:
        self._graph = graph
        self._tape = ir.tape.Tape()
        self._inputs: dict[ir.Value | None, tuple[ir.Value, ir.Value]] = {}
        self._weights: dict[ir.Value | None, tuple[ir.Value, ir.Value]] = {}
        self._zero = self._constant(np.uint8(_STEPS + 1))

    def product(self, node: ir.Node, weights: NDArray[np.float32]) -> None:
        rows, matrix = node.inputs
        if rows not in self._inputs:  # queries, keys and values read the same
            peak = self._op("ReduceMax", self._op("Abs", rows), self._constant(np.array([-1], np.int64)))
            peak = self._op("Max", peak, self._constant(np.float32(_TINY)))
            step = self._constant(np.float32(1 / _STEPS))
            self._inputs[rows] = self._op("QuantizeLinear", self._op("Div", rows, peak), step, self._zero), peak
        if matrix not in self._weights:
            rounded, steps = _rounded(weights, 0, _WEIGHT_STEPS)
            self._weights[matrix] = self._constant(rounded), self._constant(steps[0] / np.float32(_STEPS))
        (left, peak), (right, scales) = self._inputs[rows], self._weights[matrix]
        sums = self._op("Cast", self._op("MatMulInteger", left, right, self._zero), to=ir.DataType.FLOAT)
        self._replace(node, self._op("Mul", self._op("Mul", sums, scales), peak))

    def lookup(self, node: ir.Node, table: NDArray[np.float32]) -> None:
        rows, steps = (self._op("Gather", self._constant(part), node.inputs[1]) for part in _rounded(table, 1, _STEPS))
        self._replace(node, self._op("Mul", self._op("Cast", rows, to=ir.DataType.FLOAT), steps))

    def _op(self, name: str, *inputs: ir.Value | None, **attributes: Any) -> ir.Value:
        return self._tape.op(name, inputs, attributes)

    def _constant(self, array: Any) -> ir.Value:
        value = ir.Value(
            name=f"int8_{len(self._graph.initializers)}", const_value=ir.tensor(np.array(array, order="C"))
        )
        self._graph.register_initializer(value)
        return value

    def _replace(self, node: ir.Node, result: ir.Value) -> None:
        ir.convenience.replace_nodes_and_values(self._graph, node, [node], self._tape.nodes, node.outputs, [result])
        self._tape = ir.tape.Tape()


def _rounded(weights: NDArray[np.float32], axis: int, most: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    steps = (np.maximum(abs(weights).max(axis=axis, keepdims=True), _TINY) / most).astype(np.float32)
    return np.round(weights / steps).astype(np.int8), steps
