"""The plain twin of the stacked update: one `nn.Module` and one Adam a head, and autograd.

It is written from the papers' equations, and shares no code with the learners.
"""

import copy

import torch
from torch import nn


def pick(q, action):
    return q.gather(1, action[:, None])[:, 0]


class Mixer(nn.Module):
    def __init__(self, n_features, n_heads):
        super().__init__()
        self.hyper, self.bias = nn.Linear(n_features, (n_heads + 3) * 32), nn.Linear(32, 1)

    def forward(self, values, state):
        w1, b1, w2, b2 = self.hyper(state).split([values.shape[1] * 32, 32, 32, 32], dim=1)
        hidden = torch.bmm(values[:, None], w1.abs().view(len(state), -1, 32))[:, 0] + b1
        return (nn.functional.elu(hidden) * w2.abs()).sum(1) + self.bias(b2.relu())[:, 0]


class Twin:
    def __init__(self, name, n_features, outputs, hidden, lr, dtype=torch.float64):
        self.name, self.sequential = name, name in ("saql", "simsdqn", "saql-vdn")
        self.heads = [
            nn.Sequential(
                nn.Linear(n_features + m * self.sequential, hidden[0]),
                nn.ReLU(),
                nn.Linear(*hidden),
                nn.ReLU(),
                nn.Linear(hidden[1], count),
            ).to(dtype)
            for m, count in enumerate(outputs)
        ]
        self.mixer = Mixer(n_features, len(outputs)).to(dtype) if name == "qmix" else None
        self.modules = self.heads + [self.mixer] * (name == "qmix")
        self.targets = copy.deepcopy(self.modules)
        self.optimisers = [torch.optim.Adam(m.parameters(), lr) for m in self.modules]

    def q(self, networks, m, state, choices):
        prefix = choices[:, : m * self.sequential].to(state.dtype)
        return networks[m](torch.cat([state, prefix], dim=1))

    def value(self, m, state, choices, swap=False):
        select, value = (self.targets, self.heads) if swap else (self.heads, self.targets)
        with torch.no_grad():
            best = self.q(select, m, state, choices).argmax(1)
            return pick(self.q(value, m, state, choices), best)

    def head_loss(self, m, s, a, r, discount, s2, a2):
        if self.name != "simsdqn":
            target = r + discount * self.value(m, s2, a2)
        elif m < len(self.heads) - 1:
            target = self.value(m + 1, s, a, swap=True)
        else:
            target = r + discount * self.value(0, s2, a2)
        return nn.functional.mse_loss(pick(self.q(self.heads, m, s, a), a[:, m]), target)

    def joint_loss(self, s, a, r, discount, s2, a2):
        tables = [self.q(self.heads, m, s, a) for m in range(len(self.heads))]
        chosen = torch.stack([pick(q, a[:, m]) for m, q in enumerate(tables)], dim=1)
        ahead = torch.stack([self.value(m, s2, a2) for m in range(len(self.heads))], dim=1)
        if self.name == "vdn":
            joint, following = chosen.sum(1), ahead.sum(1)
        elif self.name == "qmix":
            joint, following = self.mixer(chosen, s), self.targets[-1](ahead, s2).detach()
        else:
            joint = chosen.sum(1) - sum(q.max(1).values for q in tables[1:])
            following = ahead[:, 0]
        return nn.functional.mse_loss(joint, r + discount * following)

    def update(self, batches):
        """`batches` holds (s, a, r, discount, s′, a′) for each head, or once for all."""
        if self.name in ("vdn", "qmix", "saql-vdn"):
            losses = [self.joint_loss(*batches[0])]
        else:
            losses = [self.head_loss(m, *batch) for m, batch in enumerate(batches)]
        for optimiser in self.optimisers:
            optimiser.zero_grad()
        for loss in losses:
            loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()

    def move_target(self, tau):
        with torch.no_grad():
            for online, target in zip(self.modules, self.targets, strict=True):
                for new, old in zip(online.parameters(), target.parameters(), strict=True):
                    old.copy_(tau * new + (1 - tau) * old)
