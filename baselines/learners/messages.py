"""Heads that share an encoder, and tell each other their choices in learned messages."""

from __future__ import annotations

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from baselines.learners.networks import Shape
from baselines.learners.paper import SAQL


def _per_head(n_heads: int, inputs: int, outputs: int) -> nn.Parameter:
    """A linear layer for each head, [head, inputs + 1, outputs] with the bias last."""
    return nn.Parameter((2 * torch.rand(n_heads, inputs + 1, outputs) - 1) / inputs**0.5)


def _apply(layers: Tensor, inputs: Tensor) -> Tensor:
    weights, bias = layers.split([inputs.shape[-1], 1], dim=1)
    return torch.baddbmm(bias, inputs, weights)


class MessageNetwork(nn.Module):
    """Q_m = f_m(encoder(s) + μ_{m−1}), with μ_0 = 0 and μ_m = μ_{m−1} + E_m[a_m].

    The sum is that of ACE (Li et al., 2023). A head's input does not grow with their number.
    """

    first_rows: Tensor

    def __init__(self, shape: Shape, message_size: int, head_width: int) -> None:
        super().__init__()
        n_heads = len(shape.counts)
        n_choices = max(shape.counts)
        self.encoder = shape.mlp(shape.n_features, message_size)
        self.said = nn.Parameter(torch.zeros(n_heads * n_choices, message_size))
        """Row m · n_choices + a is E_m[a]."""
        self.hidden = _per_head(n_heads, message_size, head_width)
        self.output = _per_head(n_heads, head_width, n_choices)
        first_rows = torch.arange(n_heads - 1)[:, None] * n_choices
        self.register_buffer("first_rows", first_rows, persistent=False)

    def hear(self, encoded: Tensor, said: Tensor) -> Tensor:
        """The heads' inputs [head, batch, ·], from what all but the last have said."""
        return torch.cat([encoded[None], said]).cumsum(0)

    def forward(self, state: Tensor, choices: Tensor) -> Tensor:
        said = nn.functional.embedding(choices.T[:-1] + self.first_rows, self.said)
        heard = self.hear(self.encoder(state), said)
        return _apply(self.output, _apply(self.hidden, heard).relu()).transpose(0, 1)


class SAQLMessages(SAQL):
    """SAQL's rule on a `MessageNetwork`. `width` and `depth` are the encoder's."""

    message_size: PositiveInt = 32
    """The length of the encoded state, and of each message that is added to it."""
    head_width: PositiveInt = 48
    """The number of units in each head's one hidden layer."""
    shared_batch = True

    def network(self, shape: Shape) -> nn.Module:
        return MessageNetwork(shape, self.message_size, self.head_width)
