"""Named random streams for each seed.

A draw is a function of the seed, the stream's name and a counter. So the counters are all the
random state that a checkpoint needs, and no seed's numbers depend on another's.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np


def stream(seed: int, name: str, counter: int = 0) -> np.random.Generator:
    key = (zlib.crc32(name.encode()), counter)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def env_seed(seed: int, name: str, counter: int) -> int:
    """A seed for `env.reset`; some envs pass it to generators that take only 32 bits."""
    return int(stream(seed, name, counter).integers(2**32))


class Uniforms:
    """Numbers in [0, 1), drawn in blocks to save calls. `uniforms[t]` is [seed, size]."""

    _BLOCK = 64

    def __init__(self, seeds: Sequence[int], name: str, size: int) -> None:
        self._seeds = seeds
        self._name = name
        self._values = np.empty((len(seeds), self._BLOCK, size))
        self._block = -1

    def __getitem__(self, counter: int) -> np.ndarray:
        block, place = divmod(counter, self._BLOCK)
        if block != self._block:
            for seed, values in zip(self._seeds, self._values, strict=True):
                stream(seed, self._name, block).random(out=values)
            self._block = block
        return self._values[:, place]
