"""DACBench's DACBO benchmark, loaded on first use.

DACBench imports it wherever SMAC3 is installed. That fails without omegaconf or torch, and
otherwise takes seconds and switches on everyone's INFO logs. So the start-up hook hides SMAC3.
"""

from __future__ import annotations

import importlib
import logging
from functools import partial
from importlib.util import find_spec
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


def load_on_first_use() -> None:
    if not all(map(find_spec, ("smac", "omegaconf", "torch"))):
        return
    for module, name in ((dacbench.envs, "DACBOEnv"), (dacbench.benchmarks, "DACBOBenchmark")):
        if name not in module.__all__:
            module.__all__.append(name)
            vars(module)["__getattr__"] = partial(_load, module.__name__)
    if "DACBO-v0" not in gymnasium.registry:
        gymnasium.register("DACBO-v0", entry_point=_make_env)
