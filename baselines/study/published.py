"""The names of the suite's tasks, and the results that others have published on them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from baselines.formats.files import DATA
from baselines.formats.versions import STUDY
from baselines.settings.config import BenchmarkSettings

_LABEL = "Best published learner"
_CANDID = "Bordne et al. (2024)"
_LEADING_ONES = "Biedenkapp et al. (2022), ndangtt/LeadingOnesDAC"
_GA = "arXiv 2505.12982, taindp98/OneMax-MPDAC"
_LEAVE_THE_TASK_AS_IT_IS = ("state", "simulate")


@dataclass(frozen=True)
class Published:
    """A cited figure. None, as a value or a return, means that the policy never finishes."""

    label: str
    value: float | None
    unit: Literal["return", "evaluations"]
    mean_return: float | None
    """The value as a return of our env."""
    steps: int | None
    """The budget that it was trained with, if that is known."""
    source: str
    note: str = ""


def _return(value: float, method: str) -> Published:
    note = f"{method}, the mean of 20 seeds, read off a figure"
    return Published(_LABEL, value, "return", value, 100_000, _CANDID, note)


def _leading_ones(size: int, evaluations: float | None, steps: int, note: str) -> Published:
    # A random start has a mean fitness of 1, and its evaluation is not charged.
    earned = None if evaluations is None else size - evaluations
    return Published(_LABEL, evaluations, "evaluations", earned, steps, _LEADING_ONES, note)


def _ga(size: int, evaluations: float, steps: int | None) -> Published:
    earned = size - size // 2 - (evaluations - 1)
    note = "a branching DDQN, at a selected checkpoint"
    return Published(_LABEL, evaluations, "evaluations", earned, steps, _GA, note)


_CHECKPOINT = "DDQN, the exact score of its best checkpoint"
_BY_TASK = {
    "PL 5D": _return(8.89, "simSDQN"),
    "PL 10D": _return(8.61, "SAQL"),
    "PL 10 actions": _return(8.36, "SAQL and simSDQN"),
    "Sigmoid": _return(2.84, "IQL"),
    "LeadingOnes 50": _leading_ones(50, 993, 1_000_000, _CHECKPOINT),
    "LeadingOnes 100": _leading_ones(
        100, 4_707, 1_400_000, f"{_CHECKPOINT}; a second run needs 5,001, and a third never ends"
    ),
    "LeadingOnes 200": _leading_ones(
        200, None, 250_000, "DDQN, three runs, which a time limit stopped at about that budget"
    ),
    "GA 100": _ga(100, 432, 200_000),
    "GA 200": _ga(200, 897, 200_000),
}
_LARGER_GAS = {500: 2_407, 1_000: 5_397, 2_000: 10_325}


@cache
def _tasks() -> dict[str, dict[str, Any]]:
    """Return the identity of each task's benchmark, by the task's name."""
    tasks = {}
    for entry in STUDY.read(DATA / "studies" / "suite.toml")["benchmarks"]:
        own = {key: value for key, value in entry.items() if key in BenchmarkSettings.model_fields}
        tasks[entry["task"]] = _identity(BenchmarkSettings.model_validate(own))
    return tasks


def _identity(benchmark: BenchmarkSettings) -> dict[str, Any]:
    return {**benchmark.identity(), "name": benchmark.key}


def task_name(benchmark: BenchmarkSettings) -> str | None:
    """Return the short name of the suite's task that this benchmark is, if it is one."""
    identity = _identity(benchmark)
    return next((name for name, own in _tasks().items() if own == identity), None)


def published_for(benchmark: BenchmarkSettings) -> list[Published]:
    options = {k: v for k, v in benchmark.options.items() if k not in _LEAVE_THE_TASK_AS_IT_IS}
    plain = benchmark.model_copy(update={"options": options})
    for size, evaluations in _LARGER_GAS.items():
        if plain == BenchmarkSettings(name="onemax-ga", size=size):
            return [_ga(size, evaluations, None)]
    found = _BY_TASK.get(task_name(plain) or "")
    return [found] if found else []
