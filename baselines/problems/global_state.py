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


def _torch_state() -> Any:
    torch = _torch_generator()
    return torch and torch.get_state()


def _set_torch_state(state: Any) -> None:
    if state is not None:
        _torch_generator().set_state(state)


class _PythonState:
    """Copying this state takes longer than a cheap env's step, and most envs never draw from it.

    So it is kept as its seed, for as long as its next number is still the seed's first.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._first_number = random.Random(seed).getrandbits(32)
        self._state: Any = None

    def save(self) -> None:
        if self._state is not None:
            self._state = random.getstate()
        elif random.getrandbits(32) != self._first_number:
            version, (*words, position), spare_normal = random.getstate()
            self._state = version, (*words, position - 1), spare_normal  # Puts the number back.

    def restore(self) -> None:
        if self._state is None:
            random.seed(self._seed)
        else:
            random.setstate(self._state)


class GlobalState:
    """One user's state of the global generators. Use it inside `borrowed_generators`."""

    _holder: ClassVar[GlobalState | None] = None

    def __init__(self) -> None:
        self._bits = np.random.MT19937(0)
        self._python = _PythonState(0)
        self._torch: Any = None

    @classmethod
    def release(cls) -> None:
        if cls._holder is not None:
            cls._holder._python.save()
            cls._holder._torch = _torch_state()
            cls._holder = None

    def take(self) -> None:
        """Make the global generators go on from where this state's last draw left them."""
        # Every time: the swap drops numpy's spare normal, which must not depend on neighbours.
        _NUMPY.set_bit_generator(self._bits)
        if GlobalState._holder is not self:
            GlobalState.release()
            self._python.restore()
            _set_torch_state(self._torch)
            GlobalState._holder = self

    def seed(self, seed: int) -> None:
        self._python = _PythonState(seed)
        self._torch = None
        self.take()
        random.seed(seed)
        np.random.seed(seed)
        if torch := _torch_generator():
            torch.manual_seed(seed + 1)  # With the same seed it would repeat numpy's draws.


@contextmanager
def borrowed_generators() -> Iterator[None]:
    GlobalState.release()
    bits = _NUMPY.get_bit_generator()
    numpy_state = np.random.get_state(False)
    python_state = random.getstate()
    torch_state = _torch_state()
    try:
        yield
    finally:
        GlobalState.release()
        _NUMPY.set_bit_generator(bits)
        np.random.set_state(numpy_state)
        random.setstate(python_state)
        _set_torch_state(torch_state)


def reseed_private_generators(env: Any, seed: int) -> None:
    """Seed the generators that an env made once, in its constructor, and `reset` leaves alone."""
    for place, (name, value) in enumerate(vars(env).items()):
        if isinstance(value, np.random.Generator) and name != "_np_random":
            value.bit_generator.state = type(value.bit_generator)([seed, place]).state
        elif isinstance(value, np.random.RandomState):
            value.seed([seed, place])
        elif isinstance(value, random.Random):
            value.seed(f"{seed}/{place}")
