"""The global generators of Python, numpy and torch, lent to one user of them at a time.

Users' envs draw from these. Each env therefore has a state of its own, seeded with each episode,
and the caller's is put back afterwards.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

_NUMPY: Any = np.random  # Its stubs lack the two functions that swap the global bit generator.


def _torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)


def _read() -> tuple[Any, Any]:
    torch = _torch_generator()
    return random.getstate(), torch and torch.get_state()


def _write(state: tuple[Any, Any]) -> None:
    random.setstate(state[0])
    if state[1] is not None:
        _torch_generator().set_state(state[1])


class GlobalState:
    """Use it inside `borrowed_generators`."""

    _holder: ClassVar[GlobalState | None] = None

    def __init__(self) -> None:
        self._bits = np.random.MT19937(0)
        self._saved: tuple[Any, Any] | None = None

    @classmethod
    def release(cls) -> None:
        if cls._holder is not None:
            cls._holder._saved, cls._holder = _read(), None

    def take(self) -> None:
        """Make the global generators go on from where this state's last draw left them."""
        # Every time: the swap drops numpy's spare normal, which must not depend on neighbours.
        _NUMPY.set_bit_generator(self._bits)
        if GlobalState._holder is not self:
            GlobalState.release()
            if self._saved:
                _write(self._saved)
            GlobalState._holder = self

    def seed(self, seed: int) -> None:
        self._saved = None
        self.take()
        random.seed(seed)
        np.random.seed(seed)
        if torch := _torch_generator():
            torch.manual_seed(seed + 1)  # With the same seed it would repeat numpy's draws.


@contextmanager
def borrowed_generators() -> Iterator[None]:
    GlobalState.release()
    bits, numpy_state, others = _NUMPY.get_bit_generator(), np.random.get_state(False), _read()
    try:
        yield
    finally:
        GlobalState.release()
        _NUMPY.set_bit_generator(bits)
        np.random.set_state(numpy_state)
        _write(others)


def reseed_private_generators(env: Any, seed: int) -> None:
    """Seed the generators that an env made once, in its constructor, and `reset` leaves alone."""
    for place, (name, value) in enumerate(vars(env).items()):
        if isinstance(value, np.random.Generator) and name != "_np_random":
            value.bit_generator.state = type(value.bit_generator)([seed, place]).state
        elif isinstance(value, np.random.RandomState):
            value.seed([seed, place])
        elif isinstance(value, random.Random):
            value.seed(f"{seed}/{place}")
