"""Forward and backward passes through stacked networks, written out over fixed buffers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from baselines.engines.kernels import Cells, Kernel, argmax, copy, product, relu, run
from baselines.learners import Table

_relu_backward = torch.ops.aten.threshold_backward.grad_input
_ACTIONS_AT_ONCE = 1024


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
            self.kernels += [*product(self.inputs[-1], layer, buffer[..., :size]), relu(buffer)]
            self.buffers.append(buffer)
            self.inputs.append(buffer[..., : size + 1])

    def backward_kernels(self, gradients: Sequence[Tensor]) -> tuple[Tensor, list[Kernel]]:
        """The buffer for the loss's gradient at the last hidden layer, and the calls after it."""
        deltas = [torch.zeros_like(buffer) for buffer in self.buffers]
        units = [d[..., : layer.shape[-1]] for d, layer in zip(deltas, self.layers, strict=False)]
        kernels: list[Kernel] = []
        for i in reversed(range(len(deltas))):
            kernels.append(
                partial(_relu_backward, deltas[i], self.buffers[i], 0, grad_input=deltas[i])
            )
            if i > 0:
                # BLAS is slow on a transposed right operand, so turn it round first, in the
                # gradient's buffer, which is free until the product below.
                weights = self.layers[i][..., :-1, :]
                turned = gradients[i][..., :-1, :].flatten(2).unflatten(2, weights.mT.shape[2:])
                kernels.append(copy(weights.mT, turned))
                kernels += product(units[i], turned, units[i - 1])
            kernels += product(self.inputs[i].mT, units[i], gradients[i])
        return units[-1], kernels


class DensePass(Table):
    """Heads with few actions: every value is computed."""

    def __init__(
        self, layers: Sequence[Tensor], inputs: Tensor, lender: Hidden | None = None
    ) -> None:
        self.hidden, last = Hidden(layers, inputs, lender), layers[-1]
        super().__init__(last.new_zeros((*last.shape[:2], inputs.shape[2], last.shape[2])))
        self.kernels = self.hidden.kernels + product(self.hidden.inputs[-1], last.mT, self.table)
        self._values = Cells(self.table)

    def forward(self) -> None:
        run(self.kernels)

    def best(self) -> Tensor:
        return argmax(self.table)

    def at(self, action: Tensor) -> Tensor:
        return self._values.read(action)

    def bind_gradients(self, gradients: Sequence[Tensor]) -> None:
        self._slope = torch.zeros_like(self.table)
        self._slopes = Cells(self._slope)
        delta, earlier = self.hidden.backward_kernels(gradients)
        self._backward = [
            *product(self._slope.mT, self.hidden.inputs[-1], gradients[-1]),
            *product(self._slope, self.hidden.layers[-1][..., :-1], delta),
            *earlier,
        ]

    def backward(self, action: Tensor, slope: Tensor) -> None:
        """From the loss's slope [seed, head, row] in the chosen actions' values."""
        self._slopes.write_only(action, slope)
        run(self._backward)

    def backward_table(self, slope: Tensor) -> None:
        """From the loss's slope in every value."""
        self._slope.copy_(slope)
        run(self._backward)


class WidePass:
    """One head with many actions: only `best` touches all rows of the last layer."""

    def __init__(self, layers: Sequence[Tensor], inputs: Tensor) -> None:
        self.hidden, self._last = Hidden(layers, inputs), layers[-1]
        self._features = self.hidden.inputs[-1]
        self._rows = torch.zeros_like(self._features, memory_format=torch.contiguous_format)
        self._blocks: list[tuple[Tensor, Cells, list[Kernel]]] = []

    def forward(self) -> None:
        run(self.hidden.kernels)

    @property
    def table(self) -> Tensor:
        table = self._last.new_empty((*self._features.shape[:3], self._last.shape[2]))
        run(product(self._features, self._last.mT, table))
        return table

    def _bind_blocks(self) -> None:
        """Blocks of actions whose values stay in the cache between product and argmax."""
        buffers: dict[int, Tensor] = {}
        for start in range(0, self._last.shape[2], _ACTIONS_AT_ONCE):
            weights = self._last[:, :, start : start + _ACTIONS_AT_ONCE]
            size = weights.shape[2]
            if size not in buffers:
                buffers[size] = weights.new_empty((*self._features.shape[:3], size))
            out = buffers[size]
            self._blocks.append((out, Cells(out), product(self._features, weights.mT, out)))

    def best(self) -> Tensor:
        if not self._blocks:
            self._bind_blocks()
        places, values = [], []
        for out, cells, kernels in self._blocks:
            run(kernels)
            places.append(argmax(out))
            if len(self._blocks) == 1:
                return places[0]
            values.append(cells.read(places[-1]))
        block = argmax(torch.stack(values, -1))
        return Table(torch.stack(places, -1)).at(block) + block * _ACTIONS_AT_ONCE

    def at(self, action: Tensor) -> Tensor:
        for last, chosen, rows in zip(
            self._last[:, 0], action[:, 0], self._rows[:, 0], strict=True
        ):
            torch.index_select(last, 0, chosen, out=rows)
        return (self._rows * self._features).sum(-1)

    def bind_gradients(self, gradients: Sequence[Tensor]) -> None:
        self._gradient = gradients[-1][:, 0]
        self._delta, self._backward = self.hidden.backward_kernels(gradients)
        self._written = self._rows.new_zeros((len(self._rows), 0), dtype=torch.long)

    def backward(self, action: Tensor, slope: Tensor) -> None:
        """As `DensePass.backward`. It reuses the rows that `at(action)` has just fetched."""
        slope = slope.unsqueeze(-1)
        torch.mul(self._rows[..., :-1], slope, out=self._delta)
        parts = self._features * slope
        for seed, gradient in enumerate(self._gradient):
            if len(gradient) <= _ACTIONS_AT_ONCE:
                gradient.zero_()
            else:
                gradient.index_fill_(0, self._written[seed], 0)
            gradient.index_put_((action[seed, 0],), parts[seed, 0], accumulate=True)
        self._written = action[:, 0]
        run(self._backward)

    def backward_table(self, slope: Tensor) -> None:
        run(product(slope[:, 0].mT, self._features[:, 0], self._gradient))
        run(product(slope, self._last[..., :-1], self._delta))
        every = torch.arange(slope.shape[-1], device=slope.device)
        self._written = every.expand(len(slope), -1)
        run(self._backward)
