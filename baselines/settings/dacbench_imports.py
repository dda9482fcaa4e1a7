"""DACBench, imported after our package, whose hook must be in place by then."""

from dacbench_candid import Formula, registry

# isort: split
import dacbench.benchmarks
from dacbench.abstract_agent import AbstractDACBenchAgent

name_key = registry.name_key

__all__ = ["AbstractDACBenchAgent", "Formula", "dacbench", "name_key", "registry"]
