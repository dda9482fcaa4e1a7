"""The population against the true front, and the parameters over time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.moead.parameters import OPERATORS, Parameters

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


def draw_front(figure: FigureBase, objectives: np.ndarray, front: np.ndarray, title: str) -> None:
    axes: Any = figure.add_subplot(projection="3d", elev=25, azim=45, computed_zorder=False)
    axes.scatter(*front.T, s=2, color="0.75", label="true front", depthshade=False)
    axes.scatter(*objectives.T, s=9, color="C0", label="population", depthshade=False)
    axes.set(xlabel="f1", ylabel="f2", zlabel="f3", title=title)
    axes.set_box_aspect(None, zoom=0.85)
    axes.locator_params(nbins=4)
    axes.legend(loc="upper right", fontsize="small")


def draw_course(
    figure: FigureBase,
    course: np.ndarray,
    chosen: Sequence[Parameters],
    grid: Mapping[str, Sequence[Any]],
) -> None:
    """`course` is [step + 1, (evaluations, IGD, time of the latest adaptation)]."""
    thousands = course[:, 0] / 1000
    igd = course[:, 1]
    adapted = np.diff(course[:, 2]) > 0
    top, size, operator, scale = figure.subplots(4, sharex=True, height_ratios=[2, 1, 1.2, 1.2])
    top.plot(thousands, igd)
    top.plot(thousands[1:][adapted], igd[1:][adapted], "|", color="C1", label="weights adapted")
    top.set(ylabel="IGD")
    top.legend(fontsize="small")
    for axes, label, values, ticks in (
        (size, "T", [p.neighbourhood_size for p in chosen], grid["neighbourhood_size"]),
        (operator, "operator", [OPERATORS.index(p.operator) for p in chosen], range(5)),
        (scale, "F", [np.nan if p.operator == "SBX" else p.scale for p in chosen], grid["scale"]),
    ):
        axes.plot(thousands[:-1], values, ".", markersize=3)
        axes.set(ylabel=label, yticks=ticks)
        axes.tick_params(axis="y", labelsize="x-small")
    operator.set_yticklabels(OPERATORS)
    scale.set(xlabel="thousand evaluations")
