"""A vertical axis on which a few extreme runs do not flatten the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from baselines.reporting.style import fit_scale

_REACH = 15
"""The axis reaches at most so many spans beyond the anchors."""
_WIDEST_SPAN = 1_000
_SPAN_WITHOUT_A_GAP = 6
_EDGE = 0.02


def fit_axis(
    axes: Axes, x: pd.Series, values: pd.Series, is_own: pd.Series, anchors: Sequence[float]
) -> None:
    """Show the anchors and the values near them, and mark the far values at the axis's ends.

    `is_own` tells the incumbent's values, and the first anchor is one of its heights. Call this
    after everything else is drawn.
    """
    finite = [anchor for anchor in anchors if np.isfinite(anchor)]
    distances = (values - finite[0]).abs() if finite else pd.Series([], dtype=float)
    # The incumbent's own runs lie close to it, and would make every other run look far.
    distances = distances[(distances > 0) & ~is_own]
    if distances.empty:
        return
    gap = max(finite) - min(finite)
    if gap:
        span = max(gap, min(distances.quantile(0.25, interpolation="lower"), _WIDEST_SPAN * gap))
    else:
        span = _SPAN_WITHOUT_A_GAP * distances.quantile(0.5, interpolation="lower")
    is_below = values < min(finite) - _REACH * span
    is_above = values > max(finite) + _REACH * span
    shown = pd.concat([values[~(is_below | is_above)].dropna(), pd.Series(finite)])
    fit_scale(axes, shown)
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(np.array([shown.min(), shown.max()]))
    room = 0.09 * (high - low or abs(high) or 1.0)
    axes.set_ylim(*scale.inverted().transform(np.array([low - room, high + room])))
    for far, is_top, word in ((is_below, False, "below"), (is_above, True, "above")):
        label = f"{word} the axis ({far.sum()})"
        mark_at_edge(axes, x[far], is_top, label, marker="^" if is_top else "v", color="0.6")


def mark_at_edge(
    axes: Axes, x: pd.Series, is_top: bool, label: str, marker: str, color: str
) -> None:
    """Mark places along the top or the bottom, for runs that have no height on the axis."""
    if len(x):
        heights = [1 - _EDGE if is_top else _EDGE] * len(x)
        edge = axes.get_xaxis_transform()
        axes.plot(x, heights, marker, ms=3.5, color=color, transform=edge, label=label)
