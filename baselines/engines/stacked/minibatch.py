"""The replay records of one update, in a fixed buffer with named views."""

from __future__ import annotations

import numpy as np
import torch

from baselines.engines.kernels import mirror, run
from baselines.engines.replay import Replay
from baselines.engines.scale import Scale
from baselines.settings.hyperparameters import Hyperparameters


class Minibatch:
    """Set `rows`, then `fetch`. A *group* is one head's own records, or those that all share."""

    def __init__(
        self,
        replay: Replay,
        scale: Scale,
        settings: Hyperparameters,
        groups: int,
        device: torch.device,
    ) -> None:
        seeds, _, size = replay.records.shape
        self.rows = np.zeros((seeds, groups, settings.batch_size), np.int64)
        """[seed, group, batch]: places in the stack's replay, counted over all seeds."""
        self._source = replay.records.reshape(-1, size)
        self._sample = np.zeros((*self.rows.shape, size), self._source.dtype)
        self._return = self._sample[..., Replay.RETURN]
        self._span = self._sample[..., Replay.SPAN]
        self._scale = scale
        self._rescales = settings.reward_shift != 0 or settings.reward_scale != 1

        records, self._upload = mirror(self._sample, device)
        self.inputs = records[..., replay.inputs]
        self.next_inputs = records[..., replay.next_inputs]
        self.reward = records[..., Replay.RETURN]
        self.discount = records[..., Replay.DISCOUNT]
        actions = records[..., replay.actions]
        self.actions = (actions[:, 0] if groups == 1 else actions.diagonal(dim1=1, dim2=3)).mT
        """[seed, head, batch], as floats."""

    def fetch(self) -> None:
        self._source.take(self.rows, 0, self._sample, "clip")  # Its other modes copy twice.
        if self._rescales:
            self._return += self._span * self._scale.reward_shift
            self._return *= self._scale.reward_gain
        run(self._upload)
