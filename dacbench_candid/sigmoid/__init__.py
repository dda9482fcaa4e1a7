"""Sigmoid (Biedenkapp et al., 2020): each dimension tracks a curve of its own."""

from dacbench_candid.sigmoid.benchmark import SigmoidBenchmark
from dacbench_candid.sigmoid.env import SigmoidEnv
from dacbench_candid.sigmoid.instances import SigmoidInstance, generate_instances

__all__ = ["SigmoidBenchmark", "SigmoidEnv", "SigmoidInstance", "generate_instances"]
