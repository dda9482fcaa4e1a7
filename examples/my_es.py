"""The tutorial's main case: the step size of an evolution strategy, on sphere-like functions."""

import numpy as np

from dacbench_candid import benchmark

DIMENSIONS, CHILDREN, PARENTS = 10, 10, 5
WEIGHTS = np.log(PARENTS + 0.5) - np.log(np.arange(1, PARENTS + 1))
WEIGHTS /= WEIGHTS.sum()
# The constants of cumulative step-size adaptation (Hansen, "The CMA Evolution Strategy").
MASS = 1 / (WEIGHTS @ WEIGHTS)
FADE = (MASS + 2) / (DIMENSIONS + MASS + 5)
GAIN = float(FADE / (1 + FADE))
RANDOM_LENGTH = np.sqrt(DIMENSIONS) * (1 - 1 / (4 * DIMENSIONS) + 1 / (21 * DIMENSIONS**2))


def ellipsoids(count: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """An instance is a centre, and a weight for each axis."""
    rng = np.random.default_rng(seed)
    return [(rng.uniform(-4, 4, DIMENSIONS), 10 ** rng.random(DIMENSIONS)) for _ in range(count)]


@benchmark(
    parameters={"change": (-0.5, 0.5)},  # Of the step size's logarithm.
    observations=["path", "success", "last_change"],
    train=ellipsoids(50, seed=0),
    test=ellipsoids(50, seed=1),
    lockstep=True,  # Episodes share nothing that changes, so several may run at once.
)
def MyES(instance: tuple, rng: np.random.Generator, generations: int = 60):
    centre, weights = instance
    mean, step_size = np.zeros(DIMENSIONS), 10 ** rng.uniform(-2, 1)
    path = np.zeros(DIMENSIONS)
    best = median = (mean - centre) ** 2 @ weights
    observation, reward = [0.0, 0.5, 0.0], 0.0
    for _ in range(generations):
        chosen = yield observation, reward
        step_size *= np.exp(chosen["change"])
        moves = rng.standard_normal((CHILDREN, DIMENSIONS))
        costs = (mean + step_size * moves - centre) ** 2 @ weights
        order = costs.argsort()
        move = WEIGHTS @ moves[order[:PARENTS]]
        mean = mean + step_size * move
        path = (1 - FADE) * path + np.sqrt(FADE * (2 - FADE) * MASS) * move
        # The path is above 0 while the moves keep their direction: then the steps are too short.
        observation = [
            np.sqrt(path @ path) / RANDOM_LENGTH - 1,
            (costs < median).mean(),
            chosen["change"],
        ]
        # The return is the number of orders of magnitude gained.
        reward = max(0.0, np.log10(best / costs[order[0]]))
        best, median = min(best, costs[order[0]]), costs[order[PARENTS]]
    return observation, reward, {"best_cost": best}


@MyES.rule(gain=(0.0, 1.5), target=(-0.5, 0.5))
def csa(seen: dict, gain: float = GAIN, target: float = 0.0) -> dict:
    """Cumulative step-size adaptation, with the published constants as the defaults."""
    return {"change": gain * (seen["path"] - target)}
