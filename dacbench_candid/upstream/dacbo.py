"""DACBench's DACBO benchmark, loaded on first use.

DACBench imports it wherever SMAC3 is installed. That fails without omegaconf or torch, and
otherwise takes seconds and switches on everyone's INFO logs. So the start-up hook hides SMAC3.
"""

from __future__ import annotations

import importlib
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dacbench.benchmarks
import dacbench.envs
import gymnasium

_HOMES = {
    "DACBOEnv": "dacbench.envs.dacbo",
    "DACBOBenchmark": "dacbench.benchmarks.dacbo_benchmark",
}


def _load(module: str, name: str) -> Any:
    if not _HOMES.get(name, "").startswith(module):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    root = logging.getLogger()
    level = root.level
    handlers = root.handlers[:]
    try:
        return getattr(importlib.import_module(_HOMES[name]), name)
    finally:
        root.setLevel(level)
        root.handlers[:] = handlers


def _make_env(**config: Any) -> gymnasium.Env:
    benchmark = dacbench.benchmarks.DACBOBenchmark()
    benchmark.config.update(config)
    return benchmark.get_environment()


def _reference_file(config: Any) -> Path:
    """Return where SMAC3's own results are kept. The reward needs them, and they take minutes."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "dacbench-candid" / f"dacbo-{config['n_trials']}-trials.parquet"


class QuietDACBO(gymnasium.Wrapper):
    """DACBO without its side effects, and with a fresh optimiser in every episode.

    Each reset makes SMAC3 switch on everyone's INFO logs, and write into the working folder.
    A second episode on one instance would go on with the first one's optimiser.
    """

    def __init__(self, benchmark: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="candid-dacbo-")
        if "instance_set" not in benchmark.config:
            benchmark.read_instance_set()  # The file may set `n_trials`.
        benchmark.config.setdefault("reference_performance_fn", _reference_file(benchmark.config))
        with self._contained():
            super().__init__(benchmark.get_environment())

    @contextmanager
    def _contained(self) -> Iterator[None]:
        from unittest import mock

        from dacbench.envs.dacboenv.utils import carps_optimizer
        from smac.scenario import Scenario

        def scenario(*arguments: Any, **settings: Any) -> Any:
            return Scenario(*arguments, **{**settings, "output_directory": Path(self._folder.name)})

        with (
            mock.patch("smac.facade.abstract_facade.setup_logging"),
            mock.patch.object(carps_optimizer, "Scenario", scenario),
        ):
            yield

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        core: Any = self.unwrapped
        core._env.current_task_id = ""  # No task has this id, so the optimiser is built anew.
        with self._contained():
            return self.env.reset(seed=seed, options=options)

    def close(self) -> None:
        super().close()
        self._folder.cleanup()


def load_on_first_use() -> None:
    if not all(map(find_spec, ("smac", "omegaconf", "torch"))):
        return
    for module, name in ((dacbench.envs, "DACBOEnv"), (dacbench.benchmarks, "DACBOBenchmark")):
        if name not in module.__all__:
            module.__all__.append(name)
            vars(module)["__getattr__"] = partial(_load, module.__name__)
    if "DACBO-v0" not in gymnasium.registry:
        gymnasium.register("DACBO-v0", entry_point=_make_env)
