"""The tutorial's env: a (1+(λ,λ)) GA on real bit strings, whose parameters a policy sets."""

import gymnasium
import numpy as np

OFFSPRING = [1, 2, 4, 8, 16, 32, 64]
FACTORS = [0.25, 0.542, 0.833, 1.125, 1.417, 1.708, 2.0]


class MyGA(gymnasium.Env):
    def __init__(self, size: int = 50) -> None:
        self.size = size
        self.action_space = gymnasium.spaces.MultiDiscrete([7, 7, 7, 7])
        self.observation_space = gymnasium.spaces.Box(0, size, (1,), dtype=np.float64)

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)  # All randomness must come from self.np_random.
        self.parent, self.evaluations = np.arange(self.size) < self.size // 2, 1
        return np.array([self.parent.sum()], float), {}

    def step(self, action: np.ndarray) -> tuple:
        """One generation."""
        rng, n, parent = self.np_random, self.size, self.parent
        mutants, children = OFFSPRING[action[0]], OFFSPRING[action[2]]
        alpha, beta = FACTORS[action[1]], FACTORS[action[3]]
        flips = 0
        while flips == 0:
            flips = rng.binomial(n, min(1, alpha * mutants / n))
        mutated = parent ^ (rng.random((mutants, n)).argsort(1) < flips)
        mutant = mutated[mutated.sum(1).argmax()]
        crossed = np.where(rng.random((children, n)) < beta / children, mutant, parent)
        new = crossed[(crossed != parent).any(1) & (crossed != mutant).any(1)]
        candidates = np.vstack([new, mutant, parent])
        self.parent = candidates[candidates.sum(1).argmax()]

        cost, fitness = mutants + len(new), int(self.parent.sum())
        self.evaluations += cost
        terminated = fitness == n
        truncated = not terminated and self.evaluations >= 0.8 * n**2
        reward = float(fitness - parent.sum() - cost)
        return np.array([fitness], float), reward, terminated, truncated, {}
