"""Our reading of SADN (Lu et al., NeurIPS 2025, arXiv 2510.23535); we have not seen its code."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from pydantic import PositiveInt
from torch import Tensor

from baselines.learners.base import Batch, Learner, QValues


class SADN(Learner):
    """Sequential heads give advantages A_m, and one more network gives the state's value V.

    With y = r + γ V_target(s′), the loss is (V(s) − y)² + (Σ A_m − stop_gradient(y − V(s)))².
    The paper does not give the first term.
    """

    heads = "sequential"
    lookahead = "first-head"  # The cheapest; no head bootstraps.
    shared_batch = True
    paper_preset = "saql"

    value_width: PositiveInt = 64
    """The number of units in the one hidden layer of the state-value network V."""
    anchored: bool = True
    """Subtract max A_m from all heads but the first. Without this, nothing fixes how the sum is
    shared, and an early head can prefer the wrong choice."""

    def mixer_layers(self, n_features: int, n_heads: int) -> dict[str, tuple[int, int]]:
        return {"hidden": (n_features, self.value_width), "value": (self.value_width, 1)}

    def value(self, state: Tensor | None, layers: Mapping[str, Tensor]) -> Tensor:
        """V [seed, 1, batch] of states [seed, 1, batch, feature]."""
        assert state is not None
        values = []
        # Seed by seed: torch rounds batched products differently as the stack grows.
        for rows, hidden, last in zip(state[:, 0], layers["hidden"], layers["value"], strict=True):
            units = torch.addmm(hidden[-1], rows, hidden[:-1]).relu()
            values.append((units * last[:-1, 0]).sum(-1) + last[-1])
        return torch.stack(values).unsqueeze(1)

    def target(self, batch: Batch) -> Tensor:
        ahead = self.value(batch.next_state, batch.target_mixer)
        return (batch.reward + batch.discount * ahead).expand(-1, 2, -1)

    def predict(self, q: QValues, action: Tensor, batch: Batch) -> Tensor:
        value = self.value(batch.state, batch.mixer)
        total = q.at(action).sum(1, keepdim=True)
        if self.anchored:
            total = total - q.at(q.best())[:, 1:].sum(1, keepdim=True)
        return torch.cat([value, value.detach() + total], dim=1)
