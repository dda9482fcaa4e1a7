"""A learner with its own update: online Q-learning on random features, with no replay.

From this folder: candid train static online_q:OnlineQ --dim 2 --steps 50000 --out ../out/online
"""

import numpy as np

from baselines.methods import OnlineMethod, greedy_policy


def with_bias(rows):
    return np.column_stack([rows, np.ones(len(rows))])


class OnlineQ(OnlineMethod):
    """Each dimension has its own linear Q-function over one fixed layer of ReLU units."""

    needs_bins = True  # It chooses among values, so a range is cut into some.
    rate: float = 0.2  # An annotated attribute is a setting: --set rate=0.1
    discount: float = 0.5
    width: int = 256
    search_space = {"rate": (0.02, 1.0), "discount": (0.0, 0.99)}  # noqa: RUF012

    def begin(self, run):
        size = run.problem.n_features
        run.state["hidden"] = run.rng.normal(size=(size + 1, self.width))
        run.state["output"] = np.zeros((self.width + 1, sum(run.problem.n_actions)))
        run.state["largest"] = np.ones(size)  # It scales each observation into [-1, 1].

    def features(self, run, observation):
        inputs = with_bias(observation / run.state["largest"])
        return with_bias(np.maximum(inputs @ run.state["hidden"], 0))

    def heads(self, run):
        return np.split(run.state["output"], np.cumsum(run.problem.n_actions)[:-1], axis=1)

    def act(self, run, observation):
        run.state["largest"] = np.maximum(run.state["largest"], np.abs(observation).max(0))
        features = self.features(run, observation)
        greedy = np.column_stack([(features @ head).argmax(1) for head in self.heads(run)])
        explores = run.rng.random(greedy.shape) < max(0.05, 1 - 2 * run.progress)
        return np.where(
            explores, run.rng.integers(run.problem.n_actions, size=greedy.shape), greedy
        )

    def learn(self, run, steps):
        now = self.features(run, steps.observation)
        following = self.features(run, steps.next_observation)
        step_size = self.rate / (now**2).sum(1) / len(now) ** 0.5
        for head, action in zip(self.heads(run), steps.action.T, strict=True):
            target = steps.reward + self.discount * steps.bootstraps * (following @ head).max(1)
            error = target - (now * head.T[action]).sum(1)
            np.add.at(head.T, action, (step_size * error)[:, None] * now)

    def policy(self, run):
        layers = run.state["hidden"], run.state["output"]
        return greedy_policy(run.problem, layers, gain=1 / run.state["largest"])
