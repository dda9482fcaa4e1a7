"""The benchmarks' process handling, imported without DACBench's warnings about its extras."""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore", UserWarning)
    from dacbench_candid.processes import Process, require_posix

__all__ = ["Process", "require_posix"]
