"""Trying a program's default before its search begins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import Failed
from baselines.acband.core.search import Runner, Search

_TRIES_OF_THE_DEFAULT = 3


class DefaultFailedError(RuntimeError):
    """The program does not run as it is."""


def _failure_in(cost: Any) -> Any:
    return cost if isinstance(cost, Failed | Exception) else getattr(cost, "failure", None)


def try_the_default(
    search: Search, calls: Runner, journal: Journal, instances: Sequence[Any]
) -> None:
    """Make a new search's first runs of the default. Raises if it fails on several instances."""
    results = list(calls([trial for trial in search.ask_round() if trial.arm == 0]))
    if results and all(_failure_in(cost) for _, cost in results):
        trial, cost = results[0]
        tried = {each.instance for each, _ in results}
        others = [each for each in instances[: 2 * _TRIES_OF_THE_DEFAULT] if each not in tried]
        retried = (
            other
            for instance in others[: max(0, _TRIES_OF_THE_DEFAULT - len(tried))]
            for _, other in calls([replace(trial, instance=instance)])
        )
        if all(map(_failure_in, retried)):
            reason = getattr(_failure_in(cost), "reason", cost)
            raise DefaultFailedError(f"the default configuration does not run: {reason}")
    for trial, cost in results:
        search.record(trial, cost, journal)
