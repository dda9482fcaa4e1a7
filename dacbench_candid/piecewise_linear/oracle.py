"""Exact optimal and random play on Piecewise Linear, by meeting in the middle.

Choosing dimension by dimension is not optimal. Instead the dimensions are cut in two parts,
and each sum of the one is looked up among the sorted sums of the other.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from dacbench_candid.piecewise_linear.dynamics import PiecewiseLinearDynamics

_MAX_SORTED = 2**20
_MAX_SCANNED = 2**17
_BLOCK = 2**20


class _Sums:
    """The distinct sums of some dimensions: sorted, each with its chance and one action."""

    def __init__(self) -> None:
        self.values = np.zeros(1)
        self.chances = np.ones(1)
        self._steps: list[tuple[int, np.ndarray, np.ndarray]] = []

    def add(self, dimension: int, levels: np.ndarray) -> None:
        sums = np.add.outer(self.values, levels).ravel()
        self.values, first, group = np.unique(sums, return_index=True, return_inverse=True)
        self.chances = np.bincount(group, np.repeat(self.chances, len(levels))) / len(levels)
        self._steps.append((dimension, *np.divmod(first, len(levels))))

    def fill(self, action: np.ndarray, index: np.ndarray) -> None:
        for dimension, parent, choice in reversed(self._steps):
            action[:, dimension] = choice[index]
            index = parent[index]


class SumSearch:
    """A search among the predictions of all joint actions. Targets are arrays of any shape."""

    def __init__(self, dynamics: PiecewiseLinearDynamics) -> None:
        self._dynamics = dynamics
        self._sorted = _Sums()
        self._scanned = _Sums()
        for m in np.argsort(dynamics.importances).tolist():
            levels = dynamics.levels(m)
            if len(self._sorted.values) * len(levels) <= _MAX_SORTED:
                self._sorted.add(m, levels)
            elif len(self._scanned.values) * len(levels) <= _MAX_SCANNED:
                self._scanned.add(m, levels)
            else:
                raise ValueError(
                    f"the exact oracle cannot search {len(dynamics.n_actions)} dimensions with "
                    "these choices; it handles at least 22 dimensions of 3"
                )

    def _remainders(self, targets: np.ndarray) -> Iterator[np.ndarray]:
        """Yield, in blocks [target, scanned sum], what the sorted part would have to add."""
        wanted = targets.ravel() - 0.5
        size = max(1, _BLOCK // len(self._scanned.values))
        for start in range(0, len(wanted), size):
            yield wanted[start : start + size, None] - self._scanned.values

    def _joint(self, scanned: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        action = np.zeros((len(scanned), len(self._dynamics.n_actions)), np.int64)
        self._scanned.fill(action, scanned)
        self._sorted.fill(action, nearest)
        return action

    def best_constant(self, targets: np.ndarray) -> np.ndarray:
        """The joint action [dimension] that earns most on all targets together.

        Between two targets the total reward is convex in the prediction. So the best prediction
        is the nearest one below or above some target.
        """
        values = self._sorted.values
        candidates = []
        for remainder in self._remainders(targets):
            above = np.searchsorted(values, remainder)
            rows = np.arange(len(remainder))
            for side, nearest in ((-1, above - 1), (1, above)):
                nearest = nearest.clip(0, len(values) - 1)
                gap = side * (values[nearest] - remainder)
                best = np.where(gap >= 0, gap, np.inf).argmin(-1)
                candidates.append(self._joint(best, nearest[rows, best]))
        actions = np.unique(np.concatenate(candidates), axis=0)
        flat = targets.reshape(-1, 1)
        return actions[np.argmax([self._dynamics.reward(flat, each).sum() for each in actions])]

    def best_actions(self, targets: np.ndarray) -> np.ndarray:
        """The joint action [..., dimension] whose prediction is nearest to each target."""
        values = self._sorted.values
        borders = (values[1:] + values[:-1]) / 2
        blocks = []
        for remainder in self._remainders(targets):
            nearest = np.searchsorted(borders, remainder)
            best = np.abs(values[nearest] - remainder).argmin(-1)
            blocks.append(self._joint(best, nearest[np.arange(len(best)), best]))
        return np.concatenate(blocks).reshape(*targets.shape, -1)

    def random_rewards(self, targets: np.ndarray) -> np.ndarray:
        """The expected reward of a uniformly random joint action."""
        # exp(−c|v − r|) factors into a part in v and a part in r on either side of r.
        c = self._dynamics.sharpness
        values = self._sorted.values
        log_chance = np.log(self._sorted.chances)
        below = np.r_[-np.inf, np.logaddexp.accumulate(log_chance + c * values)]
        above = np.r_[np.logaddexp.accumulate((log_chance - c * values)[::-1])[::-1], -np.inf]
        blocks = []
        for remainder in self._remainders(targets):
            cut = np.searchsorted(values, remainder)
            reward = np.exp(below[cut] - c * remainder) + np.exp(above[cut] + c * remainder)
            blocks.append(reward @ self._scanned.chances)
        return np.concatenate(blocks).reshape(targets.shape)


def one_dimensional(dynamics: PiecewiseLinearDynamics) -> tuple[int, PiecewiseLinearDynamics]:
    """The most important dimension, and the benchmark that has no other."""
    m = int(dynamics.importances.argmax())
    return m, PiecewiseLinearDynamics(
        [dynamics.n_actions[m]], [dynamics.importances[m]], dynamics.sharpness, dynamics.horizon
    )
