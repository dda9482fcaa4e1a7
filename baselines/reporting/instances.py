"""Figures instance by instance, for benchmarks whose runs keep their single episodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from baselines.reporting.markup import Rows
from baselines.reporting.results import FINISHED, Results

_COLUMNS = ("benchmark", "learner", "figure", "split", "instance", "episodes", "mean", "median")


def by_instance(results: Results) -> pd.DataFrame:
    """One row for each learner, figure and instance, over the episodes of all finished seeds."""
    pooled: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for benchmark, group in results.by_benchmark().items():
        for series in group:
            for split in reversed(series.splits):
                for seed in series.seeds(FINISHED):
                    for figure, own in series.episodes.get(seed, {}).get(split, {}).items():
                        for instance, values in own.items():
                            pooled[benchmark, series.label, figure, split, instance] += values
    rows = [(*key, len(v), np.mean(v), np.median(v)) for key, v in pooled.items()]
    return pd.DataFrame(rows, columns=_COLUMNS)


def instance_tables(results: Results) -> Iterator[tuple[str, Rows]]:
    for (benchmark, figure), table in by_instance(results).groupby(
        ["benchmark", "figure"], sort=False
    ):
        places = list(dict.fromkeys(zip(table.split, table.instance, strict=True)))
        rows = [["learner", *(f"{name} ({split})" for split, name in places), "all"]]
        for learner, own in table.groupby("learner", sort=False):
            cells = {
                (r.split, r.instance): f"{r.mean:.4g} ({r.median:.4g})" for r in own.itertuples()
            }
            overall = f"{own['mean'].mean():.4g}" if len(own) == len(places) else "-"
            rows.append([learner, *(cells.get(place, "-") for place in places), overall])
        yield f"{benchmark}: final {figure} by instance, mean (median) over episodes", rows
