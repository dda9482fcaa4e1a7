"""The benchmark `qp`."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import numpy as np
from ConfigSpace import Float

from dacbench_candid.algorithm import as_space, benchmark
from dacbench_candid.algorithm.env import AlgorithmEnv
from dacbench_candid.algorithm.formula import Formula
from dacbench_candid.qp import parameters
from dacbench_candid.qp.generators import UNSEEN_FAMILIES, QPInstance, instances
from dacbench_candid.qp.problem import Problem, read_problem
from dacbench_candid.qp.solving import DEFAULT_EPS, DEFAULT_MAX_ITER, effort, start

_SPACE = as_space({"level": Formula(parameters.INPUTS, parameters.LEVELS)})
_SPACE.add(
    Float("rho", parameters.RHO_RANGE, default=0.1, log=True),
    Float("alpha", (1.0, 1.95), default=1.6),
    Float("threshold", (0.01, 3.0), default=0.3),
)


def _loaded(instance: QPInstance | str) -> tuple[Problem, float]:
    if isinstance(instance, QPInstance):
        return instance.problem(), instance.eps
    return read_problem(instance), DEFAULT_EPS


def _qp(
    loaded: tuple[Problem, float],
    rng: np.random.Generator,
    eps: float | None = None,
    max_iter: int = DEFAULT_MAX_ITER,
) -> Generator[Any, dict[str, Any], Any]:
    problem, own_eps = loaded
    run = start(problem, own_eps if eps is None else eps, max_iter)
    while run.status is None:
        chosen = yield run.observation(), 0.0
        level = chosen.pop("level")
        run.advance(**chosen, weights=np.array([level.bias, *level.weights.values()]))
    solved = run.status == "solved"
    figures = {"iterations": run.iterations, "refactorisations": run.refactorisations}
    return run.observation(), 0.0, {**figures, "effort": effort(**figures), "solved": solved}


class QPEnv(AlgorithmEnv):
    instance_class = QPInstance

    def as_instance(self, value: Any) -> Any:
        """Return a `QPInstance`, or a file's path as it is."""
        return value if isinstance(value, str | os.PathLike) else super().as_instance(value)


_declared = benchmark(
    _SPACE,
    train=instances(range(420)),
    test={
        "fresh": instances(range(100_000, 100_140)),
        "unseen": instances(range(200_000, 200_060), UNSEEN_FAMILIES),
        "large": instances(range(300_000, 300_035), size=4),
    },
    observations=parameters.OBSERVATIONS,
    load=_loaded,
    cost="effort",
    lockstep=True,
)(_qp)


class QPBenchmark(_declared):  # type: ignore[valid-type, misc]
    """A step is 25 of OSQP's iterations. An instance is a `QPInstance` or a `.mat` file."""

    env_class = QPEnv
    declared = {**_declared.declared, "uses_global_generators": False}  # noqa: RUF012
    info = {"identifier": "QP", "name": "OSQP on quadratic programs"}  # noqa: RUF012


QPBenchmark.rule(
    first_rho=(0.005, 2.0),
    tolerance=(1.2, 30.0),
    alpha=(1.0, 1.95),
    threshold=(0.01, 3.0),
)(parameters.osqp)
