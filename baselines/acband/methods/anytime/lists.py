"""Proposals from a list. A pick is a place in it; −1 is a default from outside it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, Integer

from baselines.acband.methods.anytime.evidence import Evidence
from baselines.acband.methods.anytime.grid import LEVELS, Grid, Pick
from baselines.acband.methods.candidates import ListProposer

_MOST_RATED = 2_000
_MOST_CANDIDATES = 2_000
_MOST_FEATURES = 1_000


class ListRaceProposer:
    """Proposes newcomers at random, and as many of those with the most hopeful record."""

    def __init__(self, items: Sequence[Any], starts: Sequence[Any]) -> None:
        self._items = list(items)
        self._list = ListProposer(self._items)
        self._size = len(items)
        self._ratings: dict[Pick, float] = defaultdict(float)
        self._groups: dict[Pick, int] = defaultdict(int)
        self._places = {id(item): place for place, item in enumerate(self._items)}
        self.starts = [self.pick_of(start) for start in starts]

    def configuration(self, pick: Pick) -> Any:
        return self._list.configuration(pick[0])

    def pick_of(self, configuration: Any) -> Pick:
        place = self._places.get(id(configuration))
        return (self._list.adopt(configuration) if place is None else place,)

    def observe(self, picks: Sequence[Pick], wins: np.ndarray) -> None:
        """Elo's rule, with steps that shrink as a record grows."""
        ratings = np.array([self._ratings[pick] for pick in picks])
        surprise = wins / (1 + np.exp(np.clip(ratings[:, None] - ratings[None, :], -30, 30)))
        for pick, change in zip(picks, surprise.sum(1) - surprise.sum(0), strict=True):
            self._groups[pick] += 1
            self._ratings[pick] += float(np.clip(change / math.sqrt(self._groups[pick]), -4, 4))

    def _ranked(self, optimism: float) -> list[Pick]:
        def bound(pick: Pick) -> float:
            return self._ratings[pick] + optimism / math.sqrt(self._groups[pick])

        ranked = sorted(self._groups, key=bound, reverse=True)
        for pick in ranked[_MOST_RATED:]:  # They will not come back.
            del self._groups[pick], self._ratings[pick]
        return ranked

    def best(self, count: int) -> list[Pick]:
        return self._ranked(optimism=-1.0)[:count] or self.starts[:count]

    def rivals(self) -> list[Pick]:
        return []

    def propose(self, count: int, leader: Pick, rng: np.random.Generator) -> list[Pick]:
        hopeful = [pick for pick in self._ranked(optimism=1.0)[: count // 2 + 1] if pick != leader]
        drawn = [(place,) for place in rng.integers(self._size, size=count).tolist()]
        picks = [*hopeful[: count // 2], *drawn][:count]
        return [picks[place] for place in rng.permutation(count)]

    def mixtures(self, count: int, one: Pick, other: Pick, rng: np.random.Generator) -> list[Pick]:
        return self.propose(count, one, rng)


class ModelledListProposer(ListRaceProposer):
    """Proposes from a list of mappings. All but one are the best under a draw from the model."""

    def __init__(self, items: Sequence[Any], starts: Sequence[Any]) -> None:
        super().__init__(items, starts)
        self._rows = _levels(self._list.points(range(self._size + 1)))
        space = ConfigurationSpace()
        names = [f"{column:06d}" for column in range(self._rows.shape[1])]
        counts = (1 + self._rows.max(0)).tolist()
        for name, count, is_ordered in zip(names, counts, self._list.is_ordered, strict=True):
            space.add(
                Integer(name, (0, count - 1)) if is_ordered else Categorical(name, range(count))
            )
        first = dict(zip(names, self._rows[self.starts[0][0]].tolist(), strict=True))
        self._evidence = Evidence(Grid(space, [first]))

    @staticmethod
    def suits(items: Sequence[Any]) -> bool:
        """Whether the items differ, and in few enough ways for the model."""
        listed = ListProposer(items)
        if not listed.has_model:
            return False
        counts = 1 + _levels(listed.points(range(len(items)))).max(0)
        return counts.min() > 1 and np.where(listed.is_ordered, 7, counts).sum() <= _MOST_FEATURES

    def _rows_of(self, picks: Sequence[Pick]) -> np.ndarray:
        return self._rows[[place for (place,) in picks]]

    def observe(self, picks: Sequence[Pick], wins: np.ndarray) -> None:
        super().observe(picks, wins)
        self._evidence.add(picks, self._rows_of(picks), wins)

    def best(self, count: int) -> list[Pick]:
        picks = list(dict.fromkeys([*self.starts, *self._evidence.winners]))
        return [picks[place] for place in self._evidence.surest(self._rows_of(picks))[:count]]

    def rivals(self) -> list[Pick]:
        """The best by its own record, in case the items' costs are no smooth function."""
        return super().best(1)

    def propose(self, count: int, leader: Pick, rng: np.random.Generator) -> list[Pick]:
        unmodelled = super().propose(count, leader, rng)
        if not self._evidence.groups:
            return unmodelled
        model = self._evidence.fitted()
        places = rng.choice(self._size, min(self._size, _MOST_CANDIDATES), replace=False)
        scores = model.scores(self._rows[places], model.draw(count, rng).T)
        modelled: list[Pick] = []
        for order in np.argsort(scores.T)[:, :count]:
            ranked = [(place,) for place in places[order].tolist()]
            modelled.append(next((pick for pick in ranked if pick not in modelled), ranked[0]))
        return [*modelled[:-1], unmodelled[0]]


def _levels(points: np.ndarray) -> np.ndarray:
    """Each parameter's values, numbered in their order. Close ones share a level."""
    columns = [np.unique(np.rint(own * (LEVELS - 1)), return_inverse=True)[1] for own in points.T]
    return np.array(columns).T
