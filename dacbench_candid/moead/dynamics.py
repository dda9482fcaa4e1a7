"""MOEA/D as a control problem: its steps, its two states and its two rewards."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.base import Dynamics, Transition, checks
from dacbench_candid.moead import layout
from dacbench_candid.moead.layout import POPULATION
from dacbench_candid.moead.parameters import ACTION_SETS, Parameters

if TYPE_CHECKING:
    from dacbench_candid.moead.kernels.optimiser import Optimiser, Problem

MAX_DIMENSION = 1_000
_MAX_GENERATIONS = 100_000
_STAGNATION_UNIT = 30
_STATISTICS = [
    f"{measure}{kind}"
    for kind in ("", " Change", " Recent Mean", " Recent SD", " Mean", " Variance")
    for measure in ("Hypervolume", "Non-dominated Share", "Spread")
]
STATES = {
    "published": ["1/Objectives", "1/Dimension", "Progress", "IGD Stagnation", *_STATISTICS],
    "blind": ["Until Adaptation", "Progress", "Hypervolume Stagnation", *_STATISTICS],
}


class MOEADDynamics(Dynamics):
    """A state is a row of `layout`, with at most one leading axis. It holds its own generator."""

    stochastic = costly = True
    by_episode = ("best_igd", "igd")

    def __init__(
        self,
        dimension: int = 12,
        actions: str = "published",
        state: str = "published",
        reward: str = "published",
        hold: int = 1,
        cutoff: int = 300,
    ) -> None:
        self.dimension = checks.whole_number("dimension", dimension, 3, MAX_DIMENSION)
        self.actions = checks.word("actions", actions, ACTION_SETS)
        self.state_kind = checks.word("state", state, STATES)
        self._reward = checks.word("reward", reward, ("published", "log"))
        self.generations = checks.whole_number("cutoff", cutoff, 1, _MAX_GENERATIONS)
        self._hold = checks.whole_number("hold", hold, 1, self.generations)
        self.grid = ACTION_SETS[self.actions]
        self.n_actions = tuple(map(len, self.grid.values()))
        if "SBX" not in self.grid["operator"] or self._hold % 2 == 0:
            self.horizon = math.ceil(self.generations / self._hold)

    def optimiser(self, row: np.ndarray, problem: Problem | None = None) -> Optimiser:
        from dacbench_candid.moead.kernels.optimiser import Optimiser

        return Optimiser(row, self.state_kind == "blind", problem)

    def new_row(self, problem: Problem, rng: np.random.Generator) -> np.ndarray:
        row = np.zeros(layout.row_size(self.dimension), np.uint8)
        self.optimiser(row, problem).start(self.generations, rng)
        return row

    def start(self, features: np.ndarray) -> np.ndarray:
        return self.draw_start(features, np.random.default_rng(0))

    def draw_start(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if features.ndim == 1:
            return self.new_row(int(features[0]), rng)
        # As the env is seeded when `evaluate` plays a callable, so that both get the same runs.
        generators = map(np.random.default_rng, rng.integers(2**32, size=len(features)))
        return np.array([*map(self.draw_start, features, generators)])

    def parameters(self, action: Any) -> Parameters:
        if isinstance(action, Parameters):
            return action
        return Parameters(*(v[i] for v, i in zip(self.grid.values(), action, strict=True)))

    def step(self, optimiser: Optimiser, action: Any) -> None:
        parameters = self.parameters(action)
        run = optimiser.run
        until = min(run["budget"], run["spent"] + self._hold * POPULATION)
        while run["spent"] < until:
            optimiser.generation(parameters)
        optimiser.measure()

    def advance(self, state: np.ndarray, action: Any, rng: Any = None) -> Transition:
        following = state.copy()
        actions = action if state.ndim > 1 else [action]
        for row, chosen in zip(np.atleast_2d(following), actions, strict=True):
            self.step(self.optimiser(row), chosen)
        before = layout.runs_of(state)
        after = layout.runs_of(following)
        over = after["spent"] >= after["budget"]
        reward = self._worth(after) - self._worth(before)
        return Transition(following, reward, np.zeros(over.shape, bool), over)

    def _worth(self, run: np.ndarray) -> np.ndarray:
        left = run["best_igd"] / run["first_igd"]
        return -np.log(left) if self._reward == "log" else 100 * (1 - left) ** 2

    def observe(self, state: np.ndarray) -> np.ndarray:
        run = layout.runs_of(state)
        seen = np.empty((*run.shape, len(STATES[self.state_kind])))
        if self.state_kind == "blind":
            seen[..., 0] = layout.until_adaptation(run) / layout.ADAPTATION_PAUSE
        else:
            seen[..., :2] = 1 / 3, 1 / self.dimension
        first = -len(_STATISTICS)
        seen[..., first - 2] = run["spent"] / run["budget"]
        seen[..., first - 1] = (run["spent"] - run["improved_at"]) / POPULATION / _STAGNATION_UNIT
        seen[..., first:] = run["statistics"].reshape(*run.shape, -1)
        return seen

    def info(self, state: np.ndarray) -> dict[str, np.ndarray]:
        run = layout.runs_of(state)
        return {name: run[name].copy() for name in ("igd", "best_igd", "evaluations")}
