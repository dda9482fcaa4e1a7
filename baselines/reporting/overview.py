"""All benchmarks at once: one table of learners × settings, for a paper."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from baselines.reporting import comparisons, markup, statistics
from baselines.reporting.results import Results, metric_on, shown_splits
from baselines.reporting.tables import telling_apart, unequal_lengths
from baselines.settings.metrics import RETURN, Metric

_CAPTION = (
    "Final {metric}, mean ± sd over seeds. The best mean is in bold. * marks a mean that is worse "
    "at 5%, by Welch's test with Holm's correction over a benchmark's pairs."
)


@dataclass(frozen=True)
class Overview:
    rows: markup.Rows
    """A benchmark a row, a learner a column."""
    best: set[tuple[int, int]]
    """The (row, column) of each benchmark's best mean."""
    caption: str = _CAPTION.format(metric="return")

    def _cells(self, escape: Callable[[str], str], bold: str) -> markup.Rows:
        return [
            [
                bold % escape(cell) if (i, j) in self.best else escape(cell)
                for j, cell in enumerate(row)
            ]
            for i, row in enumerate(self.rows)
        ]

    def markdown(self) -> str:
        table = markup.markdown(self._cells(markup.markdown_text, "**%s**"), escape=str)
        return f"{table}\n\n{markup.markdown_text(self.caption)}\n"

    def latex(self, label: str = "tab:returns") -> str:
        cells = self._cells(markup.latex_text, r"\textbf{%s}")
        caption = markup.latex_text(self.caption) + rf"\label{{{label}}}"
        return f"% Needs \\usepackage{{booktabs}}.\n{markup.latex(caption, cells, escape=str)}\n"


def overview(results: Results, metric: Metric = RETURN) -> Overview:
    groups = results.by_benchmark()
    pairs = comparisons.pairs(results, metric)
    corrected = {(p.benchmark, p.split, p.learner, p.other): p.p_holm for p in pairs.itertuples()}
    labels = list(dict.fromkeys(series.label for group in groups.values() for series in group))
    rows = [["benchmark", *labels]]
    best = set()
    for benchmark, group, split in ((b, g, s) for b, g in groups.items() for s in shown_splits(g)):
        own = metric_on(group, metric)
        finals = {
            s.label: values
            for s in group
            if np.isfinite(values := s.finals(split, own.column)).any()
        }
        top = max(finals, key=lambda label: own.sign * finals[label].mean(), default="")
        cells = dict.fromkeys(labels, "")
        number = telling_apart(finals.values())
        for label, values in finals.items():
            sd = statistics.standard_deviation(values)
            cells[label] = number(values.mean()) + ("" if np.isnan(sd) else f" ± {number(sd)}")
            cells[label] += " *" * bool(corrected.get((benchmark, split, label, top), 1) < 0.05)
            if values.mean() == finals[top].mean():
                best.add((len(rows), 1 + labels.index(label)))
        notes = [split] * (split != "test") + ["return"] * (own != metric)
        rows.append([benchmark + (f" ({', '.join(notes)})" if notes else ""), *cells.values()])
    caption = [_CAPTION.format(metric=metric.described), *unequal_lengths(results)]
    return Overview(rows, best, " ".join(caption))
