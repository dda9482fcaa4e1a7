import importlib.util

import pytest

from dacbench_candid import (
    MOEADBenchmark,
    OneMaxGABenchmark,
    PiecewiseLinearBenchmark,
    SigmoidBenchmark,
)

SMALL = {
    PiecewiseLinearBenchmark: None,
    SigmoidBenchmark: None,
    OneMaxGABenchmark: {"size": [20, 22, 24, 26]},
}
if importlib.util.find_spec("numba"):
    SMALL[MOEADBenchmark] = {"problems": ["DTLZ2", "WFG4", "WFG6", "WFG9"], "cutoff": 10}


@pytest.fixture(params=SMALL)
def benchmark(request):
    """Each benchmark, with several instances."""
    return request.param(config=SMALL[request.param])


@pytest.fixture
def env(benchmark):
    return benchmark.get_benchmark(seed=0)
