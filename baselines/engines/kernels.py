"""The few operations whose speed matters, bound once to their buffers.

On the CPU, products go through numpy views of the tensors. Its BLAS is faster on small matrices
than torch's, and it multiplies a stack one matrix at a time, so that a seed's numbers do not
depend on its neighbours. On any other device the same calls go to torch.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

Kernel = Callable[[], object]

# OpenBLAS multiplies without first copying the operands up to this many multiply-adds.
_SMALL_PRODUCT = 10**6
_LEAST_ROWS = 24


def on_host(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu"


def product(left: Tensor, right: Tensor, out: Tensor) -> list[Kernel]:
    """Calls that together write `left @ right` to `out`."""
    if not on_host(out):
        return [lambda: out.copy_(left @ right)]
    rows = left.shape[-2]
    fitting = _SMALL_PRODUCT // (right.shape[-2] * right.shape[-1])
    size = math.ceil(rows / math.ceil(rows / fitting)) if fitting >= _LEAST_ROWS else rows
    a, b, c = left.numpy(), right.numpy(), out.numpy()
    return [
        partial(np.matmul, a[..., row : row + size, :], b, c[..., row : row + size, :])
        for row in range(0, rows, size)
    ]


def copy(source: Tensor, out: Tensor) -> Kernel:
    if on_host(out):
        return partial(np.copyto, out.numpy(), source.numpy())
    return partial(out.copy_, source)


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
