"""Adam with decoupled weight decay, on a stack's buffers: `schedule`, then call."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from baselines.engines.compiled.program import Operation, Program
from baselines.engines.stacked.networks import Networks, Weights

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


def _buffers(networks: Networks) -> tuple[Weights, ...]:
    return networks.online, networks.gradient, networks.first_moment, networks.second_moment


class TorchAdam:
    """The kernel behind torch.optim.Adam(fused=True), whose Python costs more than the step."""

    def __init__(self, networks: Networks, weight_decay: float) -> None:
        self._lists = [[buffer.flat] for buffer in _buffers(networks)]
        self._count = torch.zeros((), device=networks.online.flat.device)
        self._weight_decay = weight_decay

    def schedule(self, lr: float, number: int) -> None:
        self._lr = lr
        self._count.fill_(number)

    def __call__(self) -> None:
        weights, gradient, first, second = self._lists
        if self._weight_decay:
            weights[0].mul_(1 - self._lr * self._weight_decay)
        torch._fused_adam_(
            *(weights, gradient, first, second),
            [],
            [self._count],
            lr=self._lr,
            beta1=_BETAS[0],
            beta2=_BETAS[1],
            weight_decay=0.0,
            eps=_EPSILON,
            amsgrad=False,
            maximize=False,
        )


class CompiledAdam:
    def __init__(self, networks: Networks, weight_decay: float) -> None:
        self._rates = np.array([1 - _BETAS[0], 1 - _BETAS[1], 0, 0, 1], np.float32)
        self._weight_decay, buffers = weight_decay, _buffers(networks)
        self._whole = self._on(buffer.flat[:, None] for buffer in buffers)
        layers = zip(*(buffer.layers for buffer in buffers), strict=True)
        self.by_layer = [self._on(views) for views in layers]
        """The step of the heads alone, in parts that can join the program of their gradient."""

    def _on(self, views: Iterable[Tensor]) -> Program:
        rows = [view.view(*view.shape[:2], 1, -1) for view in views]
        return Program.of(Operation.ADAM, *rows, torch.from_numpy(self._rates)[None, None, None])

    def schedule(self, lr: float, number: int) -> None:
        root = math.sqrt(1 - _BETAS[1] ** number)
        size = lr * root / (1 - _BETAS[0] ** number)
        self._rates[2:] = size, _EPSILON * root, 1 - lr * self._weight_decay

    def __call__(self) -> None:
        self._whole()
