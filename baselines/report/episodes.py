"""Pictures of a policy's episodes, and of instance sets."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from baselines.report.style import COLOURS, drawing
from baselines.training.evaluation import play
from baselines.training.policy import Policy
from baselines.training.problem import Problem
from baselines.training.randomness import env_seed
from dacbench_candid import OneMaxGAEnv, PiecewiseLinearEnv
from dacbench_candid.base import CandidEnv
from dacbench_candid.onemax import oracle
from dacbench_candid.onemax.pictures import draw_parameters
from dacbench_candid.piecewise_linear import pictures
from dacbench_candid.sigmoid.dynamics import sigmoids


def draw_episodes(
    policy: Policy, problem: Problem, split: str, count: int, seed: int, folder: Path
) -> None:
    env = problem.env.unwrapped
    if count and not isinstance(env, CandidEnv):
        warnings.warn("only this package's benchmarks can draw episodes", stacklevel=2)
        return
    for episode in range(count if problem.stochastic else min(count, len(problem.splits[split]))):
        play(policy.act_batch, problem, split, episode, env_seed(seed, "draw", episode), 10**6)
        path = folder / f"episode-{episode}.png"
        if isinstance(env, PiecewiseLinearEnv):
            with drawing((13, 3.6), path) as figure:
                pictures.draw_views(figure, env)
        else:
            with drawing((6.4, 4), path) as figure:
                env.draw(figure)
    if count and isinstance(env, OneMaxGAEnv) and (n := env.instance.size) <= oracle.MAX_EXACT_SIZE:
        with drawing((12, 3), folder / "parameters.png") as figure:
            draw_parameters(figure, n, [policy.act_batch])


def draw_instances(benchmark: str, instances: Sequence[Any], path: Path) -> None:
    with drawing((6.4, 4), path) as figure:
        axes = figure.subplots()
        if benchmark == "piecewise-linear":
            for instance in instances:
                (x, y), colour = pictures.corners(instance), COLOURS[instance.increasing]
                axes.plot(x, y, "o-", c=colour, lw=0.6, ms=2.5, alpha=0.35, markevery=[1])
            axes.set(xlabel="step", ylabel="target", title="Orange rises, blue falls")
        elif benchmark == "sigmoid":
            times = np.linspace(0, 9, 91)
            curves = sigmoids(np.array([instance.features() for instance in instances]), times)
            for m in range(curves.shape[2]):
                axes.plot(times, curves[..., m].T, color=COLOURS[m % 7], alpha=0.2, lw=0.5)
            axes.set(xlabel="step", ylabel="target", title="One colour a dimension")
        else:
            axes.hist([instance.size for instance in instances])
            axes.set(xlabel="size", ylabel="instances")
