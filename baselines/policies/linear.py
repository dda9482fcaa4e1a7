"""Policies that are linear in their weights: in the observation, or in functions of the step."""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies.base import Shared, counting_steps
from baselines.policies.units import CLIP, Standardiser, UnitPolicy
from baselines.problems import spaces
from baselines.problems.evaluation import Chooser
from baselines.problems.parameters import Parameter


class WeightedPolicy(UnitPolicy):
    weights: np.ndarray
    """[output, 1 + input], with the bias first."""

    @abstractmethod
    def inputs(self, features: np.ndarray, steps: np.ndarray) -> np.ndarray: ...

    def with_weights(self, weights: np.ndarray) -> Any:
        _ = self.coding  # So that the copies share it.
        other = copy.copy(self)
        other.weights = weights
        return other

    def units(self, features: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return _weighted(self.weights[None], self.inputs(features, steps))

    @classmethod
    def together(cls, policies: Sequence[Any], owners: np.ndarray) -> Chooser:
        """They must differ in their weights alone."""
        first = policies[0]
        weights = np.array([policy.weights for policy in policies])[owners]

        def act(features: np.ndarray, rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
            units = _weighted(weights[rows], first.inputs(features, steps))
            return first.coding.actions(units, steps)

        return counting_steps(act, len(owners))

    def _outputs_in_own_units(self) -> Iterator[tuple[str, np.ndarray, str]]:
        """For each output: what it sets, its weights in that thing's units, and its limits."""
        coding = self.coding
        for m, (dimension, own) in enumerate(zip(coding.dimensions, coding.outputs, strict=True)):
            if dimension.kind == "unordered":
                for label, weights in zip(dimension.labels, self.weights[own], strict=True):
                    yield f"share({dimension.name} = {label})", weights, "within [0, 1]"
                continue
            weights = self.weights[own.start] * coding.span[m]
            weights[0] += coding.start[m]
            yield _left_side(dimension), weights, _limits(dimension)


def _weighted(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    # No matrix product, whose rounding would depend on the number of rows.
    return weights[:, :, 0] + np.add.reduce(weights[:, :, 1:] * inputs[:, None, :], axis=2)


def _left_side(dimension: Parameter) -> str:
    if dimension.is_choice:
        return f"index({dimension.name})"
    return f"ln({dimension.name})" if dimension.log else dimension.name


def _limits(dimension: Parameter) -> str:
    if dimension.is_choice:
        return f"dithered, into {list(dimension.labels or range(dimension.count))}"
    rounding = "" if dimension.kind == "real" else "dithered, "
    return f"{rounding}{dimension.name} within [{dimension.low:.4g}, {dimension.high:.4g}]"


@dataclass
class LinearPolicy(WeightedPolicy):
    kind = "linear"

    weights: np.ndarray
    standardiser: Standardiser
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    def inputs(self, features: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return self.standardiser(features, steps)

    def formula(self) -> str:
        """Its terms are ordered by their effect."""
        centre = self.standardiser.centre
        gain = self.standardiser.gain
        names = ["step", *spaces.feature_names(self.observation_space, len(centre) - 1)]
        lines = []
        used = np.zeros(len(names), bool)
        for left, weights, limits in self._outputs_in_own_units():
            slopes = weights[1:] * gain
            places = [i for i in np.argsort(-np.abs(weights[1:]), kind="stable") if slopes[i]]
            terms = [
                f"{'-' if slopes[i] < 0 else '+'} {abs(slopes[i]):.4g}*{names[i]}" for i in places
            ]
            lines.append(
                " ".join([f"{left} = {weights[0] - slopes @ centre:.4g}", *terms])
                + f"    ({limits})"
            )
            used[places] = True
        reach = CLIP / gain[used]
        ends = zip(np.array(names)[used], centre[used] - reach, centre[used] + reach, strict=True)
        held = ", ".join(f"{name} within [{low:.4g}, {high:.4g}]" for name, low, high in ends)
        return "\n".join(lines + [f"with {held}"] * bool(held))

    def _content(self) -> tuple[Arrays, Content]:
        return {"weights": self.weights, **vars(self.standardiser)}, {}

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> LinearPolicy:
        return cls(arrays["weights"], Standardiser(arrays["centre"], arrays["gain"]), *shared)


@dataclass
class SchedulePolicy(WeightedPolicy):
    """Piecewise linear in the step, and level beyond its last knot."""

    kind = "schedule"

    weights: np.ndarray
    knots: np.ndarray
    """Steps, rising."""
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    @property
    def basis(self) -> np.ndarray:
        """[input, knot]: cosines, so that a search moves the broad shape as easily as a knot."""
        places = np.linspace(0, np.pi, len(self.knots))
        return np.sqrt(2) * np.cos(np.arange(1, len(self.knots))[:, None] * places)

    def inputs(self, features: np.ndarray, steps: np.ndarray) -> np.ndarray:
        if "_table" not in vars(self):
            every = np.arange(int(np.ceil(self.knots[-1])) + 1)
            self._table = np.array([np.interp(every, self.knots, own) for own in self.basis]).T
        return self._table[np.minimum(steps, len(self._table) - 1).astype(int)]

    def with_weights(self, weights: np.ndarray) -> Any:
        self.inputs(np.zeros((1, 0)), np.zeros(1))  # So that the copies share its table.
        return super().with_weights(weights)

    def formula(self) -> str:
        lines = []
        for left, weights, limits in self._outputs_in_own_units():
            values = weights[0] + weights[1:] @ self.basis
            points = ", ".join(
                f"{v:.4g} at step {k:.0f}" for k, v in zip(self.knots, values, strict=True)
            )
            lines.append(
                f"{left} = {points if weights[1:].any() else f'{weights[0]:.4g}'}    ({limits})"
            )
        return "\n".join([*lines, "straight between those steps, and level after the last"])

    def _content(self) -> tuple[Arrays, Content]:
        return {"weights": self.weights, "knots": self.knots}, {}

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> SchedulePolicy:
        return cls(arrays["weights"], arrays["knots"], *shared)
