"""Differential evolution, current-to-pbest/1/bin, in the unit cube and compiled.

Call `ask`, put the trials' values into `trial_values`, and call `tell`. Where that ends a step,
`observations` is new, and `control` takes the next parameters. It restarts once it has converged.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dacbench_candid.compiling import compiled, inlined
from dacbench_candid.de.parameters import OBSERVATIONS, RANGES
from dacbench_candid.draws import below, uniform

_FIRST_POPULATION = 100
_LEAST_POPULATION = 6
_STEP_A_DIMENSION = 20
_CR_SPREAD = 0.2
_LEAST_F = 0.05
_MOST_FROM_ARCHIVE = 0.7
_SMOOTHING = 0.3
# Converged: the values' spread against the first one, and the points' spread against the box.
_CONVERGED_VALUES = 1e-13
_CONVERGED_POINTS = 1e-7

_COUNTS = ("budget", "used", "size", "target_size", "archived", "asked", "improved_at", "due_at")
_TALLIES = ("trials", "successes", "gain", "gain_F", "gain_CR", "sum_F", "sum_CR")
_NUMBERS = ("best", "run_best", "first_spread", "size_factor", "diversity", *RANGES, *_TALLIES)
_STATUS = np.dtype([(name, np.int64) for name in _COUNTS] + [(name, float) for name in _NUMBERS])
(_USED, _SUCCESS, _F_SHIFT, _CR_SHIFT, _DIVERSITY, _SPREAD, _STAGNATION, _CONDITION, _BOWL) = range(
    9
)


class State(NamedTuple):
    """A batch has an axis more in each."""

    status: Any
    """A record. A `size` of 0 asks for a restart."""
    rng: np.ndarray
    order: np.ndarray
    """The rows of `points`, best first; those beyond the population are free."""
    points: np.ndarray
    values: np.ndarray
    archive: np.ndarray
    trials: np.ndarray
    trial_values: np.ndarray
    trial_parameters: np.ndarray
    """[trial, (F, CR)]"""
    covariance: np.ndarray
    axes: np.ndarray
    """The covariance's eigenvectors, as rows and then as columns."""
    observations: np.ndarray


def new_states(dimension: int, budget: int, seeds: Sequence[int]) -> State:
    count = len(seeds)
    status = np.zeros(count, _STATUS)
    status["budget"] = budget
    status["best"] = np.inf
    status["size_factor"] = np.sqrt(dimension / 10)  # Population sizes are stated for 10D.
    room = int(RANGES["population"][1] * np.sqrt(dimension / 10)) + 1
    return State(
        status=status,
        rng=np.array([np.random.SeedSequence(s).generate_state(1, np.uint64) for s in seeds]),
        order=np.tile(np.arange(room), (count, 1)),
        points=np.zeros((count, room, dimension)),
        values=np.zeros((count, room)),
        archive=np.zeros((count, room, dimension)),
        trials=np.zeros((count, room, dimension)),
        trial_values=np.zeros((count, room)),
        trial_parameters=np.zeros((count, room, 2)),
        covariance=np.zeros((count, dimension, dimension)),
        axes=np.zeros((count, 2, dimension, dimension)),
        observations=np.zeros((count, len(OBSERVATIONS))),
    )


@compiled
def control(state: State, action: np.ndarray) -> None:
    """The action has the parameters in the order of `RANGES`."""
    status = state.status
    status.CR, status.F, status.F_spread, status.archive = action[:4]
    status.eigenbasis, status.pbest, status.population = action[4:]
    status.target_size = max(_LEAST_POPULATION, int(status.population * status.size_factor + 0.5))
    status.size = min(status.size, status.target_size)
    status.archived = min(status.archived, status.size)


@compiled
def ask(state: State) -> int:
    """Fills the first rows of `trials`, and gives their number."""
    status = state.status
    wanted = status.size or int(_FIRST_POPULATION * status.size_factor)
    status.asked = min(wanted, status.budget - status.used)
    if status.size:
        _breed(state)
    else:
        for trial in state.trials[: status.asked]:
            for i in range(len(trial)):
                trial[i] = uniform(state.rng)
    return status.asked


@inlined
def _combine(rows: np.ndarray, vector: np.ndarray, scratch: np.ndarray) -> None:
    """Replaces the vector by the sum of the rows, weighted with it."""
    for i in range(len(vector)):
        scratch[i] = vector[i]
        vector[i] = 0.0
    for j in range(len(vector)):
        weight = scratch[j]
        for i in range(len(vector)):
            vector[i] += rows[j, i] * weight


@compiled
def _breed(state: State) -> None:
    status = state.status
    rng = state.rng
    order = state.order
    points = state.points
    archive = state.archive
    trials = state.trials
    drawn = state.trial_parameters
    from_eigenbasis = state.axes[0]
    into_eigenbasis = state.axes[1]
    size = status.size
    dimension = points.shape[1]
    elites = max(2, int(status.pbest * size + 0.5))
    move = np.empty(dimension)
    scratch = np.empty(dimension)
    for rank in range(status.asked):
        scale = max(_LEAST_F, status.F + status.F_spread * (2 * uniform(rng) - 1))
        rate = min(1.0, max(0.0, status.CR + _CR_SPREAD * (2 * uniform(rng) - 1)))
        drawn[rank, 0] = scale
        drawn[rank, 1] = rate
        parent = order[rank]
        elite = order[below(rng, elites)]
        # Two others, apart from the parent and from each other.
        first = below(rng, size - 1)
        second = below(rng, size - 2)
        second += second >= first
        added = order[first + (first >= rank)]
        subtracted = order[second + (second >= rank)]
        is_archived = status.archived > 0 and uniform(rng) < _MOST_FROM_ARCHIVE * status.archive
        old = below(rng, status.archived)
        for i in range(dimension):
            other = archive[old, i] if is_archived else points[subtracted, i]
            move[i] = scale * (points[elite, i] - points[parent, i] + points[added, i] - other)
        is_turned = uniform(rng) < status.eigenbasis
        if is_turned:
            _combine(into_eigenbasis, move, scratch)
        forced = below(rng, dimension)
        for i in range(dimension):
            move[i] *= (uniform(rng) < rate) | (i == forced)
        if is_turned:
            _combine(from_eigenbasis, move, scratch)
        for i in range(dimension):
            value = points[parent, i] + move[i]
            bounded = min(1.0, max(0.0, value))
            trials[rank, i] = value if value == bounded else (bounded + points[parent, i]) / 2


@compiled
def _select(state: State) -> None:
    """A beaten parent stays while the population is to grow, and otherwise enters the archive."""
    status = state.status
    order = state.order
    points = state.points
    values = state.values
    archive = state.archive
    trials = state.trials
    drawn = state.trial_parameters
    trial_values = state.trial_values
    rng = state.rng
    for rank in range(status.asked):
        row = order[rank]
        value = trial_values[rank]
        status.trials += 1
        status.sum_F += drawn[rank, 0]
        status.sum_CR += drawn[rank, 1]
        if value > values[row]:
            continue
        if value < values[row]:
            gain = values[row] - value
            gain = gain if np.isfinite(gain) else 0.0
            status.successes += 1
            status.gain += gain
            status.gain_F += gain * drawn[rank, 0]
            status.gain_CR += gain * drawn[rank, 1]
            if status.size < status.target_size:
                row = order[status.size]
                status.size += 1
            else:
                slot = status.archived if status.archived < status.size else below(rng, status.size)
                status.archived = min(status.archived + 1, status.size)
                for i in range(points.shape[1]):
                    archive[slot, i] = points[row, i]
        values[row] = value
        for i in range(points.shape[1]):
            points[row, i] = trials[rank, i]


@inlined
def _sort(values: np.ndarray, order: np.ndarray, size: int) -> None:
    """Sort by insertion, since a generation changes the order little."""
    for rank in range(1, size):
        row = order[rank]
        place = rank
        while place and values[order[place - 1]] > values[row]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = row


@compiled
def tell(state: State) -> bool:
    """Whether a step has ended. No value may be NaN."""
    status = state.status
    order = state.order
    values = state.values
    is_first = status.size == 0
    status.used += status.asked
    if is_first:
        status.size = status.asked
        status.archived = 0
        status.run_best = np.inf
        status.first_spread = 0.0
        for rank in range(status.size):
            values[order[rank]] = state.trial_values[rank]
            state.points[order[rank]] = state.trials[rank]
    else:
        _select(state)
    _sort(values, order, status.size)
    if values[order[0]] < status.run_best:
        status.run_best = values[order[0]]
        status.improved_at = status.used
    status.best = min(status.best, status.run_best)
    if status.used >= status.budget:
        return True
    spread = values[order[status.size // 2]] - status.run_best
    if not status.first_spread and np.isfinite(spread):
        status.first_spread = spread
    share = spread / status.first_spread if status.first_spread and np.isfinite(spread) else 1.0
    ends_step = status.used >= status.due_at or status.used == status.asked
    if ends_step or is_first:
        _observe(state, is_first, share)
    if ends_step:
        period = _STEP_A_DIMENSION * state.points.shape[1]
        status.due_at = (status.used // period + 1) * period
    is_flat = spread <= 4e-16 * abs(status.run_best) and np.isfinite(spread)
    is_lost = status.run_best == np.inf  # With no finite value, uniform draws search best.
    if is_flat or is_lost or (share <= _CONVERGED_VALUES and status.diversity <= _CONVERGED_POINTS):
        status.size = 0
    return ends_step


@compiled
def _observe(state: State, is_first: bool, spread_share: float) -> None:
    status = state.status
    seen = state.observations
    size = status.size
    dimension = state.points.shape[1]
    centred = state.points[state.order[:size]]
    centred -= centred.sum(0) / size
    scatter = centred.T @ centred / size
    trace = np.trace(scatter) + 1e-300
    status.diversity = np.sqrt(trace / dimension)
    state.covariance[:] += (1.0 if is_first else 0.5) * (scatter / trace - state.covariance)
    variances, vectors = np.linalg.eigh(state.covariance)
    variances = np.maximum(variances, 1e-14)
    state.axes[0] = vectors.T
    state.axes[1] = vectors
    distances = np.sqrt(((centred @ state.axes[1]) ** 2) @ (1 / variances))
    ranks = np.arange(size) - (size - 1) / 2
    bowl = (distances * ranks).mean() / (distances.std() * ranks.std() + 1e-300)
    if is_first:
        seen[:] = 0.0
        seen[_SUCCESS] = 0.3
        seen[_BOWL] = bowl
    else:
        f_shift = cr_shift = 0.0
        if 0 < status.gain < np.inf:
            f_shift = status.gain_F / status.gain - status.sum_F / status.trials
            cr_shift = status.gain_CR / status.gain - status.sum_CR / status.trials
        seen[_SUCCESS] += _SMOOTHING * (status.successes / status.trials - seen[_SUCCESS])
        seen[_F_SHIFT] += _SMOOTHING * (f_shift - seen[_F_SHIFT])
        seen[_CR_SHIFT] += _SMOOTHING * (cr_shift - seen[_CR_SHIFT])
        seen[_BOWL] += _SMOOTHING * (bowl - seen[_BOWL])
    seen[_USED] = status.used / status.budget
    seen[_DIVERSITY] = np.log10(status.diversity + 1e-12)
    seen[_SPREAD] = np.log10(spread_share + 1e-16)
    seen[_STAGNATION] = np.log1p((status.used - status.improved_at) / _STEP_A_DIMENSION / dimension)
    seen[_CONDITION] = np.log10(variances[-1] / variances[0])
    status.trials = status.successes = status.sum_F = status.sum_CR = 0.0
    status.gain = status.gain_F = status.gain_CR = 0.0
