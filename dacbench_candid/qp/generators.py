"""Random quadratic programs. Most families follow Stellato et al. (2020), OSQP's own paper."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import identity

from dacbench_candid.qp.problem import Problem, checked_problem

Data = tuple[Any, np.ndarray, Any, np.ndarray, np.ndarray]
Random = np.random.Generator


def _count(rng: Random, size: float, fewest: int, most: int) -> int:
    return max(2, round(size * rng.integers(fewest, most + 1)))


def _gaussian(rng: Random, rows: int, columns: int, density: float) -> Any:
    kept = rng.random((rows, columns)) < density
    return sparse.csr_matrix(np.where(kept, rng.normal(size=kept.shape), 0))


def _stacked(*blocks: tuple[list[Any], Any, Any]) -> tuple[Any, np.ndarray, np.ndarray]:
    """Build A, l and u from blocks of rows, each with its bounds."""
    heights = [next(part for part in row if part is not None).shape[0] for row, *_ in blocks]
    lower, upper = (
        np.concatenate(
            [np.full(n, block[side], float) for n, block in zip(heights, blocks, strict=True)]
        )
        for side in (1, 2)
    )
    return sparse.bmat([row for row, *_ in blocks]), lower, upper


def polytope(rng: Random, size: float) -> Data:
    """A strictly convex objective, and five random inequalities for each variable."""
    n = _count(rng, size, 10, 20)
    factor = _gaussian(rng, n, n, 0.3)
    faces = _gaussian(rng, 5 * n, n, 0.3)
    limits = faces @ rng.normal(size=n) + rng.random(5 * n)
    P = factor @ factor.T + identity(n) / 100
    return P, rng.normal(size=n), *_stacked(([faces], -np.inf, limits))


def portfolio(rng: Random, size: float) -> Data:
    """The variables are the assets' shares, and then the exposures to the risk factors."""
    factors = _count(rng, size, 3, 6)
    assets = 15 * factors
    risks = np.append(np.sqrt(factors) * rng.random(assets), np.ones(factors))
    returns = rng.normal(size=assets) * 10 ** rng.uniform(-1, 1)
    constraints = _stacked(
        ([sparse.csr_matrix(np.ones((1, assets))), None], 1, 1),
        ([_gaussian(rng, factors, assets, 0.5), -identity(factors)], 0, 0),
        ([identity(assets), None], 0, 1),
    )
    return sparse.diags(2 * risks), np.append(-returns, np.zeros(factors)), *constraints


def lasso(rng: Random, size: float) -> Data:
    """The variables are the coefficients, the errors, and the coefficients' sizes."""
    n = _count(rng, size, 10, 20)
    features = _gaussian(rng, 3 * n, n, 0.3)
    truth = rng.normal(size=n) * rng.integers(2, size=n) / np.sqrt(n)
    targets = features @ truth + rng.normal(size=3 * n)
    penalty = np.abs(features.T @ targets).max() / 10 ** rng.uniform(0, 1.5)
    constraints = _stacked(
        ([features, -identity(3 * n), None], targets, targets),
        ([identity(n), None, -identity(n)], -np.inf, 0),
        ([identity(n), None, identity(n)], 0, np.inf),
    )
    parts = [n, 3 * n, n]
    return (
        sparse.diags(np.repeat([0.0, 2, 0], parts)),
        np.repeat([0, 0, penalty], parts),
        *constraints,
    )


def control(rng: Random, size: float) -> Data:
    """Model-predictive control over eight steps. The states' bounds admit a random trajectory."""
    steps = 8
    states = _count(rng, size, 4, 7)
    inputs = states // 2
    drift = np.eye(states) + rng.normal(scale=0.1, size=(states, states))
    drift /= max(1, np.abs(np.linalg.eigvals(drift)).max())
    response = rng.normal(size=(states, inputs))
    most_input = rng.uniform(0.02, 0.3, inputs)
    path = [rng.uniform(-1, 1, states)]
    for push in rng.uniform(-0.5, 0.5, (steps, inputs)):
        path.append(drift @ path[-1] + response @ (push * most_input))
    most_states = np.tile(np.abs(path).max(0) * rng.uniform(1, 1.3, states), steps + 1)
    most_inputs = np.tile(most_input, steps)
    start = np.append(path[0], np.zeros(states * steps))
    previous = sparse.eye(steps + 1, k=-1, format="csr")
    all_states = identity(len(start))
    motion = [
        all_states - sparse.kron(previous, drift),
        -sparse.kron(previous[:, :steps], response),
    ]
    constraints = _stacked(
        (motion, start, start),
        ([all_states, None], -most_states, most_states),
        ([None, identity(len(most_inputs))], -most_inputs, most_inputs),
    )
    state_costs = np.outer([1] * steps + [5], 20 * rng.random(states) * (rng.random(states) < 0.7))
    costs = np.append(state_costs, np.full(len(most_inputs), 0.2))
    return sparse.diags(costs), np.zeros(len(costs)), *constraints


def degenerate(rng: Random, size: float) -> Data:
    """A linear program in standard form whose optimum is degenerate, with a few quadratic terms."""
    m = _count(rng, size, 10, 20)
    n = 3 * m
    equations = sparse.hstack([_gaussian(rng, m, n - m, 0.15), identity(m)])
    is_positive = rng.random(n) < 0.35
    targets = equations @ (is_positive * rng.random(n))
    reduced_costs = rng.random(n) * ~is_positive * (rng.random(n) < 0.8)
    P = sparse.diags(rng.random(n) * (rng.random(n) < 0.2))
    q = equations.T @ rng.normal(size=m) + reduced_costs
    return P, q, *_stacked(([equations], targets, targets), ([identity(n)], 0, np.inf))


def shape(rng: Random, size: float) -> Data:
    """The rising or convex sequence that is nearest to noisy points. Often easy."""
    n = _count(rng, size, 40, 120)
    order = int(rng.integers(1, 3))
    points = np.linspace(0, 1, n) ** rng.uniform(0.5, 3)
    points += rng.normal(scale=10 ** rng.uniform(-2, -0.5), size=n)
    differences = sparse.diags(np.poly([1] * order)[::-1], range(order + 1), (n - order, n))
    return identity(n), -points, *_stacked(([differences], 0, np.inf))


def svm(rng: Random, size: float) -> Data:
    """A support vector machine. The variables are the weights, and then the hinge losses."""
    n = _count(rng, size, 8, 16)
    m = 6 * n
    margins = _gaussian(rng, m, n, 0.3) / np.sqrt(n)
    margins.data += 1 / n
    constraints = _stacked(([margins, identity(m)], 1, np.inf), ([None, identity(m)], 0, np.inf))
    q = np.repeat([0, 10 ** rng.uniform(-0.5, 1)], [n, m])
    return sparse.diags(np.repeat([2.0, 0], [n, m])), q, *constraints


def huber(rng: Random, size: float) -> Data:
    """Robust regression. An error has a quadratic part, and a linear one of each sign."""
    n = _count(rng, size, 6, 12)
    m = 5 * n
    features = _gaussian(rng, m, n, 0.3)
    errors = np.where(rng.random(m) < 0.1, rng.uniform(0, 10, m), rng.normal(scale=0.5, size=m))
    targets = features @ rng.normal(scale=n**-0.5, size=n) + errors
    linear_parts = sparse.hstack([-identity(m), identity(m)])
    constraints = _stacked(
        ([features, -identity(m), linear_parts], targets, targets),
        ([None, None, identity(2 * m)], 0, np.inf),
    )
    parts = [n, m, 2 * m]
    return sparse.diags(np.repeat([0.0, 2, 0], parts)), np.repeat([0.0, 0, 2], parts), *constraints


FAMILIES: dict[str, Callable[[Random, float], Data]] = {
    family.__name__: family
    for family in (polytope, portfolio, lasso, control, degenerate, shape, svm, huber)
}
TRAINING_FAMILIES = ("polytope", "portfolio", "lasso", "control", *["degenerate"] * 2, "shape")
UNSEEN_FAMILIES = ("svm", "huber")


def _in_other_units(rng: Random, data: Data) -> Data:
    """Rescale a problem at random. Real models are badly scaled, and a rule must learn on such."""
    P, q, A, lower, upper = data
    decades = rng.random()
    variables = 10 ** (rng.uniform(-2, 0.5) + rng.uniform(-decades, decades, len(q)))
    rows = 10 ** (rng.uniform(-0.5, 2) + rng.uniform(-decades, decades, len(lower)))
    objective = 10 ** rng.uniform(0, 3)
    P = objective * sparse.diags(variables) @ P @ sparse.diags(variables)
    A = sparse.diags(rows) @ A @ sparse.diags(variables)
    return P, objective * variables * q, A, rows * lower, rows * upper


@dataclass(frozen=True)
class QPInstance:
    """A generated problem. The number of its variables is in proportion to `size`."""

    family: str
    seed: int
    size: float = 1.0
    eps: float = 1e-3
    """The tolerance to solve it to."""
    rescaled: bool = True
    """Whether its variables, rows and objective are in random units."""

    def problem(self) -> Problem:
        if self.family not in FAMILIES:
            raise ValueError(f"the family is {self.family!r}; choose from {', '.join(FAMILIES)}")
        rng = np.random.default_rng([self.seed, *self.family.encode()])
        data = FAMILIES[self.family](rng, self.size)
        return checked_problem(*(_in_other_units(rng, data) if self.rescaled else data))


def instances(
    seeds: range, families: tuple[str, ...] = TRAINING_FAMILIES, size: float = 1.0
) -> list[QPInstance]:
    """List the families in turn. Half are solved to 1e-4, and a fifth keep their own units."""
    return [
        QPInstance(
            family=families[seed % len(families)],
            seed=seed,
            size=size,
            eps=(1e-3, 1e-4)[seed // len(families) % 2],
            rescaled=seed // len(families) % 5 > 0,
        )
        for seed in seeds
    ]
