"""The Piecewise Linear env."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.base import checks
from dacbench_candid.base.tracking import TrackingEnv
from dacbench_candid.piecewise_linear.dynamics import PiecewiseLinearDynamics
from dacbench_candid.piecewise_linear.instances import X_END, PiecewiseLinearInstance
from dacbench_candid.piecewise_linear.oracle import SumSearch, one_dimensional

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PiecewiseLinearEnv(TrackingEnv):
    """Observation: [steps left, x, y, increasing, previous action]."""

    instance_class = PiecewiseLinearInstance
    reference_names = ("optimal", "optimal-1D", "best static", "random")
    dynamics: PiecewiseLinearDynamics

    @staticmethod
    def make_dynamics(config: Any) -> PiecewiseLinearDynamics:
        importances = config["importances"]
        if isinstance(importances, Mapping):
            names = list(config.get("config_space") or ())
            if set(importances) != set(names):
                raise ValueError(f"importances names {list(importances)}; it must name {names}")
            importances = [importances[name] for name in names]
        if importances is not None and (np.ndim(importances) != 1 or len(importances) == 0):
            raise ValueError(f"importances is {importances!r}; it must be a list of numbers")
        n_actions = checks.action_counts(
            config["dimension"], config["n_actions"], 5 if importances is None else len(importances)
        )
        decay = checks.positive_number("importance_decay", config["importance_decay"], most=1)
        if importances is None:
            importances = [decay**m for m in range(len(n_actions))]
        elif len(importances) != len(n_actions):
            raise ValueError(
                f"importances {list(importances)} has {len(importances)} entries; "
                f"it must have one for each of the {len(n_actions)} dimensions"
            )
        weights = [checks.number("an importance", weight, 0) for weight in importances]
        if not any(weights):
            raise ValueError(f"importances is {weights}; at least one must be above 0")
        return PiecewiseLinearDynamics(
            n_actions,
            weights,
            checks.positive_number("reward_sharpness", config["reward_sharpness"]),
            checks.whole_number("cutoff", config["cutoff"], 2, 10_000),
        )

    def observation_bounds(self, config: Any) -> tuple[np.ndarray, np.ndarray]:
        counts = np.array(self.dynamics.n_actions)
        low = np.r_[0.0, 0, 0, 0, np.full(len(counts), -1)]
        return low, np.r_[float(self.dynamics.horizon), X_END, 1, 1, counts - 1]

    @cached_property
    def _search(self) -> SumSearch:
        return SumSearch(self.dynamics)

    def best_actions(self, targets: np.ndarray) -> np.ndarray:
        return self._search.best_actions(targets[..., 0])

    def _best_constant(self, targets: np.ndarray) -> np.ndarray:
        return self._search.best_constant(targets)

    def _reference_action(self, name: str) -> np.ndarray:
        if name == "best static":
            return self.best_constant()
        target = self.dynamics.next_target(self.state)
        if name == "optimal":
            return self._search.best_actions(target)[0]
        m, alone = one_dimensional(self.dynamics)
        counts = np.array(self.dynamics.n_actions)
        if (np.delete(counts, m) % 2 == 0).any():
            raise ValueError(
                "optimal-1D plays the other dimensions' neutral middle choice, which an even "
                f"count in {counts.tolist()} lacks; play 'optimal' at dimension=1 instead"
            )
        action = counts // 2
        action[m] = SumSearch(alone).best_actions(target).item()
        return action

    def _reference_returns(self, name: str) -> np.ndarray:
        targets = self.dynamics.targets(self.instance_features())
        if name == "best static":
            return self.dynamics.reward(targets, self.best_constant()).sum(-1)
        if name == "random":
            return self._search.random_rewards(targets[..., 0]).sum(-1)
        dynamics = self.dynamics if name == "optimal" else one_dimensional(self.dynamics)[1]
        search = self._search if name == "optimal" else SumSearch(dynamics)
        return dynamics.reward(targets, search.best_actions(targets[..., 0])).sum(-1)

    def draw(self, figure: Figure) -> None:
        from dacbench_candid.piecewise_linear.pictures import draw_episode

        actions = np.array([action for _, action in self.history])
        draw_episode(figure.subplots(), self.dynamics, self.instance, actions)
