"""Reading results: run folders, exported files, and other people's curves as CSV."""

from __future__ import annotations

import csv
import difflib
import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.formats import fingerprints
from baselines.formats.files import DATA, shipped_name
from baselines.formats.text import at_line, read_text
from baselines.formats.versions import EXPORT
from baselines.reporting.results import (
    FINISHED,
    LEARNER_TITLES,
    SPLITS,
    UNFINISHED,
    Results,
    Series,
    outside_settings,
    title,
)
from baselines.runs import provenance
from baselines.runs.store import SettingFolder, Store
from baselines.settings.config import BenchmarkSettings, RunSettings
from dacbench_candid.instance_files import (
    Column,
    Schema,
    parse_number,
    parse_whole_number,
    read_instances,
)


def read_folder(folder: SettingFolder) -> Series:
    description = folder.description()
    series = Series(RunSettings.model_validate(description["settings"]), description["references"])
    series.stated_rung = description.get("rung")
    series.cost = description.get("cost")
    series.fingerprints = (
        description.get(provenance.BENCHMARK, {}),
        description.get(provenance.METHOD, {}),
    )
    for run in folder.runs():
        # Progress first: a run that ends between the two reads must not look empty.
        progress = run.progress() or {}
        result = run.result()
        series.curves[run.seed] = (result or progress).get("curve", [])
        series.states[run.seed] = (
            (result["failure"] or FINISHED) if result else progress.get("error", UNFINISHED)
        )
        series.common[run.seed] = (result or {}).get("common", {})
        series.remarks[run.seed] = (result or {}).get("remarks", [])
        series.held[run.seed] = (result or {}).get("held", {})
        series.episodes[run.seed] = (result or {}).get("final_episodes", {})
        if result and (series.settings.common_episodes or series.settings.is_outside):
            series.instances[run.seed] = _by_instance(result)
    return series


def _by_instance(result: dict[str, Any]) -> dict[str, dict[str, list[float]]]:
    figures = result.get("final_figures", {})
    return {
        split: {
            "mean_return": returns,
            **{f"mean_{k}": v for k, v in figures.get(split, {}).items()},
        }
        for split, returns in result["final_returns"].items()
    }


def _read_export(path: Path) -> Results:
    content = EXPORT.read(path)
    if "series" not in content:
        raise ValueError(f"{path} is not a results file; `candid report --export` writes one")
    results = Results(figures=content["figures"])
    for entry in content["series"]:
        series = Series(RunSettings.model_validate(entry["settings"]), entry["references"])
        series.stated_benchmark = entry.get("benchmark")
        series.label = entry.get("label", "")
        series.stated_rung = entry.get("rung")
        series.cost = entry.get("cost")
        for seed, run in entry["seeds"].items():
            series.instances[int(seed)] = run.get("instances", {})
            series.states[int(seed)] = run["state"]
            series.common[int(seed)] = run.get("common", {})
            series.held[int(seed)] = run.get("held", {})
            series.episodes[int(seed)] = run.get("episodes", {})
            series.curves[int(seed)] = [
                {"split": split, **dict(zip(columns, values, strict=True))}
                for split, columns in run["curve"].items()
                for values in zip(*columns.values(), strict=True)
            ]
        results.add(series, entry.get("key"))
    return results


def _learner(text: str) -> str:
    if text.casefold().rstrip(":") in ("total", "sum", "mean", "average"):
        raise ValueError("a method's name; remove rows that sum up others")
    return text


def _split(text: str) -> str:
    """Or a test set's own name, unless that looks like a slip."""
    if text.casefold() in SPLITS:
        return text.casefold()
    if difflib.get_close_matches(text.casefold(), SPLITS, cutoff=0.5) or not re.fullmatch(
        r"[A-Za-z][\w.-]*", text
    ):
        raise ValueError(f"one of {', '.join(SPLITS)}, or a test set's name")
    return text


def _csv_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(errors="replace") as file:
        figures = {*re.findall(r"mean_\w+", file.read(20_000).replace("\0", "").casefold())}
    columns = (
        Column("learner", _learner),
        Column("seed", parse_whole_number),
        Column("mean_return", parse_number),
        Column("split", _split, optional=True),
        *(Column(name, parse_whole_number, optional=True) for name in ("episode", "step")),
        *(Column(name, str, optional=True) for name in ("label", "benchmark", "run")),
        *(Column(name, parse_number, optional=True) for name in sorted(figures - {"mean_return"})),
    )

    def build(*cells: Any) -> dict[str, Any]:
        return {c.name: cell for c, cell in zip(columns, cells, strict=True) if cell is not None}

    schema = Schema(columns, build, ignored="updates|cpuseconds", needs_header=True)
    return list(read_instances(path, schema).values())


def _is_monitor(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.readline(10_000)
    return head.lstrip(b'\xef\xbb\xbf"').startswith(b"#{") and b"t_start" in head


def _monitor_rows(path: Path) -> list[dict[str, Any]]:
    """Stable-Baselines3's log of one run's training episodes, smoothed as its own logs are.

    The file's name, or else its folder's, gives the label; a number in it gives the seed.
    """
    lines = read_text(path).splitlines()
    keys = lines[1].split(",") if len(lines) > 2 else []
    if not {"r", "l"} <= set(keys):
        raise ValueError(f"{path} needs the columns r and l on line 2, and an episode after them")
    returns = []
    lengths = []
    for number, line in enumerate(lines[2:], start=3):
        with at_line(number, line):
            cells = dict(zip(keys, next(csv.reader([line])), strict=True)) if line.strip() else {}
            returns += [parse_number(cells["r"])] if cells else []
            lengths += [parse_whole_number(cells["l"])] if cells else []
    stem = path.name.casefold().partition("monitor")[0].strip("._-")
    words = f"{path.absolute().parent.name} {stem}" if not re.search("[a-z]", stem) else stem
    label = re.sub(r"[\s._-]*(seed|run)?[\s._-]*\d+|\s+$", "", words, flags=re.I) or "monitor"
    seed = int("0" + "".join(re.findall(r"\d+", words)))
    means = pd.Series(returns).rolling(100, min_periods=1).mean()
    steps = np.cumsum(lengths).tolist()
    kept = sorted({*range(0, len(steps), 1 + len(steps) // 200), len(steps) - 1})
    row = {"learner": label, "seed": seed, "split": "train"}
    return [{**row, "step": steps[i], "mean_return": float(means[i])} for i in kept]


def _read_csv(path: Path, benchmarks: list[str]) -> Results:
    """Rows without a benchmark belong to the one that the other sources are about."""
    results = Results()
    seen = set()
    for row in _monitor_rows(path) if _is_monitor(path) else _csv_rows(path):
        learner = row.pop("learner")
        seed = row.pop("seed")
        run = row.pop("run", None)
        if "benchmark" not in row and len(benchmarks) > 1:
            raise ValueError(
                f"{path} needs a column benchmark, with one of: {'; '.join(benchmarks)}"
            )
        given = row.pop("benchmark", next(iter(benchmarks), path.stem))
        label = row.pop("label", "")
        benchmark = next(
            (known for known in benchmarks if known.casefold() == given.casefold()), given
        )
        key = run or f"{learner}/{label}/{benchmark}".casefold()
        if key not in results.series:
            unit = "steps" if row.get("step") and "episode" not in row else "episodes"
            settings = outside_settings(learner, BenchmarkSettings(), unit)
            if learner.casefold() in LEARNER_TITLES:
                settings = settings.replace(learner=learner.casefold())
            results.series[key] = Series(settings, {}, label=label, stated_benchmark=benchmark)
        series = results.series[key]
        row = {"split": "test", "episode": 0, "step": 0, **row}
        if (place := (key, seed, row["split"], row["episode"], row["step"])) in seen:
            raise ValueError(f"{path} has two rows for {learner}, seed {seed}, at the same step")
        seen.add(place)
        series.references.setdefault(row["split"], {})
        series.curves.setdefault(seed, []).append(row)
    for series in results.series.values():
        for curve in series.curves.values():
            curve.sort(key=lambda row: (row["step"], row["episode"]))
        short = _stop_short(series, "step") & _stop_short(series, "episode")
        has_a_clock = any(
            row["step"] or row["episode"] for c in series.curves.values() for row in c
        )
        for seed, curve in series.curves.items():
            is_lagging = has_a_clock and seed in short and len(curve) > len(series.references)
            series.states[seed] = UNFINISHED if is_lagging else FINISHED
    return results


def _stop_short(series: Series, unit: str) -> set[int]:
    """The seeds that lack a whole entry. Logs that are written at episodes' ends differ by less."""
    clocks = {seed: [row[unit] for row in curve] for seed, curve in series.curves.items()}
    end = max(own[-1] for own in clocks.values())
    gaps = [b - a for own in clocks.values() for a, b in itertools.pairwise(own) if b > a]
    allowed = max(0.9 * float(np.median(gaps or [0])), 0.01 * end)
    return {seed for seed, own in clocks.items() if not end or end - own[-1] > allowed}


def shipped_results() -> list[str]:
    return sorted(path.name.partition(".")[0] for path in (DATA / "results").glob("*.json.gz"))


def _is_table(source: str | Path) -> bool:
    return Path(source).suffix.casefold() in (".csv", ".tsv", ".txt")


def _read(source: str | Path, benchmarks: list[str]) -> Results:
    path = Path(source)
    if path.is_file():
        return _read_csv(path, benchmarks) if _is_table(path) else _read_export(path)
    results = Results(figures=Store(path).figures())
    for folder in Store(path):
        results.add(read_folder(folder))
    if not results.series and (name := shipped_name(str(source), shipped_results())):
        return _read_export(DATA / "results" / f"{name}.json.gz")
    if not results.series:
        raise ValueError(
            f"there are no runs in {source}; give a folder of runs, an exported file, a CSV file, "
            f"or one of {', '.join(shipped_results())}"
        )
    return results


def _kept_apart(found: Results, known: Results, source: str | Path) -> dict[str, Series]:
    """Runs of edited code are neither pooled nor compared with those of the code before."""
    changed = {
        series.benchmark
        for series in found.series.values()
        if series.fingerprints[0]
        for other in known.series.values()
        if series.benchmark == other.benchmark
        and fingerprints.changes(other.fingerprints[0], series.fingerprints[0])
    }
    kept = {}
    for key, series in found.series.items():
        twin = known.series.get(key)
        if series.benchmark in changed:
            series.version = f" [as in {source}]"
        elif twin and fingerprints.changes(twin.fingerprints[1], series.fingerprints[1]):
            series.label = f"{title(series.settings.learner)} [as in {source}]"
        else:
            kept[key] = series
            continue
        kept[f"{source}/{key}"] = series
    return kept


def read_results(sources: Iterable[str | Path], compare: Iterable[str | Path] = ()) -> Results:
    """Runs from folders, exported files, CSV files and shipped names.

    Of `compare`, only the series on the benchmarks of `sources` are taken.
    """
    results = Results()
    for source in sorted(sources, key=_is_table):
        found = _read(source, list(results.by_benchmark()))
        for name, figure in found.figures.items():
            while results.figures.setdefault(name, figure)["panels"] != figure["panels"]:
                name += "+"
        for key, series in _kept_apart(found, results, source).items():
            known = results.series.get(key)
            if (
                known
                and Path(source).is_file()
                and _is_monitor(Path(source))
                and known.curves.keys() & series.curves.keys()
            ):
                raise ValueError(
                    f"{source} has the same label and seed as another monitor file; "
                    "rename its folder"
                )
            results.add(series, key)
    benchmarks = list(results.by_benchmark())
    for source in compare:
        other = _read(source, benchmarks)
        _kept_apart(other, results, source)
        other.name_series()
        for key, series in other.series.items():
            if series.benchmark in benchmarks:
                # Under a key of its own: the user's seeds are never pooled with these.
                series.label = f"{series.label} [{Path(source).stem}]"
                series.compared = True
                results.add(series, f"{source}/{key}")
    results.name_series()
    return results
