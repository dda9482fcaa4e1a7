"""The tables of docs/optimisers.md. Usage: python benchmarks/optimisers/compare.py DIR [SUITE...]

DIR is that of retrain.py. It keeps each finished cell, so the command resumes. The peers are
minionpy's and SciPy's, with their defaults but for tolerances, so that they spend the budget.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import loky
import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from suites import SUITES, Suite

from baselines import load
from baselines.reporting.markup import markdown
from baselines.reporting.style import drawing, line_styles
from baselines.runs.store import Store
from dacbench_candid.de import DEBenchmark, minimise

TARGET, POINTS_OF_A_CURVE = 1e-8, 50
PEERS = {"L-SHADE": "LSHADE", "jSO": "jSO", "BIPOP-aCMA-ES": "BIPOP_aCMAES"}
PUBLISHED = Path(__file__).with_name("metabox_table3.csv")


class FinishedError(Exception):
    pass


class Counted:
    """Holds every optimiser to the same budget, and stops it at the target."""

    def __init__(self, errors: Callable, budget: int) -> None:
        self._errors = errors
        self._budget = budget
        self._seen: list[float] = []

    def __call__(self, points: np.ndarray) -> np.ndarray:
        errors = self._errors(np.asarray(points))
        self._seen += errors.tolist()
        if len(self._seen) >= self._budget or errors.min() <= TARGET:
            raise FinishedError
        return errors

    def curve(self) -> np.ndarray:
        best = np.fmin.accumulate(self._seen)
        ends = np.arange(1, POINTS_OF_A_CURVE + 1) * self._budget // POINTS_OF_A_CURVE
        return best[np.minimum(ends, len(best)) - 1]


def optimise(method: str | Path, errors: Counted, suite: Suite, seed: int) -> None:
    bounds = [(-suite.bound, suite.bound)] * suite.dimension
    if method in PEERS:
        import minionpy

        start = np.random.default_rng(seed).uniform(-suite.bound, suite.bound, suite.dimension)
        minionpy.Minimizer(
            lambda points: errors(points).tolist(),
            bounds,
            x0=[start.tolist()] if "CMA" in method else None,
            algo=PEERS[method],
            maxevals=suite.budget,
            seed=1 + seed,
            options=None if "CMA" in method else {"x_tol": 0.0},
        ).optimize()
    elif method == "SciPy":
        options = {"maxiter": 10**6, "tol": 0, "polish": False, "seed": seed}
        differential_evolution(lambda point: errors(point[None])[0], bounds, **options)
    else:
        controller = None if method == "shipped" else load(method, DEBenchmark)
        options = {"vectorized": True, "controller": controller}
        minimise(lambda points: errors(points.T), bounds, suite.budget, seed, **options)


def curves(method: str | Path, suite: Suite, function: int) -> np.ndarray:
    """[run, point]"""
    found = []
    for run in range(suite.runs):
        errors = Counted(suite.problem(function, run, suite.dimension), suite.budget)
        try:
            optimise(method, errors, suite, 1000 * function + run)
        except (FinishedError, RuntimeError) as error:  # minionpy wraps what passes through it.
            if "FinishedError" not in repr(error):
                raise
        found.append(errors.curve())
    return np.array(found)


def measure(out: Path, name: str, label: str, method: str | Path) -> np.ndarray:
    """[function, run, point]"""
    path, suite = out / "comparison" / f"{name} {label}.npy", SUITES[name]
    if not path.exists():
        started = time.monotonic()
        pool = loky.get_reusable_executor()
        found = list(pool.map(partial(curves, method, suite), suite.functions))
        path.parent.mkdir(exist_ok=True)
        np.save(path, found)
        print(f"{name}, {label}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    return np.load(path)


def mean_errors(found: np.ndarray) -> np.ndarray:
    """[function, point]"""
    return np.maximum(found.mean(1), TARGET)


def score(found: np.ndarray) -> np.ndarray:
    return np.log10(mean_errors(found)).mean(0)


def ranks(found: np.ndarray) -> tuple[float, float]:
    """Its mean rank when added to the paper's 20, and the best of theirs then."""
    table = pd.read_csv(PUBLISHED).pivot(index="function", columns="method", values="mean")
    table["added"] = mean_errors(found)[:, -1]
    means = table.clip(lower=TARGET).rank(axis=1).mean()
    return means["added"], means.drop("added").min()


def metabox_table(out: Path) -> str:
    methods: dict[str, str | Path] = {name: name for name in PEERS}
    for folder in Store(out):
        for run in folder.runs():
            methods[f"{folder.settings().learner}, seed {run.seed}"] = run.policy_path
    found = {label: measure(out, "MetaBox", label, method) for label, method in methods.items()}
    rows = [["Method", "Score", "Rank", "Best rank of the 20"]]
    for label, own in found.items():
        rows.append([label, f"{score(own)[-1]:.2f}", *(f"{rank:.2f}" for rank in ranks(own))])
    linear = sorted((k for k in found if "linear" in k), key=lambda k: score(found[k])[-1])
    drawn = [k for k in found if k not in linear] + [linear[len(linear) // 2]]
    styles = line_styles({label: label for label in drawn})
    with drawing((6.4, 3.4), out / "optimisers.png") as figure:
        axes = figure.subplots()
        spent = np.linspace(0, SUITES["MetaBox"].budget, POINTS_OF_A_CURVE + 1)[1:]
        for label in drawn:
            axes.plot(spent, score(found[label]), label=label, **styles[label])
        axes.set(xlabel="Evaluations", ylabel="Score: mean log10 of the mean error")
        figure.legend(loc="outside right center")
    return markdown(rows)


def main(out: str, *names: str) -> None:
    names = names or tuple(SUITES)
    others = [name for name in names if name != "MetaBox"]
    rows = [["Method", *others]]
    for method in ("shipped", *PEERS, "SciPy") if others else ():
        scores = [score(measure(Path(out), name, method, method))[-1] for name in others]
        rows.append([method, *(f"{each:.2f}" for each in scores)])
    print(markdown(rows) if others else "")
    if "MetaBox" in names:
        print(metabox_table(Path(out)))


if __name__ == "__main__":
    main(*sys.argv[1:])
