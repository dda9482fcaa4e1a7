"""All that describes the configuration of one program."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ConfigSpace import Configuration, ConfigurationSpace

from baselines.acband.core.budget import Budget
from baselines.formats.template import SWITCH
from baselines.settings.errors import unknown
from baselines.spaces.configurations import choices_of, complete


@dataclass(frozen=True)
class Scenario:
    """A program to configure. The fields are `candid configure`'s flags, with the files read."""

    command: str | Sequence[str]
    space: ConfigurationSpace
    instances: Sequence[str]
    test_instances: Sequence[str] | Mapping[str, Sequence[str]] = ()
    """One set, or several by name."""
    runs: int | None = None
    seconds: float | None = None
    objective: str | None = None
    """`runtime` or `quality`. By default as the budget suggests."""
    cutoff: float | None = None
    memory: float | None = None
    """The limit for one run, in megabytes."""
    penalty: float = 10
    switch: str = SWITCH
    default: Mapping[str, Any] = field(default_factory=dict)
    """Values in place of the space's defaults."""
    initial: Sequence[Mapping[str, Any]] = ()
    """Further configurations to begin with."""
    success_codes: Collection[int] = (0, 10, 20)
    protocol: str = "auto"
    cpu_time: bool = False
    deterministic: bool = False
    method: str = "auto"
    repeats: int | None = None
    seed: int = 0
    folder: Path | None = None
    """Where the program runs."""
    workers: int | None = None
    method_options: Mapping[str, Any] = field(default_factory=dict)
    """The search's own options, such as AC-Band's `k`."""
    home: Path | None = None
    """What the journal's paths are relative to, if not `folder`."""
    timeout: float | None = None
    """This and the following are what a scenario file may add. `Command` explains them."""
    cutoff_digits: int = 3
    retries: int = 0
    crash_cost: float | None = None
    charges_clock: bool = False

    @property
    def goal(self) -> Any:
        return (self.objective or ("runtime" if self.runs is None else "quality")).casefold()

    def budget(self) -> Budget:
        """Raises ValueError if the limits do not fit together."""
        if self.goal not in ("runtime", "quality"):
            raise ValueError(f"the objective is {self.goal!r}; it must be runtime or quality")
        if (self.seconds is None) == (self.runs is None):
            raise ValueError(
                "give the budget as --seconds (for runtime) or as --runs (for a quality); a "
                "scenario file needs one of maxExperiments and maxTime, or a limit of SMAC's"
            )
        if self.goal == "runtime" and self.cutoff is None:
            raise ValueError("runtime needs a --cutoff: the seconds that one run may take")
        for flag, value in (("--cutoff", self.cutoff), ("--memory", self.memory)):
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"{flag} is {value}; it must be a finite number above 0")
        if self.runs is not None:
            return Budget(runs=self.runs)
        if self.goal == "quality":
            return Budget(seconds=self.seconds)
        return Budget(seconds=self.seconds, cutoff=self.cutoff, penalty=self.penalty)


def default_of(space: ConfigurationSpace, changes: Mapping[str, Any]) -> Configuration:
    """The space's default, with some values replaced by these, or by those that texts spell."""
    values = {}
    for name, given in changes.items():
        if name not in space:
            raise ValueError("the default: " + unknown("parameter", name, space))
        parameter: Any = space[name]
        try:
            values[name] = _spelled(parameter, given)
        except (KeyError, ValueError, AttributeError):
            raise ValueError(f"the default {name}={given} is not a value of {parameter}") from None
    return complete(space, values)


def _spelled(parameter: Any, given: Any) -> Any:
    if choices := choices_of(parameter):
        return {str(choice): choice for choice in choices}[str(given)]
    if not hasattr(parameter, "lower"):
        return {str(parameter.value): parameter.value}[str(given)]
    number = float(given)
    if isinstance(parameter.lower, int) and not number.is_integer():
        raise ValueError
    return type(parameter.lower)(number)
