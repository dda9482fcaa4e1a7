"""Who enters the race next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from ConfigSpace import ConfigurationSpace

from baselines.acband.methods.anytime.grid import Pick
from baselines.acband.methods.anytime.lists import ListRaceProposer, ModelledListProposer
from baselines.acband.methods.anytime.thompson import ThompsonProposer
from baselines.spaces.configurations import Space


class RaceProposer(Protocol):
    """The race takes any object with these members."""

    starts: list[Pick]
    """The default, and then any other configurations to begin with."""

    def configuration(self, pick: Pick) -> Any: ...

    def pick_of(self, configuration: Any) -> Pick:
        """The nearest, for a run that an earlier search has made."""

    def observe(self, picks: Sequence[Pick], wins: np.ndarray) -> None:
        """A group's runs, and their weighted wins [winner, loser]."""

    def best(self, count: int) -> list[Pick]:
        """The most trusted, by all that has been observed; the first leads the race."""

    def rivals(self) -> list[Pick]:
        """Return any further picks that should be in the final race."""

    def propose(self, count: int, leader: Pick, rng: np.random.Generator) -> list[Pick]: ...

    def mixtures(self, count: int, one: Pick, other: Pick, rng: np.random.Generator) -> list[Pick]:
        """Between one that failed on an instance and one that solved it, to find the cause."""


def race_proposer(space: Space, starts: Sequence[Any], rng: np.random.Generator) -> RaceProposer:
    """Return a proposer. Without `starts`, it begins at the default, or anywhere in a list."""
    if isinstance(space, ConfigurationSpace):
        return ThompsonProposer(space, starts or [space.get_default_configuration()])
    items = space if isinstance(space, Sequence) else list(space)
    starts = starts or [items[int(rng.integers(len(items)))]]
    has_model = ModelledListProposer.suits([*items, *starts])
    return (ModelledListProposer if has_model else ListRaceProposer)(items, starts)
