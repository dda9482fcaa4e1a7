"""Study files: learners × benchmark settings × seeds, in TOML."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt, StrictInt

from baselines.formats.files import DATA, safe_name, shipped_name
from baselines.formats.versions import STUDY
from baselines.methods.settings import Request, method_on, settings_for
from baselines.runs.planning import Job
from baselines.settings.base import Settings
from baselines.settings.config import BenchmarkSettings, RunSettings
from baselines.settings.errors import explain, unknown
from baselines.settings.presets import PRESETS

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
    """One a benchmark setting."""
    seeds: Sequence[int]
    source: str = ""
    """Tells two files of one name apart."""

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
    settle: Callable[[Request], RunSettings] = Request.settings,
) -> Study:
    """A study from a file or by its shipped name. `seeds` and `overrides` win over the file.

    `settle` gives the settings of each cell; a folder's runs keep those that they were begun with.
    """
    path = Path(source)
    if not path.is_file():
        if not (name := shipped_name(str(source), shipped_studies())):
            raise ValueError(unknown("study", str(source), shipped_studies()) + ", or a TOML file")
        path = DATA / "studies" / f"{name}.toml"
    content = STUDY.read(path)
    try:
        file = _StudyFile.model_validate(content if seeds is None else {**content, "seeds": seeds})
        return _expand(
            file, path, {k: v for k, v in (overrides or {}).items() if v is not None}, settle
        )
    except ValueError as error:
        raise ValueError(f"{path}: {explain(error)}") from None


def _expand(
    file: _StudyFile,
    path: Path,
    overrides: dict[str, Any],
    settle: Callable[[Request], RunSettings],
) -> Study:
    seeds = range(file.seeds) if isinstance(file.seeds, int) else file.seeds
    entries = [{"name": e} if isinstance(e, str) else dict(e) for e in file.benchmarks]
    grids = [_grid(entry) for entry in entries]
    count = len(seeds) * len(file.learners) * sum(math.prod(map(len, g.values())) for g in grids)
    if not 0 < count <= MAX_RUNS:
        raise ValueError(f"the study has {count:,} runs; 1 to {MAX_RUNS:,} are allowed")
    shared = _merge(
        file.model_dump(include={"episodes", "steps"}, exclude_none=True), file.settings
    )
    panels = []
    names = [e if isinstance(e, str) else e.get("name") for e in file.learners]
    named: list[Any] = [name for name in names if isinstance(name, str)]
    for entry, grid in zip(entries, grids, strict=True):
        gpu_only: Any = entry.pop("gpu_only", [])
        local: Any = entry.pop("settings", {})
        if not isinstance(local, dict):
            raise ValueError(f"settings is {local!r}; it must be a table, as {{steps = 5000}}")
        if not isinstance(gpu_only, list) or any(name not in names for name in gpu_only):
            raise ValueError(f"gpu_only is {gpu_only!r}; it must list some of the learners {names}")
        for values in itertools.product(*grid.values()):
            given = {**entry, **dict(zip(grid, values, strict=True))}
            for key in {"instances", "test_instances", "space"} & given.keys():
                given[key] = _beside(path, given[key])
            benchmark = BenchmarkSettings.model_validate(given)
            cells = []
            methods = [method_on(name, benchmark) for name in named]
            for learner in file.learners:
                own = {"name": learner} if isinstance(learner, str) else dict(learner)
                if not isinstance(own.get("name"), str):
                    raise ValueError(f"the learner {learner} needs a name, such as name = 'saql'")
                name = own.pop("name")
                label = own.pop("label", None)
                preset = str(own.pop("preset", file.preset))
                base = shipped_name(preset, PRESETS, path.parent) or path.parent / preset
                method = method_on(name, benchmark)
                layers = (shared, local, overrides)
                for_all = [settings_for(method, layer, methods) for layer in layers]
                merged = _merge(*for_all[:2], own, for_all[2])
                settings = settle(
                    Request(method, benchmark, base, merged, _merge(shared, local, own, overrides))
                )
                cells.append(Cell(label and str(label), settings, name in gpu_only))
            panels.append(cells)
    place = "shipped" if path.is_relative_to(DATA) else str(path.resolve())
    source = hashlib.sha256(os.fsencode(place)).hexdigest()[:8]
    return Study(safe_name(path.stem), file.title, file.columns, panels, seeds, source)


def _beside(study: Path, given: Any) -> Any:
    """A file's path, or several by name."""
    if isinstance(given, dict):
        return {name: study.parent / str(file) for name, file in given.items()}
    return study.parent / str(given)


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
    """Each setting once, with the seeds of all studies; and the settings that are skipped."""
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
