"""The operations on vectors in which a policy is written down once, for every target."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Binary = Literal["Add", "Sub", "Mul", "Min", "Max", "Less"]
Unary = Literal["Floor", "Exp", "Log", "Sqrt", "Tanh"]


@dataclass(frozen=True)
class Vector:
    """A vector of doubles. If it has one entry, it is repeated to match a longer vector."""

    graph: Graph
    name: str
    size: int

    def combine(self, operation: Binary, other: Any) -> Vector:
        """`Less` gives 1 or 0."""
        if not isinstance(other, Vector):
            other = self.graph.constant(np.array(other, float, ndmin=1))
        return self.graph.binary(operation, self, other)

    def apply(self, operation: Unary) -> Vector:
        return self.graph.unary(operation, self)

    def clip(self, low: Any, high: Any) -> Vector:
        return self.combine("Max", low).combine("Min", high)

    def __add__(self, other: Any) -> Vector:
        return self.combine("Add", other)

    def __sub__(self, other: Any) -> Vector:
        return self.combine("Sub", other)

    def __mul__(self, other: Any) -> Vector:
        return self.combine("Mul", other)

    def __matmul__(self, matrix: np.ndarray) -> Vector:
        return self.graph.product(self, np.asarray(matrix, float))

    def __getitem__(self, places: int | slice) -> Vector:
        own = range(self.size)[places]
        own = range(own, own + 1) if isinstance(own, int) else own
        return self if len(own) == self.size else self.graph.part(self, own.start, own.stop)


class Graph(ABC):
    step: Vector

    def __init__(self, observations: int) -> None:
        self.observation = Vector(self, "observation", observations)
        self._count = 0

    def new(self, size: int) -> Vector:
        self._count += 1
        return Vector(self, f"v{self._count}", size)

    @abstractmethod
    def constant(self, values: np.ndarray) -> Vector: ...

    @abstractmethod
    def binary(self, operation: Binary, left: Vector, right: Vector) -> Vector: ...

    @abstractmethod
    def unary(self, operation: Unary, vector: Vector) -> Vector: ...

    @abstractmethod
    def product(self, vector: Vector, matrix: np.ndarray) -> Vector: ...

    @abstractmethod
    def part(self, vector: Vector, start: int, stop: int) -> Vector: ...

    @abstractmethod
    def joined(self, vectors: Sequence[Vector]) -> Vector: ...

    @abstractmethod
    def argmax(self, vector: Vector) -> Vector:
        """The first place of the largest entry."""

    @abstractmethod
    def look_up(self, table: np.ndarray, index: Vector) -> Vector: ...
