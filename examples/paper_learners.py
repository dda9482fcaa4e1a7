"""The four learners of Bordne et al. (2024) in plain torch, to be read from top to bottom.

    python examples/paper_learners.py ddqn iql saql simsdqn --dim 2 --episodes 600

An action has one choice for each dimension. A *head* is a network that gives the values of choices.

- DDQN has one head, with an output for every combination of choices.
- IQL has one head for each dimension. Each sees only the state.
- SAQL's heads choose in turn. Each sees the state and the earlier choices.
- simSDQN has SAQL's heads. Each learns from the next one, and only the last sees the reward.

`candid train` makes the same updates, only faster. A test holds the two equal.
"""

import argparse
import copy
import math
from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from dacbench_candid import PiecewiseLinearBenchmark


class Settings(NamedTuple):
    lr: float
    batch_size: int
    gamma: float
    start_e: float
    target_update_freq: int
    tau: float


# The paper's Table 2.
PAPER = {
    "ddqn": Settings(1.00762e-4, 220, 0.934989, 0.238236, 15, 0.261362),
    "iql": Settings(3.26799e-5, 63, 0.914793, 0.928929, 39, 0.125820),
    "saql": Settings(7.75901e-5, 67, 0.908612, 0.460737, 12, 0.619696),
    "simsdqn": Settings(3.08554e-4, 105, 0.969631, 0.134137, 33, 0.476515),
}
WARM_UP_STEPS = 2500
REPLAY_SIZE = 2500
END_EPSILON = 0.01


class Transition(NamedTuple):
    """One step, or a batch of steps. `choices` has an entry for each head."""

    state: torch.Tensor
    choices: torch.Tensor
    reward: torch.Tensor
    discount: torch.Tensor
    next_state: torch.Tensor
    next_choices: torch.Tensor


def mlp(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, outputs)
    )


def pick(values, choice):
    """Return each row's value [batch] of its choice [batch]."""
    return values.gather(1, choice[:, None])[:, 0]


class Learner:
    def __init__(self, name, n_features, n_actions, settings):
        self.name = name
        self.settings = settings
        self.n_actions = n_actions
        self.counts = [math.prod(n_actions)] if name == "ddqn" else n_actions
        self.sequential = name in ("saql", "simsdqn")
        self.online = nn.ModuleList(
            mlp(n_features + (m if self.sequential else 0), count)
            for m, count in enumerate(self.counts)
        )
        self.target = copy.deepcopy(self.online)
        self.optimiser = torch.optim.Adam(self.online.parameters(), settings.lr)
        self.replay = deque(maxlen=REPLAY_SIZE)

    def values(self, heads, m, state, choices):
        """Return head m's values [batch, choice]. A sequential head sees the earlier choices."""
        if self.sequential:
            state = torch.cat([state, choices[:, :m]], dim=1)
        return heads[m](state)

    @torch.no_grad()
    def greedy(self, state):
        """Return the best choice of each head in one state, made in turn."""
        choices = torch.zeros((1, len(self.counts)), dtype=torch.long)
        for m in range(len(self.counts)):
            choices[0, m] = self.values(self.online, m, state[None], choices).argmax()
        return choices[0]

    def action(self, choices):
        """Return the env's action. DDQN's one choice numbers the combinations."""
        if self.name == "ddqn":
            return np.array(np.unravel_index(choices.item(), self.n_actions))
        return choices.numpy()

    def remember(self, state, choices, reward, next_state, ended):
        discount = torch.tensor(0.0 if ended else self.settings.gamma)
        # As in the authors' runs, the greedy choices at s′ are made once, when the step is stored.
        next_choices = self.greedy(next_state)
        reward = torch.tensor(float(reward))
        self.replay.append(Transition(state, choices, reward, discount, next_state, next_choices))

    def batch(self, rows):
        """Return the transitions at these places of the replay buffer."""
        fields = zip(*(self.replay[row] for row in rows), strict=True)
        return Transition(*map(torch.stack, fields))

    def double_q(self, selector, judge, m, state, choices):
        """Return the value that `judge` gives to the choice that `selector` prefers."""
        best = self.values(selector, m, state, choices).argmax(1)
        return pick(self.values(judge, m, state, choices), best)

    @torch.no_grad()
    def td_target(self, m, batch):
        """Return what head m's value should be: the paper's equations 6a to 6d."""
        if self.name == "simsdqn" and m < len(self.counts) - 1:
            # The next head values the same state. The networks swap roles, as in the authors' runs.
            return self.double_q(self.target, self.online, m + 1, batch.state, batch.choices)
        # simSDQN's last head learns from the first head at s′. Other heads learn from themselves.
        head = 0 if self.name == "simsdqn" else m
        value = self.double_q(self.online, self.target, head, batch.next_state, batch.next_choices)
        return batch.reward + batch.discount * value

    def update(self, batches):
        """Make one gradient step. Each head has a minibatch of its own."""
        loss = 0
        for m, batch in enumerate(batches):
            values = self.values(self.online, m, batch.state, batch.choices)
            prediction = pick(values, batch.choices[:, m])
            loss += nn.functional.mse_loss(prediction, self.td_target(m, batch))
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()

    @torch.no_grad()
    def move_target(self):
        for old, new in zip(self.target.parameters(), self.online.parameters(), strict=True):
            old.lerp_(new, self.settings.tau)


def as_state(observation):
    return torch.tensor(observation, dtype=torch.float32)


def train(name, env, episodes, seed=0):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    settings = PAPER[name]
    n_features = env.observation_space.shape[0]
    learner = Learner(name, n_features, env.action_space.nvec.tolist(), settings)
    total_steps = episodes * env.n_steps
    step = 0
    for _ in range(episodes):
        state = as_state(env.reset()[0])
        ended = False
        while not ended:
            # Act at random during the warm-up, and then with a chance that falls for half the run.
            epsilon = np.interp(step, [0, total_steps / 2], [settings.start_e, END_EPSILON])
            if step < WARM_UP_STEPS or rng.random() < epsilon:
                choices = torch.tensor(rng.integers(learner.counts))
            else:
                choices = learner.greedy(state)
            observation, reward, terminated, truncated, _ = env.step(learner.action(choices))
            next_state = as_state(observation)
            ended = terminated or truncated
            learner.remember(state, choices, reward, next_state, ended)
            state = next_state
            step += 1

            # Learn.
            if step >= WARM_UP_STEPS:
                shape = len(learner.counts), settings.batch_size
                draws = rng.integers(len(learner.replay), size=shape)
                learner.update([learner.batch(rows) for rows in draws])
                if step % settings.target_update_freq == 0:
                    learner.move_target()
    return learner


def mean_return(learner, env):
    """Play each of the env's instances once, greedily."""
    total = 0.0
    for _ in env.instance_set:
        observation, _ = env.reset()
        ended = False
        while not ended:
            action = learner.action(learner.greedy(as_state(observation)))
            observation, reward, terminated, truncated, _ = env.step(action)
            total += reward
            ended = terminated or truncated
    return total / len(env.instance_set)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train on Piecewise Linear.")
    parser.add_argument("learners", nargs="+", choices=PAPER)
    parser.add_argument("--dim", type=int, default=2)
    parser.add_argument("--episodes", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    torch.set_num_threads(1)
    for name in flags.learners:
        env = PiecewiseLinearBenchmark().get_benchmark(dimension=flags.dim, seed=flags.seed)
        learner = train(name, env, flags.episodes, flags.seed)
        env.use_test_set()
        print(f"{name}: mean test return {mean_return(learner, env):.2f}")
