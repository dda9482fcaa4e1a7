"""All benchmarks at once: one table of learners × settings, for a paper."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from baselines.report import comparisons, markup, statistics
from baselines.report.results import Results, main_split
from baselines.report.tables import number

_CAPTION = (
    "Final return, mean ± sd over seeds. The best mean is in bold. * marks a mean that is below it "
    "at 5%, by Welch's test with Holm's correction over a benchmark's pairs."
)


@dataclass(frozen=True)
class Overview:
    rows: markup.Rows
    """A benchmark a row, a learner a column."""
    best: set[tuple[int, int]]
    """The (row, column) of each benchmark's highest mean."""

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
        return f"{table}\n\n{markup.markdown_text(_CAPTION)}\n"

    def latex(self, label: str = "tab:returns") -> str:
        cells = self._cells(markup.latex_text, r"\textbf{%s}")
        caption = markup.latex_text(_CAPTION) + rf"\label{{{label}}}"
        return f"% Needs \\usepackage{{booktabs}}.\n{markup.latex(caption, cells, escape=str)}\n"


def overview(results: Results) -> Overview:
    groups, pairs = results.by_benchmark(), comparisons.pairs(results)
    corrected = {(p.benchmark, p.learner, p.other): p.p_holm for p in pairs.itertuples()}
    labels = list(dict.fromkeys(series.label for group in groups.values() for series in group))
    rows, best = [["benchmark", *labels]], set()
    for benchmark, group in groups.items():
        split = main_split(group)
        finals = {s.label: values for s in group if len(values := s.finals(split))}
        top = max(finals, key=lambda label: finals[label].mean(), default="")
        cells = dict.fromkeys(labels, "")
        for label, values in finals.items():
            sd = statistics.standard_deviation(values)
            cells[label] = number(values.mean()) + ("" if np.isnan(sd) else f" ± {number(sd)}")
            cells[label] += " *" * bool(corrected.get((benchmark, label, top), 1) < 0.05)
            if values.mean() == finals[top].mean():
                best.add((len(rows), 1 + labels.index(label)))
        rows.append([benchmark + ("" if split == "test" else f" ({split})"), *cells.values()])
    return Overview(rows, best)
