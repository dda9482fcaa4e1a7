"""Tables of final returns, as CSV, Markdown and LaTeX. Users' text stays text in all three."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.files import write_atomically
from baselines.report import statistics
from baselines.report.results import FINISHED, UNFINISHED, Results, Series

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"},
    **{"±": r"$\pm$", "λ": r"$\lambda$", "γ": r"$\gamma$", "ε": r"$\epsilon$", "\n": " "},
}


def summarise(series: Series, split: str) -> dict[str, Any]:
    values = series.finals(split)
    mean = values.mean() if len(values) else np.nan
    optimum = series.references[split].get("optimal", np.nan)
    low, high = statistics.iqm_interval(values)
    extras = {key: series.finals(split, key).mean() for key in series.extras if len(values)}
    return {
        "benchmark": series.settings.benchmark.label,
        "learner": series.label,
        "split": split,
        "seeds": len(values),
        "planned_seeds": len(series.states),
        "mean": mean,
        "sd": statistics.standard_deviation(values),
        "iqm": float(statistics.interquartile_mean(values)) if len(values) else np.nan,
        "iqm_low": low,
        "iqm_high": high,
        "optimum": optimum,
        # Where returns are costs, the better policy has the smaller one.
        "share_of_optimum": mean / optimum
        if optimum > 0
        else optimum / mean
        if mean < 0
        else np.nan,
        **extras,
    }


def summary(results: Results) -> pd.DataFrame:
    """One row for each series and split."""
    groups = results.by_benchmark().values()
    return pd.DataFrame(
        summarise(series, split) for group in groups for series in group for split in series.splits
    )


def comparisons(results: Results) -> pd.DataFrame:
    rows = [
        (benchmark, a.splits[0], a.label, b.label, statistics.probability_of_beating(x, y))
        for benchmark, group in results.by_benchmark().items()
        for a, b in itertools.permutations(group, 2)
        if a.splits[0] == b.splits[0]
        and len(x := a.finals(a.splits[0]))
        and len(y := b.finals(b.splits[0]))
    ]
    return pd.DataFrame(rows, columns=["benchmark", "split", "learner", "other", "probability"])


def curves(results: Results) -> pd.DataFrame:
    """One row an evaluation."""
    frames = [
        series.frame().assign(
            learner=series.settings.learner,
            label=series.label,
            benchmark=benchmark,
            run=series.settings.id,
        )
        for benchmark, group in results.by_benchmark().items()
        for series in group
    ]
    table = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    first = ["learner", "seed", "episode", "split", "mean_return"]
    return table[first + [column for column in table if column not in first]]


def caveats(results: Results) -> list[str]:
    """What is missing from the statistics."""
    notes = []
    for benchmark, group in results.by_benchmark().items():
        for series in group:
            name = f"{series.label} on {benchmark}"
            if waiting := len(series.seeds(UNFINISHED)):
                notes.append(f"Unfinished: {waiting} of {len(series.states)} seeds of {name}.")
            notes += [f"Failed: seed {s} of {name}: {why}" for s, why in series.failures.items()]
    if notes:
        notes.append("Final returns cover the finished seeds only.")
    return notes + [f"Not run: {name}." for name in results.not_run()]


def display(benchmark: str, group: Sequence[Series]) -> tuple[str, list[list[str]]]:
    """One benchmark's caption, and its table with the header first and the oracles last."""

    def number(value: float) -> str:
        return "-" if np.isnan(value) else f"{value:.{1 if abs(value) >= 100 else 2}f}"

    main = group[0].splits[0]
    rows = [["learner", "seeds", "mean ± sd", "IQM [95% CI]", "of optimum"]]
    extras = sorted({key for series in group for key in series.extras})
    rows[0] += [key.replace("_", " ") for key in extras]
    for series in group:
        split = main if main in series.splits else series.splits[0]
        row = summarise(series, split)
        spread, interval = "", ""
        if row["seeds"] > 1:
            spread = f" ± {number(row['sd'])}"
            interval = f" [{number(row['iqm_low'])}, {number(row['iqm_high'])}]"
        done, share = len(series.seeds(FINISHED)), row["share_of_optimum"]
        rows.append(
            [
                series.label + ("" if split == main else f" on {split}"),
                str(done) if done == len(series.states) else f"{done} of {len(series.states)}",
                number(row["mean"]) + spread,
                number(row["iqm"]) + interval,
                "-" if np.isnan(share) else f"{share:.1%}",
                *(number(row.get(key, np.nan)) for key in extras),
            ]
        )
    for name, value in group[0].references[main].items():
        rows.append([name, "", number(value), *[""] * (len(rows[0]) - 3)])
    return f"{benchmark}: final {main} return", rows


def _beats(group: Sequence[Series], table: pd.DataFrame) -> list[list[str]]:
    chances = {(row.learner, row.other): f"{row.probability:.2f}" for row in table.itertuples()}
    labels = [series.label for series in group]
    return [["", *labels], *([a, *(chances.get((a, b), "") for b in labels)] for a in labels)]


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_|<>&!#]|\](?=\())", r"\\\1", " ".join(text.splitlines()))


def markdown(rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(map(_markdown_text, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def latex(caption: str, rows: list[list[str]]) -> str:
    escape = str.maketrans(_LATEX)
    lines = [" & ".join(cell.translate(escape) for cell in row) + r" \\" for row in rows]
    return "\n".join(
        [
            r"\begin{table}\centering",
            rf"\caption{{{caption.translate(escape)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"),
            r"\end{tabular}\end{table}",
        ]
    )


def write_csv(path: Path, table: pd.DataFrame) -> None:
    def as_text(cell: Any) -> Any:
        # A spreadsheet would run such a cell as a formula.
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky else cell

    safe = table.copy()
    for column in table:
        if not pd.api.types.is_numeric_dtype(table[column]):
            safe[column] = table[column].map(as_text)
    write_atomically(path, safe.to_csv(index=False, lineterminator="\n"))


def write_tables(results: Results, folder: Path) -> None:
    notes, chances = caveats(results), comparisons(results)
    write_csv(folder / "summary.csv", summary(results))
    write_csv(folder / "comparisons.csv", chances)
    pages = ["# Final returns", *(f"> {_markdown_text(note)}" for note in notes)]
    tables = ["% Needs \\usepackage{booktabs}.", *(f"% {' '.join(n.split())}" for n in notes)]
    for benchmark, group in results.by_benchmark().items():
        caption, rows = display(benchmark, group)
        pages += [f"## {_markdown_text(caption)}", markdown(rows)]
        tables.append(latex(caption, rows))
        if len(group) > 1:
            caption = "Probability that a seed of the row beats a seed of the column"
            rows = _beats(group, chances[chances.benchmark == benchmark])
            pages += [f"{caption}:", markdown(rows)]
            tables.append(latex(f"{benchmark}. {caption}", rows))
    write_atomically(folder / "summary.md", "\n\n".join(pages) + "\n")
    write_atomically(folder / "summary.tex", "\n\n".join(tables) + "\n")
