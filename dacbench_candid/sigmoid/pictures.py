"""A picture of a set of instances."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import FigureBase

from dacbench_candid.sigmoid.dynamics import sigmoids
from dacbench_candid.sigmoid.instances import SigmoidInstance


def draw_instances(figure: FigureBase, instances: Sequence[SigmoidInstance]) -> None:
    axes = figure.subplots()
    times = np.linspace(0, 9, 91)
    curves = sigmoids(np.array([instance.features() for instance in instances]), times)
    for m in range(curves.shape[2]):
        axes.plot(times, curves[..., m].T, color=f"C{m}", alpha=0.2, lw=0.5)
    axes.set(xlabel="step", ylabel="target", title="One colour a dimension")
