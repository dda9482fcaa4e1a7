"""One generation of MOEA/D, by the rules of Xue et al. (2022)."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.extending import overload

from dacbench_candid.moead.kernels import archive, compiled, inlined, problems
from dacbench_candid.moead.kernels.variation import SBX, breed, uniform
from dacbench_candid.moead.layout import POPULATION

_LOCAL_MATING = 0.8
_LEAST_WEIGHT = 1e-4
_MOST_REPLACED = 2


def evaluate(problem: Any, x: np.ndarray, room: np.ndarray) -> Any:
    """Uncompiled, a problem is the user's function; compiled, it is the number of one of ours."""
    return problem(x)


@overload(evaluate)
def _evaluate_ours(problem: Any, x: Any, room: Any) -> Any:
    def ours(problem: Any, x: Any, room: Any) -> Any:
        return problems.objectives(problem, x, room)

    return ours


@inlined
def _cost(run: Any, member: int, a: float, b: float, c: float) -> float:
    """Tchebycheff's, of the objectives (a, b, c) under the member's weight."""
    return max(
        max(run.weights[0, member], _LEAST_WEIGHT) * (a - run.ideal[0]),
        max(run.weights[1, member], _LEAST_WEIGHT) * (b - run.ideal[1]),
        max(run.weights[2, member], _LEAST_WEIGHT) * (c - run.ideal[2]),
    )


@compiled
def _own_costs(run: Any, costs: np.ndarray) -> None:
    f = run.objectives
    for i in range(POPULATION):
        costs[i] = _cost(run, i, f[0, i], f[1, i], f[2, i])


@inlined
def _compete(
    run: Any,
    variables: np.ndarray,
    child: np.ndarray,
    value: tuple[float, float, float],
    parent: int,
    pool: int,
    spared: int,
    costs: np.ndarray,
    beaten: np.ndarray,
) -> None:
    """Drawing two of all that the child beats equals going through the pool in random order."""
    (a, b, c) = value
    z = run.ideal
    count = 0
    if a < z[0] or b < z[1] or c < z[2]:
        z[0], z[1], z[2] = min(a, z[0]), min(b, z[1]), min(c, z[2])
        _own_costs(run, costs)
    for k in range(pool):
        member = k if pool == POPULATION else int(run.neighbours[parent, k])
        beaten[count] = member
        count += (_cost(run, member, a, b, c) < costs[member]) & (member != spared)
    for _ in range(min(count, _MOST_REPLACED)):
        k = int(uniform(run) * count)
        count -= 1
        member = beaten[k]
        beaten[k] = beaten[count]
        run.objectives[0, member] = a
        run.objectives[1, member] = b
        run.objectives[2, member] = c
        costs[member] = _cost(run, member, a, b, c)
        for d in range(len(child)):
            variables[member, d] = child[d]


@compiled
def _shuffled(run: Any) -> np.ndarray:
    order = np.arange(POPULATION)
    for i in range(1, POPULATION):
        j = int(uniform(run) * (i + 1))
        order[i], order[j] = order[j], order[i]
    return order


@compiled
def generation(
    run: Any,
    variables: np.ndarray,
    problem: Any,
    size: int,
    operator: int,
    scale: float,
    evaluations: int,
) -> None:
    """Visit subproblems until the evaluations are spent. Its `py_func` takes a user's problem."""
    litter = 2 if operator == SBX else 1
    dimension = variables.shape[1]
    children = np.empty((evaluations, dimension))
    values = np.empty((3, evaluations))
    costs = np.empty(POPULATION)
    room = np.empty(dimension)
    members = np.zeros(POPULATION + 1, np.int64)
    order = _shuffled(run)
    _own_costs(run, costs)
    for first in range(0, evaluations, litter):
        parent = order[first // litter]
        pool = size if uniform(run) < _LOCAL_MATING else POPULATION
        born = children[first : first + litter]
        breed(run, variables, parent, pool, operator, scale, born, members)
        spared = -1 if operator == SBX else parent
        for c in range(first, first + litter):
            value = evaluate(problem, children[c], room)
            values[0, c], values[1, c], values[2, c] = value
            _compete(run, variables, children[c], value, parent, pool, spared, costs, members)
    archive.update(run, variables, children, values)
