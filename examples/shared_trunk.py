"""A learner with a network and a setting of its own: SAQL whose heads share a trunk.

From this folder:

    candid train shared_trunk:SharedTrunk --preset tuned --set embedding=16 --out ../out/trunk
    candid tune shared_trunk:SharedTrunk --preset tuned --space shared_trunk.pcs --out ../out/search
"""

import torch
from pydantic import PositiveInt
from torch import nn

from baselines.learners import SAQL, Shape


class Network(nn.Module):
    def __init__(self, shape: Shape, embedding: int) -> None:
        super().__init__()
        n_heads, n_choices = len(shape.counts), max(shape.counts)
        self.trunk = shape.mlp(shape.n_features, embedding)
        self.heads = nn.Parameter(torch.randn(n_heads, embedding) / 10)
        self.choices = nn.Parameter(torch.randn(n_heads, n_choices, embedding) / 10)
        self.values = nn.Sequential(nn.Linear(embedding, 64), nn.ReLU(), nn.Linear(64, n_choices))

    def forward(self, state: torch.Tensor, choices: torch.Tensor) -> torch.Tensor:
        """[batch, feature] and [batch, head] to [batch, head, choice]."""
        made = self.choices[torch.arange(len(self.heads)), choices]
        # Shifted by one, so that head m gets the sum of the choices before its own.
        earlier = nn.functional.pad(made[:, :-1].cumsum(1), (0, 0, 1, 0))
        return self.values(self.trunk(state)[:, None] + self.heads + earlier)


class SharedTrunk(SAQL):
    embedding: PositiveInt = 32  # Annotated, so it is a setting.
    shared_batch = True  # One minibatch, and so one pass through the trunk, for all heads.

    def network(self, shape: Shape) -> nn.Module:
        return Network(shape, self.embedding)
