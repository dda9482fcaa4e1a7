"""The autograd engine, with the passes of the built-in `MessageNetwork` written out in numpy.

At this size torch's calls cost more than their arithmetic. The rule and the loss are still
differentiated by autograd.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.engines.autograd import AutogradEngine
from baselines.engines.base import GREEDY
from baselines.learners import Learner, SAQLMessages
from baselines.policies.mlp import relu
from baselines.settings.config import Hyperparameters


def _affine(inputs: np.ndarray, layers: np.ndarray) -> np.ndarray:
    """`layers` is [..., inputs + 1, outputs], with the bias last."""
    outputs = inputs @ layers[..., :-1, :]
    outputs += layers[..., -1:, :]
    return outputs


def _affine_gradient(inputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
    ones = np.ones((1, slope.shape[-2]), slope.dtype)
    return np.concatenate([inputs.swapaxes(-1, -2) @ slope, ones @ slope], axis=-2)


class _Passes:
    """On views of one network's parameters. `backward` follows `forward`."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._linears = [layer for layer in network.encoder if isinstance(layer, nn.Linear)]
        self._encoder = [
            (layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in self._linears
        ]
        self._hidden = network.hidden.detach().numpy()
        self._output = network.output.detach().numpy()
        n_heads, _, n_choices = self._output.shape
        self.said = network.said.detach().numpy().reshape(n_heads, n_choices, -1)

    def encode(self, state: np.ndarray) -> np.ndarray:
        self._layer_inputs = []
        values = state
        for depth, (weight, bias) in enumerate(self._encoder):
            self._layer_inputs.append(relu(values) if depth else values)
            values = values @ weight.T
            values += bias
        return values

    def head(self, m: int, heard: np.ndarray) -> np.ndarray:
        return _affine(relu(_affine(heard, self._hidden[m])), self._output[m])

    def forward(self, state: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """Values [head, batch, action]."""
        encoded = self.encode(state)
        self._choices = choices.T
        self._heard = heard = np.empty((len(self.said), *encoded.shape), encoded.dtype)
        heard[0] = encoded
        for m in range(len(heard) - 1):
            np.add(heard[m], self.said[m].take(self._choices[m], 0), out=heard[m + 1])
        self._units = relu(_affine(heard, self._hidden))
        return _affine(self._units, self._output)

    def backward(self, values_slope: Tensor) -> None:
        """Sets every parameter's `grad`, from the loss's slope in the values."""
        network = self._network
        slope = np.ascontiguousarray(values_slope.numpy())
        gradients = {network.output: _affine_gradient(self._units, slope)}
        slope = slope @ self._output[:, :-1].swapaxes(1, 2)
        slope *= self._units > 0
        gradients[network.hidden] = _affine_gradient(self._heard, slope)
        slope = slope @ self._hidden[:, :-1].swapaxes(1, 2)
        for m in reversed(range(len(slope) - 1)):  # All later heads hear what head m does.
            slope[m] += slope[m + 1]

        said = np.zeros_like(self.said)
        was_chosen = self._choices[:-1, None] == np.arange(said.shape[1])[:, None]
        said[:-1] = was_chosen.astype(slope.dtype) @ slope[1:]
        gradients[network.said] = said.reshape(network.said.shape)

        slope = slope[0]
        for depth, layer in reversed(list(enumerate(self._linears))):
            inputs = self._layer_inputs[depth]
            gradients[layer.weight] = slope.T @ inputs
            gradients[layer.bias] = np.ones(len(slope), slope.dtype) @ slope
            if depth:
                slope = slope @ self._encoder[depth][0]
                slope *= inputs > 0
        for parameter, gradient in gradients.items():
            parameter.grad = torch.from_numpy(gradient)


class MessageEngine(AutogradEngine):
    @staticmethod
    def runs(learner: Learner, settings: Hyperparameters, device: str) -> bool:
        return (
            type(learner).network is SAQLMessages.network
            and (learner.heads, learner.lookahead) == ("sequential", "next-step")
            and learner.shared_batch
            and settings.activation == "relu"
            and not settings.layer_norm
            and device == "cpu"
        )

    def _table(self, networks: nn.ModuleDict, state: Tensor, choices: Tensor) -> Tensor:
        passes = _Passes(networks["network"])
        values = torch.from_numpy(passes.forward(state[0].numpy(), choices[0].numpy()))
        if torch.is_grad_enabled():
            values.requires_grad_().register_hook(passes.backward)
        return self._padded(values)

    def _complete(self, choices: np.ndarray) -> None:
        """It encodes the state once, and each head adds its choice to what the next one hears."""
        if (choices == GREEDY).any():
            passes = _Passes(self.online["network"])
            heard = passes.encode(self.inputs[0, :, self._features] * self._seen.numpy())
            for m, (made, count) in enumerate(zip(choices[0].T, self.layout.outputs, strict=True)):
                np.copyto(made, passes.head(m, heard)[:, :count].argmax(-1), where=made == GREEDY)
                heard += passes.said[m].take(made, 0)
        super()._complete(choices)
