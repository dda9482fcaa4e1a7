"""The OneMax GA env."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.base import CandidEnv, checks
from dacbench_candid.base.climbing import is_scale_free
from dacbench_candid.base.oracle import Exact
from dacbench_candid.onemax import rules
from dacbench_candid.onemax.dynamics import OneMaxGADynamics, Parameters
from dacbench_candid.onemax.oracle import OneMaxGAOracle, best_constant, solve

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
    """Observation: [n, fitness], or [ln(n / (n − fitness))] if the `state` is scale-free.

    An action is four grid indices, or any `Parameters`.
    """

    instance_class = OneMaxGAInstance
    reference_names = OneMaxGAOracle.names
    dynamics: OneMaxGADynamics
    # The cut-off is not in the observation, and the search would go on.
    bootstrap_on_truncation = True

    @staticmethod
    def make_dynamics(config: Any) -> OneMaxGADynamics:
        if config["cutoff"] is not None:
            raise ValueError(
                f"cutoff is {config['cutoff']!r}; it must be None, since an episode is cut off "
                "at 0.8·n² evaluations"
            )
        return OneMaxGADynamics(is_scale_free(config))

    def observation_bounds(self, config: Any) -> tuple[np.ndarray, np.ndarray]:
        if self.dynamics.scale_free:
            return np.zeros(1), np.log([2.0 * MAX_SIZE])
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
        if name in rules.FORMULAS:
            return Parameters(*(np.asarray(v).item() for v in rules.FORMULAS[name](size, fitness)))
        if name == "one-fifth":
            return rules.one_fifth(size, [*(state[1] for state, _ in self.history), fitness])
        if name == "optimal":
            return solve(size).actions[fitness].copy()
        return best_constant([instance.size for instance in self.instance_set.values()])

    def oracle(self) -> OneMaxGAOracle:
        return OneMaxGAOracle(self.dynamics.observation)

    def _outcome(self, name: str) -> Exact:
        return self.oracle().outcome(name, [self.instance_set[i] for i in self.instance_id_list])

    def _reference_returns(self, name: str) -> np.ndarray:
        return self._outcome(name).returns

    def reference_evaluations(self, name: str = "optimal") -> float:
        """The mean number of evaluations that a reference policy spends on the set in use."""
        return float(self._outcome(self._check_reference(name)).figures["evaluations"].mean())

    def draw(self, figure: Figure) -> None:
        size, fitness, spent = np.array([*(state for state, _ in self.history), self.state]).T
        axes = figure.subplots()
        axes.step(spent, fitness, where="post", marker=".")
        axes.axhline(size[0], color="black", linestyle="--", linewidth=1)
        axes.set(xlabel="evaluations", ylabel="fitness", title=f"OneMax, n = {size[0]}")
