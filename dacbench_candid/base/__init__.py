"""The one place that repairs DACBench's base classes."""

from dacbench_candid.base.batched import BatchedBenchmark, BatchedEnv
from dacbench_candid.base.benchmark import BaseBenchmark
from dacbench_candid.base.climbing import testing
from dacbench_candid.base.discrete import CandidBenchmark
from dacbench_candid.base.dynamics import Dynamics, TrackingDynamics, Transition
from dacbench_candid.base.env import CandidEnv

__all__ = [
    "BaseBenchmark",
    "BatchedBenchmark",
    "BatchedEnv",
    "CandidBenchmark",
    "CandidEnv",
    "Dynamics",
    "TrackingDynamics",
    "Transition",
    "testing",
]
