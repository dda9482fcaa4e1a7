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
from baselines.reporting.searches.levelling import against_incumbent, levelled

_ELITES = 5


@dataclass(frozen=True)
class SearchView:
    """The facts that all figures and tables of one search are drawn from."""

    title: str
    result: Result
    space: ConfigurationSpace
    budget: Budget
    objective: str
    """The figures' name for a cost, once it has the `sign`."""
    sign: int = 1
    default: str | None = None
    """The name of arm 0, if it was given and not drawn."""
    is_tournament: bool = False
    is_race: bool = False
    """Whether a group's runs stop with its first finisher, so that only wins count."""
    has_instances: bool = True
    """Whether the runs are on instances, which differ in difficulty, and not just on seeds."""

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Return one row for each run. Epochs, rounds and groups count from 1.

        `kind` is the first arm with the run's configuration. `counted` is the cost that it counts
        for: the penalty if it was unsolved, and its cap if it was stopped early (`is_bound`).
        """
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
                "ending": self.result.status(trial, outcome),
                "charge": self.budget.charge(outcome, trial.cap),
            }
            for trial, outcome in self.result.history
        )
        frame["kind"] = frame.arm.map(self._kinds)
        caps = frame.cap.astype(float)
        frame["has_failed"] = frame.ending.isin(["failure", "timeout"])
        is_stopped = frame.ending == "stopped"
        frame["is_bound"] = is_stopped & ~(caps >= (self.budget.cutoff or np.inf))
        frame["has_timed_out"] = (is_stopped & ~frame.is_bound) | (frame.ending == "timeout")
        unfinished = caps.where(frame.is_bound, self.budget.unsolved).replace(np.inf, np.nan)
        # A run that was stopped early, and then made again, counts once.
        is_repeated = frame.is_bound & frame.duplicated(["arm", "play"], keep="last")
        frame["counted"] = frame.cost.fillna(unfinished.mask(is_repeated))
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
        """Whether the instances' difficulty is taken out of the values."""
        return self.has_instances and self.runs.instance.nunique() > 1

    @cached_property
    def _costs(self) -> pd.Series:
        return levelled(self.runs) if self.is_levelled else self.runs.counted

    @cached_property
    def values(self) -> pd.Series:
        """Return each run's value on a typical instance, or NaN if it did not finish."""
        return self.sign * self._costs.where(self.runs.cost.notna())

    @cached_property
    def _mean_costs(self) -> pd.Series:
        """Return each kind's mean cost. A direct comparison with the incumbent comes first."""
        runs = self.runs
        means = self._costs.mask(runs.is_bound).groupby(runs.kind).mean()
        incumbent = self._kinds.get(-1 if self.result.arm is None else self.result.arm)
        if not self.has_instances or incumbent is None:
            return means
        level = means[incumbent]
        compared = against_incumbent(runs, incumbent, level).reindex(means.index)
        with_caps = self._costs.groupby(runs.kind).mean()
        bounds = pd.concat([compared, means, with_caps], axis=1).max(axis=1)
        is_bound = means.index.isin(self.bounded) & (means.index != incumbent)
        # A lower bound that lies below the incumbent's cost does not say which is better.
        return compared.fillna(means).mask(is_bound, bounds.where(bounds >= level))

    @cached_property
    def means(self) -> pd.Series:
        """Return each arm's mean value, or NaN if its runs do not tell."""
        return self.sign * pd.Series(self._kinds).map(self._mean_costs)

    @cached_property
    def bounded(self) -> set[int]:
        """Return the kinds whose mean is only a lower bound, since runs were stopped early."""
        runs = self.runs
        return set(runs.kind[runs.is_bound & runs.counted.notna()])

    @cached_property
    def elites(self) -> list[int]:
        """The incumbent, and those that lasted longest."""
        arms = self.arms_of(getattr(self.result, "elites", []))
        if len(arms) < 2:
            last_rounds = self.runs.groupby("arm")["round"].max()
            lasted = pd.DataFrame({"rounds": -last_rounds, "cost": self.sign * self.means})
            arms = lasted.sort_values(["rounds", "cost"]).index.tolist()
        first = [] if self.result.arm is None else [self.result.arm]
        kinds = dict.fromkeys(self._kinds[arm] for arm in (*first, *arms) if arm in self._kinds)
        return list(kinds)[:_ELITES]

    def arms_of(self, configurations: list[Any]) -> list[int]:
        """Return the arm of each configuration, or −1 for one that never ran."""
        return [self._arms.get(repr(plain(each)), -1) for each in configurations]

    @cached_property
    def _arms(self) -> dict[str, int]:
        last_first = sorted(self.configurations.items(), key=lambda item: -item[0])
        return {repr(plain(config)): arm for arm, config in last_first}

    @cached_property
    def _kinds(self) -> dict[int, int]:
        kinds = self.arms_of(list(self.configurations.values()))
        return dict(zip(self.configurations, kinds, strict=True))

    def table(self, instance: str) -> pd.DataFrame:
        """Return `runs.csv`. `eliminated` marks the round after which a configuration was out."""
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
    if getattr(outcome, "is_timeout", False):
        return "timeout"
    return _printable(getattr(outcome, "reason", "ok"))
