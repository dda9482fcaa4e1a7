"""torch's update rules at their defaults, for the autograd engine.

The classes of `torch.optim` import torch's compiler, which takes seconds, and their step costs more
than the arithmetic of a small network.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop

ADAM_BETAS = (0.9, 0.999)
EPSILON = 1e-8
Tensors = list[Tensor]


def adam_step(
    weights: Tensors,
    gradients: Tensors,
    first_moments: Tensors,
    second_moments: Tensors,
    counts: Tensors,
    lr: float,
) -> None:
    """Make the step of `torch.optim.Adam(fused=True)`, which adds 1 to each of `counts`."""
    adam(
        weights,
        gradients,
        first_moments,
        second_moments,
        [],
        counts,
        fused=True,
        lr=lr,
        beta1=ADAM_BETAS[0],
        beta2=ADAM_BETAS[1],
        weight_decay=0.0,
        eps=EPSILON,
        amsgrad=False,
        maximize=False,
    )


class Optimiser(ABC):
    kinds: ClassVar[tuple[str, ...]] = ()
    """What it keeps for each parameter, under torch's names."""

    def __init__(self, parameters: Mapping[str, Tensor]) -> None:
        self._parameters = parameters
        self.state = {
            (kind, name): p.new_zeros((), dtype=torch.float32)
            if kind == "step"
            else torch.zeros_like(p)
            for name, p in parameters.items()
            for kind in self.kinds
        }

    def step(self, lr: float) -> None:
        """Uses up the gradients. A parameter that has none stays as it is."""
        moved = {name: p for name, p in self._parameters.items() if p.grad is not None}
        state = [[self.state[kind, name] for name in moved] for kind in self.kinds]
        gradients = [p.grad for p in moved.values() if p.grad is not None]
        self._move(list(moved.values()), gradients, state, lr)
        for parameter in moved.values():
            parameter.grad = None

    @abstractmethod
    def _move(self, weights: Tensors, gradients: Tensors, state: list[Tensors], lr: float) -> None:
        """`state` has a list for each of `kinds`."""


class SGD(Optimiser):
    def _move(self, weights: Tensors, gradients: Tensors, state: list[Tensors], lr: float) -> None:
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.add_(gradient, alpha=-lr)


class Adam(Optimiser):
    kinds = ("step", "exp_avg", "exp_avg_sq")

    def _move(self, weights: Tensors, gradients: Tensors, state: list[Tensors], lr: float) -> None:
        counts, first_moments, second_moments = state
        adam_step(weights, gradients, first_moments, second_moments, counts, lr)


class RMSprop(Optimiser):
    kinds = ("step", "square_avg")

    def _move(self, weights: Tensors, gradients: Tensors, state: list[Tensors], lr: float) -> None:
        counts, squares = state
        rmsprop(
            weights,
            gradients,
            squares,
            grad_avgs=[],
            momentum_buffer_list=[],
            state_steps=counts,
            lr=lr,
            alpha=0.99,
            eps=EPSILON,
            weight_decay=0,
            momentum=0,
            centered=False,
        )


OPTIMISERS: dict[str, type[Optimiser]] = {"adam": Adam, "rmsprop": RMSprop, "sgd": SGD}
