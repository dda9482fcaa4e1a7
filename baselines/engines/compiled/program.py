"""Instructions for `kernels.c`, bound once to their tensors.

The C code checks no shape, so only the engine's own buffers may be operands.
"""

from __future__ import annotations

import enum
import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

try:
    _kernels: Any = importlib.import_module("baselines.engines.compiled._kernels")
except ImportError:
    _kernels = None

# As in kernels.c.
Operation = enum.IntEnum(
    "Operation",
    ["PRODUCT", "PRODUCT_RELU", "SEARCH", "SLOPE", "CHOOSE", "ADAM"],
    start=0,
)
_MOST_INNER, _MOST_OPERANDS, _FIELDS = 512, 8, 7


def available() -> bool:
    return _kernels is not None


def takes(tensor: Tensor) -> bool:
    return available() and tensor.device.type == "cpu" and tensor.dtype == torch.float32


def can_multiply(right: Tensor) -> bool:
    """Sums of more terms are left to BLAS, which cuts them into blocks for the cache."""
    contiguous = right.stride(-1) == 1 or right.stride(-2) == 1
    return takes(right) and contiguous and right.shape[-2] <= _MOST_INNER


def can_search(weights: Tensor) -> bool:
    return can_multiply(weights.mT) and _kernels.can_search()


@dataclass(frozen=True, eq=False)
class Program:
    """Instructions on operands [seed or 1, head or 1, row, column], run head by head.

    `scratch` names buffers that nothing reads afterwards, of which all heads use one part in turn.
    """

    instructions: tuple[tuple[Operation, Sequence[Tensor | None]], ...]
    scratch: Sequence[Tensor] = ()

    @classmethod
    def of(cls, operation: Operation, *operands: Tensor | None) -> Program:
        return cls(((operation, operands),))

    @cached_property
    def stack(self) -> tuple[int, ...]:
        """The numbers of seeds and heads."""
        tensors = [t for _, operands in self.instructions for t in operands if t is not None]
        return np.broadcast_shapes(*(tensor.shape[:2] for tensor in tensors))

    @cached_property
    def _arguments(self) -> tuple[Any, ...]:
        shared = {buffer.untyped_storage().data_ptr() for buffer in self.scratch}
        code = np.zeros((len(self.instructions), 1 + _MOST_OPERANDS * _FIELDS), np.int64)
        for line, (operation, operands) in zip(code, self.instructions, strict=True):
            line[0] = operation
            for fields, tensor in zip(line[1:].reshape(-1, _FIELDS), operands, strict=False):
                if tensor is not None:
                    fields[:3] = tensor.data_ptr(), *tensor.shape[2:]
                    fields[3:] = tensor.stride()
                    moves = tensor.untyped_storage().data_ptr() not in shared
                    fields[3:5] *= moves * tensor.element_size() * (np.array(tensor.shape[:2]) > 1)
        return code.tobytes(), *self.stack

    def __call__(self) -> None:
        _kernels.run(*self._arguments)

    def __getstate__(self) -> dict[str, Any]:
        """A copy has tensors of its own, at other addresses."""
        return {"instructions": self.instructions, "scratch": self.scratch}
