"""Who enters the race next. A *pick* stands for a configuration, and is made of whole numbers."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from ConfigSpace import ConfigurationSpace

from baselines.acband.methods.anytime.comparisons import GROUP
from baselines.acband.methods.anytime.grid import INACTIVE, Grid
from baselines.acband.methods.anytime.ranking_model import RankingModel
from baselines.acband.methods.candidates import ListProposer, SpaceProposer
from baselines.spaces.configurations import Space

Pick = tuple[int, ...]

_GROWTH_BETWEEN_REFITS = 1.15
_GROUPS_KEPT = 2_000
_RECENT_RUNS = 256
_JITTER = 0.1
_TRIES_TO_BE_ALLOWED = 8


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

    def propose(self, count: int, leader: Pick, rng: np.random.Generator) -> list[Pick]: ...

    def mixtures(self, count: int, one: Pick, other: Pick, rng: np.random.Generator) -> list[Pick]:
        """Between one that failed on an instance and one that solved it, to find the cause."""


class ThompsonProposer:
    """Minimises draws from the ranking model's posterior, and mutates the minima a little."""

    def __init__(self, space: ConfigurationSpace, starts: Sequence[Any]) -> None:
        adopter = SpaceProposer(space)
        adopted = [adopter.adopt(start) for start in starts]
        self.grid = Grid(space, adopted)
        self.model = RankingModel(self.grid)
        self.starts = [self.pick_of(configuration) for configuration in adopted]
        self._given = {
            pick: adopter.configuration(configuration)
            for pick, configuration in zip(self.starts, adopted, strict=True)
        }
        self._rows: list[np.ndarray] = []
        self._wins: list[np.ndarray] = []
        self._winners: list[Pick] = []
        self._unlearned = self._observed = self._observed_at_refit = 0

    def configuration(self, pick: Pick) -> Any:
        return self._given[pick] if pick in self._given else self.grid.configuration(pick)

    def pick_of(self, configuration: Mapping[str, Any]) -> Pick:
        return self._picks(self.grid.nearest(configuration)[None])[0]

    def _picks(self, rows: np.ndarray) -> list[Pick]:
        return list(map(tuple, self.grid.masked(rows).tolist()))

    def _unmasked(self, pick: Pick, count: int) -> np.ndarray:
        levels = np.array(pick)
        return np.tile(np.where(levels == INACTIVE, self.grid.default, levels), (count, 1))

    def observe(self, picks: Sequence[Pick], wins: np.ndarray) -> None:
        missing = GROUP - len(picks)
        self._rows.append(np.array([*picks, *[picks[0]] * missing], np.int32))
        self._wins.append(np.pad(wins, (0, missing)))
        self._winners += [pick for pick, own in zip(picks, wins, strict=True) if own.any()]
        del self._winners[:-_RECENT_RUNS], self._rows[:-_GROUPS_KEPT], self._wins[:-_GROUPS_KEPT]
        self._unlearned += 1
        self._observed += 1

    def refit(self) -> None:
        if self._rows:
            self.model.refit(np.vstack(self._rows), np.array(self._wins))
        self._observed_at_refit = self._observed

    def learn(self) -> None:
        if not self._unlearned:
            return
        growth = self._observed - self._observed_at_refit
        if growth >= (_GROWTH_BETWEEN_REFITS - 1) * min(self._observed_at_refit, _GROUPS_KEPT):
            self.refit()
        else:
            new = slice(-self._unlearned, None)
            self.model.update(np.vstack(self._rows[new]), np.array(self._wins[new]))
        self._unlearned = 0

    def best(self, count: int) -> list[Pick]:
        """The surest gains over the default: the mean less one standard deviation."""
        self.learn()
        picks = list(dict.fromkeys([*self.starts, *self._winners]))
        gains, doubts = self.model.gains(np.array(picks), np.array(self.starts[0]))
        return [picks[place] for place in np.argsort(doubts - gains, kind="stable")[:count]]

    def propose(self, count: int, leader: Pick, rng: np.random.Generator) -> list[Pick]:
        self.learn()
        rows = self._unmasked(leader, count)
        if not self._observed:
            return self._picks(self._mutated(rows, rng.uniform(0.2, 1, (count, 1)), 0, rng))
        rows[1::2] = self._mutated(rows[1::2], 1, 0, rng)  # Half of the descents start anywhere.
        weights = self.model.draw(count, rng)
        weights[0] = self.model.weights
        rows = self.model.minimise(weights, rows)
        rows[1:] = self._mutated(rows[1:], 1 / max(3, rows.shape[1]), _JITTER, rng)
        return self._picks(rows)

    def mixtures(self, count: int, one: Pick, other: Pick, rng: np.random.Generator) -> list[Pick]:
        rows = self._unmasked(one, count)
        rows = np.where(rng.random(rows.shape) < 0.5, self._unmasked(other, count), rows)
        return self._picks(rows[~self.grid.is_forbidden(rows)])

    def _mutated(
        self, rows: np.ndarray, rate: Any, jitter: float, rng: np.random.Generator
    ) -> np.ndarray:
        """A row stays as it is if its mutants keep being forbidden."""
        grid = self.grid
        result = rows.copy()
        waiting = np.ones(len(rows), bool)
        for _ in range(_TRIES_TO_BE_ALLOWED):
            moves = rng.standard_normal(rows.shape) * jitter * grid.sizes * grid.is_ordered
            moved = np.clip(rows + np.rint(moves).astype(int), 0, grid.sizes - 1)
            redrawn = rng.integers(grid.sizes, size=rows.shape)
            mutants = np.where(rng.random(rows.shape) < rate, redrawn, moved)
            accepted = waiting & ~grid.is_forbidden(mutants)
            result[accepted] = mutants[accepted]
            waiting &= ~accepted
            if not waiting.any():
                break
        return result


class ListRaceProposer:
    """Half newcomers at random, and half those with the most hopeful record so far."""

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
        for pick in ranked[_GROUPS_KEPT:]:  # They will not come back.
            del self._groups[pick], self._ratings[pick]
        return ranked

    def best(self, count: int) -> list[Pick]:
        return self._ranked(optimism=-1.0)[:count] or self.starts[:count]

    def propose(self, count: int, leader: Pick, rng: np.random.Generator) -> list[Pick]:
        hopeful = [pick for pick in self._ranked(optimism=1.0)[: count // 2 + 1] if pick != leader]
        drawn = [(place,) for place in rng.integers(self._size, size=count).tolist()]
        picks = [*hopeful[: count // 2], *drawn][:count]
        return [picks[place] for place in rng.permutation(count)]

    def mixtures(self, count: int, one: Pick, other: Pick, rng: np.random.Generator) -> list[Pick]:
        return self.propose(count, one, rng)


def race_proposer(space: Space, starts: Sequence[Any], rng: np.random.Generator) -> RaceProposer:
    """Without `starts`, it begins at the space's own default, or anywhere in a list."""
    if isinstance(space, ConfigurationSpace):
        return ThompsonProposer(space, starts or [space.get_default_configuration()])
    items = space if isinstance(space, Sequence) else list(space)
    return ListRaceProposer(items, starts or [items[int(rng.integers(len(items)))]])
