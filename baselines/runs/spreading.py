"""One seed's episodes on many workers."""

from __future__ import annotations

import threading
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass
from typing import Any

from baselines.executors import Tries, WorkerDiedError, completed
from baselines.problems.problem import Problem

_IN_USE = threading.Lock()
_COPIES: dict[str, Problem] = {}
"""A worker's copy of the problem that it played last."""


@dataclass(frozen=True, eq=False)
class _OnACopy:
    key: str
    recipe: tuple[Any, Any, Any]
    play: Callable[[Problem], Any]

    def __call__(self) -> Any:
        with _IN_USE:
            if self.key not in _COPIES:
                while _COPIES:
                    _COPIES.popitem()[1].close()
                source, holdout, bins = self.recipe
                _COPIES[self.key] = Problem(source, holdout, bins=bins)
            return self.play(_COPIES[self.key])


class Spread:
    """Each episode is a task, so a slow one holds up no other, and a lost one is cheap."""

    def __init__(self, executor: futures.Executor) -> None:
        self._executor = executor
        self._key = uuid.uuid4().hex

    def play(self, problem: Problem, plays: Sequence[Callable[[Problem], Any]]) -> list[Any]:
        calls = [_OnACopy(self._key, problem.recipe, play) for play in plays]
        waiting = deque(calls)
        tries = Tries()
        outcomes = {}
        for call, outcome in completed(self._executor, waiting):
            outcomes[call] = outcome
            if isinstance(outcome, WorkerDiedError) and tries.allow_another(call):
                waiting.append(call)
        for call in calls:
            if isinstance(outcomes[call], BaseException):
                raise outcomes[call]
        return [outcomes[call] for call in calls]
