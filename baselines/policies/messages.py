"""The policy of `fpi`: heads that choose in turn, and hear each other. It needs numpy alone."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies.base import Policy, Shared, check_width
from baselines.policies.mlp import relu
from baselines.problems import spaces

_FINEST_SHARE = 0.01
_LOG_RANGE = 4.6


@dataclass(frozen=True)
class Inputs:
    """Shows each input as a z-score, and as the log of its distance from either end of its range.

    The logs resolve the last few states of a run, which often cost the most.
    """

    places: np.ndarray
    """Which entries of [step, *features] are inputs."""
    ends: np.ndarray
    """[2, input]: the lowest and the highest value seen. Inputs are clipped to them."""
    resolution: np.ndarray
    """[2, input]: what is added to each distance, so that its log is finite."""
    centre: np.ndarray
    gain: np.ndarray
    """Both [view · input]: they bring each view to a range of a few units."""

    @classmethod
    def fitted(cls, states: np.ndarray, places: np.ndarray) -> Inputs:
        """Find the ranges from states [row, 1 + feature]."""
        seen = states[:, places].astype(float)
        low, lower, upper, high = np.quantile(seen, [0, 0.25, 0.75, 1], axis=0)
        span = np.where(high > low, high - low, 1)
        gaps = [np.diff(np.unique(column)) for column in seen.T]
        least = np.array([own.min() if len(own) else 1 for own in gaps])
        # An input that spans many orders of magnitude crowds at one end, and needs a finer log.
        crowding = np.stack([lower - low, high - upper])
        resolution = np.maximum(least, np.minimum(_FINEST_SHARE * span, crowding))
        top = np.log(span + resolution)
        log_gain = np.minimum(1, _LOG_RANGE / (top - np.log(resolution)))
        deviation = np.where(high > low, seen.std(0), 1)
        centre = np.r_[seen.mean(0), (top - 1 / log_gain).ravel()]
        gain = np.r_[1 / deviation, log_gain.ravel()]
        return cls(places, np.stack([low, high]), resolution, centre, gain)

    def __call__(self, states: np.ndarray) -> np.ndarray:
        low, high = self.ends
        seen = np.minimum(np.maximum(states[:, self.places], low), high)
        above = np.log(seen - low + self.resolution[0])
        below = np.log(high - seen + self.resolution[1])
        return (np.concatenate([seen, above, below], axis=1) - self.centre) * self.gain


def with_steps(features: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the states [row, 1 + feature]: the step, and then the observation."""
    return np.concatenate([steps[:, None], features], axis=1)


@dataclass(frozen=True)
class Layers:
    """The weights. Each layer is [·, inputs + 1, outputs], with the bias last."""

    encoder: Sequence[np.ndarray]
    """The first axis has one encoder for all heads, or one for each."""
    messages: np.ndarray
    """[head, choice, message]: what a head's choice adds to the inputs of all later heads."""
    hidden: np.ndarray
    output: np.ndarray

    def choose(self, inputs: np.ndarray, amend: Any = None) -> np.ndarray:
        """Return the best choices [row, head]. `amend(head, best)` may replace a head's."""
        encoded = inputs
        for layer in self.encoder[:-1]:
            encoded = relu(encoded @ layer[:, :-1] + layer[:, -1:])
        encoded = encoded @ self.encoder[-1][:, :-1] + self.encoder[-1][:, -1:]
        heard = 0
        choices = np.empty((len(inputs), len(self.hidden)), np.int64)
        for head, (hidden, output) in enumerate(zip(self.hidden, self.output, strict=True)):
            units = relu((encoded[head % len(encoded)] + heard) @ hidden[:-1] + hidden[-1])
            best = (units @ output[:-1] + output[-1]).argmax(1)
            choices[:, head] = amend(head, best) if amend else best
            heard = heard + self.messages[head, choices[:, head]]
        return choices

    def arrays(self) -> Arrays:
        encoder = {f"encoder_{depth}": layer for depth, layer in enumerate(self.encoder)}
        return {**encoder, "messages": self.messages, "hidden": self.hidden, "output": self.output}

    @classmethod
    def from_arrays(cls, arrays: Arrays, dtype: Any) -> Layers:
        depth = sum(name.startswith("encoder_") for name in arrays)
        encoder = [arrays[f"encoder_{place}"].astype(dtype) for place in range(depth)]
        heads = (arrays[name].astype(dtype) for name in ("messages", "hidden", "output"))
        return cls(encoder, *heads)


@dataclass
class MessagePolicy(Policy):
    kind = "messages"

    layers: Layers
    """The weights, in float64 so that a near tie falls alike in a batch and alone."""
    inputs: Inputs
    n_features: int
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        check_width(features, self.n_features)
        states = with_steps(features, np.zeros(len(features)) if steps is None else steps)
        return self.layers.choose(self.inputs(states))

    def needs_step(self) -> bool:
        return 0 in self.inputs.places

    def _content(self) -> tuple[Arrays, Content]:
        arrays = {**self.layers.arrays(), **dataclasses.asdict(self.inputs)}
        return arrays, {"features": self.n_features}

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> MessagePolicy:
        inputs = Inputs(*(arrays[each.name] for each in dataclasses.fields(Inputs)))
        return cls(Layers.from_arrays(arrays, float), inputs, facts["features"], *shared)
