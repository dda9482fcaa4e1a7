"""The quadratic-programming solver OSQP: a benchmark, and `solve` with a trained controller."""

from dacbench_candid.qp.benchmark import QPBenchmark, QPEnv
from dacbench_candid.qp.generators import QPInstance
from dacbench_candid.qp.problem import Problem, read_problem
from dacbench_candid.qp.solving import Solution, solve

__all__ = ["Problem", "QPBenchmark", "QPEnv", "QPInstance", "Solution", "read_problem", "solve"]
