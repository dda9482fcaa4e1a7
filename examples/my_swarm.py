"""A particle swarm in which each particle has its own inertia, set by one learned formula."""

import numpy as np

from dacbench_candid import Formula, benchmark

INERTIA = Formula(inputs=["rank", "improved"], within=(0.0, 1.0))


@benchmark(
    {"inertia": INERTIA},
    train=[(seed, 20) for seed in range(100)],
    test={"larger": [(seed, 40) for seed in range(100, 150)]},
    cost="error",
)
def MySwarm(instance, rng, generations=60):
    seed, particles = instance
    optimum = np.random.default_rng(seed).uniform(-3, 3, 10)
    points = rng.uniform(-5, 5, (particles, 10))
    speeds = np.zeros_like(points)
    best_points = points.copy()
    best_errors = np.full(particles, np.inf)
    for _ in range(generations):
        errors = (points - optimum) ** 2 @ np.logspace(0, 2, 10)
        improved = errors < best_errors
        best_points[improved] = points[improved]
        best_errors[improved] = errors[improved]
        chosen = yield [0.0], 0.0
        rank = errors.argsort().argsort() / particles
        inertia = chosen["inertia"](rank=rank, improved=improved)
        own_pull, social_pull = rng.uniform(0, 1.5, (2, *points.shape))
        speeds = inertia[:, None] * speeds + own_pull * (best_points - points)
        speeds += social_pull * (best_points[best_errors.argmin()] - points)
        points = points + speeds
    return [0.0], 0.0, {"error": best_errors.min()}
