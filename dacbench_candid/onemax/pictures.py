"""Learned parameters against the optimal ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import FigureBase

from dacbench_candid.onemax.dynamics import GRID, OneMaxGADynamics, on_grid
from dacbench_candid.onemax.env import OneMaxGAEnv, OneMaxGAInstance
from dacbench_candid.onemax.oracle import MAX_EXACT_SIZE, solve

_SYMBOLS = ("λ_m", "α", "λ_c", "β")


def draw_parameters(
    figure: FigureBase,
    size: int,
    policies: Sequence[Callable[[np.ndarray], np.ndarray]],
    scale_free: bool = False,
) -> None:
    """Draw a panel for each parameter. A policy maps observations to actions [row, 4]."""
    fitness = np.arange(size // 2, size)
    observations = OneMaxGADynamics(scale_free).observation(np.full(len(fitness), size), fitness)
    learned = [on_grid(policy(observations)) for policy in policies]
    optimal = on_grid(solve(size).actions[fitness])
    for m, axes in enumerate(figure.subplots(1, 4)):
        lines = [
            axes.step(fitness, chosen[m], where="mid", color="C0", alpha=0.6, lw=1.2)[0]
            for chosen in learned
        ]
        (best,) = axes.step(fitness, optimal[m], "k--", where="mid", lw=1.2)
        if GRID[m].dtype.kind == "i":
            axes.set_yscale("log", base=2)
        axes.set_yticks(GRID[m], [f"{value:g}" for value in GRID[m]])
        axes.set(xlabel="fitness", title=f"{_SYMBOLS[m]}: {GRID._fields[m]}")
    figure.legend(
        [*lines[:1], best], ["learned", "optimal on the grid"], loc="outside right center"
    )


def draw_policy(
    figure: FigureBase, env: OneMaxGAEnv, policy: Callable[[np.ndarray], np.ndarray]
) -> None:
    """Draws nothing past the sizes that have an exact optimum."""
    if env.instance.size <= MAX_EXACT_SIZE:
        draw_parameters(figure, env.instance.size, [policy], env.dynamics.scale_free)


def draw_instances(figure: FigureBase, instances: Sequence[OneMaxGAInstance]) -> None:
    axes = figure.subplots()
    axes.hist([instance.size for instance in instances])
    axes.set(xlabel="size", ylabel="instances")
