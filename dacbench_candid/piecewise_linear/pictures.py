"""The paper's explanatory views (its figures 1, 4 and 6)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from dacbench_candid.piecewise_linear.dynamics import PiecewiseLinearDynamics
from dacbench_candid.piecewise_linear.instances import X_END, PiecewiseLinearInstance

if TYPE_CHECKING:
    from dacbench_candid.piecewise_linear.env import PiecewiseLinearEnv


def corners(instance: PiecewiseLinearInstance) -> tuple[list[float], list[float]]:
    """The times and the values of the target's three points."""
    end = float(instance.increasing)
    return [0, instance.x, X_END], [1 - end, instance.y, end]


def _by_importance(dynamics: PiecewiseLinearDynamics) -> np.ndarray:
    return np.argsort(-dynamics.importances, kind="stable")


def _partial_predictions(dynamics: PiecewiseLinearDynamics, action: np.ndarray) -> np.ndarray:
    """[..., m]: the prediction of the m + 1 most important dimensions."""
    return 0.5 + dynamics.contributions(action)[..., _by_importance(dynamics)].cumsum(-1)


def draw_episode(
    axes: Axes,
    dynamics: PiecewiseLinearDynamics,
    instance: PiecewiseLinearInstance,
    actions: np.ndarray,
) -> None:
    """An episode's prediction, refined dimension by dimension; `actions` is [step, dimension]."""
    axes.plot(*corners(instance), color="black", label="target")
    if len(actions):
        partial = _partial_predictions(dynamics, actions)
        n = partial.shape[1]
        for m in sorted({*range(min(n, 4)), n - 1}):
            shade = colormaps["viridis_r"](0.15 + 0.8 * (min(m, 4) + 1) / min(n, 5))
            label = f"{m + 1} dimension{'s' * (m > 0)}"
            look = "o-" if m == n - 1 else ".:"
            axes.plot(
                dynamics.times[: len(actions)], partial[:, m], look, c=shade, label=label, ms=4
            )
    axes.set(xlabel="step", ylabel="prediction", title="Over the episode")
    axes.legend(fontsize="x-small")


def draw_step(
    axes: Axes, dynamics: PiecewiseLinearDynamics, target: float, action: np.ndarray
) -> None:
    """Within one step: what each dimension could have made of the prediction, and what it did."""
    partial = _partial_predictions(dynamics, action)
    order = _by_importance(dynamics)
    for place, (m, before) in enumerate(zip(order, np.r_[0.5, partial], strict=False)):
        options = before + dynamics.levels(m)
        label = None if place else "choices"
        axes.plot(np.full(len(options), place), options, "_", color="grey", ms=14, label=label)
    axes.plot(partial, "o-", label="prediction so far")
    axes.axhline(target, color="black", label="target")
    axes.set_xticks(range(len(order)), [str(m + 1) for m in order])
    axes.set(xlabel="dimension", ylabel="prediction", title="Within one step")
    axes.legend(fontsize="x-small")


def draw_reward_surface(axes: Axes, dynamics: PiecewiseLinearDynamics, target: float) -> None:
    """The reward over the two most important dimensions, with the others neutral."""
    if len(dynamics.n_actions) < 2:
        raise ValueError("the dimension is 1; a reward surface needs at least 2")
    first, second = _by_importance(dynamics)[:2]
    highest = np.array(dynamics.n_actions) - 1
    fine = np.linspace(0, 1, 201)
    action = np.tile(highest / 2, (len(fine), len(fine), 1))
    action[..., first] = fine * highest[first]
    action[..., second] = fine[:, None] * highest[second]
    reward = dynamics.reward(np.array([target]), action)
    mesh = axes.pcolormesh(fine, fine, reward, cmap="viridis", vmin=0, vmax=1, rasterized=True)
    x, y = np.meshgrid(*(np.linspace(0, 1, highest[m] + 1) for m in (first, second)))
    axes.scatter(x, y, s=18, color="white", edgecolor="black", clip_on=False, zorder=3)
    axes.set(xlabel=f"dimension {first + 1}", ylabel=f"dimension {second + 1}")
    axes.set_title("Reward (dots: the choices)")
    axes.figure.colorbar(mesh, ax=axes)


def draw_views(figure: FigureBase, env: PiecewiseLinearEnv, step: int | None = None) -> None:
    """All three views of the episode played so far; the last two at `step`, or in its middle."""
    if not env.history:
        raise ValueError("no step has been played; there is nothing to draw")
    step = len(env.history) // 2 if step is None else step
    state, action = env.history[step]
    target = env.dynamics.next_target(state).item()
    panels = figure.subplots(1, min(3, 1 + len(action)))
    draw_episode(panels[0], env.dynamics, env.instance, np.array([a for _, a in env.history]))
    draw_step(panels[1], env.dynamics, target, action)
    panels[1].set_title(f"Within step {step}")
    if len(action) > 1:
        draw_reward_surface(panels[2], env.dynamics, target)


def draw_instances(figure: FigureBase, instances: Sequence[PiecewiseLinearInstance]) -> None:
    axes = figure.subplots()
    for instance in instances:
        look = {"c": f"C{instance.increasing:d}", "lw": 0.6, "ms": 2.5, "alpha": 0.35}
        axes.plot(*corners(instance), "o-", markevery=[1], **look)  # type: ignore[arg-type]
    axes.set(xlabel="step", ylabel="target", title="Orange rises, blue falls")
