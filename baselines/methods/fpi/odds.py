"""What the network is fitted to: each TD error as a gain and a cost.

The minimiser of gain·softplus(−f) + cost·softplus(f) is f = log(E gain / E cost). That is positive
exactly where the advantage is. It has no scale, it weighs a rare success by its likelihood, and it
keeps the gap of a cheap action that does nothing.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from baselines.methods.fpi.network import BATCH
from baselines.methods.fpi.transitions import Transitions, group_repeats
from baselines.policies.messages import Inputs


class Minibatch(NamedTuple):
    inputs: np.ndarray
    """[row, input]"""
    choices: np.ndarray
    """[head, row]"""
    gain: np.ndarray
    cost: np.ndarray


def gains_and_costs(errors: np.ndarray, softness: float) -> tuple[np.ndarray, np.ndarray]:
    """Split each error δ into (√(δ² + κ²) ± δ), in units of their mean size.

    κ is `softness` times the median error, and keeps the log-odds finite where there is no noise.
    """
    sizes = np.hypot(errors, softness * np.median(np.abs(errors)))
    unit = sizes.mean() or 1.0
    return (sizes + errors) / unit, (sizes - errors) / unit


def odds_loss(log_odds: np.ndarray, gain: np.ndarray, cost: np.ndarray) -> float:
    return float(np.mean(gain * np.logaddexp(0, -log_odds) + cost * np.logaddexp(0, log_odds)))


class Targets:
    """Transitions with the same state and action share their means, which removes most noise."""

    def __init__(
        self,
        played: Transitions,
        errors: np.ndarray,
        held_out: np.ndarray,
        inputs: Inputs,
        softness: float,
    ) -> None:
        self._played = played
        self._inputs = inputs
        _, self._kinds = group_repeats(played.state[:, inputs.places], played.action, held_out)
        repeats = np.bincount(self._kinds)
        self._gain, self._cost = (
            (np.bincount(self._kinds, own) / repeats).astype(np.float32)
            for own in gains_and_costs(errors, softness)
        )

    def minibatches(self, rows: np.ndarray) -> list[Minibatch]:
        """Cut these transitions, whose number is a multiple of the batch size, into minibatches."""
        count = len(rows) // BATCH
        inputs = self._inputs(self._played.state[rows]).astype(np.float32)
        choices = self._played.action[rows].reshape(count, BATCH, -1).swapaxes(1, 2)
        kinds = self._kinds[rows].reshape(count, BATCH)
        columns = (
            inputs.reshape(count, BATCH, -1),
            np.ascontiguousarray(choices, np.int64),
            self._gain[kinds],
            self._cost[kinds],
        )
        return [Minibatch(*batch) for batch in zip(*columns, strict=True)]
