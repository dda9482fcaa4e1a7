"""Learning curves: the mean over seeds, a band of one sd, and the split's own oracles."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baselines.formats.files import safe_name
from baselines.reporting.results import FINISHED, Results, Series, in_order, title
from baselines.reporting.style import Look, drawing, series_styles
from baselines.reporting.tables import references

_ORACLE_DASHES = ("--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
_NARROWEST_PANEL = 2.0
_PLAIN = Look()
Panel = tuple[str, list[Series], list[str]]
"""A benchmark's label, its series, and the names of those that were not run."""


def _draw_series(
    axes: Axes, series: Series, split: str, unit: str, column: str, style: Any
) -> float | None:
    """Gives its last mean. A method with a single score is a level line."""
    rows = series.frame()
    rows = rows[rows.split == split]
    if column not in rows or not len(rows):
        return None
    learns = not series.rung.is_reference and (rows.step.any() or rows.episode.any())
    if not learns:
        mean = rows[column].mean()
        sd = rows[column].std()
        axes.axhline(
            mean, label=series.label, lw=1.3, color=style["color"], linestyle=style["linestyle"]
        )
        if sd > 0:
            axes.axhspan(mean - sd, mean + sd, color=style["color"], alpha=0.12, linewidth=0)
        return mean
    own = series.settings.unit if rows[series.settings.unit].any() else unit
    rows = rows.assign(point=rows[own], x=rows[unit], y=rows[column])
    # Seeds may have been evaluated at different points.
    x, y = (
        rows.pivot_table(values, "point", "seed").interpolate("index", limit_area="inside")
        for values in ("x", "y")
    )
    x = x.mean(axis=1).reindex(y.index)
    mean = y.mean(axis=1)
    sd = y.std(axis=1)
    marks = {"marker": "o"} if len(x) == 1 else {"markevery": 0.15, "ms": 3.5}
    axes.plot(x, mean, label=series.label, lw=1.3, **{**style, **marks})
    axes.fill_between(x, mean - sd, mean + sd, color=style["color"], alpha=0.18, linewidth=0)
    return mean.iloc[-1] if len(mean) else None


def _draw_panel(
    axes: Axes, panel: Panel, split: str | None, column: str, styles: dict[str, Any]
) -> None:
    _, group, missing = panel
    notes = [f"{name} not run" for name in missing]
    if group:
        splits = in_order(name for series in group for name in series.splits)
        split = split if split in splits else splits[0]
        curved = [s for s in group if not s.rung.is_reference]
        in_steps = any(s.settings.steps and s.frame().step.any() for s in curved)
        unit = "step" if in_steps else "episode"
        ends = {}
        for series in group:
            if (
                end := _draw_series(axes, series, split, unit, column, styles[series.label])
            ) is not None:
                ends[series.label] = end
            if (done := len(series.seeds(FINISHED))) < len(series.states):
                notes.append(f"{series.label}: {done} of {len(series.states)} seeds finished")
        known = references(group, split) if column == "mean_return" else {}
        for i, (name, value) in enumerate(known.items()):
            dashes = ":" if name == "random" else _ORACLE_DASHES[i % 4]
            axes.axhline(value, color="black", linestyle=dashes, linewidth=0.8, label=name)
        axes.set(xlabel=f"training {unit}s", ylabel=f"mean {split} {column.removeprefix('mean_')}")
        if all(value < 0 for value in known.values()):
            notes += _zoom_on_costs(axes, known, ends)
    axes.text(0.98, 0.1, "\n".join(notes), transform=axes.transAxes, ha="right", size="small")


def _zoom_on_costs(axes: Axes, references: dict[str, float], ends: dict[str, float]) -> list[str]:
    """Costs have no floor, so one bad policy would flatten the rest. Names what is cut off."""
    useful = [value for name, value in references.items() if name != "random"]
    if len(useful) < 2 or not ends:
        return []
    span = max(useful) - min(useful)
    lowest = min(min(useful) - span, max(ends.values()) - span / 10)
    axes.set_ylim(lowest, max(useful) + span / 10)
    ends = {**ends, **references}
    return [f"{name} is off the scale, at {end:.0f}" for name, end in ends.items() if end < lowest]


def draw_curves(
    panels: Sequence[Panel],
    *paths: Path,
    columns: int = 3,
    heading: str = "",
    split: str | None = None,
    column: str = "mean_return",
    look: Look = _PLAIN,
) -> Figure:
    columns = min(columns, len(panels))
    if look.width:
        columns = min(columns, max(1, int(look.width // _NARROWEST_PANEL)))
    rows = -(-len(panels) // columns)
    size = 3.6 * columns + 2.6, 3.1 * rows + 0.4
    if look.width:
        size = look.width, 0.75 * look.width / columns * rows + 0.5
    letters = int(12 * min(3.6, size[0] / columns) * 10 / look.font_size)
    styles = series_styles(s for _, group, _ in panels for s in group)
    with drawing(size, *paths, font_size=look.font_size) as figure:
        entries = {}
        for place, panel in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, place)
            _draw_panel(axes, panel, split, column, styles)
            look.finish(axes)
            # Several panels keep their names, without which they could not be told apart.
            if look.title or len(panels) > 1:
                axes.set_title(textwrap.fill(panel[0], letters))
            entries.update({str(line.get_label()): line for line in axes.lines})
        labels = sorted(entries, key=lambda label: label not in styles)
        look.legend(figure, {label: entries[label] for label in labels})
        if look.title:
            figure.suptitle(heading)
    return figure


def write_figures(
    results: Results,
    folder: Path,
    split: str | None = None,
    column: str = "mean_return",
    look: Look = _PLAIN,
) -> Figure:
    """Each study in its own layout, and `curves` with all series."""
    for name, layout in results.figures.items():
        panels: list[Panel] = [
            (
                panel["benchmark"],
                [results.series[e["id"]] for e in panel["series"] if e["id"] in results.series],
                [title(e["learner"]) for e in panel["series"] if e["id"] not in results.series],
            )
            for panel in layout["panels"]
        ]
        paths = [folder / f"{safe_name(name)}.{kind}" for kind in ("png", "pdf")]
        draw_curves(
            panels,
            *paths,
            columns=layout["columns"],
            heading=layout["title"],
            split=split,
            column=column,
            look=look,
        )
    panels = [(benchmark, group, []) for benchmark, group in results.by_benchmark().items()]
    return draw_curves(
        panels, folder / "curves.png", folder / "curves.pdf", split=split, column=column, look=look
    )
