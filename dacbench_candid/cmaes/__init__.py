"""Controlling the step size of CMA-ES, after Shala et al. (PPSN 2020)."""

from dacbench_candid.cmaes.benchmark import CMAStepBenchmark, CMAStepEnv

__all__ = ["CMAStepBenchmark", "CMAStepEnv"]
