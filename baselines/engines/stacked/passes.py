"""Forward and backward passes through stacked networks, written out over fixed buffers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import torch
from torch import Tensor

from baselines.engines.kernels import (
    Cells,
    Kernel,
    argmax,
    fused,
    gated_product,
    gating,
    product,
    relu_product,
    run,
)
from baselines.engines.stacked.networks import Weights
from baselines.engines.stacked.search import ACTIONS_AT_ONCE
from baselines.learners import Table


def _activations(like: Tensor, rows: int, size: int) -> Tensor:
    """[seed, head, rows, ≥ size + 1]: the column after the units feeds the next bias."""
    width = -(-(size + 1) // 16) * 16
    return like.new_ones((*like.shape[:2], rows, width))


class Hidden:
    """The hidden layers on `inputs` [seed, head or 1, row, input].

    `lender` is a pass whose buffers this one may overwrite, to keep them in the cache.
    """

    def __init__(
        self, layers: Sequence[Tensor], inputs: Tensor, lender: Hidden | None = None
    ) -> None:
        self.layers = layers
        self.inputs = [inputs]
        """What goes into each layer, with its column of ones."""
        self.buffers: list[Tensor] = []
        self.kernels: list[Kernel] = []
        for i, layer in enumerate(layers[:-1]):
            size = layer.shape[-1]
            if lender is None:
                buffer = _activations(layer, inputs.shape[2], size)
            else:
                buffer = lender.buffers[i][:, : layer.shape[1]]
            self.kernels += relu_product(self.inputs[-1], layer, buffer)
            self.buffers.append(buffer)
            self.inputs.append(buffer[..., : size + 1])

    def backward_kernels(self, gradients: Sequence[Tensor], visible: Tensor | None) -> list[Kernel]:
        """The calls that follow once `deltas[-1]` holds the loss's gradient before the last ReLU.

        `visible` is 0 at the first layer's weights that must stay 0.
        """
        self.deltas = deltas = [torch.zeros_like(buffer) for buffer in self.buffers]
        kernels: list[Kernel] = []
        for i in reversed(range(len(deltas))):
            units = deltas[i][..., : self.layers[i].shape[-1]]
            gradient = gradients[i]
            if i > 0:
                # The gradient's buffer is free until the product below.
                weights = self.layers[i][..., :-1, :]
                room = gradient[..., :-1, :]
                kernels += gated_product(
                    units, weights.mT, deltas[i - 1], self.buffers[i - 1], room
                )
            if i == 0 and visible is not None:
                kernels += gated_product(self.inputs[i].mT, units, gradient, visible)
            else:
                kernels += product(self.inputs[i].mT, units, gradient)
        return kernels


class DensePass(Table):
    """Heads with few actions: every value is computed."""

    def __init__(
        self, layers: Sequence[Tensor], inputs: Tensor, lender: Hidden | None = None
    ) -> None:
        self.hidden = Hidden(layers, inputs, lender)
        last = layers[-1]
        super().__init__(last.new_zeros((*last.shape[:2], inputs.shape[2], last.shape[2])))
        self.kernels = fused(
            self.hidden.kernels + product(self.hidden.inputs[-1], last.mT, self.table)
        )
        self._values = Cells(self.table)

    def forward(self) -> None:
        run(self.kernels)

    def best(self) -> Tensor:
        return argmax(self.table)

    def at(self, action: Tensor) -> Tensor:
        return self._values.read(action)

    def bind_gradients(self, gradients: Sequence[Tensor], visible: Tensor | None) -> None:
        hidden = self.hidden
        self.slope = torch.zeros_like(self.table)
        self._slopes = Cells(self.slope)
        earlier = hidden.backward_kernels(gradients, visible)
        last = hidden.layers[-1][..., :-1]
        own = product(self.slope.mT, hidden.inputs[-1], gradients[-1])
        own += gated_product(self.slope, last, hidden.deltas[-1], hidden.buffers[-1])
        self.backward_kernels = fused(own + earlier)

    def backward(self, action: Tensor, slope: Tensor) -> None:
        """Set the gradients from the loss's slope [seed, head, row] in the chosen values."""
        self._slopes.write_only(action, slope)
        run(self.backward_kernels)

    def backward_table(self, slope: Tensor) -> None:
        """Set the gradients from the loss's slope in every value."""
        self.slope.copy_(slope)
        run(self.backward_kernels)


class WidePass:
    """One head with many actions: only `best` touches all rows of the last layer."""

    def __init__(self, weights: Weights, inputs: Tensor) -> None:
        self._weights = weights
        self._last = weights.layers[-1]
        self.hidden = Hidden(weights.layers, inputs)
        self._features = self.hidden.inputs[-1]
        self._rows = torch.zeros_like(self._features, memory_format=torch.contiguous_format)
        self.kernels = fused(self.hidden.kernels)

    def forward(self) -> None:
        run(self.kernels)

    @property
    def table(self) -> Tensor:
        table = self._last.new_empty((*self._features.shape[:3], self._last.shape[2]))
        run(product(self._features, self._last.mT, table))
        return table

    @cached_property
    def _search(self) -> Callable[[], Tensor]:
        return self._weights.search.bind(self._features)

    def best(self) -> Tensor:
        return self._search()

    def at(self, action: Tensor) -> Tensor:
        for last, chosen, rows in zip(
            self._last[:, 0], action[:, 0], self._rows[:, 0], strict=True
        ):
            torch.index_select(last, 0, chosen, out=rows)
        return (self._rows * self._features).sum(-1)

    def bind_gradients(self, gradients: Sequence[Tensor], visible: Tensor | None) -> None:
        hidden = self.hidden
        self._gradient = gradients[-1][:, 0]
        earlier = hidden.backward_kernels(gradients, visible)
        self._backward = fused([gating(hidden.deltas[-1], hidden.buffers[-1]), *earlier])
        self._delta = hidden.deltas[-1][..., : self._last.shape[-1] - 1]
        self.written = self._rows.new_zeros((len(self._rows), 0), dtype=torch.long)
        """[seed, ·]: the rows of the last layer's gradient that may not be 0."""

    def backward(self, action: Tensor, slope: Tensor) -> None:
        """Do what `DensePass.backward` does, on the rows that `at(action)` has just fetched."""
        slope = slope.unsqueeze(-1)
        torch.mul(self._rows[..., :-1], slope, out=self._delta)
        parts = self._features * slope
        for seed, gradient in enumerate(self._gradient):
            if len(gradient) <= ACTIONS_AT_ONCE:
                gradient.zero_()
            else:
                gradient.index_fill_(0, self.written[seed], 0)
            gradient.index_put_((action[seed, 0],), parts[seed, 0], accumulate=True)
        self.written = action[:, 0]
        run(self._backward)

    def backward_table(self, slope: Tensor) -> None:
        run(product(slope[:, 0].mT, self._features[:, 0], self._gradient))
        run(product(slope, self._last[..., :-1], self._delta))
        every = torch.arange(slope.shape[-1], device=slope.device)
        self.written = every.expand(len(slope), -1)
        run(self._backward)
