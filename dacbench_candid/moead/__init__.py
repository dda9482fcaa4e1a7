"""Controlling four parameters of MOEA/D, a multi-objective optimiser. It needs the moead extra."""

from dacbench_candid.moead.benchmark import MOEADBenchmark
from dacbench_candid.moead.env import MOEADEnv, MOEADInstance
from dacbench_candid.moead.own_problem import Front, minimise
from dacbench_candid.moead.parameters import Parameters, reference

__all__ = [
    "Front",
    "MOEADBenchmark",
    "MOEADEnv",
    "MOEADInstance",
    "Parameters",
    "minimise",
    "reference",
]
