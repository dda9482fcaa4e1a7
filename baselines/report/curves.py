"""Learning curves: the mean over seeds, a band of one sd, and the split's own oracles."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baselines.formats.files import safe_name
from baselines.report.results import FINISHED, LEARNER_TITLES, SPLITS, Results, Series, title
from baselines.report.style import COLOURS, drawing
from baselines.report.tables import references

_DASHES = ("-", "--", "-.", ":")
_MARKERS = (None, "o", "s", "^", "x", "D", "v")
_ORACLE_DASHES = ("--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
_GREYS = {"static": "#000000", "random": "#999999"}
Panel = tuple[str, list[Series], list[str]]
"""A benchmark's label, its series, and the names of those that were not run."""


def _look(colour: str, variant: int) -> dict[str, Any]:
    marker = _MARKERS[variant // len(_DASHES) % len(_MARKERS)]
    return {"color": colour, "linestyle": _DASHES[variant % len(_DASHES)], "marker": marker}


def _looks(panels: Sequence[Panel]) -> dict[str, dict[str, Any]]:
    """By label. A learner keeps its colour everywhere; its variants differ in dash and marker."""
    learners = {s.label: s.settings.learner for _, group, _ in panels for s in group}
    if len(set(learners.values())) == 1 and len(learners) > 2:
        return {label: _look(COLOURS[i % 7], i // 7) for i, label in enumerate(learners)}
    colours = dict(zip(LEARNER_TITLES, COLOURS, strict=False))
    free = [c for name, c in colours.items() if name not in learners.values()] or COLOURS
    others = [name for name in dict.fromkeys(learners.values()) if name not in colours | _GREYS]
    colours |= _GREYS | {name: free[i % len(free)] for i, name in enumerate(others)}
    looks: dict[str, dict[str, Any]] = {}
    for label, learner in learners.items():
        used = sum(look["color"] == colours[learner] for look in looks.values())
        looks[label] = _look(colours[learner], used)
    return looks


def _draw_series(
    axes: Axes, series: Series, split: str, unit: str, column: str, look: Any
) -> float | None:
    """Gives its last mean. A method with a single score is a level line."""
    rows = series.frame()
    rows = rows[rows.split == split]
    if column not in rows or not len(rows):
        return None
    learns = series.settings.learner not in _GREYS and rows.step.any() | rows.episode.any()
    if not learns:
        mean, sd = rows[column].mean(), rows[column].std()
        axes.axhline(
            mean, label=series.label, lw=1.3, color=look["color"], linestyle=look["linestyle"]
        )
        if sd > 0:
            axes.axhspan(mean - sd, mean + sd, color=look["color"], alpha=0.12, linewidth=0)
        return mean
    own = series.settings.unit if rows[series.settings.unit].any() else unit
    rows = rows.assign(point=rows[own], x=rows[unit], y=rows[column])
    # Seeds may have been evaluated at different points.
    x, y = (
        rows.pivot_table(values, "point", "seed").interpolate("index", limit_area="inside")
        for values in ("x", "y")
    )
    x, mean, sd = x.mean(axis=1).reindex(y.index), y.mean(axis=1), y.std(axis=1)
    marks = {"marker": "o"} if len(x) == 1 else {"markevery": 0.15, "ms": 3.5}
    axes.plot(x, mean, label=series.label, lw=1.3, **{**look, **marks})
    axes.fill_between(x, mean - sd, mean + sd, color=look["color"], alpha=0.18, linewidth=0)
    return mean.iloc[-1] if len(mean) else None


def _draw_panel(
    axes: Axes, panel: Panel, split: str | None, column: str, looks: dict[str, Any]
) -> None:
    benchmark, group, missing = panel
    notes = [f"{name} not run" for name in missing]
    if group:
        splits = [name for name in SPLITS if any(name in series.splits for series in group)]
        split = split if split in splits else splits[0]
        curved = [s for s in group if s.settings.learner not in _GREYS]
        in_steps = any(s.settings.steps and s.frame().step.any() for s in curved)
        unit, ends = "step" if in_steps else "episode", {}
        for series in group:
            if (
                end := _draw_series(axes, series, split, unit, column, looks[series.label])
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
    axes.set_title(textwrap.fill(benchmark, 48))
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
) -> Figure:
    columns = min(columns, len(panels))
    rows, looks = -(-len(panels) // columns), _looks(panels)
    with drawing((3.6 * columns + 2.6, 3.1 * rows + 0.4), *paths) as figure:
        entries = {}
        for place, panel in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, place)
            _draw_panel(axes, panel, split, column, looks)
            entries.update({str(line.get_label()): line for line in axes.lines})
        labels = sorted(entries, key=lambda label: label not in looks)
        wrapped = [textwrap.fill(label, 30) for label in labels]
        figure.legend([entries[label] for label in labels], wrapped, loc="outside right center")
        figure.suptitle(heading)
    return figure


def write_figures(
    results: Results, folder: Path, split: str | None = None, column: str = "mean_return"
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
        )
    panels = [(benchmark, group, []) for benchmark, group in results.by_benchmark().items()]
    return draw_curves(
        panels, folder / "curves.png", folder / "curves.pdf", split=split, column=column
    )
