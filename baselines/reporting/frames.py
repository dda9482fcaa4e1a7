"""Final returns and curves as data frames."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from baselines.reporting import statistics
from baselines.reporting.results import Results, Series
from baselines.reporting.scores import optimum_note, seed_scores
from baselines.settings.config import OUTSIDE
from baselines.settings.metrics import RETURN


def summarise(series: Series, split: str, column: str = RETURN.column) -> dict[str, Any]:
    """Return the statistics of one series' final evaluations."""
    is_return = column == RETURN.column
    values = series.final_returns(split) if is_return else series.finals(split, column)
    mean = values.mean() if len(values) else np.nan
    optimum = series.references[split].get("optimal", np.nan) if is_return else np.nan
    scores = seed_scores(series, split)
    spread = dict.fromkeys(("sd", "iqm", "iqm_low", "iqm_high"), np.nan)
    if np.isfinite(mean):
        spread["sd"] = statistics.standard_deviation(values)
        spread["iqm"] = float(statistics.interquartile_mean(values))
        spread["iqm_low"], spread["iqm_high"] = statistics.iqm_interval(values)
    extras = {
        key: series.finals(split, key).mean()
        for key in (*series.extras, RETURN.column)
        if len(values) and key != column
    }
    return {
        "benchmark": series.benchmark,
        "learner": series.label,
        "split": split,
        "seeds": len(values),
        "planned_seeds": len(series.states),
        "mean": mean,
        **spread,
        "optimum": optimum,
        "share_of_optimum": _share_of(optimum, mean),
        "score": scores.mean() if len(scores) else np.nan,
        "optimum_note": "" if np.isnan(optimum) else optimum_note([series]),
        **extras,
    }


def _share_of(optimum: float, mean: float) -> float:
    if optimum > 0:
        return mean / optimum
    # Where returns are costs, the better policy has the smaller one. An optimum of 0 has no share.
    return optimum / mean if mean < 0 and optimum < 0 else np.nan


def summary(results: Results) -> pd.DataFrame:
    """Return one row for each series and split."""
    groups = results.by_benchmark().values()
    return pd.DataFrame(
        summarise(series, split) for group in groups for series in group for split in series.splits
    )


def curves(results: Results) -> pd.DataFrame:
    """Return one row for each evaluation."""
    keys = {
        id(s): key if s.stated_benchmark else s.settings.id for key, s in results.series.items()
    }
    frames = [
        series.frame().assign(
            learner=series.settings.learner.removeprefix(OUTSIDE),
            label=series.label,
            benchmark=benchmark,
            run=keys[id(series)],
        )
        for benchmark, group in results.by_benchmark().items()
        for series in group
    ]
    table = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    first = ["learner", "seed", "episode", "split", "mean_return"]
    return table[first + [column for column in table if column not in first]]
