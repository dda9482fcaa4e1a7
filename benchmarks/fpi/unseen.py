"""fpi on three small problems that played no part in its design, against their exact optima.

Each is a finite decision process with a fixed number of steps, so backward induction gives the
optimum, the best constant, and the exact return of any policy.
"""

from dataclasses import dataclass

import gymnasium
import numpy as np
from runs import SEEDS, started
from scipy.stats import hypergeom


@dataclass
class Process:
    """Every episode starts in state 0."""

    observations: np.ndarray
    """[state, feature]"""
    counts: tuple[int, ...]
    moves: np.ndarray
    """[state, joint action, next state]: the chances."""
    rewards: np.ndarray
    """[state, joint action, next state]"""
    horizon: int

    def value(self, choose) -> float:
        """Return the exact return, where `choose(step, action values)` picks for each state."""
        later = np.zeros(len(self.moves))
        for step in reversed(range(self.horizon)):
            table = (self.moves * (self.rewards + later)).sum(2)
            later = table[np.arange(len(table)), choose(step, table)]
        return later[0]

    def score(self, policy) -> float:
        def played(step, _):
            actions = policy.act_batch(self.observations, np.full(len(self.moves), step))
            return np.ravel_multi_index(actions.T, self.counts)

        optimum = self.value(lambda _, table: table.argmax(1))
        constant = max(self.value(lambda *_, a=a: a) for a in range(self.moves.shape[1]))
        return (self.value(played) - constant) / (optimum - constant)


class ProcessEnv(gymnasium.Env):
    lockstep = True

    def __init__(self, process: Process) -> None:
        self.process = process
        self.thresholds = process.moves.cumsum(2)
        shape = process.observations.shape[1:]
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape, float)
        self.action_space = gymnasium.spaces.MultiDiscrete(process.counts)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.age = 0
        return self.process.observations[0], {}

    def step(self, action):
        cell = self.state, np.ravel_multi_index(action, self.process.counts)
        self.state = self.thresholds[cell][:-1].searchsorted(self.np_random.random())
        self.age += 1
        reward = self.process.rewards[cell][self.state]
        is_over = self.age == self.process.horizon
        return self.process.observations[self.state], reward, is_over, False, {}


def local_search(size: int = 60) -> Process:
    """Flip 1 to 12 bits on OneMax, from a quarter of the optimum, with 60 evaluations."""
    fitness = np.arange(size // 4, size + 1)
    moves = np.zeros((len(fitness), 12, len(fitness)))
    for state, flips in np.ndindex(moves.shape[:2]):
        repairs = np.arange(flips + 2)
        chances = hypergeom.pmf(repairs, size, size - fitness[state], flips + 1)
        following = (state + (2 * repairs - flips - 1).clip(0)).clip(max=len(fitness) - 1)
        np.add.at(moves[state, flips], following, chances)
    gains = np.broadcast_to(fitness - fitness[:, None, None], moves.shape)
    return Process(fitness[:, None].astype(float), (12,), moves, gains, 60)


def restarts() -> Process:
    """A solver's effort pays less as its clause store clogs. A restart costs, and empties it."""
    moves, rewards = np.zeros((2, 21, 10, 21))
    for clog, effort, restart in np.ndindex(21, 5, 2):
        joint = 2 * effort + restart
        left = 0 if restart else clog
        moves[clog, joint, left] += 0.5
        moves[clog, joint, min(20, left + effort)] += 0.5
        rewards[clog, joint] = effort**0.5 * (1 - left / 20) ** 2 - 3 * restart
    return Process(np.arange(21.0)[:, None], (5, 2), moves, rewards, 40)


def operators() -> Process:
    """The best operator changes with the phase, and the best strength with the operator too."""
    moves, rewards = np.zeros((2, 31, 28, 31))
    for level, operator, strength in np.ndindex(31, 4, 7):
        joint = 7 * operator + strength
        suits = 1.0 if operator == (2, 0, 3, 1)[level // 8] else 0.4
        best = (1 - level / 30) * (3 + operator)
        chance = 0.6 * suits * np.exp(-((strength - best) ** 2) / 6)
        moves[level, joint, level] += 1 - chance
        moves[level, joint, min(30, level + 1)] += chance
        rewards[level, joint, level + 1 :] = 1
    return Process(np.arange(31.0)[:, None], (4, 7), moves, rewards, 50)


def main() -> None:
    for make in (local_search, restarts, operators):
        process = make()
        scores = []
        for seed in SEEDS:
            given = {"source": lambda own=process: ProcessEnv(own), "eval_every": 100_000}
            with started("fpi", {}, seed, **given) as training:
                list(training)
                scores.append(process.score(training.policy(0)))
        print(f"{make.__name__}: score {np.mean(scores):.3f} {np.round(scores, 3)}", flush=True)


if __name__ == "__main__":
    main()
