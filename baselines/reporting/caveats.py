"""Notes on what a report's statistics leave out, or treat alike although it differs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from baselines.reporting.results import CUT_OFF, FINISHED, UNFINISHED, Results, Series, shown_splits
from baselines.reporting.sources import shipped_results
from baselines.settings.rungs import Rung

_UNTRAINED = (Rung.CHANCE, Rung.DEFAULT, Rung.RULE, Rung.ORACLE)
_MISHAPS = {
    "mean_failed": "failed. They have the worst return, and the program's figures have no mean.",
    CUT_OFF: "were cut off. Their returns count only the steps up to the cut-off.",
}


def caveats(results: Results) -> list[str]:
    """Say what is missing from the statistics."""
    notes = []
    for benchmark, group in results.by_benchmark().items():
        for series in group:
            name = f"{series.label} on {benchmark}"
            if waiting := len(series.seeds(UNFINISHED)):
                notes.append(f"Unfinished: {waiting} of {len(series.states)} seeds of {name}.")
            notes += _failures(series, name)
    if notes:
        notes.append("Final returns cover the finished seeds only.")
    notes += [f"Not run: {name}." for name in results.not_run()]
    return notes + _accepted_changes(results) + _broken_episodes(results) + unequal_lengths(results)


def _failures(series: Series, name: str) -> list[str]:
    """Give each error, unless the runs are shipped ones: its advice would not be for the reader."""
    if series.failures and series.source in shipped_results():
        count = f"{len(series.failures)} of {len(series.states)} seeds"
        return [f"In the shipped runs, {count} of {name} failed."]
    return [f"Failed: seed {seed} of {name}: {why}" for seed, why in series.failures.items()]


def _accepted_changes(results: Results) -> list[str]:
    return [
        f"The runs on {benchmark} may not be comparable, since a change was accepted: {change}."
        for benchmark, group in results.by_benchmark().items()
        for change in dict.fromkeys(c for each in group for c in each.record.accepted_changes)
    ]


def policy_remarks(results: Results) -> list[str]:
    """Pass on what the methods say of their policies, such as a constant at its bound."""
    groups = results.by_benchmark()
    notes = []
    for benchmark, group in groups.items():
        for series in group:
            name = f"{series.label} on {benchmark}" if len(groups) > 1 else series.label
            counts = Counter(remark for own in series.remarks.values() for remark in own)
            seeds = len(series.seeds(FINISHED))
            notes += [f"{name}: {text} ({n} of {seeds} seeds)." for text, n in counts.items()]
    return notes


def _broken_episodes(results: Results) -> list[str]:
    notes = []
    for benchmark, group in results.by_benchmark().items():
        for series, split in ((s, split) for s in group for split in shown_splits([s])):
            for column, mishap in _MISHAPS.items():
                shares = series.finals(split, column)
                if len(shares) and shares.mean() > 0:
                    name = f"{series.label} on {benchmark}"
                    notes.append(f"{shares.mean():.1%} of the {split} episodes of {name} {mishap}")
    return notes


def unequal_lengths(results: Results) -> list[str]:
    """Return a note for each benchmark whose methods were not trained for equally long."""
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
    """Return a series' budget, or else how far its curves go. It is 0 if they do not say."""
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
