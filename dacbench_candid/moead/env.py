"""The MOEA/D env."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.base import CandidEnv, checks
from dacbench_candid.moead import layout, pictures
from dacbench_candid.moead.dynamics import STATES, MOEADDynamics
from dacbench_candid.moead.parameters import REFERENCE_NAMES, Parameters, reference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REFERENCE_RUNS = 10


@dataclass(frozen=True)
class MOEADInstance:
    """One of the eight problems, by name."""

    problem: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "problem", checks.word("problem", self.problem, layout.PROBLEMS))

    def __str__(self) -> str:
        return self.problem

    def features(self) -> tuple[int]:
        return (layout.PROBLEMS.index(self.problem),)


class MOEADEnv(CandidEnv):
    """An action is four indices into the action set, or any `Parameters`."""

    instance_class = MOEADInstance
    reference_names = (*REFERENCE_NAMES, "random")
    dynamics: MOEADDynamics

    @staticmethod
    def make_dynamics(config: Any) -> MOEADDynamics:
        keys = "dimension", "actions", "state", "reward", "hold", "cutoff"
        return MOEADDynamics(**{key: config[key] for key in keys})

    def observation_bounds(self, config: Any) -> tuple[np.ndarray, np.ndarray]:
        largest = np.full(len(STATES[self.dynamics.state_kind]), np.finfo(np.float32).max, float)
        return -largest, largest

    def as_instance(self, value: Any) -> Any:
        return super().as_instance([value] if isinstance(value, str) else value)

    def _read_action(self, action: Any) -> Any:
        return action.checked() if isinstance(action, Parameters) else super()._read_action(action)

    def _for_history(self, state: np.ndarray) -> np.ndarray:
        """Evaluations, IGD, and when the weights were last adapted. A whole state is 70 kB."""
        run = layout.runs_of(state)
        return np.array([run["evaluations"], run["igd"], run["adapted_at"]])

    @property
    def objectives(self) -> np.ndarray:
        """The population's, [member, 3]."""
        return layout.runs_of(self.state)["objectives"].T.copy()

    @property
    def variables(self) -> np.ndarray:
        """The population's, [member, dimension], in the unit cube."""
        return layout.unpack(self.state)[1][: layout.POPULATION].copy()

    def _reference_action(self, name: str) -> Parameters:
        return reference(name, self.dynamics.actions)

    def _reference_returns(self, name: str) -> np.ndarray:
        """Means of a few seeded runs."""
        rng = np.random.default_rng(0)
        counts = self.dynamics.n_actions

        def policy(_: np.ndarray, running: np.ndarray) -> Any:
            if name == "random":
                return rng.integers(counts, size=(len(running), len(counts)))
            return [self._reference_action(name)] * len(running)

        features = self.instance_features().repeat(_REFERENCE_RUNS, axis=0)
        return self.dynamics.play(features, policy, rng)[0].reshape(-1, _REFERENCE_RUNS).mean(1)

    def draw(self, figure: Figure) -> None:
        (problem,) = self.instance.features()
        course = np.array([*(kept for kept, _ in self.history), self._for_history(self.state)])
        chosen = [self.dynamics.parameters(action) for _, action in self.history]
        left, right = figure.subfigures(1, 2, squeeze=False)[0]
        front = layout.true_front().T * layout.front_scale(problem)
        pictures.draw_front(
            left, self.objectives, front, f"{self.instance}, IGD {course[-1, 1]:.4f}"
        )
        pictures.draw_course(right, course, chosen, self.dynamics.grid)
