"""Proposals from the ranking model, for a `ConfigurationSpace`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from baselines.acband.methods.anytime.evidence import Evidence
from baselines.acband.methods.anytime.grid import INACTIVE, Grid, Pick
from baselines.acband.methods.anytime.polishing import Polisher
from baselines.acband.methods.candidates import SpaceProposer

_JITTER = 0.1
_POLISHED_AT_ONCE = 4
_TRIES_TO_BE_ALLOWED = 8


class ThompsonProposer:
    """Minimises draws from the ranking model's posterior, and mutates the minima a little."""

    def __init__(self, space: ConfigurationSpace, starts: Sequence[Any]) -> None:
        adopter = SpaceProposer(space)
        adopted = [adopter.adopt(start) for start in starts]
        self.grid = Grid(space, adopted)
        self.evidence = Evidence(self.grid)
        self._polisher = Polisher(self.grid)
        self.starts = [self.pick_of(configuration) for configuration in adopted]
        self._given = {
            pick: adopter.configuration(configuration)
            for pick, configuration in zip(self.starts, adopted, strict=True)
        }

    def configuration(self, pick: Pick) -> Any:
        return self._given[pick] if pick in self._given else self._polisher.configuration(pick)

    def pick_of(self, configuration: Mapping[str, Any]) -> Pick:
        return self._picks(self.grid.nearest(configuration)[None])[0]

    def _picks(self, rows: np.ndarray) -> list[Pick]:
        return list(map(tuple, self.grid.masked(rows).tolist()))

    def _unmasked(self, pick: Pick, count: int) -> np.ndarray:
        (levels,) = self._rows([pick])
        return np.tile(np.where(levels == INACTIVE, self.grid.default, levels), (count, 1))

    def _rows(self, picks: Sequence[Pick]) -> np.ndarray:
        return np.array([pick[: len(self.grid.parameters)] for pick in picks])

    def observe(self, picks: Sequence[Pick], wins: np.ndarray) -> None:
        self.evidence.add(picks, self._rows(picks), wins)
        self._polisher.observe(picks, wins)

    def best(self, count: int) -> list[Pick]:
        """Return the most trusted picks. They lie on the grid, since the model sees no finer."""
        rows = self._rows([*self.starts, *self.evidence.winners]).tolist()
        picks = list(dict.fromkeys(map(tuple, rows)))
        return [picks[place] for place in self.evidence.surest(np.array(picks))[:count]]

    def rivals(self) -> list[Pick]:
        return [] if self._polisher.centre is None else [self._polisher.centre]

    def propose(self, count: int, leader: Pick, rng: np.random.Generator) -> list[Pick]:
        model = self.evidence.fitted()
        rows = self._unmasked(leader, count)
        if not self.evidence.groups:
            return self._picks(self._mutated(rows, rng.uniform(0.2, 1, (count, 1)), 0, rng))
        rows[1::2] = self._mutated(rows[1::2], 1, 0, rng)  # Half of the descents start anywhere.
        weights = model.draw(count, rng)
        weights[0] = model.weights
        rows = model.minimise(weights, rows)
        rows[1:] = self._mutated(rows[1:], 1 / max(3, rows.shape[1]), _JITTER, rng)
        first, *others = self._picks(rows)
        # Beside the model's favourite, which the centre moves to if that is better.
        return [first, *self._polisher.propose(_POLISHED_AT_ONCE, rng), *others][:count]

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
