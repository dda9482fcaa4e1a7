"""Policies whose outputs are *units*: numbers from 0 to 1 that stand for an action.

A range plays low + u·(high − low), on its log scale if it has one. Discrete parameters are
*dithered*: a number ξ that is spread evenly over the steps rounds the value up or down, or picks
among unordered choices by their shares. So a small change of a unit always changes play a little,
and the policy stays deterministic.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from baselines.policies.base import Policy, check_width
from baselines.problems.parameters import Parameter, dimensions_of

DITHER_START = 0.5
DITHER_A_STEP = 0.618034
DITHER_A_DIMENSION = 0.4142
LEAST_SHARE = 1e-9
_VALUES_OF_A_FLAG = 5
CLIP = 3.0
"""A standardised input lies within this many standard deviations."""
_ZERO, _ONE, _LOWEST_INPUT, _HIGHEST_INPUT = map(np.array, (0.0, 1.0, -CLIP, CLIP))
"""Constants as arrays. For one step's few entries, numpy is slower with Python's numbers."""


class Coding:
    """Between units [row, output] and actions [row, dimension]."""

    def __init__(self, dimensions: Sequence[Parameter]) -> None:
        self.dimensions = list(dimensions)
        widths = [each.count if each.kind == "unordered" else 1 for each in dimensions]
        ends = np.cumsum(widths).tolist()
        self.outputs = [slice(end - width, end) for end, width in zip(ends, widths, strict=True)]
        """Each dimension's."""
        self.size = ends[-1]
        self.is_discrete = np.repeat([each.kind != "real" for each in dimensions], widths)
        """Whether each output belongs to a discrete parameter."""
        self._first = np.array([own.start for own in self.outputs])
        self._log = np.array([each.log for each in dimensions])
        self._whole = np.array([each.kind != "real" for each in dimensions])
        self.low = np.array([each.low for each in dimensions], float)
        self.high = np.array([each.high for each in dimensions], float)
        self._offset = np.array([each.offset for each in dimensions], float)
        self.start = self._on_scale(self.low)
        self.span = self._on_scale(self.high) - self.start
        self._phase = DITHER_START + DITHER_A_DIMENSION * np.arange(len(dimensions))
        self._unordered = [m for m, each in enumerate(dimensions) if each.kind == "unordered"]
        self._has_log = bool(self._log.any())
        self._has_whole = bool(self._whole.any())
        self._is_all_whole = bool(self._whole.all())

    def _on_scale(self, values: np.ndarray) -> np.ndarray:
        return np.log(values, out=values.astype(float), where=self._log)

    def units(self, actions: np.ndarray) -> np.ndarray:
        """Those that always play these actions."""
        units = np.zeros((len(actions), self.size))
        shares = (self._on_scale(actions + self._offset) - self.start) / np.where(
            self.span, self.span, 1
        )
        units[:, self._first] = shares
        for m in self._unordered:
            units[:, self.outputs[m]] = np.arange(self.dimensions[m].count) == actions[:, m, None]
        return units

    def actions(self, units: np.ndarray, steps: np.ndarray) -> np.ndarray:
        # Not `clip`, which takes several times as long on small arrays.
        units = np.minimum(np.maximum(units, _ZERO), _ONE)
        values = self.start + (units[:, self._first] if self._unordered else units) * self.span
        if self._has_log:
            np.exp(values, out=values, where=self._log)
        if self._has_whole:
            dither = (self._phase + DITHER_A_STEP * steps[:, None]) % 1
            np.floor(values + dither, out=values, where=self._whole)
            for m in self._unordered:
                shares = (units[:, self.outputs[m]] + LEAST_SHARE).cumsum(1)
                values[:, m] = (shares < dither[:, m, None] * shares[:, -1:]).sum(1)
        entries = np.minimum(np.maximum(values, self.low), self.high) - self._offset
        return entries.astype(np.int64) if self._is_all_whole else entries


@dataclass(frozen=True)
class Standardiser:
    """Scales the step and then the features. An input that never varied has the gain 0."""

    centre: np.ndarray
    gain: np.ndarray

    def __call__(self, features: np.ndarray, steps: np.ndarray) -> np.ndarray:
        check_width(features, len(self.centre) - 1)
        inputs = np.empty((len(features), len(self.centre)))
        inputs[:, 0] = steps
        inputs[:, 1:] = features
        inputs -= self.centre
        inputs *= self.gain
        return np.minimum(np.maximum(inputs, _LOWEST_INPUT), _HIGHEST_INPUT)

    @classmethod
    def of(cls, inputs: np.ndarray, keeps_flags: bool = False) -> Standardiser:
        """Find the scales from rows that hold the step and the features.

        Under `keeps_flags`, an input with only a few values is scaled so that none is clipped.
        """
        centre = inputs.mean(0)
        spread = inputs.std(0)
        varies = spread > 1e-12 * np.abs(centre)
        if keeps_flags:
            is_flag = np.array([len(np.unique(column)) <= _VALUES_OF_A_FLAG for column in inputs.T])
            farthest = (1 + 1e-6) * np.abs(inputs - centre).max(0)
            spread = np.maximum(spread, is_flag * farthest / CLIP)
        return cls(centre, np.divide(1, spread, out=np.zeros(len(centre)), where=varies))

    def filled_from(self, other: Standardiser) -> Standardiser:
        """Return a copy that has the other's scales for the inputs that never varied."""
        is_still = (self.gain == 0) & (other.gain > 0)
        reach = CLIP / np.where(is_still, other.gain, 1) + np.abs(other.centre - self.centre)
        return Standardiser(self.centre, np.where(is_still, CLIP / reach, self.gain))


class UnitPolicy(Policy):
    uses_step = True

    @cached_property
    def coding(self) -> Coding:
        return Coding(dimensions_of(self.action_space))

    @abstractmethod
    def units(self, features: np.ndarray, steps: np.ndarray) -> np.ndarray: ...

    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        if steps is None:
            raise ValueError(f"a policy of the kind {self.kind} needs each row's step")
        return self.coding.actions(self.units(features, np.asarray(steps)), np.asarray(steps))
