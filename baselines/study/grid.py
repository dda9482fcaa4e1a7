"""Study files: learners × benchmark settings × seeds, in TOML."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt, StrictInt

from baselines.formats.files import DATA, safe_name, shipped_name
from baselines.formats.versions import STUDY
from baselines.methods.registry import find_method
from baselines.methods.settings import Request, method_on, settings_for
from baselines.runs.planning import Job
from baselines.settings.base import Settings
from baselines.settings.config import BenchmarkSettings, RunSettings
from baselines.settings.errors import explain, unknown
from baselines.settings.presets import PRESETS
from dacbench_candid.upstream.files import find_file

MAX_RUNS = 100_000


class _StudyFile(Settings):
    title: str = ""
    learners: list[str | dict[str, Any]] = Field(min_length=1)
    benchmarks: list[str | dict[str, Any]] = Field(default=["piecewise-linear"], min_length=1)
    seeds: StrictInt | list[NonNegativeInt] = 1
    preset: str = "paper"
    episodes: PositiveInt | None = None
    steps: PositiveInt | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012
    columns: PositiveInt = 3


@dataclass(frozen=True)
class Cell:
    """One learner on one benchmark setting."""

    label: str | None
    settings: RunSettings
    gpu_only: bool


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    columns: int
    panels: list[list[Cell]]
    """The cells of each benchmark setting."""
    seeds: Sequence[int]
    source: str = ""
    """A hash that tells two files of one name, or two selections from one file, apart."""

    def figure(self) -> dict[str, Any]:
        """The layout, as reports read it."""
        panels = [
            {
                "benchmark": cells[0].settings.benchmark.label,
                "series": [
                    {"id": cell.settings.id, "learner": cell.settings.learner, "label": cell.label}
                    for cell in cells
                ],
            }
            for cells in self.panels
        ]
        return {
            "title": self.title,
            "columns": self.columns,
            "panels": panels,
            "source": self.source,
        }


def shipped_studies() -> list[str]:
    return sorted(path.stem for path in (DATA / "studies").glob("*.toml"))


def read_study(
    source: str | Path,
    seeds: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    resolve: Callable[[Request], RunSettings] = Request.settings,
    learners: str | type | Sequence[str | type] = (),
    tasks: str | Sequence[str] = (),
) -> Study:
    """Read a study from a file or by its shipped name. The arguments win over the file.

    Args:
        resolve: Gives the settings of each cell; a folder's runs keep those they were begun with.
        learners: Methods to run in place of the study's.
        tasks: The only tasks to run. A benchmark without a `task` goes by its name.
    """
    path = Path(source)
    if not path.is_file():
        if not (name := shipped_name(str(source), shipped_studies())):
            raise ValueError(unknown("study", str(source), shipped_studies()) + ", or a TOML file")
        path = DATA / "studies" / f"{name}.toml"
    content = STUDY.read(path)
    listed = [learners] if isinstance(learners, str | type) else learners
    names = [each if isinstance(each, str) else find_method(each).name for each in listed]
    tasks = [tasks] if isinstance(tasks, str) else tasks
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    place = "shipped" if path.is_relative_to(DATA) else str(path.resolve())
    try:
        file = _StudyFile.model_validate(content if seeds is None else {**content, "seeds": seeds})
        entries = _only(tasks, [_Entry.read(entry, file) for entry in file.benchmarks])
        chosen = range(file.seeds) if isinstance(file.seeds, int) else file.seeds
        count = len(chosen) * sum(len(names or each.learners) * each.size for each in entries)
        if not 0 < count <= MAX_RUNS:
            raise ValueError(f"the study has {count:,} runs; 1 to {MAX_RUNS:,} are allowed")
        panels = [
            _cells(file, path, entry, benchmark, names, given, resolve)
            for entry in entries
            for benchmark in entry.benchmarks(path)
        ]
    except ValueError as error:
        # A shipped study's path would only hide a mistake in the arguments.
        raise ValueError(f"{path.stem if place == 'shipped' else path}: {explain(error)}") from None
    digest = hashlib.sha256(os.fsencode(" ".join([place, *names, *tasks]))).hexdigest()[:8]
    return Study(safe_name(path.stem), file.title, file.columns, panels, chosen, digest)


@dataclass(frozen=True)
class _Entry:
    """One of a study file's `benchmarks`."""

    task: str
    fixed: dict[str, Any]
    grid: dict[str, list[Any]]
    settings: dict[str, Any]
    learners: list[dict[str, Any]]
    """The study's, and those that this benchmark has `also`."""
    gpu_only: list[str]

    @classmethod
    def read(cls, entry: str | dict[str, Any], file: _StudyFile) -> _Entry:
        fixed: dict[str, Any] = {"name": entry} if isinstance(entry, str) else dict(entry)
        task = fixed.pop("task", str(fixed.get("name", "piecewise-linear")))
        if not isinstance(task, str):
            raise ValueError(f"task is {task!r}; it must be a name")
        settings = fixed.pop("settings", {})
        if not isinstance(settings, dict):
            raise ValueError(f"settings is {settings!r}; it must be a table, as {{steps = 5000}}")
        also = fixed.pop("also", [])
        if not isinstance(also, list):
            raise ValueError(f"also is {also!r}; it must list learners")
        learners = list(map(_learner, [*file.learners, *also]))
        names = [learner["name"] for learner in learners]
        gpu_only = fixed.pop("gpu_only", [])
        if not isinstance(gpu_only, list) or any(name not in names for name in gpu_only):
            raise ValueError(f"gpu_only is {gpu_only!r}; it must list some of the learners {names}")
        grid = _grid(fixed)
        return cls(task, fixed, grid, settings, learners, gpu_only)

    @property
    def size(self) -> int:
        return math.prod(map(len, self.grid.values()))

    def benchmarks(self, path: Path) -> Iterator[BenchmarkSettings]:
        for values in itertools.product(*self.grid.values()):
            given = {**self.fixed, **dict(zip(self.grid, values, strict=True))}
            for key in {"instances", "test_instances", "space"} & given.keys():
                given[key] = _beside(path, str(given.get("name")), given[key])
            yield BenchmarkSettings.model_validate(given)


def _learner(given: Any) -> dict[str, Any]:
    learner = {"name": given} if isinstance(given, str) else given
    if not (isinstance(learner, dict) and isinstance(learner.get("name"), str)):
        raise ValueError(f"the learner {given} needs a name, such as name = 'saql'")
    return learner


def _only(tasks: Sequence[str], entries: list[_Entry]) -> list[_Entry]:
    def key(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    for task in tasks:
        if key(task) not in (key(entry.task) for entry in entries):
            raise ValueError(unknown("task", task, [entry.task for entry in entries]))
    return [entry for entry in entries if not tasks or key(entry.task) in map(key, tasks)]


def _cells(
    file: _StudyFile,
    path: Path,
    entry: _Entry,
    benchmark: BenchmarkSettings,
    instead: Sequence[str],
    overrides: dict[str, Any],
    resolve: Callable[[Request], RunSettings],
) -> list[Cell]:
    lengths = file.model_dump(include={"episodes", "steps"}, exclude_none=True)
    shared = _merge(lengths, file.settings)
    learners = list(map(_learner, instead)) or entry.learners
    # The study's own methods say whom its settings were meant for, also when others run.
    methods = [method_on(each["name"], benchmark) for each in (*entry.learners, *learners)]
    cells = []
    for learner in learners:
        own = dict(learner)
        name = own.pop("name")
        label = own.pop("label", None)
        preset = str(own.pop("preset", file.preset))
        base = shipped_name(preset, PRESETS, path.parent) or path.parent / preset
        method = method_on(name, benchmark)
        layers = (shared, entry.settings, overrides)
        for_all = [settings_for(method, layer, methods) for layer in layers]
        merged = _merge(*for_all[:2], own, for_all[2])
        everything = _merge(shared, entry.settings, own, overrides)
        settings = resolve(Request(method, benchmark, base, merged, everything))
        cells.append(Cell(label and str(label), settings, name in entry.gpu_only))
    return cells


def _beside(study: Path, benchmark: str, given: Any) -> Any:
    """Return a file's path, or several by name. DACBench's own files need only their name."""
    if isinstance(given, dict):
        return {name: study.parent / str(file) for name, file in given.items()}
    beside = study.parent / str(given)
    own = Path(find_file(benchmark, str(given)))
    return own if own.is_absolute() and not beside.exists() else beside


def _grid(entry: dict[str, Any]) -> dict[str, list[Any]]:
    grid = entry.pop("grid", {})
    if not (isinstance(grid, dict) and all(isinstance(v, list) and v for v in grid.values())):
        raise ValueError(f"grid is {grid!r}; it must hold lists, as in grid = {{dim = [2, 5]}}")
    return grid


def _merge(*layers: dict[str, Any]) -> dict[str, Any]:
    """Later layers win; a run length in either unit replaces one in the other."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for unit, other in (("episodes", "steps"), ("steps", "episodes")):
            if unit in layer:
                merged.pop(other, None)
        merged.update(layer)
    return merged


def wanted_runs(
    studies: Sequence[Study], include_slow: bool
) -> tuple[list[tuple[RunSettings, list[int]]], list[RunSettings]]:
    """Return each setting once, with the seeds of all studies, and the skipped settings."""
    wanted: dict[str, tuple[RunSettings, list[int]]] = {}
    skipped = {}
    for study in studies:
        for cell in itertools.chain(*study.panels):
            if cell.gpu_only and not include_slow:
                skipped[cell.settings.id] = cell.settings
            else:
                wanted.setdefault(cell.settings.id, (cell.settings, []))[1].extend(study.seeds)
    return list(wanted.values()), [s for key, s in skipped.items() if key not in wanted]


def take_shard(jobs: Sequence[Job], shard: str) -> list[Job]:
    """Share i of n. It depends on the study alone, so the shares cover each run once.

    Shares n and 0 are the same, so that arrays may count from 0 or from 1.
    """
    match = re.fullmatch(r"(\d+)/(\d+)", shard.strip())
    if not match or int(match[2]) < max(1, int(match[1])):
        raise ValueError(f"the shard is {shard!r}; it must be i/n, with i from 1 to n")
    index = int(match[1])
    count = int(match[2])
    numbers = itertools.count(1)
    shares = [
        replace(job, seeds=tuple(s for s in job.seeds if next(numbers) % count == index % count))
        for job in jobs
    ]
    return [job for job in shares if job.seeds]
