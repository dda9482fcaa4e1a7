"""Curves by setting and seed, and the compact file that a report exports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.formats.versions import EXPORT
from baselines.methods.registry import ENTRIES
from baselines.methods.rungs import Rung
from baselines.problems.evaluation import EpisodeFigures
from baselines.settings.config import OUTSIDE, BenchmarkSettings, RunSettings
from baselines.settings.errors import unknown
from baselines.settings.metrics import RETURN, Metric, split_direction

LEARNER_TITLES = {name: entry.title for name, entry in ENTRIES.items()}
FINISHED = "finished"
UNFINISHED = "unfinished"
SPLITS = ("test", "validation", "train")


def outside_settings(label: str, benchmark: BenchmarkSettings, unit: str = "steps") -> RunSettings:
    """What stands for someone else's method. Only its label and its benchmark mean anything."""
    return RunSettings.model_validate({"learner": OUTSIDE + label, "benchmark": benchmark, unit: 1})


@dataclass
class Series:
    """All seeds of one setting."""

    settings: RunSettings
    references: dict[str, dict[str, float]]
    """The oracles' returns, by split."""
    curves: dict[int, list[dict[str, Any]]] = field(default_factory=dict)
    states: dict[int, str] = field(default_factory=dict)
    """For each planned seed: FINISHED, UNFINISHED, or why it failed."""
    label: str = ""
    common: dict[int, dict[str, dict[str, float]]] = field(default_factory=dict)
    """By seed and split: the final means on the episodes that all methods with that seed play."""
    episodes: dict[int, dict[str, EpisodeFigures]] = field(default_factory=dict)
    """By seed and split: the last evaluation's single episodes, where the benchmark keeps them."""
    stated_benchmark: str | None = None
    """A CSV file's word for it."""
    compared: bool = False
    stated_rung: str | None = None
    instances: dict[int, dict[str, dict[str, list[float]]]] = field(default_factory=dict)
    """By seed, split and column: the final mean on each instance, on the common episodes."""
    held: dict[int, dict[str, dict[str, float]]] = field(default_factory=dict)
    """As `common`, for the same policy with its inputs held still."""
    remarks: dict[int, list[str]] = field(default_factory=dict)
    """By seed: what its method had to say about the policy."""
    cost: str | None = None
    """The figure that the benchmark minimises, if its returns are minus the logarithm of one."""
    fingerprints: tuple[Mapping[str, str], Mapping[str, str]] = ({}, {})
    """Of its benchmark and of its method."""
    version: str = ""
    """Tells its benchmark from one with the same settings and other code."""

    @property
    def rung(self) -> Rung:
        entry = ENTRIES.get(self.settings.learner)
        return entry.rung if entry else Rung(self.stated_rung or Rung.OTHER)

    @property
    def benchmark(self) -> str:
        return (self.stated_benchmark or self.settings.benchmark.label) + self.version

    @property
    def splits(self) -> list[str]:
        """The one to report comes first."""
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
        """The last evaluation of each finished seed."""
        rows = ([r for r in self.curves[s] if r["split"] == split] for s in self.seeds(FINISHED))
        return np.array([seed_rows[-1].get(column, np.nan) for seed_rows in rows if seed_rows])

    def common_return(self, seed: int, split: str, column: str = "mean_return") -> float:
        """Or the final return, for a run that has played no common episodes."""
        last = [row for row in self.curves[seed] if row["split"] == split][-1:] or [{}]
        return self.common.get(seed, {}).get(split, last[0]).get(column, np.nan)

    def frame(self) -> pd.DataFrame:
        rows = [{"seed": seed, **row} for seed, curve in self.curves.items() for row in curve]
        return pd.DataFrame(
            rows, columns=None if rows else ["seed", "episode", "step", "split", "mean_return"]
        )

    def add(self, other: Series) -> None:
        """Take the seeds in which another copy of this setting has come further."""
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
    """By the settings' id."""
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
        """Without `:min` or `:max`, it is taken to be better where the return is."""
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
        """What a study's layout has a place for, but no folder was made for."""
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
        """Those with this label or, if there are none, those of this learner."""
        every = self.series.values()
        key = name.strip().casefold()
        found = [s for s in every if s.label.casefold() == key] or [
            s for s in every if key == s.settings.learner.removeprefix(OUTSIDE).casefold()
        ]
        if not found:
            raise ValueError(unknown("learner", name, dict.fromkeys(s.label for s in every)))
        return found

    def export(self, path: Path, with_instances: bool = True) -> None:
        """The compact form: columns instead of rows, and four decimals or digits.

        Series that are there for comparison stay out; read back, they would join the user's seeds.
        """

        def columns(curve: list[dict[str, Any]]) -> dict[str, dict[str, list[Any]]]:
            splits: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
            keys = {key for row in curve for key in row} - {"split"}
            for row in curve:
                for key in keys:
                    splits[row["split"]][key].append(_rounded(row.get(key, np.nan)))
            return {split: dict(sorted(values.items())) for split, values in splits.items()}

        series = [
            {
                "settings": s.settings.model_dump(mode="json", exclude_defaults=True),
                "references": s.references,
                "rung": s.rung.value,
                **({"cost": s.cost} if s.cost else {}),
                "seeds": {
                    seed: {"state": s.states[seed], "curve": columns(curve)}
                    | ({"common": s.common[seed]} if s.common.get(seed) else {})
                    | ({"held": s.held[seed]} if s.held.get(seed) else {})
                    | ({"episodes": _rounded(s.episodes[seed])} if s.episodes.get(seed) else {})
                    | (
                        {"instances": _rounded(s.instances[seed])}
                        if with_instances and s.instances.get(seed)
                        else {}
                    )
                    for seed, curve in s.curves.items()
                },
            }
            | (
                {"key": key, "benchmark": s.benchmark, "label": s.label}
                if s.stated_benchmark
                else {}
            )
            for key, s in self.series.items()
            if not s.compared
        ]
        EXPORT.write(path, {"series": series, "figures": self.figures})


def main_split(group: Sequence[Series]) -> str:
    return in_order(split for series in group for split in series.splits)[0]


def in_order(splits: Iterable[str]) -> list[str]:
    """`test`, other test sets, `validation`, and last `train`."""
    ranks = {"test": 0, "validation": 2, "train": 3}
    return sorted(dict.fromkeys(splits), key=lambda split: ranks.get(split, 1))


def shown_splits(group: Sequence[Series]) -> list[str]:
    """Each test set; or else the one split to report."""
    splits = in_order(split for series in group for split in series.splits)
    return [split for split in splits if split not in ("validation", "train")] or splits[:1]


def metric_on(group: Sequence[Series], metric: Metric) -> Metric:
    """The return, on a benchmark that does not log the metric."""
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


def _distinguish(series: Series, peers: list[Series]) -> str:
    own = series.settings.flat()
    others = [peer.settings.flat() for peer in peers]
    parts = [f"{k}={v}" for k, v in own.items() if any(other.get(k) != v for other in others)]
    name = title(series.settings.learner)
    if len(parts) > 3:
        return f"{name} [{series.settings.id[:6]}]"
    return f"{name} ({', '.join(parts)})" if parts else name
