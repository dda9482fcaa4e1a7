"""One run of a method in this process, for the scripts in this folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from baselines import make_settings
from baselines.methods import Problem, Training
from baselines.methods.registry import find_method

SEEDS = range(5)


@contextmanager
def started(
    method: str, benchmark: dict, seed: int, source: Any = None, **given: Any
) -> Iterator[Training]:
    """Yield a run that has not begun. `source` makes an env in place of the benchmark's."""
    settings = make_settings(method, benchmark, **given)
    with Problem.of(settings, source) as problem:
        yield find_method(method).start(settings, [seed], problem, "cpu", {})


def final_means(training: Training) -> dict[str, float]:
    """Finish the run, and return its means on the test set, or else on the training set."""
    list(training)
    return training.logs[0].common[training.problem.main_split]
