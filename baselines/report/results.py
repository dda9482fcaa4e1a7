"""Curves read from run folders, or from the compact file that a report exports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.config import RunSettings
from baselines.files import DATA, read_json, shipped_name, write_json
from baselines.study.store import SettingFolder, Store

LEARNER_TITLES = {
    "ddqn": "DDQN",
    "iql": "IQL",
    "saql": "SAQL",
    "simsdqn": "simSDQN",
    "vdn": "VDN",
    "qmix": "QMIX",
    "saql-vdn": "SAQL-VDN",
}
FINISHED, UNFINISHED = "finished", "unfinished"
_SPLITS = ("test", "validation", "train")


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

    @property
    def splits(self) -> list[str]:
        """The one to report comes first."""
        return [split for split in _SPLITS if split in self.references]

    @property
    def extras(self) -> list[str]:
        """The env's own figures that evaluations logged, such as `mean_evaluations`."""
        keys = {key for curve in self.curves.values() for row in curve[-1:] for key in row}
        return sorted(key for key in keys if key.startswith("mean_") and key != "mean_return")

    def seeds(self, state: str) -> list[int]:
        return [seed for seed, known in self.states.items() if known == state]

    @property
    def failures(self) -> dict[int, str]:
        return {s: why for s, why in self.states.items() if why not in (FINISHED, UNFINISHED)}

    def finals(self, split: str, column: str = "mean_return") -> np.ndarray:
        """The last evaluation of each finished seed."""
        rows = ([r for r in self.curves[s] if r["split"] == split] for s in self.seeds(FINISHED))
        return np.array([seed_rows[-1].get(column, np.nan) for seed_rows in rows])

    def frame(self) -> pd.DataFrame:
        rows = [{"seed": seed, **row} for seed, curve in self.curves.items() for row in curve]
        return pd.DataFrame(
            rows, columns=None if rows else ["seed", "episode", "step", "split", "mean_return"]
        )

    def add(self, other: Series) -> None:
        """Take the seeds in which another copy of this setting has come further."""
        for seed, curve in other.curves.items():
            if self.states.get(seed) != FINISHED and len(curve) >= len(self.curves.get(seed, [])):
                self.curves[seed], self.states[seed] = curve, other.states[seed]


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
            groups[series.settings.benchmark.label].append(series)
        return dict(sorted(groups.items(), key=lambda item: (len(item[0]), item[0])))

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
                peers = [s for s in unnamed if s.settings.learner == series.settings.learner]
                series.label = _distinguish(series, peers)
            labels = [series.label for series in group]
            for series in group:
                if labels.count(series.label) > 1:
                    series.label += f" [{series.settings.id[:6]}]"

    def export(self, path: Path) -> None:
        """The compact form: columns instead of rows, and four decimals.

        Series that are there for comparison stay out; read back, they would join the user's seeds.
        """

        def columns(curve: list[dict[str, Any]]) -> dict[str, dict[str, list[Any]]]:
            splits: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
            for row in curve:
                for key in row.keys() - {"split"}:
                    splits[row["split"]][key].append(round(row[key], 4))
            return {split: dict(sorted(values.items())) for split, values in splits.items()}

        series = [
            {
                "settings": s.settings.model_dump(mode="json", exclude_defaults=True),
                "references": s.references,
                "seeds": {
                    seed: {"state": s.states[seed], "curve": columns(curve)}
                    for seed, curve in s.curves.items()
                },
            }
            for key, s in self.series.items()
            if key == s.settings.id
        ]
        write_json(path, {"series": series, "figures": self.figures})


def title(learner: str) -> str:
    return LEARNER_TITLES.get(learner, learner.rpartition(":")[2])


def _distinguish(series: Series, peers: list[Series]) -> str:
    def flat(settings: RunSettings) -> dict[str, Any]:
        content = settings.model_dump(mode="json", exclude={"benchmark"}, exclude_defaults=True)
        return {**content.pop("hyperparameters"), **content}

    own, others = flat(series.settings), [flat(peer.settings) for peer in peers]
    parts = [f"{k}={v}" for k, v in own.items() if any(other.get(k) != v for other in others)]
    name = title(series.settings.learner)
    if len(parts) > 3:
        return f"{name} [{series.settings.id[:6]}]"
    return f"{name} ({', '.join(parts)})" if parts else name


def read_folder(folder: SettingFolder) -> Series:
    description = folder.description()
    series = Series(RunSettings.model_validate(description["settings"]), description["references"])
    for run in folder.runs():
        # Progress first: a run that ends between the two reads must not look empty.
        progress, result = run.progress() or {}, run.result()
        series.curves[run.seed] = (result or progress).get("curve", [])
        series.states[run.seed] = (
            (result["failure"] or FINISHED) if result else progress.get("error", UNFINISHED)
        )
    return series


def _read_export(path: Path) -> Results:
    content = read_json(path)
    if "series" not in content:
        raise ValueError(f"{path} is not a results file; `candid report --export` writes one")
    results = Results(figures=content["figures"])
    for entry in content["series"]:
        series = Series(RunSettings.model_validate(entry["settings"]), entry["references"])
        for seed, run in entry["seeds"].items():
            series.states[int(seed)] = run["state"]
            series.curves[int(seed)] = [
                {"split": split, **dict(zip(columns, values, strict=True))}
                for split, columns in run["curve"].items()
                for values in zip(*columns.values(), strict=True)
            ]
        results.add(series)
    return results


def shipped_results() -> list[str]:
    return sorted(path.stem for path in (DATA / "results").glob("*.json"))


def _read(source: str | Path) -> Results:
    path = Path(source)
    if path.is_file():
        return _read_export(path)
    results = Results(figures=Store(path).figures())
    for folder in Store(path):
        results.add(read_folder(folder))
    if not results.series and (name := shipped_name(str(source), shipped_results())):
        return _read_export(DATA / "results" / f"{name}.json")
    if not results.series:
        raise ValueError(
            f"there are no runs in {source}; give a folder of runs, an exported file, or one of "
            f"{', '.join(shipped_results())}"
        )
    return results


def read_results(sources: Iterable[str | Path], compare: Iterable[str | Path] = ()) -> Results:
    """Runs from folders, exported files and shipped names.

    Of `compare`, only the series on the benchmarks of `sources` are taken.
    """
    results = Results()
    for found in map(_read, sources):
        for name, figure in found.figures.items():
            while results.figures.setdefault(name, figure) != figure:
                name += "+"
        for series in found.series.values():
            results.add(series)
    benchmarks = set(results.by_benchmark())
    for source in compare:
        other = _read(source)
        other.name_series()
        for key, series in other.series.items():
            if series.settings.benchmark.label in benchmarks:
                # Under a key of its own: the user's seeds are never pooled with these.
                series.label = f"{series.label} [{Path(source).stem}]"
                results.add(series, f"{source}/{key}")
    results.name_series()
    return results
