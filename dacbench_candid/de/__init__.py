"""Differential evolution: a benchmark, and an optimiser with a trained controller."""

from dacbench_candid.de.benchmark import DEBenchmark, DEEnv
from dacbench_candid.de.minimising import minimise

__all__ = ["DEBenchmark", "DEEnv", "minimise"]
