"""Tables of final returns: as data frames, and as rows of text."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baselines.methods.rungs import Rung
from baselines.reporting import comparisons, statistics
from baselines.reporting.aggregate import aggregate
from baselines.reporting.efforts import effort_tables
from baselines.reporting.instances import instance_tables
from baselines.reporting.markup import Rows
from baselines.reporting.numerals import number
from baselines.reporting.results import (
    FINISHED,
    UNFINISHED,
    Results,
    Series,
    main_split,
    metric_on,
    shown_splits,
)
from baselines.reporting.verdicts import Verdicts
from baselines.settings.config import OUTSIDE
from baselines.settings.metrics import RETURN, Metric

_MOST_EXTRAS_SHOWN = 3
_MOST_EXTRA_DIGITS = 8
_UNTRAINED = (Rung.CHANCE, Rung.DEFAULT, Rung.RULE)


def summarise(series: Series, split: str, column: str = "mean_return") -> dict[str, Any]:
    values = series.finals(split, column)
    mean = values.mean() if len(values) else np.nan
    optimum = series.references[split].get("optimal", np.nan) if column == RETURN.column else np.nan
    low, high = statistics.iqm_interval(values)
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


def curves(results: Results) -> pd.DataFrame:
    """One row an evaluation."""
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
    notes += [f"Not run: {name}." for name in results.not_run()]
    return notes + _failed_episodes(results) + unequal_lengths(results) + _remarks(results)


def _remarks(results: Results) -> list[str]:
    groups = results.by_benchmark()
    notes = []
    for benchmark, group in groups.items():
        for series in group:
            name = f"{series.label} on {benchmark}" if len(groups) > 1 else series.label
            counts = Counter(remark for own in series.remarks.values() for remark in own)
            seeds = len(series.seeds(FINISHED))
            notes += [f"{name}: {text} ({n} of {seeds} seeds)." for text, n in counts.items()]
    return notes


def _failed_episodes(results: Results) -> list[str]:
    notes = []
    for benchmark, group in results.by_benchmark().items():
        for series, split in ((s, split) for s in group for split in shown_splits([s])):
            shares = series.finals(split, "mean_failed")
            if len(shares) and shares.mean() > 0:
                notes.append(
                    f"{shares.mean():.1%} of the {split} episodes of {series.label} on {benchmark} "
                    "failed. They have the worst return, and the program's figures have no mean."
                )
    return notes


def unequal_lengths(results: Results) -> list[str]:
    """A note for each benchmark whose methods were not trained for equally long."""
    notes = []
    for benchmark, group in results.by_benchmark().items():
        trained = [s for s in group if s.rung not in _UNTRAINED and s.seeds(FINISHED)]
        lengths = {series.label: _length(series) for series in trained}
        known = {label: length for label, length in lengths.items() if length[0]}
        if not any(_are_alike(trained, known, unit) for unit in ("episode", "step")):
            listed = "; ".join(
                f"{label}, {size:,} {unit}s" for label, (size, unit) in known.items()
            )
            notes.append(f"The methods on {benchmark} had unequal training: {listed}.")
    return notes


def _length(series: Series, unit: str | None = None) -> tuple[int, str]:
    """Its budget, or else how far its curves go. 0 if they do not say."""
    settings = series.settings
    is_ours = not (series.stated_benchmark or settings.is_outside)
    if is_ours and unit in (None, settings.unit):
        return settings.budget, settings.unit
    rows = [row for curve in series.curves.values() for row in curve[-1:]]
    unit = unit or ("step" if any(row.get("step") for row in rows) else "episode")
    return round(max((row.get(unit, 0) for row in rows), default=0)), unit


def _are_alike(group: Sequence[Series], labels: Collection[str], unit: str) -> bool:
    sizes = [_length(series, unit)[0] for series in group if series.label in labels]
    return not sizes or 0 < 0.9 * max(sizes) <= min(sizes)


def telling_apart(groups: Iterable[np.ndarray]) -> Callable[[float], str]:
    """`number`, with the digits that show any difference of means beyond the seeds' noise."""
    known = [values for values in groups if len(values) and np.isfinite(values).all()]
    distinct = [
        (one.mean(), other.mean())
        for one, other in itertools.combinations(known, 2)
        if abs(one.mean() - other.mean()) > max(one.std(), other.std(), 1e-9 * abs(one.mean()))
    ]
    for more in range(_MOST_EXTRA_DIGITS):
        if all(number(one, more) != number(other, more) for one, other in distinct):
            break
    return partial(number, more_digits=more)


def display(
    benchmark: str, group: Sequence[Series], column: str = "mean_return", main: str | None = None
) -> tuple[str, Rows]:
    """One benchmark's caption, and its table with the oracles last."""
    main = main or main_split(group)
    extras = sorted({key for series in group for key in series.extras})
    column = column if column in extras else RETURN.column
    name = Metric(column).name
    mean = "mean" if column == RETURN.column else f"mean {name}"
    rows = [["learner", "seeds", f"{mean} ± sd", "IQM [95% CI]", "of optimum"]]
    if column != RETURN.column or len(extras) > _MOST_EXTRAS_SHOWN:
        extras = [RETURN.column] * (column != RETURN.column)
    rows[0] += [key.replace("_", " ") for key in extras]
    shown = telling_apart(series.finals(main, column) for series in group)
    for series in group:
        split = main if main in series.splits else series.splits[0]
        row = summarise(series, split, column)
        spread = ""
        interval = ""
        if row["seeds"] > 1:
            spread = f" ± {shown(row['sd'])}"
            interval = f" [{shown(row['iqm_low'])}, {shown(row['iqm_high'])}]"
        done = len(series.seeds(FINISHED))
        share = row["share_of_optimum"]
        rows.append(
            [
                series.label + ("" if split == main else f" on {split}"),
                str(done) if done == len(series.states) else f"{done} of {len(series.states)}",
                shown(row["mean"]) + spread,
                shown(row["iqm"]) + interval,
                "-" if np.isnan(share) else f"{share:.1%}",
                *(number(row.get(key, np.nan)) for key in extras),
            ]
        )
    if column == RETURN.column:
        for oracle, value in references(group, main).items():
            rows.append([oracle, "", number(value), *[""] * (len(rows[0]) - 3)])
    return f"{benchmark}: final {main} {name}", rows


def references(group: Sequence[Series], split: str) -> dict[str, float]:
    """The oracles' returns, but for random play where that has been run."""
    known = next((found for series in group if (found := series.references.get(split))), {})
    return {k: v for k, v in known.items() if all(s.settings.learner != k for s in group)}


def best_in_words(benchmark: str, group: Sequence[Series], metric: Metric) -> list[str]:
    """Which mean is the best, and which others are clearly below it."""
    own = metric_on(group, metric)
    split = main_split(group)
    finals = {s.label: s.finals(split, own.column) for s in group}
    finals = {label: v for label, v in finals.items() if len(v) and np.isfinite(v).all()}
    if not finals or any(series.cost for series in group):
        return []
    top = max(finals, key=lambda label: own.sign * finals[label].mean())
    mean = number(finals[top].mean())
    if len(finals) == 1:
        return [f"{benchmark}: {top} ends with a mean {split} {own.name} of {mean}."]
    pairs = comparisons.pairs(Results({series.label: series for series in group}), metric)
    below = pairs[(pairs.split == split) & (pairs.learner == top) & (pairs.p_holm < 0.05)].other
    ahead = (
        f"It is clearly ahead of {', '.join(below)}."
        if len(below)
        else "No other is clearly behind it."
    )
    return [f"{benchmark}: {top} has the best mean {split} {own.name}, {mean}. {ahead}"]


def _beats(group: Sequence[Series], table: pd.DataFrame) -> Rows:
    cells = {
        (row.learner, row.other): f"{row.probability:.2f}" + " *" * bool(row.p_holm < 0.05)
        for row in table.itertuples()
    }
    labels = [series.label for series in group]
    return [["", *labels], *([a, *(cells.get((a, b), "") for b in labels)] for a in labels)]


def _verdicts(table: pd.DataFrame) -> Rows:
    rows = [["learner", "paired seeds", "difference", "95% CI", "instances won", "verdict"]]
    for row in table.itertuples():
        interval = f"[{number(row.low)}, {number(row.high)}]" if row.seeds > 1 else "-"
        won = "-" if np.isnan(row.won) else f"{row.won:.0%}"
        if not np.isnan(row.won_low):
            won += f" [{row.won_low:.0%}, {row.won_high:.0%}]"
        rows.append(
            [row.learner, str(row.seeds), number(row.difference), interval, won, row.verdict]
        )
    return rows


def _overall(table: pd.DataFrame) -> Rows:
    rows = [["learner", "mean", "95% CI", "median"]]
    for row in table.itertuples():
        interval = "-" if np.isnan(row.low) else f"[{row.low:.3f}, {row.high:.3f}]"
        rows.append([row.learner, f"{row.mean:.3f}", interval, f"{row.median:.3f}"])
    return rows


def all_tables(
    results: Results, column: str | Metric = RETURN, with_pairs: bool = False
) -> Iterator[tuple[str, Rows]]:
    """Each with its caption."""
    metric = column if isinstance(column, Metric) else results.metric(column)
    verdicts = Verdicts(results, metric).versus_static
    pairs = comparisons.pairs(results, metric) if with_pairs else None
    for benchmark, group in results.by_benchmark().items():
        own = metric_on(group, metric)
        efforts = list(effort_tables(benchmark, group)) if own == RETURN else []
        if efforts:
            yield from efforts
            continue
        for split in shown_splits(group):
            yield display(benchmark, group, own.column, split)
        for split, table in verdicts[verdicts.benchmark == benchmark].groupby("split", sort=False):
            yield (
                f"{benchmark}: {split} {own.described} minus static's, seed by seed",
                _verdicts(table),
            )
        if pairs is not None and len(group) > 1:
            caption = (
                f"{benchmark}: probability that a seed of the row beats a seed of the column "
                "(*: the means differ, by Welch's test at 5% with Holm's correction)"
            )
            is_shown = (pairs.benchmark == benchmark) & (pairs.split == main_split(group))
            yield caption, _beats(group, pairs[is_shown])
    yield from instance_tables(results)
    if len(overall := aggregate(results)):
        caption = (
            f"Normalised score over {overall.benchmarks[0]} benchmarks: 0 is random play and 1 "
            "the optimum or, without such oracles, the worst and the best run"
        )
        yield caption, _overall(overall)
