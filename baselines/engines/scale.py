"""The units of inputs and rewards, which each seed takes from its random warm-up."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from baselines.engines.replay import Replay
from baselines.layout import Layout
from baselines.policies.base import scaled_features, squashed
from baselines.settings.hyperparameters import Hyperparameters

_TYPICAL_RETURN = 10.0
# Of a normal distribution's deviations, three quarters are below this many sd.
_QUANTILE = 0.75
_QUANTILE_IN_SD = 1.15


def _typical_size(values: np.ndarray) -> np.ndarray:
    """Along the first axis: about the sd of normal values around 0, unmoved by outliers."""
    sizes = np.abs(values)
    robust = np.quantile(sizes, _QUANTILE, axis=0) / _QUANTILE_IN_SD
    plain = sizes.max(0)
    return np.where(robust > 0, robust, np.where(plain > 0, plain, 1))


class Scale:
    """An input is (value − centre) · gain. A reward counts as (r + shift) · reward_gain."""

    def __init__(
        self, layout: Layout, settings: Hyperparameters, n_seeds: int, dtype: np.dtype
    ) -> None:
        self._settings = settings
        self._features = slice(layout.n_features)
        self.centre = np.zeros((n_seeds, 1, layout.n_inputs), dtype)
        self.gain = np.ones_like(self.centre)

        def per_seed(value: float | str, neutral: float) -> np.ndarray:
            return np.full((n_seeds, 1, 1), neutral if value == "auto" else value, dtype)

        self.reward_shift = per_seed(settings.reward_shift, 0)
        self.reward_gain = per_seed(settings.reward_scale, 1)
        self._reward_unit = np.ones((n_seeds, 1))
        self.calibrated = False

    def features(self, observation: np.ndarray) -> np.ndarray:
        if not (self.calibrated and self._settings.standardise):
            return observation
        return scaled_features(observation, self.centre, self.gain, self._settings.squash)

    def choices(self, columns: slice | int, values: np.ndarray) -> np.ndarray:
        if not (self.calibrated and self._settings.standardise):
            return values
        return (values - self.centre[..., columns]) * self.gain[..., columns]

    def reward(self, reward: np.ndarray) -> np.ndarray:
        """Squashed if the settings say so, and still in the env's units."""
        if not (self.calibrated and self._settings.squash and self._settings.squash_rewards):
            return reward
        return self._reward_unit * squashed(reward / self._reward_unit)

    def calibrate(self, replay: Replay, episodes: np.ndarray) -> None:
        """Set the units, and bring the stored records into them. `episodes` have ended so far."""
        settings = self._settings
        stored = replay.records[:, : len(replay)]
        for seed, records in enumerate(stored.astype(float)):
            inputs = records[:, replay.inputs][:, :-1]
            rewards = records[:, Replay.REWARD]
            centre = self.centre[seed, 0]
            gain = self.gain[seed, 0]
            if settings.standardise:
                centre[:-1] = inputs.mean(0)
                gain[:-1] = 1 / np.where(np.ptp(inputs, axis=0) > 0, inputs.std(0), 1)
            if settings.squash:
                own = self._features
                centre[own] = middle = np.median(inputs[:, own], axis=0)
                gain[own] = 1 / _typical_size(inputs[:, own] - middle)
            self._reward_unit[seed] = _typical_size(rewards)
            if settings.reward_shift == "auto":
                self.reward_shift[seed] = -abs(np.median(rewards)) / 5
            if settings.reward_scale == "auto":
                horizon = replay.count / max(1, episodes[seed])
                reach = min(horizon, 1 / max(1e-9, 1 - float(settings.gamma)))
                self.reward_gain[seed] = _TYPICAL_RETURN / (reach * self._reward_unit[seed])
        self.calibrated = True
        if settings.standardise:
            for columns in (replay.inputs, replay.next_inputs):
                rows = stored[..., columns]
                rows -= self.centre
                rows *= self.gain
                if settings.squash:
                    rows[..., self._features] = squashed(rows[..., self._features])
        if settings.squash and settings.squash_rewards:
            span = stored[..., Replay.SPAN]
            stored[..., Replay.RETURN] = span * self.reward(stored[..., Replay.RETURN] / span)

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            "scale.centre": self.centre[:, 0, :-1],
            "scale.gain": self.gain[:, 0, :-1],
            "scale.reward_shift": self.reward_shift[:, 0],
        }
        if self._settings.squash or self._settings.reward_scale == "auto":
            arrays["scale.reward_gain"] = self.reward_gain[:, 0]
            arrays["scale.reward_unit"] = self._reward_unit
        return arrays

    def export(self, index: int) -> dict[str, np.ndarray]:
        return {name: array[index] for name, array in self._arrays().items()}

    def restore(self, index: int, arrays: Mapping[str, np.ndarray], steps: int) -> None:
        for name, array in self._arrays().items():
            array[index] = arrays[name]
        self.calibrated = steps >= self._settings.learning_starts
