"""The few operations whose speed matters, bound once to their buffers.

Each goes to the compiled kernels if they can take it. Otherwise, on the CPU, products go through
numpy views of the tensors. Its BLAS is faster on small matrices than torch's, and it multiplies a
stack one matrix at a time, so that a seed's numbers do not depend on its neighbours. On any other
device the same calls go to torch.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from baselines.engines.compiled.program import Operation, Program, can_multiply
from baselines.learners import Table

Kernel = Callable[[], object]

# OpenBLAS multiplies without first copying the operands up to this many multiply-adds.
_SMALL_PRODUCT = 10**6
_LEAST_ROWS = 24
_FEW_VALUES = 4096
_relu_backward = torch.ops.aten.threshold_backward.grad_input


def on_host(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu"


def product(left: Tensor, right: Tensor, out: Tensor) -> list[Kernel]:
    """Calls that together write `left @ right` to `out`."""
    if can_multiply(right):
        return [Program.of(Operation.PRODUCT, left, right, out)]
    if not on_host(out):
        return [lambda: out.copy_(left @ right)]
    rows = left.shape[-2]
    fitting = _SMALL_PRODUCT // (right.shape[-2] * right.shape[-1])
    size = math.ceil(rows / math.ceil(rows / fitting)) if fitting >= _LEAST_ROWS else rows
    a = left.numpy()
    b = right.numpy()
    c = out.numpy()
    return [
        partial(np.matmul, a[..., row : row + size, :], b, c[..., row : row + size, :])
        for row in range(0, rows, size)
    ]


def relu_product(left: Tensor, right: Tensor, out: Tensor) -> list[Kernel]:
    """The product's positive part, in the first columns of `out`, whose others are not negative."""
    units = out[..., : right.shape[-1]]
    if can_multiply(right):
        return [Program.of(Operation.PRODUCT_RELU, left, right, units)]
    return [*product(left, right, units), _relu(out)]


def gated_product(
    left: Tensor, right: Tensor, out: Tensor, gate: Tensor, room: Tensor | None = None
) -> list[Kernel]:
    """The product in the first columns of `out`, but 0 where `gate` is not positive.

    BLAS is slow on a transposed right operand, so that is turned round first, in `room`.
    """
    units = out[..., : right.shape[-1]]
    if can_multiply(right):
        return [Program.of(Operation.PRODUCT, left, right, units, gate)]
    kernels = []
    if room is not None:
        turned = room.flatten(2).unflatten(2, right.shape[2:])
        kernels = [_copy(right, turned)]
        right = turned
    return [*kernels, *product(left, right, units), gating(out, gate)]


def gating(values: Tensor, gate: Tensor) -> Kernel:
    return partial(_relu_backward, values, gate, 0, grad_input=values)


def fused(kernels: Sequence[Kernel]) -> list[Kernel]:
    """The same work in fewer calls. No head may read what another writes."""
    merged: list[Kernel] = []
    for kernel in kernels:
        last = merged[-1] if merged else None
        if isinstance(last, Program) and isinstance(kernel, Program) and last.stack == kernel.stack:
            merged[-1] = Program(last.instructions + kernel.instructions)
        else:
            merged.append(kernel)
    return merged


def _copy(source: Tensor, out: Tensor) -> Kernel:
    if on_host(out):
        return partial(np.copyto, out.numpy(), source.numpy())
    return partial(out.copy_, source)


def _relu(values: Tensor) -> Kernel:
    """Return a kernel for ReLU. For a few rows it uses numpy, whose call costs less."""
    if on_host(values) and values.numel() <= _FEW_VALUES:
        array = values.numpy()
        return partial(np.maximum, array, np.zeros_like(array), out=array)
    return values.relu_


class Cells:
    """One entry in each row of a contiguous tensor, through numpy where that is quicker."""

    def __init__(self, table: Tensor) -> None:
        self._table = table
        self._shape = table.shape[:-1]
        self._rows = table.numpy().reshape(-1, table.shape[-1]) if on_host(table) else None
        self._places = np.arange(self._shape.numel()).reshape(self._shape)

    def read(self, columns: Tensor) -> Tensor:
        if self._rows is None or columns.shape != self._shape:
            return Table(self._table).at(columns)
        return torch.from_numpy(self._rows[self._places, columns.numpy()])

    def write_only(self, columns: Tensor, values: Tensor) -> None:
        """All other entries become 0."""
        if self._rows is None:
            self._table.zero_().scatter_(-1, columns.unsqueeze(-1), values.unsqueeze(-1))
        else:
            self._rows.fill(0)
            self._rows[self._places, columns.numpy()] = values.numpy()


def run(kernels: list[Kernel]) -> None:
    for kernel in kernels:
        kernel()


def argmax(values: Tensor) -> Tensor:
    """Over the last axis; numpy's is several times faster on long rows."""
    return torch.from_numpy(values.numpy().argmax(-1)) if on_host(values) else values.argmax(-1)


def host_reader(tensor: Tensor) -> Callable[[], np.ndarray]:
    """A call that gives the tensor's present content as an array."""
    if on_host(tensor):
        view = tensor.numpy()
        return lambda: view
    return lambda: tensor.cpu().numpy()


def mirror(array: np.ndarray, device: torch.device) -> tuple[Tensor, list[Kernel]]:
    """A tensor on the device, and the calls that bring it up to date with `array`."""
    shared = torch.from_numpy(array)
    tensor = shared.to(device)
    return tensor, [] if tensor is shared else [partial(tensor.copy_, shared)]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def single_core() -> Iterator[None]:
    """One thread, so that results do not depend on the core count; and no slow denormals."""
    threads = torch.get_num_threads()
    with np.errstate(under="ignore"):
        was_flushing = bool(np.float32(1e-38) * np.float32(0.01) == 0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        # A diverging seed overflows; the loop reports that itself.
        quiet = np.errstate(over="ignore", under="ignore", invalid="ignore")
        with _thread_pools().limit(limits=1), quiet, torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(was_flushing)
        torch.set_num_threads(threads)
