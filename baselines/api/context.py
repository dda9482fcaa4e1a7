"""What `train`, `run_study` and `tune` set up alike: a folder, resources, a planner, a monitor."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium

from baselines.problems.making import name_of, stored_name
from baselines.problems.problem import EnvSource, Problem
from baselines.runs.monitor import Callback, Monitor
from baselines.runs.planning import Planner
from baselines.runs.provenance import Provenance
from baselines.runs.running import Resources
from baselines.runs.store import Store
from baselines.settings.config import LIVE, BenchmarkSettings, as_benchmark
from dacbench_candid.algorithm.env import AlgorithmEnv

Benchmark = str | Mapping[str, Any] | EnvSource


@dataclass(frozen=True)
class RunContext:
    store: Store
    resources: Resources
    planner: Planner
    monitor: Monitor
    provenance: Provenance
    dry_run: bool

    def check_preview(self, benchmark: BenchmarkSettings) -> None:
        """Refuse a dry run that would be no preview. It plays a few episodes, to time them."""
        if self.dry_run and benchmark.key in ("dacbo", "dacbov0"):
            raise ValueError("DACBO has no dry run: making its env already runs whole searches")


@contextmanager
def open_context(
    out: str | Path | None,
    resources: Resources,
    *,
    source: Any = None,
    monitor: Monitor | None,
    callback: Callback | None,
    dry_run: bool,
    accept_changes: bool,
) -> Iterator[RunContext]:
    """Open `out`, or a temporary folder. `source` is a live env, or what makes one."""
    resources = replace(resources, isolated=monitor is not None)
    if out is None:
        if resources.scheduler and not dry_run:
            raise ValueError(
                "a cluster hands in its results through a shared folder; give `out` too"
            )
        resources = replace(resources, checkpoint_seconds=math.inf)
    with ExitStack() as stack:
        store = Store(out or stack.enter_context(tempfile.TemporaryDirectory(prefix="candid-")))
        provenance = Provenance(store, accept_changes)
        stack.callback(provenance.write_after_runs)
        planner = Planner(resources.device, source, not resources.scheduler, provenance)
        with planner:
            watching = monitor or Monitor(callback)
            yield RunContext(store, resources, planner, watching, provenance, dry_run)
        if not dry_run:
            provenance.write()


def split_benchmark(benchmark: Benchmark, out: Any) -> tuple[BenchmarkSettings, Any]:
    """Return the benchmark's settings, and the object that was given if they cannot make it."""
    named = benchmark if out is None else stored_name(benchmark)
    if isinstance(named, str | Mapping | BenchmarkSettings):
        # A worker cannot import a class from a notebook, so it gets the class itself.
        is_in_main = isinstance(benchmark, type) and benchmark.__module__ == "__main__"
        return as_benchmark(named), benchmark if is_in_main else None
    with Problem(named, probe=False) as problem:
        core = problem.env.unwrapped
        is_declared = isinstance(core, AlgorithmEnv)
        name = core.config["benchmark_info"]["name"] if is_declared else name_of(core)
    return as_benchmark(LIVE + name), benchmark


def single_env_settings(source: Any) -> dict[str, Any]:
    """Return the settings that a live env implies: it has no copies, whatever a preset likes."""
    return {"n_envs": 1} if isinstance(source, gymnasium.Env) else {}
