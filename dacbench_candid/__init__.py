"""DACBench benchmarks whose action dimensions are coupled and differ in importance."""

import warnings

import dacbench_candid_hook

# Also covers interpreters that skipped the .pth file: without the hook, DACBench cannot be
# imported beside a torch that lacks torchvision.
dacbench_candid_hook.install()

with warnings.catch_warnings():
    # DACBench warns about each absent extra, and about its own spaces' precision.
    warnings.simplefilter("ignore", UserWarning)
    import dacbench.benchmarks  # noqa: F401

from dacbench_candid import registry  # noqa: E402
from dacbench_candid.algorithm import benchmark  # noqa: E402
from dacbench_candid.algorithm.formula import Formula  # noqa: E402
from dacbench_candid.moead import MOEADBenchmark, MOEADEnv, MOEADInstance  # noqa: E402
from dacbench_candid.onemax import OneMaxGABenchmark, OneMaxGAEnv, OneMaxGAInstance  # noqa: E402
from dacbench_candid.piecewise_linear import (  # noqa: E402
    PiecewiseLinearBenchmark,
    PiecewiseLinearEnv,
    PiecewiseLinearInstance,
)
from dacbench_candid.sigmoid import SigmoidBenchmark, SigmoidEnv, SigmoidInstance  # noqa: E402
from dacbench_candid.upstream import dacbo, plots  # noqa: E402

dacbo.load_on_first_use()
plots.repair()

__all__ = [
    "Formula",
    "MOEADBenchmark",
    "MOEADEnv",
    "MOEADInstance",
    "OneMaxGABenchmark",
    "OneMaxGAEnv",
    "OneMaxGAInstance",
    "PiecewiseLinearBenchmark",
    "PiecewiseLinearEnv",
    "PiecewiseLinearInstance",
    "SigmoidBenchmark",
    "SigmoidEnv",
    "SigmoidInstance",
    "benchmark",
    "registry",
]
