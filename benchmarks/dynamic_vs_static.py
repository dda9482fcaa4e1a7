"""The table of docs/static.md. Usage: python benchmarks/dynamic_vs_static.py [DIR]"""

import itertools
import sys

import numpy as np

from baselines.problems.problem import Problem
from baselines.reporting.markup import markdown
from baselines.reporting.numerals import number
from baselines.reporting.results import Series
from baselines.reporting.sources import read_results
from baselines.reporting.verdicts import Verdicts

METHODS = ("random", "static", "schedule", "linear", "PPO", "SAQL")
MARKS = {"beats static": "{} ↑", "worse than static": "{} ↓"}


def exact_constant(static: Series) -> float | None:
    """The test return of the best constant action, where that can be computed."""
    if static.settings.benchmark.name not in ("piecewise-linear", "sigmoid"):
        return static.references[static.splits[0]].get("best static")
    with Problem.of(static.settings) as problem:

        def mean_return(action: tuple[int, ...], split: str) -> float:
            returns, _ = problem.dynamics.play(
                problem.features(split), lambda seen, _: np.tile(action, (len(seen), 1)), None
            )
            return returns.mean()

        actions = itertools.product(*map(range, problem.dynamics.n_actions))
        return mean_return(max(actions, key=lambda action: mean_return(action, "train")), "test")


def table(source: str = "dynamic-vs-static") -> str:
    results = read_results([source])
    verdicts = Verdicts(results).versus_static.set_index(["benchmark", "learner"])
    groups = results.by_benchmark()
    rows = [["Benchmark", "Steps", "Exact constant", *METHODS, "linear − static [95% CI]"]]
    for panel in results.figures["dynamic-vs-static"]["panels"]:
        name = panel["benchmark"]
        series = {each.label: each for each in groups[name]}
        exact = exact_constant(series["static"])
        cells = dict.fromkeys(METHODS, "")
        for label, own in series.items():
            mark = MARKS.get(verdicts.verdict.get((name, label)), "{}")
            cells[label] = mark.format(number(own.finals(own.splits[0]).mean()))
        linear = verdicts.loc[name, "linear"]
        rows.append(
            [
                name,
                f"{series['linear'].settings.steps:,}",
                "" if exact is None else number(exact),
                *cells.values(),
                f"{number(linear.difference)} [{number(linear.low)}, {number(linear.high)}]",
            ]
        )
    return markdown(rows)


if __name__ == "__main__":
    print(table(*sys.argv[1:]))
