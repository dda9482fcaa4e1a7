"""Effort and time of `qp.solve` over the stock solver's, with all set-up counted.

Usage: python benchmarks/qp/compare.py MAROS_MESZAROS_FOLDER [TRAINING_FOLDER]
"""

import sys
from pathlib import Path

import pandas as pd
from measuring import compared, controlled, controllers_in, geometric_mean, stock

from dacbench_candid.qp import read_problem
from dacbench_candid.qp.generators import FAMILIES, instances

SLOW_SECONDS = 0.005
TIMINGS = 5


def generated(seeds: range, size: float) -> list:
    return [(each.problem(), each.eps) for each in instances(seeds, tuple(FAMILIES), size)]


def timed(problems: list) -> list:
    """For each problem, our quickest run and the stock solver's. The two take turns."""
    pairs = []
    for each in problems:
        runs = [(controlled(*each), stock(*each)) for _ in range(TIMINGS)]
        pairs.append([min(side, key=lambda run: run.seconds) for side in zip(*runs, strict=True)])
    return pairs


def row(pairs: list) -> dict:
    ours, theirs = map(list, zip(*pairs, strict=True))
    return {
        "problems": len(pairs),
        **compared(ours, theirs),
        "time": round(geometric_mean([own.seconds / other.seconds for own, other in pairs]), 2),
        "stock ms": round(1000 * geometric_mean([other.seconds for other in theirs]), 2),
    }


def main(maros_meszaros: str, training: str | None = None) -> None:
    real = [(read_problem(file), 1e-3) for file in sorted(Path(maros_meszaros).glob("*.mat"))]
    pairs = timed(real)
    sets = {
        "Maros-Meszaros": pairs,
        "  over 5 ms": [pair for pair in pairs if pair[1].seconds > SLOW_SECONDS],
        "  the others": [pair for pair in pairs if pair[1].seconds <= SLOW_SECONDS],
        "generated": timed(generated(range(500_000, 501_000), size=1)),
        "generated, size 8": timed(generated(range(600_000, 600_160), size=8)),
    }
    print(pd.DataFrame({name: row(own) for name, own in sets.items()}).T.to_string())

    controllers = {"weights at zero": {}, **(controllers_in(training) if training else {})}
    theirs = [pair[1] for pair in pairs]
    rows = {
        name: compared([controlled(*each, controller) for each in real], theirs)
        for name, controller in controllers.items()
    }
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
