"""The look of all figures, whatever DACBench has done to matplotlib's."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import matplotlib.style
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterMathtext
from pydantic import Field

from baselines.formats.files import write_atomically
from baselines.methods.registry import ENTRIES
from baselines.reporting.results import Series
from baselines.settings.base import Settings
from baselines.settings.rungs import Rung

# Okabe and Ito's palette, which colour-blind readers can tell apart; grey replaces its yellow.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#555555")
_LEARNER_COLOURS = {
    **dict(zip(("ddqn", "iql", "saql", "simsdqn", "vdn", "qmix"), COLOURS, strict=False)),
    "sadn": "#999933",
    "fpi": "#882255",
    "saql-vdn": COLOURS[-1],
}
_REFERENCE_COLOURS = {
    Rung.CONSTANT: "#000000",
    Rung.CHANCE: "#999999",
    Rung.DEFAULT: "#999999",
    Rung.RULE: "#8C564B",
    Rung.TUNED_RULE: "#8C564B",
    Rung.ORACLE: "#6A3D9A",
}
GREYS = {name: _REFERENCE_COLOURS[e.rung] for name, e in ENTRIES.items() if e.rung.is_reference}
PAGE_WIDTH = 10.5
"""The inches of a figure whose text is still easy to read at a laptop's width."""
_LABEL_LETTERS = 30
_DASHES = ("-", "--", "-.", ":")
_MARKERS = (None, "o", "s", "^", "x", "D", "v")
_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}


class Look(Settings):
    """What a user may choose about a report's figures. Sizes are in inches and points."""

    width: Annotated[float, Field(ge=1.5, le=50)] | None = None
    font_size: Annotated[float, Field(ge=3, le=40)] = 9
    log: Literal["x", "y", "xy"] | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    title: bool = True

    def finish(self, axes: Axes) -> None:
        axes.set(**self.model_dump(include={"xlabel", "ylabel"}, exclude_none=True))
        if self.width:
            axes.locator_params("x", nbins=4)
        if "x" in (self.log or ""):
            axes.set_xscale("log")
        if "y" in (self.log or ""):
            # Returns may be negative. The scale is linear only below the smallest value drawn.
            sizes = [abs(y) for line in axes.lines for y in line.get_ydata() if abs(y) > 0]  # type: ignore[union-attr,arg-type]
            if all(y > 0 for line in axes.lines for y in line.get_ydata()):  # type: ignore[union-attr,operator]
                axes.set_yscale("log")
            else:
                axes.set_yscale("symlog", linthresh=min(sizes, default=1))

    def legend(self, figure: Figure, entries: Mapping[str, Any], is_below: bool = False) -> None:
        """Add a legend beside the panels, or below them. It is below where the width is fixed."""
        if not (self.width or is_below):
            add_legend(figure, entries, loc="outside right center")
            return
        ems = 4.5 + 0.55 * min(_LABEL_LETTERS, max(map(len, entries), default=0))
        across = max(1, int(72 * figure.get_figwidth() / self.font_size / ems))
        add_legend(figure, entries, loc="outside lower center", ncols=across)


def add_legend(figure: Figure, entries: Mapping[str, Any], **place: Any) -> None:
    """Add a legend from labels and their artists."""
    # The texts come afterwards, since matplotlib hides a label that begins with an underscore.
    legend = figure.legend(list(entries.values()), ["label"] * len(entries), **place)
    for text, label in zip(legend.get_texts(), entries, strict=True):
        text.set_text(textwrap.fill(label, _LABEL_LETTERS))


def _line(colour: str, variant: int) -> dict[str, Any]:
    marker = _MARKERS[variant // len(_DASHES) % len(_MARKERS)]
    return {"color": colour, "linestyle": _DASHES[variant % len(_DASHES)], "marker": marker}


def series_styles(series: Iterable[Series]) -> dict[str, dict[str, Any]]:
    every = list(series)
    fixed = {s.settings.learner: _REFERENCE_COLOURS[s.rung] for s in every if s.rung.is_reference}
    return line_styles({s.label: s.settings.learner for s in every}, fixed)


def line_styles(
    learners: Mapping[str, str], fixed: Mapping[str, str] = GREYS
) -> dict[str, dict[str, Any]]:
    """Give each label a style. A learner keeps its colour; its variants differ in dash."""
    if len(set(learners.values())) == 1 and len(learners) > 2:
        return {label: _line(COLOURS[i % 7], i // 7) for i, label in enumerate(learners)}
    colours = dict(_LEARNER_COLOURS)
    free = [c for name, c in colours.items() if name not in learners.values()] or COLOURS
    others = [name for name in dict.fromkeys(learners.values()) if name not in {**colours, **fixed}]
    colours |= dict(fixed) | {name: free[i % len(free)] for i, name in enumerate(others)}
    styles: dict[str, dict[str, Any]] = {}
    for label, learner in learners.items():
        used = sum(style["color"] == colours[learner] for style in styles.values())
        styles[label] = _line(colours[learner], used)
    return styles


@contextmanager
def drawing(size: tuple[float, float], *paths: Path, font_size: float = 9) -> Iterator[Figure]:
    """Yield a figure, and save it to each path at the end."""
    with matplotlib.style.context(["default", _STYLE, {"font.size": font_size}]):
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
            # Finding the layout costs more than drawing, so further formats keep this one.
            figure.set_layout_engine(None)


def fit_scale(axes: Axes, values: Any) -> None:
    """Make the vertical axis logarithmic, if the values span orders of magnitude."""
    if 0 < 20 * values.min() < values.max():
        axes.set_yscale("log")
