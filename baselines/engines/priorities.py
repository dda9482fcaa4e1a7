"""Prioritised replay (Schaul et al., 2016), in its proportional form."""

from __future__ import annotations

import math

import numpy as np

from baselines.settings.hyperparameters import Hyperparameters

_FLOOR = 1e-3


class Priorities:
    """One set for each minibatch of an update. A draw finds a block, and then its record."""

    def __init__(self, settings: Hyperparameters, groups: int) -> None:
        self._settings = settings
        self._side = math.isqrt(settings.replay_size - 1) + 1
        self._values = np.zeros((groups, self._side**2))
        self._sums = np.zeros((groups, self._side))
        self._groups = np.arange(groups)[:, None]
        self._highest = 1.0
        self._known = 0

    @property
    def _blocks(self) -> np.ndarray:
        return self._values.reshape(-1, self._side, self._side)

    def sample(self, draws: np.ndarray, count: int, progress: float) -> tuple[np.ndarray, ...]:
        """Rows and their weights [group, batch], when `count` records have been stored in all."""
        capacity = self._settings.replay_size
        # A record that has not been replayed yet is as urgent as any has been.
        new = np.arange(max(self._known, count - capacity), count) % capacity
        self._set(np.tile(new, (len(draws), 1)), self._highest)
        self._known = count
        totals = self._sums.cumsum(1)
        mass = draws * totals[:, -1:]
        block = (totals[:, None, :-1] <= mass[..., None]).sum(-1)
        mass -= (totals - self._sums)[self._groups, block]
        within = (self._blocks[self._groups, block].cumsum(-1)[..., :-1] <= mass[..., None]).sum(-1)
        rows = np.minimum(block * self._side + within, min(count, capacity) - 1)
        start = self._settings.priority_correction
        weights = self._values[self._groups, rows] ** -(start + (1 - start) * progress)
        return rows, weights / weights.max(1, keepdims=True)

    def tell(self, rows: np.ndarray, errors: np.ndarray) -> None:
        finite = np.nan_to_num(errors.astype(float), nan=0, posinf=0)
        values = (finite + _FLOOR) ** self._settings.prioritised_replay
        self._highest = max(self._highest, float(values.max()))
        self._set(rows, values)

    def _set(self, rows: np.ndarray, values: np.ndarray | float) -> None:
        self._values[self._groups, rows] = values
        touched = np.unique(rows // self._side)
        self._sums[:, touched] = self._blocks[:, touched].sum(-1)

    def export(self) -> dict[str, np.ndarray]:
        values = self._values[:, : min(self._known, self._settings.replay_size)]
        return {"priorities": values, "priorities.state": np.array([self._highest, self._known])}

    def restore(self, values: np.ndarray, state: np.ndarray) -> None:
        self._set(np.tile(np.arange(values.shape[1]), (len(values), 1)), values)
        self._highest = float(state[0])
        self._known = int(state[1])
