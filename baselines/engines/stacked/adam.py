"""Adam with decoupled weight decay, on a stack's buffers: `schedule`, then call."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from baselines.engines.compiled.program import Operation, Program, takes
from baselines.engines.kernels import Kernel, fused, run
from baselines.engines.optimisers import ADAM_BETAS, EPSILON, adam_step
from baselines.engines.stacked.networks import Networks, Weights
from baselines.engines.stacked.passes import DensePass, WidePass


def _buffers(networks: Networks) -> tuple[Weights, ...]:
    return networks.online, networks.gradient, networks.first_moment, networks.second_moment


class TorchAdam:
    def __init__(self, networks: Networks, weight_decay: float) -> None:
        self._lists = [[buffer.flat] for buffer in _buffers(networks)]
        self._count = torch.zeros((), device=networks.online.flat.device)
        self._weight_decay = weight_decay
        self._weights = networks.online

    def schedule(self, lr: float, number: int) -> None:
        self._lr = lr
        self._count.fill_(number - 1)

    def __call__(self) -> None:
        weights, gradient, first, second = self._lists
        if self._weight_decay:
            weights[0].mul_(1 - self._lr * self._weight_decay)
        adam_step(weights, gradient, first, second, [self._count], self._lr)
        self._weights.changed()


class CompiledAdam:
    def __init__(self, networks: Networks, weight_decay: float) -> None:
        self._rates = np.array([1 - ADAM_BETAS[0], 1 - ADAM_BETAS[1], 0, 0, 1], np.float32)
        self._weight_decay = weight_decay
        self._networks = networks
        layers = zip(*(buffer.layers for buffer in _buffers(networks)), strict=True)
        self.by_layer = [self._on(views) for views in layers]
        """The step of the heads alone, in parts that can join the program of their gradient."""

    @cached_property
    def _kernels(self) -> list[Kernel]:
        return [self._on(buffer.flat[:, None] for buffer in _buffers(self._networks))]

    def _on(self, views: Iterable[Tensor]) -> Program:
        return self._on_rows([view.view(*view.shape[:2], 1, -1) for view in views])

    def _on_rows(self, views: Iterable[Tensor], only: Tensor | None = None) -> Program:
        rates = torch.from_numpy(self._rates)[None, None, None]
        return Program.of(Operation.ADAM, *views, rates, only)

    def schedule(self, lr: float, number: int) -> None:
        root = math.sqrt(1 - ADAM_BETAS[1] ** number)
        size = lr * root / (1 - ADAM_BETAS[0] ** number)
        self._rates[2:] = size, EPSILON * root, 1 - lr * self._weight_decay

    def __call__(self) -> None:
        run(self._kernels)
        self._networks.online.changed()


class WideAdam(CompiledAdam):
    """Adam for a wide layer. Without weight decay, an action with no gradient yet stays still."""

    def __init__(self, networks: Networks, values: WidePass) -> None:
        super().__init__(networks, 0)
        self._values = values

    @cached_property
    def _kernels(self) -> list[Kernel]:
        last = [buffer.layers[-1] for buffer in _buffers(self._networks)]
        return fused([*self.by_layer[:-1], self._on_rows(last, self._networks.trained[..., None])])

    def __call__(self) -> None:
        trained = self._networks.trained
        trained[:, 0].scatter_(1, self._values.written, True)
        run(self._kernels)
        self._networks.online.changed(trained)


def make_adam(
    networks: Networks, values: DensePass | WidePass, weight_decay: float
) -> TorchAdam | CompiledAdam:
    if not takes(networks.online.flat):
        return TorchAdam(networks, weight_decay)
    if isinstance(values, WidePass) and not weight_decay and not networks.online.mixer:
        return WideAdam(networks, values)
    return CompiledAdam(networks, weight_decay)
