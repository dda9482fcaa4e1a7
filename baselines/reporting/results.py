"""Curves by setting and seed, and the compact file that a report exports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.formats.versions import EXPORT
from baselines.methods.registry import ENTRIES
from baselines.problems.evaluation import EpisodeFigures
from baselines.runs.records import Record
from baselines.settings.config import OUTSIDE, BenchmarkSettings, RunSettings
from baselines.settings.errors import unknown
from baselines.settings.metrics import RETURN, Metric, split_direction
from baselines.settings.rungs import Rung

LEARNER_TITLES = {name: entry.title for name, entry in ENTRIES.items()}
FINISHED = "finished"
UNFINISHED = "unfinished"
SPLITS = ("test", "validation", "train")
NEVER_FINISHES = "mean_never_finishes"
"""The share of instances on which an exactly scored policy never finishes."""
CUT_OFF = "mean_cut_off"
"""The share of played episodes that were cut off. A row has it only if there were any."""


def outside_settings(label: str, benchmark: BenchmarkSettings, unit: str = "steps") -> RunSettings:
    """Return settings for someone else's method. Only its label and benchmark mean anything."""
    return RunSettings.model_validate({"learner": OUTSIDE + label, "benchmark": benchmark, unit: 1})


@dataclass
class Series:
    """All seeds of one setting."""

    settings: RunSettings
    references: dict[str, dict[str, float]]
    """The oracles' returns, by split."""
    curves: dict[int, list[dict[str, Any]]] = field(default_factory=dict)
    states: dict[int, str] = field(default_factory=dict)
    """Each planned seed's state: FINISHED, UNFINISHED, or why it failed."""
    label: str = ""
    common: dict[int, dict[str, dict[str, float]]] = field(default_factory=dict)
    """The final means on the episodes that all methods play, by seed and split."""
    episodes: dict[int, dict[str, EpisodeFigures]] = field(default_factory=dict)
    """The last evaluation's single episodes by seed and split, if the benchmark keeps them."""
    stated_benchmark: str | None = None
    """The benchmark's name in the CSV file that the series came from."""
    compared: bool = False
    stated_rung: str | None = None
    instances: dict[int, dict[str, dict[str, list[float]]]] = field(default_factory=dict)
    """Each instance's final mean on the common episodes, by seed, split and column."""
    held: dict[int, dict[str, dict[str, float]]] = field(default_factory=dict)
    """The same means as `common`, but with the policy's inputs held still."""
    remarks: dict[int, list[str]] = field(default_factory=dict)
    """The method's remarks on each seed's policy."""
    cost: str | None = None
    """The figure that the benchmark minimises, if its returns are minus the logarithm of one."""
    record: Record = field(default_factory=Record)
    """What is known of the code behind its benchmark and its method."""
    version: str = ""
    """Tells its benchmark from one with the same settings and other code."""
    source: str = ""
    """The folder, file or shipped name that it was read from. Runs in memory have none."""

    @property
    def rung(self) -> Rung:
        entry = ENTRIES.get(self.settings.learner)
        return entry.rung if entry else Rung(self.stated_rung or Rung.OTHER)

    @property
    def benchmark(self) -> str:
        return (self.stated_benchmark or self.settings.benchmark.label) + self.version

    @property
    def splits(self) -> list[str]:
        """The splits that were evaluated. The one to report comes first."""
        return in_order(self.references)

    @property
    def extras(self) -> list[str]:
        """The env's own figures that evaluations logged, such as `mean_evaluations`."""
        keys = {key for curve in self.curves.values() for row in curve[-3:] for key in row}
        return sorted(key for key in keys if key.startswith("mean_") and key != "mean_return")

    def seeds(self, state: str) -> list[int]:
        return [seed for seed, known in self.states.items() if known == state]

    @property
    def failures(self) -> dict[int, str]:
        return {s: why for s, why in self.states.items() if why not in (FINISHED, UNFINISHED)}

    def finals(self, split: str, column: str = "mean_return") -> np.ndarray:
        """Return `common_return` for each finished seed that was evaluated on the split."""
        seeds = [s for s in self.seeds(FINISHED) if self._last_row(s, split)]
        values = np.array([self.common_return(seed, split, column) for seed in seeds])
        return np.nan_to_num(values) if column == CUT_OFF else values

    def never_finishing(self, split: str) -> int:
        """Count the seeds whose policy never finishes on some instance."""
        return int((self.finals(split, NEVER_FINISHES) > 0).sum())

    def final_returns(self, split: str) -> np.ndarray:
        """Return each finished seed's final return, or minus infinity if it never finishes.

        `finals` charges such a policy a finite limit, so that differences stay finite.
        """
        return np.where(self.finals(split, NEVER_FINISHES) > 0, -np.inf, self.finals(split))

    def common_return(self, seed: int, split: str, column: str = "mean_return") -> float:
        """Return a seed's mean on the common episodes, or its final mean if it played none."""
        common = self.common.get(seed, {}).get(split, {})
        return (self._last_row(seed, split) | common).get(column, np.nan)

    def _last_row(self, seed: int, split: str) -> dict[str, Any]:
        return next((row for row in reversed(self.curves[seed]) if row["split"] == split), {})

    def frame(self) -> pd.DataFrame:
        rows = [{"seed": seed, **row} for seed, curve in self.curves.items() for row in curve]
        return pd.DataFrame(
            rows, columns=None if rows else ["seed", "episode", "step", "split", "mean_return"]
        )

    def with_seeds(self, seeds: Iterable[int]) -> Series:
        """Return a copy that holds only these seeds."""
        kept = set(seeds)
        by_seed: dict[str, Any] = {
            name: {seed: value for seed, value in getattr(self, name).items() if seed in kept}
            for name in ("curves", "states", "common", "episodes", "instances", "held", "remarks")
        }
        return replace(self, **by_seed)

    def add(self, other: Series) -> None:
        """Take the seeds in which another copy of this setting has come further."""
        self.references = {
            split: {**other.references.get(split, {}), **known}
            for split, known in self.references.items()
        }
        for seed, curve in other.curves.items():
            if self.states.get(seed) != FINISHED and len(curve) >= len(self.curves.get(seed, [])):
                self.curves[seed] = curve
                self.states[seed] = other.states[seed]
                self.common[seed] = other.common.get(seed, {})
                self.remarks[seed] = other.remarks.get(seed, [])
                self.held[seed] = other.held.get(seed, {})
                self.instances[seed] = other.instances.get(seed, {})
                self.episodes[seed] = other.episodes.get(seed, {})


@dataclass
class Results:
    series: dict[str, Series] = field(default_factory=dict)
    """The series, by their settings' id."""
    figures: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The layouts of studies, by name."""

    def add(self, series: Series, key: str | None = None) -> None:
        key = key or series.settings.id
        if key in self.series:
            self.series[key].add(series)
        else:
            self.series[key] = series

    def by_benchmark(self) -> dict[str, list[Series]]:
        groups = defaultdict(list)
        rank = {name: place for place, name in enumerate(LEARNER_TITLES)}
        for series in sorted(
            self.series.values(),
            key=lambda s: (rank.get(s.settings.learner, len(rank)), len(s.label), s.label),
        ):
            groups[series.benchmark].append(series)
        return dict(sorted(groups.items(), key=lambda item: (len(item[0]), item[0])))

    def in_study_order(self) -> dict[str, list[Series]]:
        """Return `by_benchmark`, with a study's benchmarks first and in the study's order."""
        groups = self.by_benchmark()
        laid_out = (panel["benchmark"] for f in self.figures.values() for panel in f["panels"])
        return {name: groups[name] for name in (*laid_out, *groups) if name in groups}

    def column(self, metric: str | None) -> str:
        """The column of curves that holds a key of the env's `info`; by default the return."""
        known = {key.removeprefix("mean_"): key for s in self.series.values() for key in s.extras}
        known["return"] = "mean_return"
        wanted = split_direction(metric or "return")[0]
        for name, key in known.items():
            if wanted.casefold() in (name.casefold(), key.casefold()):
                return key
        raise ValueError(unknown("metric", wanted, known))

    def metric(self, text: str | None) -> Metric:
        """Read a metric's name. Without `:min` or `:max`, it is better where the return is."""
        column = self.column(text)
        sign = split_direction(text or "return")[1]
        if sign or column == RETURN.column:
            return Metric(column, sign or 1)
        agreement = 0.0
        for group in self.by_benchmark().values():
            rows = pd.concat([series.frame() for series in group])
            if column in rows:
                for _, own in rows.groupby("split"):
                    ranks = own[[RETURN.column, column]].dropna().rank().to_numpy()
                    agreement += (ranks - ranks.mean(0)).prod(1).sum() if len(ranks) else 0
        return Metric(column, 1 if agreement > 0 else -1, is_inferred=True)

    def not_run(self) -> list[str]:
        """Name the runs that a study's layout has a place for, but that have no folder."""
        missing = (
            f"{entry['label'] or title(entry['learner'])} on {panel['benchmark']}"
            for figure in self.figures.values()
            for panel in figure["panels"]
            for entry in panel["series"]
            if entry["id"] not in self.series
        )
        return list(dict.fromkeys(missing))

    def name_series(self) -> None:
        """Give each series a label that is unique on its benchmark."""
        for figure in self.figures.values():
            for entry in (entry for panel in figure["panels"] for entry in panel["series"]):
                if entry["label"] and entry["id"] in self.series:
                    self.series[entry["id"]].label = (
                        self.series[entry["id"]].label or entry["label"]
                    )
        named_here = [series for series in self.series.values() if not series.label]
        for group in self.by_benchmark().values():
            unnamed = [series for series in group if not series.label]
            for series in unnamed:
                peers = [
                    s
                    for s in unnamed
                    if s.settings.learner == series.settings.learner
                    and bool(s.stated_benchmark) == bool(series.stated_benchmark)
                ]
                series.label = _distinguish(series, peers)
        _name_alike_everywhere(named_here)
        for group in self.by_benchmark().values():
            labels = [series.label for series in group]
            for series in group:
                if labels.count(series.label) > 1:
                    series.label += (
                        " [CSV]" if series.stated_benchmark else f" [{series.settings.id[:6]}]"
                    )

    def keep(self, names: Iterable[str]) -> None:
        """Drop all series but those with one of these labels or learners."""
        kept = {id(series) for name in names for series in self._called(name)}
        self.series = {key: s for key, s in self.series.items() if id(s) in kept}
        for name, figure in list(self.figures.items()):
            for panel in figure["panels"]:
                panel["series"] = [e for e in panel["series"] if e["id"] in self.series]
            figure["panels"] = [panel for panel in figure["panels"] if panel["series"]]
            if not figure["panels"]:
                del self.figures[name]

    def relabel(self, labels: Mapping[str, str]) -> None:
        for found, label in [(self._called(name), label) for name, label in labels.items()]:
            for series in found:
                series.label = label
        for benchmark, group in self.by_benchmark().items():
            shown = [series.label for series in group]
            for label in labels.values():
                if shown.count(label) > 1:
                    raise ValueError(f"two series on {benchmark} would be called {label!r}")

    def _called(self, name: str) -> list[Series]:
        """Find the series with this label or, if there are none, those of this learner."""
        every = self.series.values()
        key = name.strip().casefold()
        found = [s for s in every if s.label.casefold() == key] or [
            s for s in every if key == s.settings.learner.removeprefix(OUTSIDE).casefold()
        ]
        if not found:
            raise ValueError(unknown("learner", name, dict.fromkeys(s.label for s in every)))
        return found

    def export(self, path: Path, with_instances: bool = True) -> None:
        """Write the compact form: columns instead of rows, and four decimals or digits.

        Series that are there for comparison stay out; read back, they would join the user's seeds.
        """
        series = [
            _exported(key, each, with_instances)
            for key, each in self.series.items()
            if not each.compared
        ]
        EXPORT.write(path, {"series": series, "figures": self.figures})


def _exported(key: str, series: Series, with_instances: bool) -> dict[str, Any]:
    seeds = {}
    for seed, curve in series.curves.items():
        optional = {
            "common": series.common.get(seed),
            "held": series.held.get(seed),
            "episodes": _rounded(series.episodes.get(seed, {})),
            "instances": _rounded(series.instances.get(seed, {})) if with_instances else None,
        }
        seeds[seed] = {"state": series.states[seed], "curve": _columns(curve)}
        seeds[seed] |= {name: value for name, value in optional.items() if value}
    entry = {
        "settings": series.settings.model_dump(mode="json"),
        "references": series.references,
        "rung": series.rung.value,
        **series.record.content(),
        "seeds": seeds,
    }
    if series.cost:
        entry["cost"] = series.cost
    if series.stated_benchmark:
        entry["benchmark"] = series.stated_benchmark
    if key != series.settings.id:
        # It came from a CSV file, or is kept apart from runs with the same settings.
        entry |= {"key": key, "label": series.label, "version": series.version}
    return entry


def _columns(curve: list[dict[str, Any]]) -> dict[str, dict[str, list[Any]]]:
    splits: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    keys = {key for row in curve for key in row} - {"split"}
    for row in curve:
        for key in keys:
            splits[row["split"]][key].append(_rounded(row.get(key, np.nan)))
    return {split: dict(sorted(values.items())) for split, values in splits.items()}


def main_split(group: Sequence[Series]) -> str:
    return in_order(split for series in group for split in series.splits)[0]


def in_order(splits: Iterable[str]) -> list[str]:
    """Sort splits: `test`, other test sets, `validation`, and last `train`."""
    ranks = {"test": 0, "validation": 2, "train": 3}
    return sorted(dict.fromkeys(splits), key=lambda split: ranks.get(split, 1))


def shown_splits(group: Sequence[Series]) -> list[str]:
    """Return each test set, or else the one split to report."""
    splits = in_order(split for series in group for split in series.splits)
    return [split for split in splits if split not in ("validation", "train")] or splits[:1]


def oracle_returns(group: Sequence[Series], split: str) -> dict[str, float]:
    """Return the mean return of each of the benchmark's oracles, by name."""
    return max((series.references.get(split, {}) for series in group), key=len)


def metric_on(group: Sequence[Series], metric: Metric) -> Metric:
    """Return the metric, or the return on a benchmark that does not log the metric."""
    return (
        metric
        if any(metric.column in series.extras for series in group) or metric.column == RETURN.column
        else RETURN
    )


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_rounded, value)]
    return round(value, 4) if abs(value) >= 0.1 or not value else float(f"{value:.4g}")


def title(learner: str) -> str:
    if learner.startswith(OUTSIDE):
        return learner.removeprefix(OUTSIDE)
    return LEARNER_TITLES.get(learner, learner.rpartition(":")[2])


def _name_alike_everywhere(every: Sequence[Series]) -> None:
    """Name a method by its source where its settings would name it anew on each benchmark."""
    methods: dict[str, dict[str, list[Series]]] = defaultdict(lambda: defaultdict(list))
    for series in every:
        methods[series.settings.learner][series.source].append(series)
    for learner, by_source in methods.items():
        for place, (source, own) in enumerate(by_source.items()):
            is_one_method = len({series.benchmark for series in own}) == len(own)
            if is_one_method and len({series.label for series in own}) > 1:
                for series in own:
                    series.label = (
                        f"{title(learner)} [{source or 'runs'}]" if place else title(learner)
                    )


def _distinguish(series: Series, peers: list[Series]) -> str:
    own = series.settings.flat()
    others = [peer.settings.flat() for peer in peers]
    parts = [f"{k}={v}" for k, v in own.items() if any(other.get(k) != v for other in others)]
    name = title(series.settings.learner)
    if len(parts) > 3:
        return f"{name} [{series.settings.id[:6]}]"
    return f"{name} ({', '.join(parts)})" if parts else name
