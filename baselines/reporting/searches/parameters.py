"""The figures of a search's parameters: where it looked, and what mattered."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from baselines.reporting.searches.view import SearchView
from baselines.reporting.style import COLOURS, drawing
from baselines.spaces.configurations import choices_of

_MOST_AXES = 8
_MOST_LINES = 300
_MOST_TICKS = 6
_LONGEST_NAME = 18


def draw_bars(values: Mapping[str, float], label: str, path: Path) -> None:
    with drawing((5.5, 1 + 0.25 * len(values)), path) as figure:
        axes = figure.subplots()
        names = [name[:40] for name in values]
        axes.barh(range(len(values)), list(values.values()), tick_label=names)
        axes.invert_yaxis()
        axes.set(xlabel=label)


def height_of(parameter: Any, value: Any) -> float:
    """Return a value's height from 0 to 1 on the parameter's scale, or NaN if it is inactive."""
    choices = choices_of(parameter)
    if choices and value in choices:
        return (choices.index(value) + 0.5) / len(choices)
    if value is None or not hasattr(parameter, "lower"):
        return np.nan
    scale = np.log if parameter.log else float
    inside = min(max(value, parameter.lower), parameter.upper)
    low, high, own = (scale(each) for each in (parameter.lower, parameter.upper, inside))
    return (own - low) / (high - low)


def _ticks(parameter: Any) -> list[Any]:
    if choices := choices_of(parameter):
        return choices[:: -(-len(choices) // _MOST_TICKS)]
    return parameter.to_value(np.linspace(0, 1, 3)).tolist()


def _label(axes: Axes, x: int, height: float, value: Any) -> None:
    text = f"{value:.3g}" if isinstance(value, float) else str(value)[:_LONGEST_NAME]
    box = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
    axes.text(x + 0.04, height, text, va="center", size="small", bbox=box, zorder=5)


def draw_coordinates(view: SearchView, names: Sequence[str], path: Path) -> None:
    """Parallel coordinates of the first of these parameters, and last the rank by the objective."""
    varied = (view.space[name] for name in names)
    parameters = [each for each in varied if choices_of(each) or hasattr(each, "lower")][
        :_MOST_AXES
    ]
    means = view.means.dropna().sort_values()
    ranks = (means.rank() - 1) / max(1, len(means) - 1)

    def line(arm: int) -> list[float]:
        configuration = dict(view.configurations[arm])
        heights = [height_of(each, configuration.get(each.name)) for each in parameters]
        return [*heights, ranks.get(arm, np.nan)]

    others = [arm for arm in view.configurations if arm not in view.elites]
    kinds: list[tuple[str, list[int], dict[str, Any]]] = [
        ("others", others[:: 1 + len(others) // _MOST_LINES], {"color": "0.75", "lw": 0.5}),
        ("elites", view.elites[1:], {"color": COLOURS[0], "lw": 1.2, "marker": "."}),
        ("incumbent", view.elites[:1], {"color": COLOURS[3], "lw": 2.2, "marker": "o"}),
    ]
    with drawing((max(6.4, 1.6 + 1.05 * len(parameters)), 4.2), path) as figure:
        axes = figure.subplots()
        for label, arms, style in kinds:
            for place, arm in enumerate(arms):
                axes.plot(line(arm), label=None if place else label, **style)
        for x, parameter in enumerate(parameters):
            for value in _ticks(parameter):
                _label(axes, x, height_of(parameter, value), value)
        if len(means):
            for share in (0.0, 0.5, 1.0):
                _label(axes, len(parameters), share, float(means.quantile(share)))
        labels = [each.name[:_LONGEST_NAME] for each in parameters]
        places = range(len(labels) + 1)
        axes.vlines(places, 0, 1, color="black", lw=0.7)
        axes.set_xticks(places, [*labels, f"{view.objective}, by rank"], rotation=20, ha="right")
        axes.set(yticks=[], xlim=(-0.2, len(labels) + 0.6), title=view.title)
        axes.spines[["left", "bottom"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=3)
