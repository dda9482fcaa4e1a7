"""The transitions that a run has played. Past a size, it keeps a uniform sample of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from baselines.formats.versions import Arrays

MOST_BYTES = 2**27


class Transitions(NamedTuple):
    """Each array has a row for a transition, the oldest first."""

    state: np.ndarray
    """The step within the episode, and then the observation."""
    action: np.ndarray
    reward: np.ndarray
    following: np.ndarray
    """The state that it led to."""
    ended: np.ndarray
    """Whether nothing follows. A cut-off that bootstraps is no end."""
    explored: np.ndarray
    """Whether the action was not the policy's own."""
    held_out: np.ndarray
    """Whether it serves to compare the designs."""

    def take(self, rows: np.ndarray | slice) -> Transitions:
        return Transitions(*(column[rows] for column in self))


class Memory:
    def __init__(self) -> None:
        self._columns: Transitions | None = None
        self._size = 0
        self._halvings = 0

    @property
    def transitions(self) -> Transitions:
        assert self._columns is not None
        return self._columns.take(slice(self._size))

    def add(self, new: Transitions, rng: np.random.Generator) -> None:
        if self._halvings:
            new = new.take(rng.random(len(new.reward)) < 0.5**self._halvings)
        columns = self._columns = self._columns or _room_for(new)
        while self._size + len(new.reward) > len(columns.reward):
            kept = self.transitions.take(rng.random(self._size) < 0.5)
            new = new.take(rng.random(len(new.reward)) < 0.5)
            self._halvings += 1
            self._size = 0
            self._append(kept)
        self._append(new)

    def _append(self, new: Transitions) -> None:
        assert self._columns is not None
        end = self._size + len(new.reward)
        for column, rows in zip(self._columns, new, strict=True):
            column[self._size : end] = rows
        self._size = end

    def export(self) -> Arrays:
        arrays = {f"memory.{name}": rows for name, rows in self.transitions._asdict().items()}
        return {**arrays, "memory.halvings": np.array([self._halvings])}

    def restore(self, arrays: Arrays) -> None:
        stored = Transitions(*(arrays[f"memory.{name}"] for name in Transitions._fields))
        self._columns = _room_for(stored)
        self._halvings = int(arrays["memory.halvings"][0])
        self._append(stored)


def _room_for(example: Transitions) -> Transitions:
    """Reserve the whole size. The system lends a page only once it is written."""
    row_bytes = sum(column.itemsize * np.prod(column.shape[1:], dtype=int) for column in example)
    rows = MOST_BYTES // row_bytes
    return Transitions(*(np.empty((rows, *own.shape[1:]), own.dtype) for own in example))


def group_repeats(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return one row of each distinct kind, and each row's kind. Rows are compared by a hash."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        for entries in column.reshape(len(keys), -1).T:
            keys ^= entries.astype(np.float32).view(np.uint32)
            keys *= np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(32)
    kinds, distinct = pd.factorize(keys)
    examples = np.empty(len(distinct), np.int64)
    examples[kinds] = np.arange(len(kinds))
    return examples, kinds
