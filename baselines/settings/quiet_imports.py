"""DACBench and our benchmarks, imported without DACBench's warnings."""

import warnings

with warnings.catch_warnings():
    # DACBench warns about each absent extra, and about its own spaces' precision.
    warnings.simplefilter("ignore", UserWarning)
    # First, so that its hook is in place when DACBench is imported.
    from dacbench_candid import Formula, registry

import dacbench.benchmarks
from dacbench.abstract_agent import AbstractDACBenchAgent

name_key = registry.name_key

__all__ = ["AbstractDACBenchAgent", "Formula", "dacbench", "name_key", "registry"]
