"""The replay buffer of every seed in a stack, one record a transition."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from baselines.layout import Layout


class Replay:
    """A record: input row, next input row, each head's action, and four numbers.

    With n-step returns a record is stored at once and grows by a step at a time, until it spans
    n steps or its episode ends.
    """

    RETURN, DISCOUNT, SPAN, REWARD = -4, -3, -2, -1
    """The discounted sum of rewards; the factor on the value that follows; the sum of the
    discounts so far, by which a reward shift counts; the first step's own reward."""

    def __init__(
        self, layout: Layout, shape: tuple[int, int], capacity: int, n_step: int, dtype: np.dtype
    ) -> None:
        """`shape` is (seeds, envs)."""
        size = layout.n_inputs
        self.inputs = slice(0, size)
        self.next_inputs = slice(size, 2 * size)
        self.actions = slice(2 * size, 2 * size + layout.n_heads)
        self.capacity = capacity
        self.n_step = n_step
        self.count = 0
        self.records = np.zeros((shape[0], capacity, self.record_size(layout)), dtype)
        self._fresh = np.ones((*shape, self.records.shape[2]), dtype)
        self._newest = np.zeros((shape[1], n_step), np.int64)
        """[env, age]: the places of each env's latest records."""
        self._growing = np.zeros((*shape, n_step), bool)
        # An input row's constant 1 is this engine's business, and stays out of checkpoints.
        self._columns: dict[str, slice | int] = {
            "inputs": slice(0, size - 1),
            "next_inputs": slice(size, 2 * size - 1),
            "actions": self.actions,
            **{"return": self.RETURN, "discount": self.DISCOUNT},
            **{"span": self.SPAN, "reward": self.REWARD},
        }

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
        moved: np.ndarray | None = None,
    ) -> None:
        """Store the transitions [seed, env, ...] of the envs in `moved`, or of all."""
        fresh = self._fresh
        fresh[..., self.inputs] = inputs
        fresh[..., self.next_inputs] = next_inputs
        fresh[..., self.actions] = actions
        fresh[..., self.RETURN] = fresh[..., self.REWARD] = reward
        fresh[..., self.DISCOUNT] = discount
        if moved is not None:
            fresh = fresh[:, moved]
        count = fresh.shape[1]
        start = self.count % self.capacity
        if self.n_step > 1:
            self._grow(
                reward, discount, next_inputs, ended, slice(None) if moved is None else moved
            )
        if start + count <= self.capacity:
            self.records[:, start : start + count] = fresh
        else:
            self.records[:, (start + np.arange(count)) % self.capacity] = fresh
        self.count += count

    def _grow(
        self,
        reward: np.ndarray,
        discount: np.ndarray,
        next_inputs: np.ndarray,
        ended: np.ndarray,
        moved: np.ndarray | slice,
    ) -> None:
        growing = np.zeros_like(self._growing)
        growing[:, moved, 1:] = self._growing[:, moved, :-1]
        newest = np.roll(self._newest[moved], 1, axis=1)
        newest[:, 0] = (self.count + np.arange(len(newest))) % self.capacity
        self._newest[moved] = newest
        seeds, envs, ages = np.nonzero(growing)
        records = self.records[seeds, self._newest[envs, ages]]
        records[:, self.RETURN] += records[:, self.DISCOUNT] * reward[seeds, envs]
        records[:, self.SPAN] += records[:, self.DISCOUNT]
        records[:, self.DISCOUNT] *= discount[seeds, envs]
        records[:, self.next_inputs] = next_inputs[seeds, envs]
        self.records[seeds, self._newest[envs, ages]] = records
        growing[:, moved, 0] = True
        growing[ended] = False
        self._growing = growing

    def export(self, index: int) -> dict[str, np.ndarray]:
        filled = self.records[index, : len(self)]
        arrays = {name: filled[:, columns] for name, columns in self._columns.items()}
        arrays |= {"growing": self._growing[index], "newest": self._newest}
        return {f"replay.{name}": array for name, array in arrays.items()}

    def restore(self, index: int, arrays: Mapping[str, np.ndarray], count: int) -> None:
        self.count = count
        filled = self.records[index, : len(self)]
        filled[:] = 1
        for name, columns in self._columns.items():
            filled[:, columns] = arrays[f"replay.{name}"]
        self._growing[index] = arrays["replay.growing"]
        self._newest[:] = arrays["replay.newest"]
