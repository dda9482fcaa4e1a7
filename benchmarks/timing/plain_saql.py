"""SAQL as one would first write it, with a module and an Adam a head: a yardstick for speed.py."""

import copy

import torch
from torch import nn


def pick(q, action):
    return q.gather(1, action[:, None])[:, 0]


class PlainSAQL:
    def __init__(self, n_features, counts, lr):
        self.heads = [
            nn.Sequential(
                nn.Linear(n_features + m, 120),
                nn.ReLU(),
                nn.Linear(120, 84),
                nn.ReLU(),
                nn.Linear(84, count),
            )
            for m, count in enumerate(counts)
        ]
        self.targets = copy.deepcopy(self.heads)
        self.optimisers = [torch.optim.Adam(head.parameters(), lr) for head in self.heads]

    def q(self, networks, m, state, choices):
        return networks[m](torch.cat([state, choices[:, :m].float()], dim=1))

    def update(self, batches):
        """`batches` holds (s, a, r, discount, s′, a′) for each head."""
        for m, (s, a, r, discount, s2, a2) in enumerate(batches):
            with torch.no_grad():
                best = self.q(self.heads, m, s2, a2).argmax(1)
                target = r + discount * pick(self.q(self.targets, m, s2, a2), best)
            self.optimisers[m].zero_grad()
            nn.functional.mse_loss(pick(self.q(self.heads, m, s, a), a[:, m]), target).backward()
            self.optimisers[m].step()

    @torch.no_grad()
    def move_target(self, tau):
        for online, target in zip(self.heads, self.targets, strict=True):
            for new, old in zip(online.parameters(), target.parameters(), strict=True):
                old.lerp_(new, tau)
