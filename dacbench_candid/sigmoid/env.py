"""The Sigmoid env."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.base import checks
from dacbench_candid.base.tracking import TrackingEnv
from dacbench_candid.sigmoid.dynamics import SigmoidDynamics, sigmoids
from dacbench_candid.sigmoid.instances import SigmoidInstance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SigmoidEnv(TrackingEnv):
    """Observation: [steps left, shift_1, slope_1, …, shift_M, slope_M, previous action]."""

    instance_class = SigmoidInstance
    reference_names = ("optimal", "best static", "random")
    dynamics: SigmoidDynamics

    @staticmethod
    def make_dynamics(config: Any) -> SigmoidDynamics:
        return SigmoidDynamics(
            checks.action_counts(config["dimension"], config["n_actions"]),
            checks.whole_number("cutoff", config["cutoff"], 1, 10_000),
        )

    def as_instance(self, value: Any) -> SigmoidInstance:
        if np.iterable(value) and all(isinstance(item, Real) for item in value):
            # As DACBench kept one: all shifts, then all slopes.
            value = np.array_split(np.array(value), 2)
        instance = super().as_instance(value)
        if len(instance.shifts) != len(self.dynamics.n_actions):
            raise ValueError(
                f"{instance} has {len(instance.shifts)} curves; "
                f"it must have one for each of the {len(self.dynamics.n_actions)} dimensions"
            )
        return instance

    def observation_bounds(self, config: Any) -> tuple[np.ndarray, np.ndarray]:
        highest = self.dynamics.highest
        unbounded = np.full(2 * len(highest), np.inf)
        low = np.r_[0, -unbounded, np.full(len(highest), -1)]
        return low, np.r_[self.dynamics.horizon, unbounded, highest]

    def best_actions(self, targets: np.ndarray) -> np.ndarray:
        return self.dynamics.best_actions(targets)

    def _best_constant(self, targets: np.ndarray) -> np.ndarray:
        return self.dynamics.best_constant(targets)

    def _reference_action(self, name: str) -> np.ndarray:
        if name == "best static":
            return self.best_constant()
        return self.dynamics.best_actions(self.dynamics.next_target(self.state))

    def _reference_returns(self, name: str) -> np.ndarray:
        targets = self.dynamics.targets(self.instance_features())
        if name == "best static":
            return self.dynamics.reward(targets, self.best_constant()).sum(-1)
        if name == "random":
            return self.dynamics.random_rewards(targets).sum(-1)
        return self.dynamics.reward(targets, self.dynamics.best_actions(targets)).sum(-1)

    def draw(self, figure: Figure) -> None:
        axes = figure.subplots()
        times = np.linspace(0, self.dynamics.horizon - 1, 200)
        curves = sigmoids(np.array(self.instance.features()), times)
        for m, highest in enumerate(self.dynamics.highest):
            (line,) = axes.plot(times, curves[:, m], label=f"dimension {m + 1}")
            played = [action[m] / highest for _, action in self.history]
            # Side by side, since several dimensions often choose the same value.
            nudge = 0.4 * ((m + 0.5) / curves.shape[1] - 0.5)
            axes.plot(np.arange(len(played)) + nudge, played, "o", ms=4, color=line.get_color())
        axes.set(xlabel="step", ylabel="target (line), choice (dots)", ylim=(-0.05, 1.05))
        if curves.shape[1] <= 10:
            axes.legend(fontsize="x-small", loc="center left", bbox_to_anchor=(1, 0.5))
