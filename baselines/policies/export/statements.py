"""Any policy's graph as C statements on arrays."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

import numpy as np

from baselines.policies.export.graph import Binary, Graph, Unary, Vector

_EXPRESSIONS = {
    "Add": "{0} + {1}",
    "Sub": "{0} - {1}",
    "Mul": "{0} * {1}",
    "Min": "{0} < {1} ? {0} : {1}",
    "Max": "{0} > {1} ? {0} : {1}",
    "Less": "{0} < {1}",
    "Floor": "(double)((long long){0} - ({0} < (double)(long long){0}))",
    "Exp": "exp({0})",
    "Log": "log({0})",
    "Sqrt": "sqrt({0})",
    "Tanh": "tanh({0})",
}
_MOST_UNROLLED = 16
UNROLLING = f"""\
/* Short loops are unrolled, so that a small policy stays in registers. */
#undef POLICY_UNROLL_
#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 8)
#define POLICY_UNROLL_ _Pragma("GCC unroll {_MOST_UNROLLED}")
#else
#define POLICY_UNROLL_
#endif"""


def _loop(index: str, count: int) -> str:
    hint = "POLICY_UNROLL_ " if count <= _MOST_UNROLLED else ""
    return f"{hint}for (int {index} = 0; {index} < {count}; {index}++)"


class Statements(Graph):
    def __init__(self, observations: int) -> None:
        super().__init__(observations)
        self.step = Vector(self, "at_step", 1)
        self.lines = ["const double at_step[1] = {(double)step};", "(void)at_step;"]

    def _declared(self, size: int) -> Vector:
        vector = self.new(size)
        self.lines.append(f"double {vector.name}[{size}] = {{0}};")
        return vector

    def for_each(self, count: int, statement: str) -> None:
        self.lines.append(f"{_loop('i', count)} {statement};")

    def _elementwise(self, operation: str, *operands: Vector) -> Vector:
        result = self._declared(max(operand.size for operand in operands))
        entries = [f"{each.name}[{'i' if each.size > 1 else 0}]" for each in operands]
        self.for_each(result.size, f"{result.name}[i] = {_EXPRESSIONS[operation].format(*entries)}")
        return result

    def constant(self, values: np.ndarray) -> Vector:
        if not np.isfinite(values).all():
            raise ValueError("the policy holds numbers that are not finite")
        vector = self.new(values.size)
        numbers = ", ".join(map(repr, values.astype(float).ravel().tolist()))
        line = f"static const double {vector.name}[{values.size}] = {{{numbers}}};"
        self.lines += textwrap.wrap(line, 96, subsequent_indent="    ", break_on_hyphens=False)
        return vector

    def binary(self, operation: Binary, left: Vector, right: Vector) -> Vector:
        return self._elementwise(operation, left, right)

    def unary(self, operation: Unary, vector: Vector) -> Vector:
        return self._elementwise(operation, vector)

    def product(self, vector: Vector, matrix: np.ndarray) -> Vector:
        rows, columns = matrix.shape
        weights = self.constant(matrix)
        result = self._declared(columns)
        term = f"{vector.name}[i] * {weights.name}[i * {columns} + j]"
        self.for_each(rows, f"{_loop('j', columns)} {result.name}[j] += {term}")
        return result

    def part(self, vector: Vector, start: int, stop: int) -> Vector:
        result = self.new(stop - start)
        self.lines.append(f"const double *{result.name} = {vector.name} + {start};")
        return result

    def joined(self, vectors: Sequence[Vector]) -> Vector:
        result = self._declared(sum(vector.size for vector in vectors))
        start = 0
        for vector in vectors:
            self.for_each(vector.size, f"{result.name}[{start} + i] = {vector.name}[i]")
            start += vector.size
        return result

    def argmax(self, vector: Vector) -> Vector:
        result = self._declared(1)
        is_larger = f"{vector.name}[i] > {vector.name}[(int){result.name}[0]]"
        self.for_each(vector.size, f"if ({is_larger}) {result.name}[0] = i")
        return result

    def look_up(self, table: np.ndarray, index: Vector) -> Vector:
        entries = self.constant(table)
        result = self._declared(1)
        self.lines.append(f"{result.name}[0] = {entries.name}[(int){index.name}[0]];")
        return result
