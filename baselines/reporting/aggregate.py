"""One score over several benchmarks, and performance profiles (Agarwal et al., 2021)."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from baselines.reporting import statistics
from baselines.reporting.results import Results, Series, main_split
from baselines.reporting.style import Look, drawing, series_styles

Scores = dict[str, list[np.ndarray]]
"""By learner: for each benchmark, its seeds' normalised scores."""


def _ends(group: Sequence[Series], split: str) -> tuple[float, float]:
    """Random play and the optimum, where oracles give both; else the worst and the best run."""
    for series in group:
        known = series.references.get(split, {})
        if {"random", "optimal"} <= known.keys():
            return known["random"], known["optimal"]
    finals = np.concatenate([series.finals(split) for series in group])
    return finals.min(), finals.max()


def normalised_scores(results: Results) -> Scores:
    """Of the learners that have finished seeds on every benchmark, if there are several."""
    each = []
    for group in results.by_benchmark().values():
        split = main_split(group)
        if finals := {s.label: values for s in group if len(values := s.finals(split))}:
            low, high = _ends(group, split)
            each.append({k: (values - low) / (high - low or 1) for k, values in finals.items()})
    labels = each[0] if len(each) > 1 else ()
    return {k: [own[k] for own in each] for k in labels if all(k in own for own in each)}


def aggregate(results: Results) -> pd.DataFrame:
    """One row a learner: the mean over benchmarks, with its 95% interval, and the median."""
    rows = []
    for label, groups in normalised_scores(results).items():
        means = [g.mean() for g in groups]
        interval = statistics.mean_of_means_interval(groups)
        rows.append((label, len(groups), np.mean(means), *interval, np.median(means)))
    return pd.DataFrame(rows, columns=["learner", "benchmarks", "mean", "low", "high", "median"])


def profile(groups: Sequence[np.ndarray], thresholds: np.ndarray) -> np.ndarray:
    """The share of runs that score above each threshold. Benchmarks count equally."""
    return np.mean([(group > thresholds[:, None]).mean(1) for group in groups], axis=0)


def draw_profiles(results: Results, *paths: Path, look: Look) -> Figure | None:
    if not (scores := normalised_scores(results)):
        return None
    every = np.concatenate([np.concatenate(groups) for groups in scores.values()])
    thresholds = np.unique([min(0, every.min()) - 0.02, *every, max(1, every.max())])
    styles = series_styles(results.series.values())
    width = look.width or 5.5
    with drawing((width, 0.55 * width + 0.6), *paths, font_size=look.font_size) as figure:
        axes = figure.subplots()
        for label, groups in scores.items():
            shares = profile(groups, thresholds)
            axes.step(
                thresholds, shares, where="post", label=label, markevery=0.15, **styles[label]
            )
        axes.set(xlabel="normalised score τ", ylabel="share of runs above τ")
        look.legend(figure, dict(zip(scores, axes.lines, strict=True)))
    return figure
