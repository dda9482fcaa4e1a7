"""The network that learns each action's log-odds, with its gradient written out on the passes.

It is the network of `saql-messages`, with the sum of SAQL-VDN: a joint action's log-odds are the
first head's best value, less what each head's choice loses against that head's best.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit

from baselines.engines.kernels import product, run
from baselines.engines.stacked.passes import DensePass
from baselines.layout import MISSING_ACTION
from baselines.policies.messages import Layers
from baselines.problems.parameters import Parameter

BATCH = 256
SHARPNESS = 2
"""The log-odds are this times the heads' sum."""
_MESSAGE = 32
_HEAD_WIDTH = 48
_CURVES = 3
_ROUGHNESS = 0.3
_BETAS = 0.9, 0.99


@dataclass(frozen=True)
class Design:
    """A network's shape, and how it is regularised."""

    width: int
    weight_decay: float
    input_sparsity: float = 0.0
    separate: bool = False
    """Whether each head has an encoder of its own."""


def choice_basis(dimensions: Sequence[Parameter]) -> np.ndarray:
    """Return [head, choice, term]: a choice's weights are this mixture of the learned terms.

    Ordered choices share three polynomials, and what is left of each learns more slowly.
    """
    most = max(dimension.count for dimension in dimensions)
    basis = np.zeros((len(dimensions), most, _CURVES + most), np.float32)
    for own, dimension in zip(basis, dimensions, strict=True):
        count = dimension.count
        if dimension.kind == "unordered":
            own[:count, 0] = 1
            own[:count, _CURVES : _CURVES + count] = np.eye(count)
        else:
            places = np.linspace(-1, 1, count)
            own[:count, :_CURVES] = np.polynomial.legendre.legvander(places, _CURVES - 1)
            own[:count, _CURVES : _CURVES + count] = _ROUGHNESS * np.eye(count)
    return basis


def _views(flat: np.ndarray, shapes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
    parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _bound(*arrays: np.ndarray) -> list[torch.Tensor]:
    """Return tensors on the arrays' own memory, with the seed axis that a pass wants."""
    return [torch.from_numpy(array)[None] for array in arrays]


class OddsNetwork:
    """`state` holds all that changes: the weights, and Adam's two moments."""

    def __init__(self, n_inputs: int, dimensions: Sequence[Parameter], design: Design) -> None:
        self.design = design
        self.basis = choice_basis(dimensions)
        heads, choices, terms = self.basis.shape
        encoders = heads if design.separate else 1
        # As in every pass, a last layer is stored turned round: [outputs, inputs + 1].
        self._shapes = [
            (encoders, n_inputs + 1, design.width),
            (encoders, design.width + 1, design.width),
            (encoders, _MESSAGE, design.width + 1),
            (heads, terms, _MESSAGE),
            (heads, _MESSAGE + 1, _HEAD_WIDTH),
            (heads, terms, _HEAD_WIDTH + 1),
        ]
        self.state = np.zeros((3, sum(map(math.prod, self._shapes))), np.float32)
        self.updates = 0
        self.gradient = np.zeros_like(self.state[0])
        *self._encoder, self._messages, self._hidden, self._output = self.parts(self.state[0])
        self._gradients = self.parts(self.gradient)
        self._missing = np.where(self.basis.any(2), 0, MISSING_ACTION).astype(np.float32)
        self._cells = np.arange(heads * BATCH).reshape(heads, BATCH) * choices
        self._bind_passes(n_inputs)

    def parts(self, flat: np.ndarray) -> list[np.ndarray]:
        """Split weights into the encoder's layers, the messages, and the heads' two layers."""
        return _views(flat, self._shapes)

    def _bind_passes(self, n_inputs: int) -> None:
        heads, choices, _ = self.basis.shape
        self._inputs = np.ones((1, BATCH, n_inputs + 1), np.float32)
        self._encoding = DensePass(_bound(*self._encoder), torch.from_numpy(self._inputs)[None])
        self._encoding.bind_gradients(_bound(*self._gradients[:3]), None)
        self._encoded = self._encoding.table[0].numpy()

        self._heard = np.ones((heads, BATCH, _MESSAGE + 1), np.float32)
        self._said = np.zeros((heads, choices, _MESSAGE + 1), np.float32)
        self._last, self._last_gradient = np.zeros((2, heads, choices, _HEAD_WIDTH + 1), np.float32)
        self._heads = DensePass(
            _bound(self._hidden, self._last), torch.from_numpy(self._heard)[None]
        )
        self._heads.bind_gradients(_bound(self._gradients[4], self._last_gradient), None)
        self._values = self._heads.table[0].numpy()
        self._slopes = self._heads.slope[0].numpy().reshape(-1)

        self._heard_slope = np.zeros((heads, BATCH, _MESSAGE), np.float32)
        units_slope = self._heads.hidden.deltas[0][..., :_HEAD_WIDTH]
        hidden, heard_slope = _bound(self._hidden[:, :-1], self._heard_slope)
        self._back_to_heard = product(units_slope, hidden.mT, heard_slope)

    def initialise(self, rng: np.random.Generator) -> None:
        """Draw the weights. The last layer starts at 0, so that no action is preferred."""
        for layer in (*self._encoder[:2], self._encoder[2].swapaxes(1, 2), self._hidden):
            layer[:, :-1] = rng.standard_normal(layer[:, :-1].shape) / (layer.shape[1] - 1) ** 0.5
        for layer in self._encoder[:2]:
            layer[:, -1] = 0.3 * rng.standard_normal(layer[:, -1].shape)
        terms = self._messages.shape[1]
        self._messages[:] = 0.15 * rng.standard_normal(self._messages.shape) / terms**0.5

    def layers(self, weights: np.ndarray) -> Layers:
        """Return a copy of these weights in the form that a policy plays."""
        first, second, third, messages, hidden, output = self.parts(weights.copy())
        last = self.basis @ output
        last[..., -1] += self._missing
        encoder = [first, second, third.swapaxes(1, 2).copy()]
        return Layers(encoder, self.basis @ messages, hidden, last.swapaxes(1, 2).copy())

    def log_odds(self, inputs: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """Run a batch forward, from inputs [row, input] and choices [head, row]."""
        self._inputs[0, :, :-1] = inputs
        self._encoding.forward()
        # With the bias's column in the messages too, these sums run over contiguous memory.
        np.matmul(self.basis, self._messages, out=self._said[..., :-1])
        heard = self._heard
        heard[0, :, :-1] = 0 if self.design.separate else self._encoded[0]
        for head in range(len(choices) - 1):
            np.add(heard[head], self._said[head].take(choices[head], 0), out=heard[head + 1])
        if self.design.separate:
            heard[..., :-1] += self._encoded
        np.matmul(self.basis, self._output, out=self._last)
        self._last[..., -1] += self._missing
        self._heads.forward()
        self._chosen = self._cells + choices
        self._best = self._cells[1:] + self._values[1:].argmax(2)
        values = self._values.reshape(-1)
        return SHARPNESS * (values[self._chosen].sum(0) - values[self._best].sum(0))

    def differentiate(
        self, inputs: np.ndarray, choices: np.ndarray, gain: np.ndarray, cost: np.ndarray
    ) -> None:
        """Set `gradient` to that of the mean of gain·softplus(−f) + cost·softplus(f)."""
        log_odds = self.log_odds(inputs, choices)
        slope = ((gain + cost) * expit(log_odds) - gain) * (SHARPNESS / BATCH)
        self._slopes.fill(0)
        self._slopes[self._chosen] = slope
        self._slopes[self._best] -= slope
        run(self._heads.backward_kernels)
        run(self._back_to_heard)
        from_terms = self.basis.swapaxes(1, 2)
        np.matmul(from_terms, self._last_gradient, out=self._gradients[5])

        heard_slope = self._heard_slope
        encoded_slope = self._encoding.slope[0].numpy()
        if self.design.separate:
            encoded_slope[:] = heard_slope
        for head in reversed(range(len(choices) - 1)):  # All later heads hear a message.
            heard_slope[head] += heard_slope[head + 1]
        if not self.design.separate:
            encoded_slope[0] = heard_slope[0]
        run(self._encoding.backward_kernels)
        was_chosen = np.eye(self.basis.shape[1], dtype=np.float32).take(choices[:-1], 0)
        self._gradients[3][:-1] = from_terms[:-1] @ (was_chosen.swapaxes(1, 2) @ heard_slope[1:])

    def descend(self, rate: float, scarcity: float = 1.0) -> None:
        """Take a step of AdamW, and then shrink each observation's weights as a group.

        `scarcity` multiplies the design's weight decay.
        """
        weights, mean, square = self.state
        self.updates += 1
        first, second = _BETAS
        mean += (1 - first) * (self.gradient - mean)
        square += (1 - second) * (self.gradient**2 - square)
        root = math.sqrt(1 - second**self.updates)
        weights *= 1 - rate * scarcity * self.design.weight_decay
        weights -= rate * root / (1 - first**self.updates) * mean / (np.sqrt(square) + 1e-8)
        if self.design.input_sparsity:
            layer = self._encoder[0][:, :-1]
            norms = np.sqrt(np.einsum("eiw,eiw->ei", layer, layer)) + 1e-30
            layer *= np.maximum(1 - rate * self.design.input_sparsity / norms, 0)[..., None]
