"""Differential evolution on BBOB, many episodes at a time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dacbench_candid.bbob import functions
from dacbench_candid.bbob.instances import BOUND, BBOBInstance, Landscape, landscapes
from dacbench_candid.compiling import compiled
from dacbench_candid.de import optimiser
from dacbench_candid.de.optimiser import State

TARGET = 1e-8
_WORTH_OF_THE_BUDGET = 4.0
"""What a whole unspent budget is worth, in orders of magnitude of the error."""


@compiled
def _advance(batch: State, problems: Landscape, rows: np.ndarray, actions: np.ndarray) -> None:
    for place, row in enumerate(rows):
        state = State(
            batch.status[row],
            batch.rng[row],
            batch.order[row],
            batch.points[row],
            batch.values[row],
            batch.archive[row],
            batch.trials[row],
            batch.trial_values[row],
            batch.trial_parameters[row],
            batch.covariance[row],
            batch.axes[row],
            batch.observations[row],
        )
        problem = functions.one_of(problems, row)
        if len(actions):
            optimiser.control(state, actions[place])
        has_ended = False
        while not has_ended and state.status.best > TARGET:
            count = optimiser.ask(state)
            functions.evaluate(problem, BOUND * (2 * state.trials[:count] - 1), state.trial_values)
            has_ended = optimiser.tell(state)


class Episodes:
    def __init__(
        self, instances: Sequence[BBOBInstance], seeds: Sequence[int], dimension: int, budget: int
    ) -> None:
        self._problems = landscapes(instances, dimension)
        self._states = optimiser.new_states(dimension, budget, seeds)
        self._returns = np.zeros(len(seeds))
        self.observations = self._states.observations
        _advance(self._states, self._problems, np.arange(len(seeds)), np.zeros((0, 0)))

    def step(self, rows: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        status = self._states.status
        has_budget = status["used"][rows] < status["budget"][rows]
        _advance(self._states, self._problems, rows[has_budget], actions[has_budget])
        own = status[rows]
        is_solved = own["best"] <= TARGET
        left = 1 - own["used"] / own["budget"]
        returns = _WORTH_OF_THE_BUDGET * left * is_solved - _log_error(own["best"])
        rewards = returns - self._returns[rows]
        self._returns[rows] = returns
        return rewards, is_solved | (left <= 0)

    def figures(self) -> dict[str, np.ndarray]:
        status = self._states.status
        return {"log_error": _log_error(status["best"]), "evaluations": status["used"] * 1.0}


def _log_error(errors: np.ndarray) -> np.ndarray:
    return np.log10(np.maximum(errors, TARGET))
