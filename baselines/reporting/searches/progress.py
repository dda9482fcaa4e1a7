"""The best so far against the budget."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from baselines.reporting.searches.view import SearchView
from baselines.reporting.style import COLOURS, drawing, fit_scale


def best_so_far(view: SearchView) -> pd.Series:
    """By the budget spent: the mean, over all its runs, of the configuration that led then.

    Until a search names a leader, it is led by the best mean among those that have run.
    """
    first_runs = view.runs.groupby("arm").spent.min().sort_values()
    costs = view.sign * view.means[first_runs.index].to_numpy()
    best = pd.Series(view.sign * np.fmin.accumulate(costs), index=first_runs.to_numpy())
    if leaders := getattr(view.result, "trajectory", []):
        spent, configurations = zip(*leaders, strict=True)
        means = view.means.reindex(view.arms_of(list(configurations)))
        best = pd.concat([best[best.index < spent[0]], pd.Series(means.to_numpy(), index=spent)])
    return best.dropna()


def draw_progress(view: SearchView, path: Path) -> None:
    runs = view.runs
    end = runs.spent.max()
    best = best_so_far(view)
    with drawing((6.4, 3.8), path) as figure:
        axes = figure.subplots()
        size = 5 if len(runs) < 300 else 2
        axes.plot(runs.spent, view.values, ".", ms=size, color="0.7", label="a run")
        if len(best):
            steps = [*best.index, end], [*best, best.iloc[-1]]
            axes.step(*steps, where="post", label="the best so far, its mean")
        if view.default and np.isfinite(view.means.get(0, np.nan)):
            axes.axhline(view.means[0], color="black", linestyle="--", lw=0.8, label=view.default)
        final = view.means.get(view.result.arm, np.nan)
        axes.plot(end, final, "*", ms=12, color=COLOURS[3], label="incumbent", clip_on=False)
        levelled = ",\nas on a typical instance" * view.is_levelled
        axes.set(xlabel=f"{view.budget.unit} spent", ylabel=view.objective + levelled)
        axes.set(xlim=(0, None), title=view.title)
        fit_scale(axes, view.values)
        figure.legend(loc="outside lower center", ncols=4, columnspacing=1)
