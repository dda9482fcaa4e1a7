"""A local search between the grid's levels, so that a long search ends at any value of a range.

A *fine* pick is a row, followed by each parameter's offset from its level.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from ConfigSpace import Configuration

from baselines.acband.methods.anytime.grid import INACTIVE, LEVELS, Grid, Pick
from baselines.spaces.rules.space import deactivate, is_forbidden

_STEPS_A_LEVEL = 2**14
_GROUPS_A_PARAMETER = 20
"""The groups for each parameter before polishing begins. Until then the model gains more."""
_HALVINGS = 9
_SIGNIFICANT_DIGITS = 9


class Polisher:
    """A local search, whose centre moves to whatever wins a group that the centre is in."""

    def __init__(self, grid: Grid) -> None:
        self.centre: Pick | None = None
        self._grid = grid
        self._width = len(grid.parameters)
        self._has_gaps = np.array(
            [hasattr(p, "lower") and p.size > LEVELS for p in grid.parameters]
        )
        self._groups = 0

    def observe(self, picks: Sequence[Pick], wins: np.ndarray) -> None:
        self._groups += 1
        net_wins = (wins > wins.T).sum(1)
        winner = int(net_wins.argmax())
        if self.centre in picks:
            if net_wins[winner] > net_wins[picks.index(self.centre)]:
                self.centre = picks[winner]
        elif self._groups == _GROUPS_A_PARAMETER * self._width and self._has_gaps.any():
            self.centre = picks[winner]

    def propose(self, count: int, rng: np.random.Generator) -> list[Pick]:
        """The centre, and steps of any size from it, up to about a level. None until it begins."""
        if self.centre is None:
            return []
        levels, offsets = self._split(self.centre)
        movable = self._has_gaps & (levels != INACTIVE)
        highest = (self._grid.sizes - 1) * _STEPS_A_LEVEL
        picks = [self.centre]
        for _ in range(count - 1):
            reach = _STEPS_A_LEVEL * 0.5 ** rng.uniform(0, _HALVINGS)
            steps = np.rint(reach * rng.standard_normal(self._width)).astype(int)
            positions = np.clip(levels * _STEPS_A_LEVEL + offsets + steps, 0, highest)
            nearest = np.where(movable, np.rint(positions / _STEPS_A_LEVEL).astype(int), levels)
            remainders = np.where(movable, positions - nearest * _STEPS_A_LEVEL, 0)
            pick = (*nearest.tolist(), *remainders.tolist())
            if remainders.any() and self._keeps_the_rules(pick):
                picks.append(pick)
        return picks

    def _split(self, pick: Pick) -> tuple[np.ndarray, np.ndarray]:
        return np.array(pick[: self._width]), np.array(pick[self._width :] or [0] * self._width)

    def _keeps_the_rules(self, pick: Pick) -> bool:
        """Whether it is allowed, and the same parameters are active as at the centre."""
        space = self._grid.space
        vector = self.configuration(pick).get_array()
        filled = np.where(
            np.isnan(vector), [p.to_vector(p.default_value) for p in space.values()], vector
        )
        masked = deactivate(space, filled[:, None])
        return (np.isnan(masked[:, 0]) == np.isnan(vector)).all() and not is_forbidden(
            space, masked
        )[0]

    def configuration(self, pick: Pick) -> Configuration:
        levels, offsets = self._split(pick)
        on_the_grid = self._grid.configuration(levels.tolist())
        if not offsets.any():
            return on_the_grid
        values = dict(on_the_grid)
        vector = on_the_grid.get_array().copy()
        for place in np.flatnonzero(offsets):
            parameter = self._grid.parameters[place]
            neighbour = self._grid.values[place][levels[place] + np.sign(offsets[place])]
            share = abs(offsets[place]) / _STEPS_A_LEVEL
            between = vector[place] + share * (parameter.to_vector(neighbour) - vector[place])
            value = float(f"{parameter.to_value(between):.{_SIGNIFICANT_DIGITS}g}")
            inside = min(max(value, parameter.lower), parameter.upper)
            values[parameter.name] = type(parameter.lower)(inside)
            vector[place] = parameter.to_vector(values[parameter.name])
        return self._grid.with_values(vector, values)
