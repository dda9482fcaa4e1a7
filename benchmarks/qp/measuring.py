"""`qp.solve` and the stock solver on the same problems."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import osqp

from baselines import load
from dacbench_candid.qp import Problem, solve
from dacbench_candid.qp.solving import effort

NO_DETECTION = {"eps_prim_inf": 1e-15, "eps_dual_inf": 1e-15}
"""Or the stock solver would call some of these problems infeasible."""


class Outcome(NamedTuple):
    effort: float
    solved: bool
    seconds: float


def _outcome(iterations: int, refactorisations: int, status: str, began: float) -> Outcome:
    solved = status == "solved"
    counted = effort(iterations, refactorisations) * (1 if solved else 2)
    return Outcome(counted, solved, time.perf_counter() - began)


def stock(problem: Problem, eps: float) -> Outcome:
    began = time.perf_counter()
    solver = osqp.OSQP()
    solver.setup(*problem, verbose=False, eps_abs=eps, eps_rel=eps, **NO_DETECTION)
    info = solver.solve(raise_error=False).info
    return _outcome(info.iter, info.rho_updates, info.status, began)


def controlled(problem: Problem, eps: float, controller: Any = None) -> Outcome:
    began = time.perf_counter()
    found = solve(*problem, eps=eps, controller=controller)
    return _outcome(found.iterations, found.refactorisations, found.status, began)


def geometric_mean(ratios: Any) -> float:
    return float(np.exp(np.log(ratios).mean()))


def compared(ours: list[Outcome], theirs: list[Outcome]) -> dict[str, float]:
    pairs = list(zip(ours, theirs, strict=True))
    ratios = [own.effort / other.effort for own, other in pairs]
    return {
        "effort": round(geometric_mean(ratios), 3),
        "worst ratio": round(max(ratios), 1),
        "unsolved": sum(not own.solved for own in ours),
        "by stock": sum(not other.solved for other in theirs),
        "newly unsolved": sum(other.solved and not own.solved for own, other in pairs),
    }


def controllers_in(folder: str) -> dict[str, dict[str, float]]:
    files = sorted(Path(folder).glob("runs/osqp-tuned-*/seed-*/policy.safetensors"))
    return {file.parent.name: load(file).constants for file in files}
