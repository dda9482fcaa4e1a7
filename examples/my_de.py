"""The tutorial's second algorithm: differential evolution, with instances and a continuous F."""

import numpy as np

from dacbench_candid import benchmark

SIZE, DIMENSIONS = 20, 8


def ellipsoids(count: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """An instance is a centre, and a weight for each axis."""
    rng = np.random.default_rng(seed)
    draw = lambda low, high: rng.uniform(low, high, DIMENSIONS)  # noqa: E731
    return [(draw(-4, 4), 10 ** draw(0, 3)) for _ in range(count)]


@benchmark(
    parameters={"F": (0.1, 1.0), "base": ["random", "best"], "crossover": [0.3, 0.6, 0.9]},
    train=ellipsoids(50, seed=0),
    test=ellipsoids(50, seed=1),
)
def MyDE(instance: tuple, rng: np.random.Generator, generations: int = 40):
    centre, weights = instance
    points = rng.uniform(-5, 5, (SIZE, DIMENSIONS))
    costs = (points - centre) ** 2 @ weights
    reward = improved = 0.0

    def observe(generation: int) -> list[float]:
        return [generation, np.log10(points.std(0).mean() + 1e-12), improved]

    for generation in range(generations):
        chosen = yield observe(generation), reward
        a, b, c = points[rng.random((SIZE, SIZE)).argsort(1)[:, :3].T]
        mutants = (points[costs.argmin()] if chosen["base"] == "best" else a) + chosen["F"] * (
            b - c
        )
        trials = np.where(rng.random(points.shape) < chosen["crossover"], mutants, points)
        trial_costs, before = (trials - centre) ** 2 @ weights, costs.min()
        better = trial_costs < costs
        points[better], costs[better] = trials[better], trial_costs[better]
        # The return is then the number of orders of magnitude gained.
        reward, improved = np.log10((before + 1e-12) / (costs.min() + 1e-12)), better.mean()
    return observe(generations), reward, {"best_cost": costs.min()}
