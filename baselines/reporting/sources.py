"""Reading results: run folders, exported files, and other people's curves as CSV."""

from __future__ import annotations

import difflib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from baselines.formats.files import DATA, shipped_name
from baselines.formats.versions import EXPORT
from baselines.reporting.monitor_logs import files_of_run, is_monitor, monitor_rows
from baselines.reporting.results import (
    FINISHED,
    LEARNER_TITLES,
    SPLITS,
    UNFINISHED,
    Results,
    Series,
    oracle_returns,
    outside_settings,
    title,
)
from baselines.runs.records import Record
from baselines.runs.store import SettingFolder, Store
from baselines.settings.config import BenchmarkSettings, RunSettings
from dacbench_candid.instance_files import (
    Column,
    Schema,
    parse_number,
    parse_whole_number,
    read_instances,
)

Source = str | Path | Series
_EDITED_METHOD = "/edited"


def read_folder(folder: SettingFolder) -> Series:
    description = folder.description()
    series = Series(RunSettings.model_validate(description["settings"]), description["references"])
    series.stated_rung = description.get("rung")
    series.cost = description.get("cost")
    series.record = Record.read(description)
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
        series.record = Record.read(entry)
        series.version = entry.get("version", "")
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
    """Read a split's name, or a test set's own name unless that looks like a slip."""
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


def _read_csv(path: Path, benchmarks: list[str]) -> Results:
    """Rows without a benchmark belong to the one that the other sources are about."""
    results = Results()
    seen = set()
    for row in monitor_rows(path) if is_monitor(path) else _csv_rows(path):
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


def _is_table(source: Source) -> bool:
    return not isinstance(source, Series) and Path(source).suffix.casefold() in (
        ".csv",
        ".tsv",
        ".txt",
    )


def _read(source: Source, benchmarks: list[str]) -> Results:
    if isinstance(source, Series):
        return Results({source.settings.id: source.with_seeds(source.states)})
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


def _kept_apart(found: Results, known: Results, source: str) -> dict[str, Series]:
    """Key the series so that runs of edited code are not pooled with those of the code before.

    Runs on an edited benchmark are not compared with them either.
    """
    for group in found.by_benchmark().values():
        version = _version_of_benchmark(group, known, source)
        for series in group:
            series.version += version
    kept = {}
    for own_key, series in found.series.items():
        key = own_key if own_key.endswith(series.version) else own_key + series.version
        twins = {k: s for k, s in known.series.items() if k.partition(_EDITED_METHOD)[0] == key}
        alike = [k for k, twin in twins.items() if not twin.record.has_other_method(series.record)]
        if twins and not alike:
            suffix = _suffix(source, len(twins))
            series.label = title(series.settings.learner) + suffix
            key += _EDITED_METHOD + suffix
        kept[alike[0] if alike else key] = series
    return kept


def _version_of_benchmark(group: Sequence[Series], known: Results, source: str) -> str:
    """Return the suffix of a known version of the benchmark that is alike, or a new one."""
    label = group[0].benchmark
    versions = defaultdict(list)
    for other in known.series.values():
        if label in (other.benchmark, other.benchmark.removesuffix(other.version)):
            versions[other.benchmark.removeprefix(label)].append(other)
    for version, others in versions.items():
        if not any(a.record.has_other_benchmark(b.record) for a in others for b in group):
            return version
    return _suffix(source, len(versions)) if versions else ""


def _suffix(source: str, earlier: int) -> str:
    return f" [as in {source}]" if source else f" [version {earlier + 1}]"


def _add_layout(results: Results, name: str, layout: dict[str, Any]) -> None:
    """Put all runs of one study into one figure, also if they were made task by task."""
    for known_name, known in results.figures.items():
        has_its_title = layout.get("title") and layout["title"] == known.get("title")
        has_its_panels = known_name.rstrip("+") == name and _titles(known) == _titles(layout)
        if has_its_title or has_its_panels:
            known["panels"] = _joined(known["panels"], layout["panels"])
            return
    while name in results.figures:
        name += "+"
    results.figures[name] = layout


def _titles(layout: dict[str, Any]) -> list[str]:
    return [panel["benchmark"] for panel in layout["panels"]]


def _joined(known: list[dict[str, Any]], new: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join the panels of two layouts, in the order of the one that has more."""
    joined, others = sorted((known, new), key=len, reverse=True)
    unmatched = list(joined)
    for other in others:
        panel = next((each for each in unmatched if each["benchmark"] == other["benchmark"]), None)
        if panel is None:
            joined.append(other)
            continue
        unmatched.remove(panel)
        ids = {entry["id"] for entry in panel["series"]}
        panel["series"] += [entry for entry in other["series"] if entry["id"] not in ids]
    return joined


def _one_file_a_run(sources: Iterable[Source]) -> list[Source]:
    """Keep one monitor file of each run, since reading it reads the others too."""
    kept: dict[Any, Source] = {}
    for place, source in enumerate(sources):
        if not isinstance(source, Series) and is_monitor(Path(source)):
            kept.setdefault(files_of_run(Path(source))[0], source)
        else:
            kept[place] = source
    return list(kept.values())


def read_results(sources: Iterable[Source], compare: Iterable[str | Path] = ()) -> Results:
    """Read runs from folders, exported files, CSV files, shipped names and series in memory.

    Of `compare`, only the series on the benchmarks of `sources` are taken.
    """
    results = Results()
    for source in sorted(_one_file_a_run(sources), key=_is_table):
        found = _read(source, list(results.by_benchmark()))
        origin = "" if isinstance(source, Series) else str(source)
        for name in sorted(found.figures):
            _add_layout(results, name, found.figures[name])
        for key, series in _kept_apart(found, results, origin).items():
            series.source = origin
            known = results.series.get(key)
            if known and known.curves.keys() & series.curves.keys() and is_monitor(Path(origin)):
                raise ValueError(
                    f"{source} has the same label and seed as another monitor file; "
                    "rename its folder"
                )
            results.add(series, key)
    benchmarks = list(results.by_benchmark())
    for source in compare:
        other = _read(source, benchmarks)
        _kept_apart(other, results, str(source))
        other.name_series()
        for key, series in other.series.items():
            if series.benchmark in benchmarks:
                # Under a key of its own: the user's seeds are never pooled with these.
                series.label = f"{series.label} [{Path(source).stem}]"
                series.compared = True
                results.add(series, f"{source}/{key}")
    _lend_references(results)
    results.name_series()
    return results


def _lend_references(results: Results) -> None:
    """Give series from CSV files the oracles' returns that runs on their benchmark have."""
    for group in results.by_benchmark().values():
        for series in group:
            if series.stated_benchmark:
                series.references = {
                    split: oracle_returns(group, split) for split in series.references
                }
