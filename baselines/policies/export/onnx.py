"""An ONNX model, from `observation` [row, ·] and `step` [row] to `values` [row, ·]."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.policies.base import Policy
from baselines.policies.export import kinds
from baselines.policies.export.graph import Binary, Graph, Unary, Vector

try:
    from onnx import TensorProto, helper, numpy_helper
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'writing ONNX needs onnx: run `pip install ".[export]"` in the checkout', name="export"
    ) from None

_OPSET = 17
_IR_VERSION = 8


class _Nodes(Graph):
    def __init__(self, observations: int) -> None:
        super().__init__(observations)
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []
        column = self._node("Unsqueeze", 1, Vector(self, "step", 1), self._tensor([1]))
        self.step = self._as_double(column)

    def _tensor(self, values: Any) -> Vector:
        array = np.array(values)
        vector = self.new(array.size)
        self.tensors.append(numpy_helper.from_array(array, vector.name))
        return vector

    def _node(self, operation: str, size: int, *inputs: Vector, **attributes: Any) -> Vector:
        result = self.new(size)
        names = [each.name for each in inputs]
        self.nodes.append(helper.make_node(operation, names, [result.name], **attributes))
        return result

    def _as_double(self, vector: Vector) -> Vector:
        return self._node("Cast", vector.size, vector, to=TensorProto.DOUBLE)

    def constant(self, values: np.ndarray) -> Vector:
        return self._tensor(values.astype(float))

    def binary(self, operation: Binary, left: Vector, right: Vector) -> Vector:
        result = self._node(operation, max(left.size, right.size), left, right)
        return self._as_double(result) if operation == "Less" else result

    def unary(self, operation: Unary, vector: Vector) -> Vector:
        return self._node(operation, vector.size, vector)

    def product(self, vector: Vector, matrix: np.ndarray) -> Vector:
        return self._node("MatMul", matrix.shape[1], vector, self.constant(matrix))

    def part(self, vector: Vector, start: int, stop: int) -> Vector:
        return self._node("Gather", stop - start, vector, self._tensor(range(start, stop)), axis=1)

    def joined(self, vectors: Sequence[Vector]) -> Vector:
        return self._node("Concat", sum(each.size for each in vectors), *vectors, axis=1)

    def argmax(self, vector: Vector) -> Vector:
        return self._as_double(self._node("ArgMax", 1, vector, axis=1))

    def look_up(self, table: np.ndarray, index: Vector) -> Vector:
        whole = self._node("Cast", 1, index, to=TensorProto.INT64)
        return self._node("Gather", 1, self.constant(table), whole)


def model(policy: Policy) -> Any:
    observations = kinds.observation_names(policy)
    parameters = kinds.sorted_parameters(policy)
    graph = _Nodes(len(observations))
    values = kinds.values(policy, graph)
    described = helper.make_tensor_value_info
    made = helper.make_model(
        helper.make_graph(
            [*graph.nodes, helper.make_node("Identity", [values.name], ["values"])],
            policy.kind,
            [
                described("observation", TensorProto.DOUBLE, ["row", len(observations)]),
                described("step", TensorProto.INT64, ["row"]),
            ],
            [described("values", TensorProto.DOUBLE, ["row", values.size])],
            graph.tensors,
        ),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="dacbench-candid",
    )
    names = {
        "format_version": 1,
        "observations": observations,
        "parameters": {parameter.name: list(parameter.labels) for parameter in parameters},
    }
    helper.set_model_props(made, {key: json.dumps(value) for key, value in names.items()})
    return made
