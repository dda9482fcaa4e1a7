"""Benchmarks that minimise a cost: ratios to the solver's own rule, and what stays unsolved.

An episode's return is minus the logarithm of its cost, so a difference in return is a ratio.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from baselines.reporting.comparisons import (
    SOLVED,
    Difference,
    against,
    by_seed,
    on_instances,
    shared_seeds,
    strongest,
)
from baselines.reporting.markup import Rows
from baselines.reporting.numerals import number
from baselines.reporting.results import FINISHED, Series, shown_splits
from baselines.reporting.style import add_legend, drawing, series_styles
from baselines.settings.metrics import RETURN
from baselines.settings.rungs import Rung

_REFERENCES = (Rung.RULE, Rung.DEFAULT, Rung.CONSTANT)


def has_costs(series: Series) -> bool:
    return series.cost is not None


def as_ratio(difference: Difference) -> str:
    ratio, low, high = map(number, np.exp([-difference.mean, -difference.high, -difference.low]))
    return f"{ratio} [{low}, {high}]" if difference.seeds > 1 else ratio


def reference(group: Sequence[Series], split: str) -> Series | None:
    """Return the solver's own rule; without one, its defaults, or else the best constant."""
    found = (strongest(group, [rung], split, RETURN) for rung in _REFERENCES)
    return next(filter(None, found), None) if any(map(has_costs, group)) else None


def effort_tables(benchmark: str, group: Sequence[Series]) -> Iterator[tuple[str, Rows]]:
    for split in shown_splits(group):
        if usual := reference(group, split):
            rows = [
                ["method", "seeds", "ratio [95% CI]", "unsolved", "newly unsolved", "worst ratio"]
            ]
            rows += filter(None, (_row(series, usual, split) for series in group))
            count = len(on_instances(usual, usual.seeds(FINISHED)[0], split, RETURN.column))
            caption = f"{benchmark}, {split} ({count} instances): {usual.cost} over {usual.label}'s"
            yield caption, rows


def _row(series: Series, usual: Series, split: str) -> list[str]:
    """The counts are means over the seeds. The worst ratio is of any seed and instance."""
    difference = against(series, usual, RETURN, split)
    if difference is None:
        return []
    seeds = shared_seeds(series, usual)
    row = [series.label, str(len(seeds)), "1" if series is usual else as_ratio(difference)]
    solved, usually_solved = (by_seed(each, seeds, split, SOLVED) for each in (series, usual))
    if not (solved.size and solved.shape == usually_solved.shape):
        return [*row, "-", "-", "-"]
    own, usual_returns = (by_seed(each, seeds, split, RETURN.column) for each in (series, usual))
    unsolved = (1 - solved).sum(1).mean()
    newly = (usually_solved - solved).clip(0).sum(1).mean()
    worst = np.exp(usual_returns - own).max()
    return [*row, f"{round(unsolved, 1):g}", f"{round(newly, 1):g}", f"{worst:.3g}"]


def cost_ratios(group: Sequence[Series], split: str) -> dict[str, np.ndarray]:
    """Divide each run's cost on each instance by the lowest of any. Unsolved is infinite."""
    costs = {}
    for series in group:
        seeds = series.seeds(FINISHED)
        solved = by_seed(series, seeds, split, SOLVED)
        if solved.size:
            own = np.exp(-by_seed(series, seeds, split, RETURN.column))
            costs[series.label] = np.where(solved >= 0.5, own, np.inf)
    if not costs:
        return {}
    # The lowest is a method's median over its seeds, so that one lucky seed sets no standard.
    lowest = np.min([np.median(own, 0) for own in costs.values()], 0)
    lowest[np.isinf(lowest)] = 1
    return {label: np.sort(np.maximum(1, own / lowest).ravel()) for label, own in costs.items()}


def draw_cost_profiles(group: Sequence[Series], path: Path) -> bool:
    """Draw Dolan and Moré's performance profile for each test set. Tell whether there was any."""
    panels = {split: found for split in shown_splits(group) if (found := cost_ratios(group, split))}
    if not (panels and any(map(has_costs, group))):
        return False
    styles = series_styles(group)
    cost = next(series.cost for series in group if has_costs(series))
    with drawing((2.4 + 3.4 * len(panels), 3.4), path) as figure:
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (split, ratios) in zip(row, panels.items(), strict=True):
            end = 1.1 * max(own[np.isfinite(own)].max(initial=2) for own in ratios.values())
            for label, own in ratios.items():
                finite = own[np.isfinite(own)]
                shares = np.arange(len(finite) + 1) / len(own)
                style = {**styles[label], "marker": None}
                axes.step(
                    [1, *finite, end], [*shares, shares[-1]], where="post", label=label, **style
                )
            axes.set_xscale("log", base=2)
            axes.set(
                xlabel=f"{cost} over the best method's", title=split, xlim=(1, end), ylim=(0, 1.02)
            )
        row[0].set_ylabel("share of the instances solved within it")
        lines = {str(line.get_label()): line for axes in row for line in axes.lines}
        add_legend(figure, lines, loc="outside right center")
    return True
