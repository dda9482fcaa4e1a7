"""Learners with one joint value, built so that greedy heads maximise it."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import elu

from baselines.learners.base import Batch, Learner, QValues, double_q


class VDN(Learner):
    """Value decomposition (Sunehag et al., 2018): Q = Σ Q_m(s, a_m)."""

    shared_batch = True

    def mix(self, values: Tensor, state: Tensor | None, layers: Mapping[str, Tensor]) -> Tensor:
        """The joint value [seed, 1, batch] of the heads' values [seed, head, batch]."""
        return values.sum(1, keepdim=True)

    def predict(self, q: QValues, action: Tensor, batch: Batch) -> Tensor:
        return self.mix(q.at(action), batch.state, batch.mixer)

    def target(self, batch: Batch) -> Tensor:
        values = double_q(select=batch.next_online, value=batch.next_target)
        joint = self.mix(values, batch.next_state, batch.target_mixer)
        return batch.reward + batch.discount * joint


class QMIX(VDN):
    """QMIX (Rashid et al., 2018): a monotone mixer whose weights are functions of s."""

    embedding = 32

    def mixer_layers(self, n_features: int, n_heads: int) -> dict[str, tuple[int, int]]:
        return {"hyper": (n_features, (n_heads + 3) * self.embedding), "bias": (self.embedding, 1)}

    def mix(self, values: Tensor, state: Tensor | None, layers: Mapping[str, Tensor]) -> Tensor:
        assert state is not None
        # Seed by seed: torch rounds batched products differently as the stack grows.
        per_seed = zip(values, state[:, 0], layers["hyper"], layers["bias"], strict=True)
        return torch.stack([self._mix_one(*arguments) for arguments in per_seed]).unsqueeze(1)

    def _mix_one(self, values: Tensor, state: Tensor, hyper: Tensor, bias: Tensor) -> Tensor:
        size = self.embedding
        n_heads = len(values)
        generated = torch.addmm(hyper[-1], state, hyper[:-1])
        w1, b1, w2, b2_hidden = generated.split([n_heads * size, size, size, size], dim=-1)
        weighted = values.T.unsqueeze(-1) * w1.abs().unflatten(-1, (n_heads, size))
        b2 = (b2_hidden.relu() * bias[:-1, 0]).sum(-1) + bias[-1]
        return (elu(weighted.sum(1) + b1) * w2.abs()).sum(-1) + b2


class SAQLVDN(Learner):
    """SAQL's heads, added up: Q = Q_1 + Σ_{m≥2} (Q_m − max Q_m), with target r + γ V_1(s′).

    Each later term is at most 0, and 0 at the greedy choice, so choosing in order maximises Q.
    """

    heads = "sequential"
    lookahead = "first-head"
    shared_batch = True
    paper_preset = "saql"

    def predict(self, q: QValues, action: Tensor, batch: Batch) -> Tensor:
        chosen = q.at(action)
        advantage = chosen - q.at(q.best())
        return chosen[:, :1] + advantage[:, 1:].sum(1, keepdim=True)
