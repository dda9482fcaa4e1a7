"""`static` and `random` under the names and arguments that they had as trainings."""

from __future__ import annotations

from collections.abc import Sequence

from baselines.methods.fixed import Random, Static
from baselines.methods.search import SearchTraining
from baselines.problems.problem import Problem
from baselines.settings.config import RunSettings


class StaticSearch(SearchTraining):
    def __init__(self, settings: RunSettings, seeds: Sequence[int], problem: Problem) -> None:
        super().__init__(Static().configured(settings), settings, seeds, problem)


class RandomPlay(SearchTraining):
    def __init__(self, settings: RunSettings, seeds: Sequence[int], problem: Problem) -> None:
        super().__init__(Random(), settings, seeds, problem)


METHODS = {"static": StaticSearch, "random": RandomPlay}
