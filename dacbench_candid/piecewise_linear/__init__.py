"""Piecewise Linear (Bordne et al., 2024): a weighted sum of all dimensions tracks one curve."""

from dacbench_candid.piecewise_linear.benchmark import PiecewiseLinearBenchmark
from dacbench_candid.piecewise_linear.env import PiecewiseLinearEnv
from dacbench_candid.piecewise_linear.instances import PiecewiseLinearInstance, generate_instances

__all__ = [
    "PiecewiseLinearBenchmark",
    "PiecewiseLinearEnv",
    "PiecewiseLinearInstance",
    "generate_instances",
]
