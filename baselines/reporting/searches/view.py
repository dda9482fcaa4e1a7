"""A search's runs in its user's units and sign."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from baselines.acband import Result, Stopped
from baselines.acband.core.budget import Budget
from baselines.formats.plain import plain

_ELITES = 5


@dataclass(frozen=True)
class SearchView:
    title: str
    result: Result
    space: ConfigurationSpace
    budget: Budget
    objective: str
    """What the figures call a cost, once it has the `sign`."""
    sign: int = 1
    default: str | None = None
    """What arm 0 is called, if it was given and not drawn."""
    is_tournament: bool = False
    is_race: bool = False
    """Whether a group's runs stop with its first finisher, so that only wins count."""

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row a run. Epochs, rounds and groups count from 1."""
        frame = pd.DataFrame(
            {
                "epoch": trial.epoch + 1,
                "round": trial.round + 1,
                "group": trial.query_set + 1,
                "arm": trial.arm,
                "play": trial.play,
                "instance": _printable(trial.instance),
                "cap": trial.cap,
                "cost": float(outcome) if isinstance(outcome, float) else np.nan,
                "status": _status(outcome),
                "charge": self.budget.charge(outcome, trial.cap),
            }
            for trial, outcome in self.result.history
        )
        frame["incumbent"] = frame.arm == self.result.arm
        is_last_round = frame["round"] == frame.groupby("arm")["round"].transform("max")
        frame["eliminated"] = is_last_round & ~frame.incumbent
        frame["spent"] = frame.charge.cumsum()
        return frame

    @cached_property
    def configurations(self) -> dict[int, Any]:
        return {trial.arm: trial.config for trial, _ in self.result.history}

    @cached_property
    def is_levelled(self) -> bool:
        """Whether the instances are the user's, which differ in difficulty, and not just seeds."""
        instances = self.runs.instance
        return isinstance(instances[0], str) and instances.nunique() > 1

    @cached_property
    def values(self) -> pd.Series:
        """Each run's, as on an instance of typical difficulty. NaN if it did not finish."""
        costs = self.runs.cost
        if self.is_levelled and costs.notna().any():
            typical = costs.groupby(self.runs.instance).transform("median")
            if costs.min() > 0:
                costs = costs / typical * costs.median()
            else:
                costs = costs - typical + costs.median()
        return self.sign * costs

    @cached_property
    def means(self) -> pd.Series:
        """By arm, over its finished runs."""
        return self.values.groupby(self.runs.arm).mean()

    @cached_property
    def elites(self) -> list[int]:
        """The incumbent, and those that lasted longest."""
        arms = self.arms_of(getattr(self.result, "elites", []))
        if len(arms) < 2:
            last_rounds = self.runs.groupby("arm")["round"].max()
            lasted = pd.DataFrame({"rounds": -last_rounds, "cost": self.sign * self.means})
            arms = lasted.sort_values(["rounds", "cost"]).index.tolist()
        first = [] if self.result.arm is None else [self.result.arm]
        return [arm for arm in dict.fromkeys([*first, *arms]) if arm in self.means][:_ELITES]

    def arms_of(self, configurations: list[Any]) -> list[int]:
        """−1 for one that never ran."""
        return [self._arms.get(repr(plain(each)), -1) for each in configurations]

    @cached_property
    def _arms(self) -> dict[str, int]:
        return {repr(plain(config)): arm for arm, config in self.configurations.items()}

    def table(self, instance: str) -> pd.DataFrame:
        """For `runs.csv`. `eliminated` marks the round after which a configuration was out."""
        columns = ["epoch", "round", "group", "arm", "instance", "cap", "cost", "status"]
        table = self.runs[[*columns, "eliminated", "incumbent"]].rename(
            columns={"instance": instance}
        )
        if table.cap.isna().all():
            table = table.drop(columns="cap")
        table.insert(0, "method", self.title)
        values = pd.DataFrame(dict(trial.config) for trial, _ in self.result.history)
        clashes = {name: f"parameter {name}" for name in values if name in table}
        return table.join(values.rename(columns=clashes))


def _printable(value: Any) -> Any:
    """A file's name need not be valid text."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _status(outcome: Any) -> str:
    if isinstance(outcome, Stopped):
        return "stopped"
    return _printable(getattr(outcome, "reason", "ok"))
