"""Which learner beats which, and whether each beats the best constant action."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from baselines.report import statistics
from baselines.report.results import FINISHED, Results, Series

_PAIR_COLUMNS = (
    *("benchmark", "split", "learner", "other", "probability", "probability_low"),
    *("probability_high", "difference", "p_value", "p_holm"),
)
_STATIC_COLUMNS = ("benchmark", "split", "learner", "seeds", "difference", "low", "high", "verdict")


def pairs(results: Results) -> pd.DataFrame:
    """Welch's test for each pair, with Holm's correction over the pairs of a benchmark."""
    rows = []
    for benchmark, group in results.by_benchmark().items():
        finals = [(s, s.finals(s.splits[0])) for s in group if len(s.finals(s.splits[0]))]
        couples = [
            (a, b) for a, b in itertools.combinations(finals, 2) if a[0].splits[0] == b[0].splits[0]
        ]
        raw = [statistics.welch_p_value(a[1], b[1]) for a, b in couples]
        for couple, p, corrected in zip(couples, raw, statistics.holm(raw), strict=True):
            for (a, x), (b, y) in (couple, couple[::-1]):
                chance = statistics.probability_of_beating(x, y), *statistics.beating_interval(x, y)
                rows.append(
                    (
                        benchmark,
                        a.splits[0],
                        a.label,
                        b.label,
                        *chance,
                        x.mean() - y.mean(),
                        p,
                        corrected,
                    )
                )
    return pd.DataFrame(rows, columns=_PAIR_COLUMNS)


def best_static(group: Sequence[Series]) -> Series | None:
    """Of several, the strongest, so that a win is one over all."""
    found = [s for s in group if s.settings.learner == "static" and s.seeds(FINISHED)]
    return max(found, key=lambda s: s.finals(s.splits[0]).mean(), default=None)


def against(series: Series, static: Series) -> dict[str, Any] | None:
    """The mean of the differences seed by seed, on the episodes that both played."""
    split = next((split for split in static.splits if split in series.splits), None)
    seeds = [seed for seed in series.seeds(FINISHED) if static.states.get(seed) == FINISHED]
    if split is None or not seeds:
        return None
    differences = np.array(
        [series.common_return(s, split) - static.common_return(s, split) for s in seeds]
    )
    low, high = statistics.mean_interval(differences)
    verdict = (
        "beats static" if low > 0 else "worse than static" if high < 0 else "no clear difference"
    )
    return {
        **{"split": split, "seeds": len(seeds), "difference": differences.mean()},
        **{"low": low, "high": high, "verdict": verdict if len(seeds) > 1 else "needs more seeds"},
    }


def versus_static(results: Results) -> pd.DataFrame:
    rows = [
        {"benchmark": benchmark, "learner": series.label, **found}
        for benchmark, group in results.by_benchmark().items()
        if (static := best_static(group))
        for series in group
        if series.settings.learner != "static" and (found := against(series, static))
    ]
    return pd.DataFrame(rows, columns=_STATIC_COLUMNS)
