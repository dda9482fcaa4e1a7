"""Learning curves: the mean over seeds, a band of one sd, and the split's own oracles."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baselines.reporting.comparisons import never_finishes
from baselines.reporting.results import FINISHED, NEVER_FINISHES, Results, Series, in_order, title
from baselines.reporting.scores import named_oracles, suite_name
from baselines.reporting.style import PAGE_WIDTH, Look, drawing, series_styles

_ORACLE_DASHES = (
    *("--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (12, 3)), (0, (2, 4))),
    *((0, (12, 2, 2, 2)), (0, (1, 5)), (0, (5, 5)), (0, (1, 1, 1, 5))),
)
_NARROWEST_PANEL = 2.0
_CROWDED = 0.9
_PLAIN = Look()
Panel = tuple[str, list[Series], list[str]]
"""A benchmark's title, its series, and the names of those that were not run."""


def seed_curves(
    series: Series, split: str, unit: str, column: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return points in training, and the values [seed, point] that all seeds have there.

    Seeds may have been evaluated at different points, so each is interpolated. The points begin
    once every seed has a value. A finished seed keeps its last value, so the curve ends at the
    tables' mean. Only while no seed is finished are the unfinished ones drawn, as far as all go.
    """
    finished = series.seeds(FINISHED)
    curves = [
        rows
        for seed in finished or series.curves
        if (rows := [row for row in series.curves[seed] if row["split"] == split])
    ]
    if not curves:
        return np.zeros(0), np.zeros((0, 0))
    clock = series.settings.unit
    if not any(row[clock] for rows in curves for row in rows):
        clock = unit
    clocks = [[row[clock] for row in rows] for rows in curves]
    points = np.unique(np.concatenate(clocks))
    points = points[points >= max(own[0] for own in clocks)]
    if not finished:
        points = points[points <= max(points[0], min(own[-1] for own in clocks))]

    def at_points(key: str) -> np.ndarray:
        values = ([row.get(key, np.nan) for row in rows] for rows in curves)
        return np.array([np.interp(points, *each) for each in zip(clocks, values, strict=True)])

    return points if clock == unit else at_points(unit).mean(0), at_points(column)


def _draw_series(
    axes: Axes, series: Series, split: str, unit: str, column: str, style: Any
) -> float | None:
    """Draw a series, and return its last mean. A method with a single score is a level line."""
    x, values = seed_curves(series, split, unit, column)
    # A policy that never finishes has no return to draw, only the limit that it is charged.
    values[seed_curves(series, split, unit, NEVER_FINISHES)[1] > 0] = np.nan
    if np.isnan(values.sum(0)).all():
        return None
    mean = values.mean(0)
    sd = values.std(0, ddof=1) if len(values) > 1 else np.zeros_like(mean)
    band = {"color": style["color"], "linewidth": 0}
    if series.rung.is_reference or not x.any():
        colour = style["color"]
        axes.axhline(mean[-1], label=series.label, lw=1.3, color=colour, ls=style["linestyle"])
        if sd[-1] > 0:
            axes.axhspan(mean[-1] - sd[-1], mean[-1] + sd[-1], alpha=0.12, **band)
    else:
        is_point = np.isfinite(mean).sum() == 1
        marks = {"marker": "o"} if is_point else {"markevery": 0.15, "ms": 3.5}
        axes.plot(x, mean, label=series.label, lw=1.3, **{**style, **marks})
        # The band of a single point has no area, so its edge must show.
        band |= {"linewidth": 4, "alpha": 0.35} if is_point else {"alpha": 0.18}
        axes.fill_between(x, mean - sd, mean + sd, **band)
    return mean[-1]


def _draw_panel(
    axes: Axes,
    panel: Panel,
    split: str | None,
    column: str,
    styles: dict[str, Any],
    dashes: dict[str, Any],
) -> None:
    _, group, missing = panel
    notes = [f"{name} not run" for name in missing]
    if group:
        splits = in_order(name for series in group for name in series.splits)
        split = split if split in splits else splits[0]
        unit = "step" if any(map(_counts_steps, group)) else "episode"
        ends = {}
        for series in group:
            end = _draw_series(axes, series, split, unit, column, styles[series.label])
            if never := never_finishes(series, split):
                notes.append(f"{series.label} {never}")
            elif end is not None:
                ends[series.label] = end
            if (done := len(series.seeds(FINISHED))) < len(series.states):
                notes.append(f"{series.label}: {done} of {len(series.states)} seeds finished")
        known = named_oracles(group, split) if column == "mean_return" else {}
        for name, value in known.items():
            # An oracle keeps its dashes in all panels, since they share one legend.
            dashes.setdefault(name, _ORACLE_DASHES[(len(dashes) - 1) % len(_ORACLE_DASHES)])
            axes.axhline(value, color="black", linestyle=dashes[name], linewidth=0.8, label=name)
        axes.xaxis.set_major_formatter(_short_count)
        first, last = axes.dataLim.intervalx
        if 0 < _CROWDED * last < first:
            # Only final evaluations are drawn. The axis must not magnify their small offsets.
            axes.set_xlim(last / 2, 1.05 * last)
        axes.set(xlabel=f"training {unit}s", ylabel=f"mean {split} {column.removeprefix('mean_')}")
        if all(value <= 0 for value in known.values()):
            notes += _zoom_on_costs(axes, known, ends)
    if notes:
        place: dict[str, Any] = {"transform": axes.transAxes, "ha": "right", "va": "bottom"}
        box = {"facecolor": "white", "alpha": 0.5, "linewidth": 0, "pad": 1}
        text = axes.text(0.98, 0.03, "\n".join(notes), size="small", bbox=box, **place)
        text.set_in_layout(False)


def _short_count(count: float, _: object) -> str:
    if abs(count) >= 1e6:
        return f"{count / 1e6:g}M"
    return f"{count / 1e3:g}k" if abs(count) >= 1e3 else f"{count:g}"


def _counts_steps(series: Series) -> bool:
    is_curve = series.settings.steps and not series.rung.is_reference
    return bool(is_curve and any(row["step"] for rows in series.curves.values() for row in rows))


def _zoom_on_costs(axes: Axes, references: dict[str, float], ends: dict[str, float]) -> list[str]:
    """Keep one bad policy from flattening the rest, since costs have no floor. Name what is cut."""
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
    is_wide = size[0] > PAGE_WIDTH
    if is_wide:
        size = max(PAGE_WIDTH, _NARROWEST_PANEL * columns), 2.6 * rows + 1
    if look.width:
        size = look.width, 0.75 * look.width / columns * rows + 0.5
    letters = int(12 * min(3.6, size[0] / columns) * 10 / look.font_size)
    styles = series_styles(s for _, group, _ in panels for s in group)
    with drawing(size, *paths, font_size=look.font_size) as figure:
        entries = {}
        dashes = {"random": ":"}
        for place, panel in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, place)
            _draw_panel(axes, panel, split, column, styles, dashes)
            look.finish(axes)
            # Several panels keep their names, without which they could not be told apart.
            if look.title or len(panels) > 1:
                axes.set_title(textwrap.fill(panel[0], letters))
            entries.update({str(line.get_label()): line for line in axes.lines})
        labels = sorted(entries, key=lambda label: label not in styles)
        look.legend(figure, {label: entries[label] for label in labels}, is_below=is_wide)
        if look.title:
            figure.suptitle(heading)
    return figure


def panels_of(results: Results) -> list[Panel]:
    """Return a panel for each benchmark, with all its series."""
    return _titled([(name, group, []) for name, group in results.in_study_order().items()])


def study_panels(results: Results, layout: dict[str, Any]) -> list[Panel]:
    """Return the panels of a study's own layout."""
    panels = []
    for panel in layout["panels"]:
        group = [results.series[e["id"]] for e in panel["series"] if e["id"] in results.series]
        missing = [title(e["learner"]) for e in panel["series"] if e["id"] not in results.series]
        panels.append((panel["benchmark"], group, missing))
    return _titled(panels)


def _titled(panels: list[Panel]) -> list[Panel]:
    """Give panels the scoreboard's short titles, if there are several and each has one."""
    names = [suite_name(group) if group else name for name, group, _ in panels]
    if len(panels) < 2 or not all(names):
        return panels
    return [(name, group, missing) for name, (_, group, missing) in zip(names, panels, strict=True)]
