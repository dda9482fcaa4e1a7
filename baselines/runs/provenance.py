"""The guard that keeps a folder's runs apart from those of changed code, programs or instances."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from baselines.formats import fingerprints
from baselines.formats.fingerprints import Fingerprint
from baselines.methods.base import Method
from baselines.problems.problem import Problem
from baselines.runs import old_folders, probes, records
from baselines.runs.probes import Probe
from baselines.runs.records import Record
from baselines.runs.store import SettingFolder, Store
from baselines.settings.config import BenchmarkSettings, RunSettings

_BENCHMARK = "benchmark_fingerprint"
_METHOD = "method_fingerprint"


@dataclass
class _Watched:
    """A benchmark or a method, as this command has found it."""

    fingerprint: Fingerprint
    digest_code: Callable[[], Fingerprint]
    probes: list[Probe] = field(default_factory=list)
    folders: list[SettingFolder] = field(default_factory=list)
    """Those whose record `write` brings up to date."""
    accepted_changes: list[str] = field(default_factory=list)

    def of_benchmark(self) -> dict[str, Any]:
        """Return a benchmark's part of a folder's record."""
        content: dict[str, Any] = {_BENCHMARK: self.fingerprint, "probes": self.probes}
        if self.accepted_changes:
            content["accepted_changes"] = self.accepted_changes
        return content


@dataclass
class Provenance:
    """Compares today's code with a folder's record. It writes only when told to."""

    store: Store
    accept_changes: bool = False
    _benchmarks: dict[str, _Watched] = field(default_factory=dict)
    _methods: dict[str, _Watched] = field(default_factory=dict)
    _has_written: bool = False

    @cached_property
    def _stored(self) -> dict[str, list[SettingFolder]]:
        """The folders that were there at the start, with the trials of `tune`, by benchmark."""
        found: dict[str, list[SettingFolder]] = {}
        for folder in (*self.store, *Store(self.store.root / "search")):
            if folder.is_described():
                found.setdefault(_key(folder.settings().benchmark), []).append(folder)
        return found

    def check_benchmark(
        self, benchmark: BenchmarkSettings, problem: Problem, max_steps: int = 1_000_000
    ) -> None:
        """Raise ValueError if the benchmark differs from that of any run in the folder.

        All of them count, since a report compares a new run with each.
        """
        if _key(benchmark) in self._benchmarks:
            return
        folders = self._stored.get(_key(benchmark), [])
        # Where nothing has been stored, as after a typo, there is nothing to mix up.
        used = [folder for folder in folders if folder.holds_work()]
        stored = [Record.read(folder.description()) for folder in used]
        code = records.users_code(benchmark, problem)
        digest_code = partial(fingerprints.of_code, code, records.BENCHMARK_CODE)
        before = digest_code() | records.data_fingerprint(benchmark, problem)
        known = next((list(record.probes) for record in stored if record.probes), [])
        causes = probes.replay(problem, known)
        accepted = [*(each for record in stored for each in record.accepted_changes), *causes[:1]]
        now = before
        if records.is_users(benchmark):
            if causes or not known:
                known = probes.record(problem, max_steps)
            after = digest_code() | records.data_fingerprint(benchmark, problem)
            now = fingerprints.without_outputs(before, after)
        for record in stored:
            causes += _changed(record.benchmark_fingerprint, now)
        if not self.accept_changes:
            causes = causes or old_folders.differences(used, benchmark, problem)
            self._refuse(benchmark.label, causes)
        for record in stored:
            now = self._reconciled(record.benchmark_fingerprint, now)
        self._benchmarks[_key(benchmark)] = _Watched(
            now, digest_code, known, list(folders), list(dict.fromkeys(accepted))
        )

    def check_method(self, settings: RunSettings, method: Method) -> None:
        """Raise ValueError if the folder holds this setting from other code of the method."""
        watched = self._method(method)
        folder = self.store.folder(settings)
        if not folder.is_described():
            return
        if folder.holds_work():
            stored = Record.read(folder.description()).method_fingerprint
            if not self.accept_changes:
                self._refuse(method.name, _changed(stored, watched.fingerprint))
            watched.fingerprint = self._reconciled(stored, watched.fingerprint)
        watched.folders.append(folder)

    def _method(self, method: Method) -> _Watched:
        key = f"{method.name} {id(type(method))}"
        if key not in self._methods:
            self._methods[key] = _Watched(method.fingerprint(), method.fingerprint)
        return self._methods[key]

    def _refuse(self, subject: str, causes: list[str]) -> None:
        if causes:
            fingerprints.refuse(
                self.store.root, [f"{subject}: {each}" for each in dict.fromkeys(causes)]
            )

    def _reconciled(self, stored: Mapping[str, str], now: Fingerprint) -> Fingerprint:
        return fingerprints.reconciled(stored, now, self.store.root, accept_changes=True)

    def benchmark_fingerprint(self, benchmark: BenchmarkSettings) -> Fingerprint:
        return self._benchmarks[_key(benchmark)].fingerprint

    def adopt(
        self, folder: SettingFolder, benchmark: BenchmarkSettings, method: Method | None = None
    ) -> dict[str, Any]:
        """Return the record for a new folder's description, once its benchmark is checked."""
        watched = self._benchmarks[_key(benchmark)]
        watched.folders.append(folder)
        content = watched.of_benchmark()
        if method:
            self._method(method).folders.append(folder)
            content[_METHOD] = self._method(method).fingerprint
        return content

    def write(self) -> None:
        """Store the record as it is now, with any changes that were accepted."""
        self._has_written = True
        for watched in self._benchmarks.values():
            for folder in watched.folders:
                folder.amend(watched.of_benchmark())
        for watched in self._methods.values():
            for folder in watched.folders:
                folder.amend({_METHOD: watched.fingerprint})

    def write_after_runs(self) -> None:
        """Stop watching the values that the runs have changed in this process, such as a cache."""
        if not self._has_written:
            return
        for watched in (*self._benchmarks.values(), *self._methods.values()):
            watched.fingerprint |= fingerprints.without_outputs(
                watched.fingerprint, watched.digest_code()
            )
        with contextlib.suppress(OSError):  # The runs may have ended on a full disk.
            self.write()


def _key(benchmark: BenchmarkSettings) -> str:
    return json.dumps(benchmark.identity(), sort_keys=True)


def _changed(stored: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [f"{name} has changed" for name in fingerprints.changes(stored, now)]
