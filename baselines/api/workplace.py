"""What `train`, `run_study` and `tune` set up alike: a folder, resources, a planner, a monitor."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from baselines.runs.monitor import Monitor
from baselines.runs.planning import Planner
from baselines.runs.provenance import Provenance
from baselines.runs.running import Resources
from baselines.runs.store import Store
from baselines.settings.config import BenchmarkSettings

_RESOURCES = ("workers", "device", "scheduler", "checkpoint_seconds", "time_limit")


@dataclass(frozen=True)
class Workplace:
    store: Store
    is_lasting: bool
    """False for a temporary folder."""
    resources: Resources
    planner: Planner
    monitor: Monitor
    provenance: Provenance
    dry_run: bool

    def check_preview(self, benchmark: BenchmarkSettings) -> None:
        """A dry run plays a few episodes, to check the benchmark and to time it."""
        if self.dry_run and benchmark.key in ("dacbo", "dacbov0"):
            raise ValueError("DACBO has no dry run: making its env already runs whole searches")


@contextmanager
def open_workplace(arguments: Mapping[str, Any], source: Any = None) -> Iterator[Workplace]:
    """From a verb's own arguments, by their names. `source` is a live env, or what makes one."""
    out = arguments["out"]
    given = {name: arguments[name] for name in _RESOURCES}
    resources = Resources(**given, isolated=arguments["monitor"] is not None)
    if out is None:
        if resources.scheduler and not arguments["dry_run"]:
            raise ValueError(
                "a cluster hands in its results through a shared folder; give `out` too"
            )
        resources = replace(resources, checkpoint_seconds=math.inf)
    monitor = arguments["monitor"] or Monitor(arguments["callback"])
    with ExitStack() as stack:
        store = Store(out or stack.enter_context(tempfile.TemporaryDirectory(prefix="candid-")))
        lasting = out is not None
        planner = Planner(resources.device, source, here=not resources.scheduler, lasting=lasting)
        known = Provenance(store, arguments["accept_changes"])
        with planner:
            yield Workplace(
                store, lasting, resources, planner, monitor, known, arguments["dry_run"]
            )
