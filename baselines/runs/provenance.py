"""Whether the runs in a folder were made by the code and on the instances that are there now."""

from __future__ import annotations

import dataclasses
import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from baselines.formats import fingerprints
from baselines.formats.files import file_digest
from baselines.formats.fingerprints import Fingerprint
from baselines.problems.problem import Problem
from baselines.runs.store import SettingFolder, Store
from baselines.settings.config import BenchmarkSettings, RunSettings

BENCHMARK = "benchmark_fingerprint"
METHOD = "method_fingerprint"


@dataclass
class Provenance:
    """It checks first, and writes only when told to."""

    store: Store
    accept_changes: bool = False
    _updates: dict[SettingFolder, dict[str, Fingerprint]] = field(default_factory=dict)
    _checked: set[str] = field(default_factory=set)

    def check_benchmark(self, benchmark: BenchmarkSettings, now: Fingerprint) -> None:
        """Against all runs on it, since a report compares new ones with each of them."""
        if not now or benchmark.model_dump_json() in self._checked:
            return
        self._checked.add(benchmark.model_dump_json())
        for folder in self.store:
            if (
                folder.is_described()
                and folder.settings().benchmark.identity() == benchmark.identity()
            ):
                self._check(folder, BENCHMARK, now)

    def check_method(self, settings: RunSettings, now: Fingerprint) -> None:
        if now and self.store.is_described(settings):
            self._check(self.store.folder(settings), METHOD, now)

    def _check(self, folder: SettingFolder, key: str, now: Fingerprint) -> None:
        stored = folder.description().get(key, {})
        # Where nothing has been stored, as after a typo, there is nothing to mix up.
        known = stored if any(run.holds_work() for run in folder.runs()) else {}
        kept = fingerprints.reconciled(known, now, self.store.root, self.accept_changes)
        if kept != stored:
            self._updates.setdefault(folder, {})[key] = kept

    def check_earlier_digest(self, settings: RunSettings, problem: Problem) -> None:
        """Up to release 0.3.0, a folder held a digest of its instances alone."""
        description = self.store.folder(settings).description()
        if BENCHMARK in description or self.accept_changes:
            return
        if description.get("instances_digest") not in (None, _earlier_digest(problem)):
            fingerprints.refuse(self.store.root, ["the set of instances has changed"])

    def write(self) -> None:
        for folder, update in self._updates.items():
            folder.amend(update)
        self._updates.clear()


def _earlier_digest(problem: Problem) -> str:
    """Of the instances' data, with files by their content. Other objects count by their type."""
    digest = hashlib.sha256()
    for split in problem.splits:
        for part in _data(list(problem.instances(split).values())):
            digest.update(part)
    return digest.hexdigest()[:16]


def _data(value: Any, depth: int = 6) -> Iterator[bytes]:
    is_record = dataclasses.is_dataclass(value)
    if isinstance(value, str | os.PathLike):
        path = getattr(value, "path", value)
        yield file_digest(Path(path)).encode() if os.path.isfile(path) else os.fsencode(value)  # noqa: PTH113
    elif isinstance(value, Real | np.ndarray) and np.asarray(value).dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            yield np.asarray(value, np.float32).tobytes()
    elif depth and (is_record or isinstance(value, list | tuple | Mapping)):
        fields = getattr(value, "__dict__", ()) if is_record else value
        for part in fields.values() if isinstance(fields, Mapping) else fields:
            yield from _data(part, depth - 1)
        yield b";"
    else:
        yield getattr(value, "__qualname__", type(value).__qualname__).encode()
