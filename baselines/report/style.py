"""The look of all figures, whatever DACBench has done to matplotlib's."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

from baselines.formats.files import write_atomically

# Okabe and Ito's palette, which colour-blind readers can tell apart; grey replaces its yellow.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#555555")
_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}


@contextmanager
def drawing(size: tuple[float, float], *paths: Path) -> Iterator[Figure]:
    """A figure that is saved to each path at the end."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            # Users' labels are not parsed as mathematics, and a log axis's own would show raw.
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(LogFormatter())
        for path in paths:
            data = io.BytesIO()
            figure.savefig(data, format=path.suffix[1:] or "png", dpi=130)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data.getvalue())
