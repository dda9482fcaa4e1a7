"""The replay buffer of every seed in a stack, one record a transition."""

from __future__ import annotations

import numpy as np
import torch

from baselines.training.kernels import mirror, run
from baselines.training.layout import Layout


class Replay:
    """A record: input row, next input row, each head's action, and four numbers.

    With n-step returns a record is stored at once and grows by a step at a time, until it spans
    n steps or its episode ends.
    """

    RETURN, DISCOUNT, SPAN, REWARD = -4, -3, -2, -1
    """The discounted sum of rewards; the factor on the value that follows; the sum of the
    discounts so far, by which a reward shift counts; the first step's own reward."""

    def __init__(
        self,
        layout: Layout,
        n_seeds: int,
        capacity: int,
        n_step: int,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        size = layout.n_inputs
        self.inputs, self.next_inputs = slice(0, size), slice(size, 2 * size)
        self.actions = slice(2 * size, 2 * size + layout.n_heads)
        self.capacity, self.n_step = capacity, n_step
        self.records = torch.zeros(
            n_seeds, capacity, self.record_size(layout), device=device, dtype=dtype
        )
        self.recent = torch.zeros(n_seeds, n_step, self.records.shape[2], dtype=dtype).numpy()
        """The newest records on the host, the newest first."""
        self._recent, self._upload = mirror(self.recent, device)
        self.growing = np.zeros((n_seeds, n_step), bool)
        self.count = 0

    @staticmethod
    def record_size(layout: Layout) -> int:
        return 2 * layout.n_inputs + layout.n_heads + 4

    def __len__(self) -> int:
        return min(self.count, self.capacity)

    def add(
        self,
        inputs: np.ndarray,
        actions: np.ndarray,
        reward: np.ndarray,
        discount: np.ndarray,
        next_inputs: np.ndarray,
        ended: np.ndarray,
    ) -> None:
        """Store one transition [seed, ...] for each seed."""
        if self.n_step > 1:
            self._grow(reward, discount, next_inputs, ended)
        newest = self.recent[:, 0]
        newest[:, self.inputs] = inputs
        newest[:, self.next_inputs] = next_inputs
        newest[:, self.actions] = actions
        newest[:, self.RETURN] = newest[:, self.REWARD] = reward
        newest[:, self.DISCOUNT] = discount
        newest[:, self.SPAN] = 1
        run(self._upload)
        if self.n_step == 1:
            self.records[:, self.count % self.capacity] = self._recent[:, 0]
        else:
            places = [(self.count - k) % self.capacity for k in range(self.n_step)]
            self.records[:, places] = self._recent
        self.count += 1

    def _grow(
        self, reward: np.ndarray, discount: np.ndarray, next_inputs: np.ndarray, ended: np.ndarray
    ) -> None:
        self.recent[:, 1:] = self.recent[:, :-1].copy()
        seeds, ages = np.nonzero(self.growing[:, :-1])
        records = self.recent[seeds, ages + 1]
        records[:, self.RETURN] += records[:, self.DISCOUNT] * reward[seeds]
        records[:, self.SPAN] += records[:, self.DISCOUNT]
        records[:, self.DISCOUNT] *= discount[seeds]
        records[:, self.next_inputs] = next_inputs[seeds]
        self.recent[seeds, ages + 1] = records
        self.growing[:, 1:] = self.growing[:, :-1].copy()
        self.growing[:, 0] = True
        self.growing[ended] = False

    def rescale_inputs(self, centre: np.ndarray, gain: np.ndarray) -> None:
        """Bring the stored rows into the units [seed, input] that later rows will have."""
        for records in (self.records, torch.from_numpy(self.recent)):
            shift, factor = (torch.from_numpy(v[:, None]).to(records) for v in (centre, gain))
            for columns in (self.inputs, self.next_inputs):
                records[..., columns].sub_(shift).mul_(factor)
