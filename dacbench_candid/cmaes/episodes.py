"""CMA-ES on BBOB without its step-size adaptation, many episodes at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dacbench_candid.bbob import functions
from dacbench_candid.bbob.instances import BBOBInstance, Landscape, landscapes
from dacbench_candid.cmaes.constants import CHILDREN, MU_EFF, PARENTS, WEIGHTS, Rates, rates
from dacbench_candid.compiling import compiled, inlined
from dacbench_candid.draws import fill_normal, uniform

_LEAST_ERROR = 1e-8
_LEAST_SIGMA = 1e-10
_LARGEST_SIGMA = 100.0
_SMOOTHING = 0.3
_PATH, _LOG_SIGMA, _SUCCESS, _RECENT_CHANGE = range(4)


class Searches(NamedTuple):
    """Each has a row for an episode."""

    rng: np.ndarray
    generation: np.ndarray
    mean: np.ndarray
    sigma: np.ndarray
    covariance: np.ndarray
    """The covariance matrix. Only its lower triangle is kept."""
    sigma_path: np.ndarray
    covariance_path: np.ndarray
    best: np.ndarray
    median: np.ndarray
    observations: np.ndarray


@compiled
def _start(searches: Searches, problems: Landscape) -> None:
    for row in range(len(searches.sigma)):
        for i in range(searches.mean.shape[1]):
            searches.mean[row, i] = 8 * uniform(searches.rng[row]) - 4
        searches.sigma[row] = 0.1 * 30 ** uniform(searches.rng[row])
        problem = functions.one_of(problems, row)
        functions.evaluate(problem, searches.mean[row : row + 1], searches.best[row : row + 1])
    searches.median[:] = searches.best
    searches.observations[:, _LOG_SIGMA] = np.log10(searches.sigma)
    searches.observations[:, _SUCCESS] = 0.5


@inlined
def _cholesky(matrix: np.ndarray, factor: np.ndarray) -> None:
    """Unlike LAPACK's, it goes on where rounding has made the matrix singular."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(max(rest, 1e-20)) if i == j else rest / factor[j, j]


@compiled
def _generation(searches: Searches, problem: Landscape, row: int, change: float, c: Rates) -> None:
    mean = searches.mean[row]
    covariance = searches.covariance[row]
    seen = searches.observations[row]
    sigma_path = searches.sigma_path[row]
    covariance_path = searches.covariance_path[row]
    n = len(mean)
    sigma = min(max(searches.sigma[row] * np.exp(change), _LEAST_SIGMA), _LARGEST_SIGMA)
    searches.sigma[row] = sigma
    searches.generation[row] += 1

    factor = np.zeros((n, n))
    _cholesky(covariance, factor)
    normals = np.empty((CHILDREN, n))
    fill_normal(searches.rng[row], normals.reshape(-1))
    moves = np.zeros((CHILDREN, n))
    children = np.empty((CHILDREN, n))
    for child in range(CHILDREN):
        for i in range(n):
            for j in range(i + 1):
                moves[child, i] += factor[i, j] * normals[child, j]
            children[child, i] = mean[i] + sigma * moves[child, i]
    errors = np.empty(CHILDREN)
    functions.evaluate(problem, children, errors)
    order = np.argsort(errors)

    mean_move = np.zeros(n)
    sigma_path *= 1 - c.c_sigma
    for rank in range(PARENTS):
        weight = WEIGHTS[rank] * np.sqrt(c.c_sigma * (2 - c.c_sigma) * MU_EFF)
        for i in range(n):
            mean_move[i] += WEIGHTS[rank] * moves[order[rank], i]
            sigma_path[i] += weight * normals[order[rank], i]
    length = np.sqrt((sigma_path**2).sum()) / c.chi
    filled = np.sqrt(1 - (1 - c.c_sigma) ** (2 * searches.generation[row]))
    is_calm = length / filled < 1.4 + 2 / (n + 1)
    path_variance = c.c_c * (2 - c.c_c)
    kept = 1 - c.c_1 - c.c_mu + (not is_calm) * c.c_1 * path_variance
    for i in range(n):
        mean[i] += sigma * mean_move[i]
        covariance_path[i] *= 1 - c.c_c
        covariance_path[i] += is_calm * np.sqrt(path_variance * MU_EFF) * mean_move[i]
        for j in range(i + 1):
            update = c.c_1 * covariance_path[i] * covariance_path[j]
            for rank in range(PARENTS):
                update += c.c_mu * WEIGHTS[rank] * moves[order[rank], i] * moves[order[rank], j]
            covariance[i, j] = kept * covariance[i, j] + update

    seen[_PATH] = length - 1
    seen[_LOG_SIGMA] = np.log10(sigma)
    seen[_SUCCESS] += _SMOOTHING * ((errors < searches.median[row]).mean() - seen[_SUCCESS])
    seen[_RECENT_CHANGE] += _SMOOTHING * (change - seen[_RECENT_CHANGE])
    searches.median[row] = (errors[order[PARENTS - 1]] + errors[order[PARENTS]]) / 2
    searches.best[row] = min(searches.best[row], errors[order[0]])


@compiled
def _advance(
    searches: Searches, problems: Landscape, rows: np.ndarray, changes: np.ndarray, c: Rates
) -> None:
    for place, row in enumerate(rows):
        _generation(searches, functions.one_of(problems, row), row, changes[place], c)


class Episodes:
    def __init__(
        self,
        instances: Sequence[BBOBInstance],
        seeds: Sequence[int],
        dimension: int,
        generations: int,
    ) -> None:
        count = len(seeds)
        self._problems = landscapes(instances, dimension)
        self._rates = rates(dimension)
        self._generations = generations
        self.observations = np.zeros((count, 4))
        self._searches = Searches(
            rng=np.array([np.random.SeedSequence(s).generate_state(1, np.uint64) for s in seeds]),
            generation=np.zeros(count, np.int64),
            mean=np.zeros((count, dimension)),
            sigma=np.zeros(count),
            covariance=np.tile(np.eye(dimension), (count, 1, 1)),
            sigma_path=np.zeros((count, dimension)),
            covariance_path=np.zeros((count, dimension)),
            best=np.zeros(count),
            median=np.zeros(count),
            observations=self.observations,
        )
        _start(self._searches, self._problems)

    def step(self, rows: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        before = self._log_errors()[rows]
        _advance(self._searches, self._problems, rows, actions[:, 0].copy(), self._rates)
        return before - self._log_errors()[rows], self._searches.generation[
            rows
        ] >= self._generations

    def _log_errors(self) -> np.ndarray:
        return np.log10(np.maximum(self._searches.best, _LEAST_ERROR))

    def figures(self) -> dict[str, np.ndarray]:
        return {"log_error": self._log_errors()}
