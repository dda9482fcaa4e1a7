"""Instructions for `kernels.h`, bound once to their tensors."""

from __future__ import annotations

import contextlib
import enum
import importlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

INSTRUCTION_SETS = ("avx512", "avx2", "neon")


def load_kernels(wanted: str) -> Any:
    """Those for one instruction set or "none"; for "", the fastest that this machine runs."""
    if wanted not in (*INSTRUCTION_SETS, "none", ""):
        raise ValueError(f"CANDID_KERNELS is {wanted!r}; it must be avx512, avx2, neon or none")
    for name in INSTRUCTION_SETS:
        if wanted in (name, ""):
            with contextlib.suppress(ImportError):
                return importlib.import_module(f"baselines.engines.compiled._{name}")
    if wanted in INSTRUCTION_SETS:
        raise ValueError(f"CANDID_KERNELS is {wanted}, which this processor or this build lacks")
    return None


_kernels: Any = load_kernels(os.environ.get("CANDID_KERNELS", "").strip().casefold())

# As in kernels.h.
Operation = enum.IntEnum(
    "Operation",
    ["PRODUCT", "PRODUCT_RELU", "SEARCH", "SLOPE", "CHOOSE", "ADAM"],
    start=0,
)
_MOST_INNER = 512
_MOST_OPERANDS = 8
_FIELDS = 7
# Each operand's rows and columns. A letter is one size throughout, its capital is at least that.
_SHAPES = {
    Operation.PRODUCT: "mk kn mn mN",
    Operation.PRODUCT_RELU: "mk kn mn mN",
    Operation.SEARCH: "mk m_ ak A_ A_",
    Operation.SLOPE: "__ ma m_ m_ m_ mb mB mA",
    Operation.CHOOSE: "m_ m_ m_ __ __",
    Operation.ADAM: "mn mn mn mn __ m_",
}


def _check(operation: Operation, operands: Sequence[Tensor | None]) -> None:
    """The C code trusts the shapes."""
    sizes: dict[str, int] = {}
    for pattern, tensor in zip(_SHAPES[operation].split(), operands, strict=False):
        if tensor is not None:
            for letter, size in zip(pattern, tensor.shape[2:], strict=True):
                known = sizes.setdefault(letter.lower(), size)
                if letter != "_" and (size < known if letter.isupper() else size != known):
                    shapes = [each is not None and tuple(each.shape) for each in operands]
                    raise ValueError(
                        f"{operation.name} needs {_SHAPES[operation]}, and has {shapes}"
                    )


def available() -> bool:
    return _kernels is not None


def takes(tensor: Tensor) -> bool:
    return available() and tensor.device.type == "cpu" and tensor.dtype == torch.float32


def can_multiply(right: Tensor) -> bool:
    """Sums of more terms are left to BLAS, which cuts them into blocks for the cache."""
    contiguous = right.stride(-1) == 1 or right.stride(-2) == 1
    return takes(right) and contiguous and right.shape[-2] <= _MOST_INNER


def multiplies_bytes() -> bool:
    return available() and _kernels.can_search()


def can_search(weights: Tensor) -> bool:
    return can_multiply(weights.mT) and multiplies_bytes()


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
            _check(operation, operands)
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
