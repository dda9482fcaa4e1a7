"""Test return against CPU time on 5D Piecewise Linear: fpi, the paper's SAQL, and SB3's learners.

Start-up and evaluations are not counted. Stable-Baselines3's DQN and PPO have their defaults, and
DQN chooses among the 243 joint actions.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
import torch
from runs import SEEDS, started

from baselines.methods import Problem
from dacbench_candid import PiecewiseLinearBenchmark

PAPERS_BEST = 8.89
OPTIMUM = 9.72
COUNTS = (3,) * 5
BENCHMARK = {"name": "piecewise-linear"}


def test_return(act) -> float:
    with Problem(PiecewiseLinearBenchmark) as problem:
        returns, _ = problem.dynamics.play(problem.features("test"), lambda x, _: act(x), None)
    return returns.mean()


def ours(method: str, seed: int, **given) -> Iterator:
    """Yield the policy after each part of the training."""
    with started(method, BENCHMARK, seed, **given) as training:
        for _ in training:
            policy = training.policy(0)
            yield lambda seen, own=policy: own.act_batch(seen, 10 - seen[:, 0])


class Joint(gymnasium.ActionWrapper):
    def __init__(self, env) -> None:
        super().__init__(env)
        self.action_space = gymnasium.spaces.Discrete(np.prod(COUNTS))

    def action(self, action):
        return np.array(np.unravel_index(action, COUNTS)).T


def stable_baselines(name: str, seed: int) -> Iterator:
    import stable_baselines3

    env = PiecewiseLinearBenchmark().get_benchmark()
    env = Joint(env) if name == "DQN" else env
    model = getattr(stable_baselines3, name)("MlpPolicy", env, seed=seed, device="cpu")
    decode = env.action if name == "DQN" else np.asarray
    while True:
        # The whole length is given each time, so that DQN's exploration falls as in one call.
        end = model.num_timesteps + 2_049
        left = max(100_000 - model.num_timesteps, 2_049)
        model.learn(left, lambda *_, end=end: model.num_timesteps < end, reset_num_timesteps=False)
        yield lambda seen: decode(model.predict(seen, deterministic=True)[0])


LEARNERS = {
    "FPI": partial(ours, "fpi", eval_every=100_000),
    "SAQL, the paper's preset": partial(ours, "saql", episodes=10_000, eval_every=10_000),
    "Stable-Baselines3's DQN": partial(stable_baselines, "DQN"),
    "Stable-Baselines3's PPO": partial(stable_baselines, "PPO"),
}


def curve(policies: Iterator, limit: float) -> np.ndarray:
    """Return [point, (CPU seconds, test return)], until the run or the time is over."""
    points = [(0.0, np.nan)]
    began = time.process_time()
    for act in policies:
        seconds = points[-1][0] + time.process_time() - began
        points.append((seconds, test_return(act)))
        if seconds > limit:
            break
        began = time.process_time()
    return np.array(points[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="The limit for each run.")
    parser.add_argument("--figure", default="fpi-time.png")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    import stable_baselines3  # noqa: F401

    torch.optim.Adam([torch.zeros(1)])  # The first optimiser imports much, which is start-up.
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for place, (name, learner) in enumerate(LEARNERS.items()):
        curves = [curve(learner(seed), arguments.seconds) for seed in SEEDS]
        for seed, points in enumerate(curves):
            axes.plot(*points.T, color=f"C{place}", linewidth=1, label=None if seed else name)
        reached = [own[own[:, 1] >= PAPERS_BEST, 0].min(initial=np.inf) for own in curves]
        seconds, final = np.mean([own[-1] for own in curves], axis=0)
        print(
            f"{name}: {final:.2f} after {seconds:.1f} s; {PAPERS_BEST} at {np.round(reached, 2)} s",
            flush=True,
        )
    for level, label in ((OPTIMUM, "optimum"), (PAPERS_BEST, "the paper's best")):
        axes.axhline(level, color="grey", linestyle="--", linewidth=0.8)
        axes.text(0.99, level, label, transform=axes.get_yaxis_transform(), ha="right", va="bottom")
    axes.set(xscale="log", xlabel="CPU seconds", ylabel="test return", ylim=(0, 10.4))
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(arguments.figure, dpi=110)


if __name__ == "__main__":
    main()
