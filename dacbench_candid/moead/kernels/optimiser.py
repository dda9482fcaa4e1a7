"""A run of MOEA/D over its row of bytes: starting it, a generation, and measuring it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import moocore
import numpy as np

from dacbench_candid.moead import layout
from dacbench_candid.moead.kernels import archive, geometry, problems, statistics
from dacbench_candid.moead.kernels.generation import generation
from dacbench_candid.moead.layout import POPULATION
from dacbench_candid.moead.parameters import OPERATORS, Parameters

Problem = int | Callable[[np.ndarray], tuple[float, float, float]]
"""A place in `PROBLEMS`, or a function on the unit cube, whose true front is unknown."""

_WEIGHTS = layout.lattice(19)
_FRONT = (1 + layout.true_front()).astype(np.float32)
_SCALES = [layout.front_scale(problem) for problem in range(len(layout.PROBLEMS))]


@cache
def _published_box(problem: int, dimension: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    blocks = (problems.evaluate_all(problem, rng.random((1000, dimension))) for _ in range(100))
    return np.array([np.zeros(3), 1.1 * np.max([block.max(1) for block in blocks], axis=0)])


class Optimiser:
    """It changes its row in place. A `blind` one takes no statistic from knowing the problem."""

    def __init__(self, row: np.ndarray, blind: bool, problem: Problem | None = None) -> None:
        self.run, self.variables = layout.unpack(row)
        self._blind = blind
        self._problem = int(self.run["problem"]) if problem is None else problem

    def start(self, generations: int, rng: np.random.Generator) -> None:
        run = self.run
        problem = self._problem
        members = self.variables[:POPULATION]
        members[:] = rng.random(members.shape)
        run["random"] = rng.integers(2**63)
        if isinstance(problem, int):
            run["problem"] = problem
            values = problems.evaluate_all(problem, members)
        else:
            values = np.array([problem(x) for x in members]).T
        low = values.min(1)
        high = values.max(1)
        run["objectives"] = values
        run["ideal"] = low
        run["weights"] = _WEIGHTS
        run["evaluations"] = POPULATION
        run["budget"] = generations * POPULATION
        if isinstance(problem, int) and not self._blind:
            run["box"] = _published_box(problem, members.shape[1])
        else:
            extent = np.where(high > low, high - low, 1.0)
            run["box"] = low, low + 1.1 * extent
        archive.find_neighbours(run)
        run["best_igd"] = np.inf
        self._score()
        run["first_igd"] = run["igd"]
        self.measure()

    @property
    def finished(self) -> bool:
        return bool(self.run["spent"] >= self.run["budget"])

    def generation(self, parameters: Parameters) -> None:
        run = self.run
        (size, operator, scale, adapt, charged) = parameters
        adapt = adapt and layout.until_adaptation(run) == 0
        spent = int(run["spent"])
        evaluations = POPULATION * (2 if operator == "SBX" else 1)
        if charged:
            evaluations = min(evaluations, int(run["budget"]) - spent)
        step = generation if isinstance(self._problem, int) else generation.py_func
        code = OPERATORS.index(operator)
        step(run, self.variables, self._problem, size, code, scale, evaluations)
        if adapt:
            archive.adapt_weights(run, self.variables)
            run["adapted_at"] = spent
        run["spent"] = spent + (evaluations if charged else POPULATION)
        run["evaluations"] += evaluations
        self._score()

    def _score(self) -> None:
        if isinstance(self._problem, int):
            run: Any = self.run
            run["igd"] = igd = geometry.igd(run["objectives"], _SCALES[self._problem], _FRONT)
            if igd < run["best_igd"]:
                run["best_igd"] = igd
                if not self._blind:
                    run["improved_at"] = run["spent"]

    def measure(self) -> None:
        run = self.run
        low, high = run["box"]
        share = moocore.hypervolume(run["objectives"].T, ref=high) / (high - low).prod()
        if self._blind and share > run["best_hypervolume"]:
            run["best_hypervolume"], run["improved_at"] = share, run["spent"]
        statistics.record(run, share)

    def non_dominated(self) -> tuple[np.ndarray, np.ndarray]:
        """The variables and the objectives of those members, each once."""
        values = self.run["objectives"].T
        kept = moocore.is_nondominated(values)
        return self.variables[:POPULATION][kept], values[kept]
