"""How to search a method's settings, as a user asks for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from baselines.settings.searches import COST_SEARCHES, search_name

if TYPE_CHECKING:
    from ConfigSpace import ConfigurationSpace

BUDGETS = {"quick": (0.15, 4), "standard": (0.05, 21), "thorough": (0.02, 54)}
"""The published schedule's α and number of plays."""
DEFAULT_RUNS = 30
DEFAULT_EPISODES = 2_000
_OF_AC_BAND = ("budget", "alpha", "k", "n0", "race_to")


@dataclass(frozen=True)
class SearchOptions:
    """The options of `tune`'s searches. Options that contradict each other are refused."""

    space: str | Path | ConfigurationSpace = "paper"
    budget: str | int | None = None
    """AC-Band's budget, in place of `runs`: a name in `BUDGETS`, or a number of plays."""
    alpha: float | None = None
    delta: float = 0.05
    k: int | None = None
    n0: int | Literal["paper"] | None = None
    statistic: str | None = None
    """What ranks the configurations of `ac-band` and `random`. By default it is the mean."""
    race_to: float | None = None
    """Race to this mean return, instead of comparing final returns."""
    include_start: bool = False
    fresh_seeds: int = 3
    seed: int = 0
    runs: int | None = None
    """The budget of each method."""
    method: str | Sequence[str] = "auto"
    repeats: int | None = None
    """The number of seeds for each configuration of `random`, or else of `guided`."""

    def __post_init__(self) -> None:
        methods = self.methods
        asked = [name for name in _OF_AC_BAND if getattr(self, name) is not None]
        named = " and ".join(methods)
        if asked and "ac-band" not in methods:
            raise ValueError(f"{asked[0]} is an option of ac-band, and the method is {named}")
        if self.statistic and not {"ac-band", "random"} & {*methods}:
            raise ValueError(f"statistic is an option of ac-band and random, not of {named}")
        if self.repeats and not {"auto", "guided", "random"} & {*methods}:
            raise ValueError(f"repeats is an option of random and guided, not of {named}")
        if "random" in methods and self.runs is not None and self.runs < 2 * (self.repeats or 1):
            raise ValueError(f"random cannot compare two configurations in {self.runs} runs")
        if self.runs is not None and self.budget is not None:
            raise ValueError("give runs, or AC-Band's budget in plays; not both")
        if isinstance(self.budget, str) and self.budget not in BUDGETS:
            raise ValueError(f"the budget is {self.budget!r}; allowed: {[*BUDGETS]}, or a number")
        if self.race_to is not None:
            self._check_race(self.race_to)

    def _check_race(self, race_to: float) -> None:
        if not abs(race_to) < float("inf"):
            raise ValueError(f"race_to is {race_to}; it must be a finite return")
        if self.statistic not in (None, "win-frequency"):
            raise ValueError(f"the statistic is {self.statistic}; a race needs win-frequency")
        if len(self.methods) > 1:
            raise ValueError("a race's cost is not known ahead, so no other search can match it")

    @property
    def methods(self) -> list[str]:
        """Return the searches' names. If none is named, AC-Band's own options ask for it."""
        given = [self.method] if isinstance(self.method, str) else self.method
        names = [search_name(name, COST_SEARCHES) for text in given for name in text.split(",")]
        names = names or ["auto"]
        if names == ["auto"] and any(
            getattr(self, n) is not None for n in (*_OF_AC_BAND, "statistic")
        ):
            names = ["ac-band"]
        return list(dict.fromkeys(names))

    def resuming(self, recorded: Mapping[str, Any] | None) -> SearchOptions:
        """Take the method and the budget from a begun journal, unless others are given."""
        if recorded is None:
            return self
        changes: dict[str, Any] = {}
        first, *others = self.methods
        if first == "auto":
            changes["method"] = [recorded.get("method", "ac-band"), *others]
        if self.runs is None and self.budget is None:
            changes |= {"runs": recorded["runs"]} if "runs" in recorded else {"budget": "quick"}
        return replace(self, **changes)
