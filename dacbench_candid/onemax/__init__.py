"""Controlling the four parameters of the (1+(λ,λ)) GA on OneMax."""

from dacbench_candid.onemax.benchmark import OneMaxGABenchmark
from dacbench_candid.onemax.dynamics import Parameters
from dacbench_candid.onemax.env import OneMaxGAEnv, OneMaxGAInstance

__all__ = ["OneMaxGABenchmark", "OneMaxGAEnv", "OneMaxGAInstance", "Parameters"]
