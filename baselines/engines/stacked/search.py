"""The best action of a head that has very many."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property

import torch
from torch import Tensor

from baselines.engines.compiled.program import Operation, Program, can_search
from baselines.engines.kernels import Cells, argmax, product, run
from baselines.learners import Table

ACTIONS_AT_ONCE = 1024
_TILE_ROWS, _LANES = 8, 16  # As in matrix.h.


class ByteArgmax:
    """Over the rows of a last layer [seed, head, action, input].

    It keeps them rounded to bytes, for `search.h`. Whoever changes the layer must call `outdate`.
    """

    def __init__(self, last: Tensor) -> None:
        self._last = last
        rows = -(-last.shape[2] // _TILE_ROWS) * _TILE_ROWS
        self._units = last.new_zeros((*last.shape[:2], rows, 1))

    @cached_property
    def _bytes(self) -> Tensor:
        width = -(-self._last.shape[3] // _LANES) * _LANES
        return torch.zeros((*self._units.shape[:3], width), dtype=torch.int8).view(torch.int32)

    def outdate(self, rows: Tensor | None = None) -> None:
        """`rows` is a mask [seed, head, action], if only those have changed."""
        if rows is None:
            self._units.zero_()
        else:
            self._units[:, :, : rows.shape[2], 0].masked_fill_(rows, 0)

    def bind(self, features: Tensor) -> Callable[[], Tensor]:
        """A call that gives the argmax for each row of `features`, which are never negative."""
        if not can_search(self._last):
            return _search_in_blocks(features, self._last)
        places = torch.zeros((*features.shape[:3], 1), dtype=torch.long)
        weights = self._last, self._bytes, self._units
        program = Program.of(Operation.SEARCH, features, places, *weights)

        def search() -> Tensor:
            program()
            return places[..., 0].clone()

        return search


def _search_in_blocks(features: Tensor, last: Tensor) -> Callable[[], Tensor]:
    """Blocks of actions whose values stay in the cache between product and argmax."""
    buffer = cache(lambda size: last.new_empty((*features.shape[:3], size)))
    blocks = []
    for weights in last.split(ACTIONS_AT_ONCE, dim=2):
        out = buffer(weights.shape[2])
        blocks.append((out, Cells(out), product(features, weights.mT, out)))

    def search() -> Tensor:
        places = []
        values = []
        for out, cells, kernels in blocks:
            run(kernels)
            places.append(argmax(out))
            if len(blocks) == 1:
                return places[0]
            values.append(cells.read(places[-1]))
        block = argmax(torch.stack(values, -1))
        return Table(torch.stack(places, -1)).at(block) + block * ACTIONS_AT_ONCE

    return search
