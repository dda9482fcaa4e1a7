"""The OneMax GA env."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.base import CandidEnv, checks
from dacbench_candid.onemax import rules
from dacbench_candid.onemax.dynamics import OneMaxGADynamics, Parameters
from dacbench_candid.onemax.oracle import solve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SIZE = 100_000


@dataclass(frozen=True)
class OneMaxGAInstance:
    """The length n of the bit string."""

    size: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", checks.whole_number("size", self.size, 2, MAX_SIZE))

    def features(self) -> tuple[int]:
        return (self.size,)


class OneMaxGAEnv(CandidEnv):
    """Observation: [n, fitness]. An action is four grid indices, or any `Parameters`."""

    instance_class = OneMaxGAInstance
    reference_names = ("optimal", "best static", "theory", "one-fifth", "random")
    # The cut-off is not in the observation, and the search would go on.
    bootstrap_on_truncation = True

    @staticmethod
    def make_dynamics(config: Any) -> OneMaxGADynamics:
        if config["cutoff"] is not None:
            raise ValueError(
                f"cutoff is {config['cutoff']!r}; it must be None, since an episode is cut off "
                "at 0.8·n² evaluations"
            )
        return OneMaxGADynamics()

    def observation_bounds(self, config: Any) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(2), np.full(2, float(MAX_SIZE))

    def _read_action(self, action: Any) -> Any:
        if not isinstance(action, Parameters):
            return super()._read_action(action)
        return Parameters(
            checks.whole_number("mutation_offspring", action.mutation_offspring, 1, MAX_SIZE),
            checks.positive_number("mutation_rate", action.mutation_rate),
            checks.whole_number(
                "recombination_offspring", action.recombination_offspring, 1, MAX_SIZE
            ),
            checks.positive_number("recombination_rate", action.recombination_rate),
        )

    def _reference_action(self, name: str) -> Any:
        size, fitness, _ = self.state.tolist()
        if name == "theory":
            return rules.theory(size, fitness)
        if name == "one-fifth":
            return rules.one_fifth(size, [*(state[1] for state, _ in self.history), fitness])
        solution = solve(size)
        return (solution.actions[fitness] if name == "optimal" else solution.static_action).copy()

    def _outcomes(self, name: str) -> np.ndarray:
        """[instance, (return, evaluations)]"""

        def outcome(size: int) -> tuple[float, float]:
            if name not in ("optimal", "best static"):
                return rules.simulate(name, size)
            solution = solve(size)
            spent = solution.evaluations if name == "optimal" else solution.static_evaluations
            return size - size // 2 - (spent - 1), spent

        return np.array([outcome(int(size)) for (size,) in self.instance_features()])

    def _reference_returns(self, name: str) -> np.ndarray:
        return self._outcomes(name)[:, 0]

    def reference_evaluations(self, name: str = "optimal") -> float:
        """The mean number of evaluations that a reference policy spends on the set in use."""
        return float(self._outcomes(self._check_reference(name))[:, 1].mean())

    def draw(self, figure: Figure) -> None:
        size, fitness, spent = np.array([*(state for state, _ in self.history), self.state]).T
        axes = figure.subplots()
        axes.step(spent, fitness, where="post", marker=".")
        axes.axhline(size[0], color="black", linestyle="--", linewidth=1)
        axes.set(xlabel="evaluations", ylabel="fitness", title=f"OneMax, n = {size[0]}")
