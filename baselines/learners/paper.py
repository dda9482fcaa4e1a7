"""The four learners of Bordne et al. (2024), equations 6a to 6d."""

from __future__ import annotations

import torch
from torch import Tensor

from baselines.learners.base import Batch, Learner, double_q


class DDQN(Learner):
    """Double DQN over all joint actions."""

    heads = "joint"
    paper_preset = "ddqn"


class IQL(Learner):
    """Independent Q-learning: one head a dimension, blind to the others."""


class SAQL(Learner):
    """Sequential agent Q-learning: IQL whose heads see the earlier choices."""

    heads = "sequential"
    paper_preset = "saql"


class SimSDQN(Learner):
    """Simplified sequential DQN: each head learns from the next; only the last sees reward."""

    heads = "sequential"
    lookahead = "next-head"
    paper_preset = "simsdqn"

    def target(self, batch: Batch) -> Tensor:
        # As in the authors' experiments, the inner targets swap the two networks' roles.
        inner = double_q(select=batch.next_target, value=batch.next_online)
        return torch.cat([inner[:, :-1], super().target(batch)[:, -1:]], dim=1)
