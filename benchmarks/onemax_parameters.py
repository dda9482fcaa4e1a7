"""Draw a learner's GA parameters, one line a seed, against the optimal ones.

Usage: python benchmarks/onemax_parameters.py DIR LEARNER FIGURE, after `candid train`.
"""

import argparse
from pathlib import Path

from baselines import load
from baselines.reporting.style import drawing
from baselines.runs.store import Store
from dacbench_candid.onemax.pictures import draw_parameters


def main(folder: Path, learner: str, figure: Path) -> None:
    (setting,) = (each for each in Store(folder) if each.settings().learner == learner)
    policies = [load(run.path).act_batch for run in setting.runs()]
    with drawing((12, 3), figure) as canvas:
        draw_parameters(canvas, setting.settings().benchmark.size, policies)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("learner")
    parser.add_argument("figure", type=Path)
    main(**vars(parser.parse_args()))
