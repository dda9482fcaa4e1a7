"""Final means on all benchmarks at once, as tables for a paper."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from baselines.reporting import statistics
from baselines.reporting.caveats import unequal_lengths
from baselines.reporting.comparisons import (
    best_of,
    best_static,
    never_finishes,
    solves_fewer,
    strongest,
)
from baselines.reporting.markup import PaperTable
from baselines.reporting.results import Series, main_split, metric_on, shown_splits
from baselines.reporting.tables import telling_apart
from baselines.reporting.verdicts import Verdicts
from baselines.settings.metrics import RETURN, Metric
from baselines.settings.rungs import Rung


def _means(group: Sequence[Series], split: str, metric: Metric) -> dict[str, str]:
    """Write each method's mean and sd, or why it has none. The keys are labels."""
    finals = {series.label: series.finals(split, metric.column) for series in group}
    number = telling_apart(finals.values())
    cells = {}
    for series in group:
        values = finals[series.label]
        if not np.isfinite(values).any():
            continue
        text = number(values.mean())
        if len(values) > 1:
            text += f" ± {number(statistics.standard_deviation(values))}"
        if any(solves_fewer(series, other, split) for other in group):
            text += " (solves fewer)"
        cells[series.label] = never_finishes(series, split) or text
    return cells


def _best(group: Sequence[Series], split: str, metric: Metric) -> list[Series]:
    """Return the best method, and any that tie with it."""
    rivals = [series for series in group if series.rung is not Rung.ORACLE]
    top = best_of(rivals, split, metric)
    if top is None or top.never_finishing(split):
        return []
    mean = top.finals(split, metric.column).mean()
    return [
        series
        for series in rivals
        if len(values := series.finals(split, metric.column))
        and statistics.minus(values.mean(), mean) == 0
        and not solves_fewer(series, top, split)
    ]


def overview(verdicts: Verdicts) -> PaperTable:
    """Return a table with a row for each benchmark's test set, and a column for each method."""
    groups = verdicts.results.in_study_order()
    labels = list(dict.fromkeys(series.label for group in groups.values() for series in group))
    rows = [["benchmark", *labels]]
    bold = set()
    for benchmark, group in groups.items():
        metric = metric_on(group, verdicts.metric)
        for split in shown_splits(group):
            cells = _means(group, split, metric)
            best = _best(group, split, metric)
            bold |= {(len(rows), 1 + labels.index(series.label)) for series in best}
            for series in group:
                if best and verdicts.is_clearly_ahead(best[0], series, split):
                    cells[series.label] += " *"
            notes = [] if split == "test" else [split]
            if metric != verdicts.metric:
                notes.append("return")
            name = f"{benchmark} ({', '.join(notes)})" if notes else benchmark
            rows.append([name, *(cells.get(label, "") for label in labels)])
    caption = (
        f"Final {verdicts.metric.described}, mean ± sd over seeds. The best mean is in bold. "
        "* marks a mean that is clearly worse, at 5% with Holm's correction."
    )
    caption = " ".join([caption, *unequal_lengths(verdicts.results)])
    return PaperTable(rows, caption, "tab:returns", bold)


def without_optimum(tasks: Mapping[str, Sequence[Series]], verdicts: Verdicts) -> PaperTable:
    """Return the methods' returns by task, against the best constant and the tuned rule."""
    every = [series for group in tasks.values() for series in group]
    every.sort(key=lambda series: not series.rung.is_reference)
    labels = list(dict.fromkeys(series.label for series in every))
    rows = [["method"], *([label] for label in labels)]
    bold = set()
    for column, (title, group) in enumerate(tasks.items(), start=1):
        split = main_split(group)
        cells = _means(group, split, RETURN)
        holders = {"*": best_static(group), "†": strongest(group, [Rung.TUNED_RULE], split, RETURN)}
        for series in group:
            for mark, holder in holders.items():
                if holder and verdicts.is_clearly_ahead(series, holder, split):
                    cells[series.label] += f" {mark}"
        rows[0].append(title)
        for row in rows[1:]:
            row.append(cells.get(row[0], "-"))
        bold |= {(1 + labels.index(series.label), column) for series in _best(group, split, RETURN)}
    caption = (
        "Tasks without a known optimum and best constant: final return, mean ± sd over seeds. "
        "The best mean is in bold. * marks a mean that is clearly above the best constant found "
        "(static), and † one that is clearly above the tuned rule."
    )
    return PaperTable(rows, caption, "tab:without-optimum", bold)
