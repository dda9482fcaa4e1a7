"""The pictures of DACBench's tracking wrappers, whose grids fail for most counts from five on."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from dacbench.wrappers import ActionFrequencyWrapper, StateTrackingWrapper

_COLUMNS = 4


def _picture(kind: str, values: np.ndarray, interval: int | None, intervals: Any) -> np.ndarray:
    """Draw a panel for each entry of values [step, entry], and return the RGB bytes."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    count = values.shape[1]
    rows = math.ceil(count / _COLUMNS)
    figure = Figure(figsize=(12, 2.4 * rows), layout="constrained")
    for entry in range(count):
        axes = figure.add_subplot(rows, _COLUMNS, entry + 1)
        axes.plot(values[:, entry], color="g", label=f"Step {kind}")
        if interval:
            means = [np.mean([step[entry] for step in each]) for each in intervals]
            steps = interval * np.arange(len(means))
            axes.plot(steps, means, color="orange", label=f"Mean interval {kind}")
        axes.set(xlabel="Step", title=f"{kind.capitalize()} {entry}")
    figure.axes[0].legend(loc="upper left")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def _with_any_count(render: Callable[[Any], np.ndarray], kind: str) -> Callable[[Any], np.ndarray]:
    @wraps(render)
    def repaired(wrapper: Any) -> np.ndarray:
        tracked = getattr(wrapper, f"overall_{kind}s")
        space = wrapper.env.action_space if kind == "action" else wrapper.env.observation_space
        shape: tuple[int, ...] = space.shape or ()  # A Dict or a Tuple has none.
        if not tracked or len(shape) != 1 or shape[0] <= _COLUMNS:
            return render(wrapper)
        interval = getattr(wrapper, f"{kind}_interval")
        intervals = getattr(wrapper, f"{kind}_intervals") if interval else ()
        return _picture(kind, np.array(tracked, float), interval, intervals)

    return repaired


def repair() -> None:
    """Replace the two methods in memory. A second call changes nothing."""
    for wrapper, kind in ((ActionFrequencyWrapper, "action"), (StateTrackingWrapper, "state")):
        name = f"render_{kind}_tracking"
        render = getattr(wrapper, name)
        if not hasattr(render, "__wrapped__"):
            setattr(wrapper, name, _with_any_count(render, kind))
