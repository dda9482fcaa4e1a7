"""Learning curves: the mean over seeds, a band of one sd, and the split's own oracles."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from baselines.files import safe_name
from baselines.report.results import FINISHED, LEARNER_TITLES, Results, Series, title
from baselines.report.style import COLOURS, drawing

_DASHES = ("-", "--", "-.", ":")
_ORACLE_DASHES = ("--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
Panel = tuple[str, list[Series], list[str]]
"""A benchmark's label, its series, and the names of those that were not run."""


def _looks(panels: Sequence[Panel]) -> dict[str, dict[str, Any]]:
    """By label. A learner keeps its colour everywhere, and its variants differ in dash."""
    learners = {s.label: s.settings.learner for _, group, _ in panels for s in group}
    if len(set(learners.values())) == 1 and len(learners) > 2:
        return {
            label: {"color": COLOURS[i % 7], "linestyle": _DASHES[i // 7 % 4]}
            for i, label in enumerate(learners)
        }
    known = list(LEARNER_TITLES)
    free = [i for i, name in enumerate(known) if name not in learners.values()] or range(7)
    others = [name for name in dict.fromkeys(learners.values()) if name not in known]
    places = {name: i for i, name in enumerate(known)}
    places |= {name: free[i % len(free)] for i, name in enumerate(others)}
    looks: dict[str, dict[str, Any]] = {}
    for label, learner in learners.items():
        colour = COLOURS[places[learner]]
        used = sum(look["color"] == colour for look in looks.values())
        looks[label] = {"color": colour, "linestyle": _DASHES[used % 4]}
    return looks


def _draw_panel(axes: Axes, panel: Panel, split: str | None, looks: dict[str, Any]) -> None:
    benchmark, group, missing = panel
    notes = [f"{name} not run" for name in missing]
    if group:
        split = split if split in group[0].splits else group[0].splits[0]
        unit = "step" if any(series.settings.steps for series in group) else "episode"
        ends: dict[str, float] = {}
        for series in group:
            rows = series.frame()
            rows = rows[rows.split == split]
            band = rows.groupby(series.settings.unit).agg(
                x=(unit, "mean"), mean=("mean_return", "mean"), sd=("mean_return", "std")
            )
            look, marker = looks[series.label], "o" if len(band) == 1 else None
            axes.plot(band.x, band["mean"], label=series.label, marker=marker, lw=1.3, **look)
            if len(band):
                ends[series.label] = band["mean"].iloc[-1]
                low, high = band["mean"] - band.sd, band["mean"] + band.sd
                axes.fill_between(band.x, low, high, color=look["color"], alpha=0.18, linewidth=0)
            if (done := len(series.seeds(FINISHED))) < len(series.states):
                notes.append(f"{series.label}: {done} of {len(series.states)} seeds finished")
        for i, (name, value) in enumerate(group[0].references[split].items()):
            dashes = ":" if name == "random" else _ORACLE_DASHES[i % 4]
            axes.axhline(value, color="black", linestyle=dashes, linewidth=0.8, label=name)
        axes.set(xlabel=f"training {unit}s", ylabel=f"mean {split} return")
        if all(value < 0 for value in group[0].references[split].values()):
            notes += _zoom_on_costs(axes, group[0].references[split], ends)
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
) -> None:
    columns = min(columns, len(panels))
    rows, looks = -(-len(panels) // columns), _looks(panels)
    with drawing((3.6 * columns + 2.6, 3.1 * rows + 0.4), *paths) as figure:
        entries = {}
        for place, panel in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, place)
            _draw_panel(axes, panel, split, looks)
            entries.update({str(line.get_label()): line for line in axes.lines})
        labels = sorted(entries, key=lambda label: label not in looks)
        wrapped = [textwrap.fill(label, 30) for label in labels]
        figure.legend([entries[label] for label in labels], wrapped, loc="outside right center")
        figure.suptitle(heading)


def write_figures(results: Results, folder: Path, split: str | None = None) -> None:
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
        draw_curves(panels, *paths, columns=layout["columns"], heading=layout["title"], split=split)
    panels = [(benchmark, group, []) for benchmark, group in results.by_benchmark().items()]
    draw_curves(panels, folder / "curves.png", folder / "curves.pdf", split=split)
