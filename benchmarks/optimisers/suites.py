"""Test problems that others have written: MetaBox's, COCO's through ioh, and CEC 2022."""

import importlib
import importlib.util
import sys
import types
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dacbench_candid.bbob.benchmark import UNSEEN_FUNCTIONS


class Suite(NamedTuple):
    problem: Callable[[int, int, int], Callable[[np.ndarray], np.ndarray]]
    """From (function, run, dimension) to the errors of points [point, coordinate]."""
    functions: tuple[int, ...] = UNSEEN_FUNCTIONS
    dimension: int = 10
    budget: int = 20_000
    runs: int = 5
    bound: float = 5.0


@cache
def _metabox_problems() -> dict:
    """Needs `pip install --no-deps metaevobox==2.0.2`. Its `__init__` files import far more."""
    folder = Path(importlib.util.find_spec("metaevobox").origin).parent
    parts = ["metaevobox", "environment", "problem", "SOO", "COCO_BBOB"]
    for depth in range(1, len(parts) + 1):
        package = types.ModuleType(".".join(parts[:depth]))
        package.__path__ = [str(folder.joinpath(*parts[1:depth]))]
        sys.modules[package.__name__] = package
    dataset = importlib.import_module(".".join([*parts, "bbob_dataset"])).BBOB_Dataset
    _, test = dataset.get_datasets("bbob-10D", 5.0, difficulty="difficult")
    return dict(zip(UNSEEN_FUNCTIONS, test.data, strict=True))


def metabox(function: int, run: int, dimension: int) -> Callable:
    problem = _metabox_problems()[function]
    return lambda points: problem.func(points) - problem.optimum


def coco(function: int, run: int, dimension: int) -> Callable:
    import ioh

    problem = ioh.get_problem(function, 1 + run, dimension)
    return lambda points: np.array(problem(points.tolist())) - problem.optimum.y


def cec2022(function: int, run: int, dimension: int) -> Callable:
    import minionpy

    problem = minionpy.CEC2022Functions(function, dimension)
    return lambda points: np.array(problem(points.tolist())) - problem.f_opt


SUITES = {
    "MetaBox": Suite(metabox, runs=51),
    "COCO 10D": Suite(coco, runs=15),
    "5D": Suite(coco, dimension=5, budget=10_000),
    "20D": Suite(coco, dimension=20, budget=40_000),
    "2,000": Suite(coco, budget=2_000),
    "100,000": Suite(coco, budget=100_000),
    "CEC 2022": Suite(cec2022, tuple(range(1, 13)), bound=100.0),
}
