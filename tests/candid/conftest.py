import pytest

from dacbench_candid import OneMaxGABenchmark, PiecewiseLinearBenchmark, SigmoidBenchmark


@pytest.fixture(params=[PiecewiseLinearBenchmark, SigmoidBenchmark, OneMaxGABenchmark])
def benchmark(request):
    """Each benchmark, with several instances."""
    small = {"size": [20, 22, 24, 26]} if request.param is OneMaxGABenchmark else None
    return request.param(config=small)


@pytest.fixture
def env(benchmark):
    return benchmark.get_benchmark(seed=0)
