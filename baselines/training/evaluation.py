"""Playing a greedy policy on every instance of a split."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from baselines.training.problem import Problem

BatchPolicy = Callable[[np.ndarray], np.ndarray]

_EPISODES_AT_ONCE = 4096
_LEAST_BATCHED_EPISODES = 300
_LEAST_SERIAL_EPISODES = 10


@dataclass
class Score:
    returns: np.ndarray
    """[repeat, instance], without any reward shift or scale."""
    info: dict[str, float] = field(default_factory=dict)
    """The means of the env's own figures at the end of an episode."""

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def per_instance(self) -> np.ndarray:
        return self.returns.mean(0)


def score(
    policy: BatchPolicy,
    problem: Problem,
    split: str,
    rng: np.random.Generator,
    episodes: int | None = None,
    max_steps: int = 1_000_000,
) -> Score:
    """Play each instance equally often, and at least `episodes` episodes in all."""
    if episodes is None and problem.stochastic:
        episodes = _LEAST_BATCHED_EPISODES if problem.dynamics else _LEAST_SERIAL_EPISODES
    count = len(problem.splits[split])
    total = count * math.ceil((episodes or 1) / count)
    dynamics = problem.dynamics
    if dynamics is None:
        seeds = rng.integers(2**32, size=total).tolist()
        returns = [play(policy, problem, split, e, seeds[e], max_steps) for e in range(total)]
        return Score(np.reshape(returns, (-1, count)))
    features = problem.features(split)
    blocks = np.split(np.arange(total) % count, range(_EPISODES_AT_ONCE, total, _EPISODES_AT_ONCE))
    played = [
        dynamics.play(features[block], lambda seen, _: policy(seen), rng, max_steps)
        for block in blocks
    ]
    rewards, states = (np.concatenate(parts) for parts in zip(*played, strict=True))
    info = {name: float(value.mean()) for name, value in dynamics.info(states).items()}
    return Score(rewards.reshape(-1, count), info)


def play(
    policy: BatchPolicy, problem: Problem, split: str, episode: int, seed: int, max_steps: int
) -> float:
    """The return of one episode in the env itself."""
    observation = problem.reset(problem.env, split, episode, seed)
    total = 0.0
    for _ in range(max_steps):
        action = policy(observation[None])[0]
        observation, reward, terminated, truncated = problem.step(problem.env, action)
        total += reward
        if terminated or truncated:
            break
    return total
