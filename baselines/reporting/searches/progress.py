"""The best so far against the budget."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from baselines.reporting.searches.scale import fit_axis, mark_at_edge
from baselines.reporting.searches.view import SearchView
from baselines.reporting.style import COLOURS, drawing


def best_so_far(view: SearchView) -> pd.Series:
    """Return, by the budget spent, the mean of the configuration that led then.

    Until a search names a leader, the best mean among those that never failed leads it.
    """
    runs = view.runs
    sound = runs[~runs.has_failed.groupby(runs.arm).transform("any")]
    first_runs = sound.groupby("arm").spent.min().sort_values()
    costs = view.sign * view.means[first_runs.index].to_numpy()
    best = pd.Series(view.sign * np.fmin.accumulate(costs), index=first_runs.to_numpy())
    if leaders := getattr(view.result, "trajectory", []):
        spent, configurations = zip(*leaders, strict=True)
        means = view.means.reindex(view.arms_of(list(configurations)))
        best = pd.concat([best[best.index < spent[0]], pd.Series(means.to_numpy(), index=spent)])
    # A leader whose mean is unknown leaves a gap.
    return best[best.notna().cummax()]


def _default_in_words(view: SearchView) -> str:
    """Say what the default's line cannot show."""
    own = view.runs[view.runs.arm == 0]
    if failures := int((own.has_failed & own.counted.isna()).sum()):
        return f"{view.default}, without its failed runs ({failures} of {len(own)})"
    is_bound = 0 in view.bounded and view.result.arm != 0
    return f"{view.default}, at least" if is_bound else str(view.default)


def draw_progress(view: SearchView, path: Path | None = None) -> Figure:
    runs = view.runs
    end = runs.spent.max()
    best = best_so_far(view)
    default = view.means.get(0, np.nan) if view.default else np.nan
    final = view.means.get(view.result.arm, np.nan)
    with drawing((6.4, 4.0), *filter(None, [path])) as figure:
        axes = figure.subplots()
        size = 5 if len(runs) < 300 else 2
        axes.plot(runs.spent, view.values, ".", ms=size, color="0.7", label="a run")
        if len(best):
            steps = [*best.index, end], [*best, best.iloc[-1]]
            axes.step(*steps, where="post", label="the best so far, its mean")
        if np.isfinite(default):
            axes.axhline(default, color="black", linestyle="--", lw=0.8, label=view.default)
        axes.plot(end, final, "*", ms=12, color=COLOURS[3], label="incumbent", clip_on=False)
        levelled = ",\nas on a typical instance" if view.is_levelled else ""
        axes.set(xlabel=f"{view.budget.unit} spent", ylabel=view.objective + levelled)
        axes.set(xlim=(0, 1.03 * end or 1), title=view.title)
        fit_axis(axes, runs.spent, view.values, runs.incumbent, [final, default])
        for name, which, marker, colour in (
            ("stopped early", runs.is_bound, "|", "0.7"),
            ("timed out", runs.has_timed_out, "+", "black"),
            ("failed", runs.has_failed & ~runs.has_timed_out, "x", "black"),
        ):
            label = f"{name} ({which.sum()})"
            mark_at_edge(axes, runs.spent[which], view.sign > 0, label, marker, colour)
        labels = [str(line.get_label()) for line in axes.lines]
        words = [_default_in_words(view) if label == view.default else label for label in labels]
        figure.legend(axes.lines, words, loc="outside lower center", ncols=3, columnspacing=1)
    return figure
