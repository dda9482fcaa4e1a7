"""Policies that are linear in their weights: in the observation, or in functions of the step."""

from __future__ import annotations

import copy
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import mul, sub
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies import equations
from baselines.policies.base import Shared, counting_steps
from baselines.policies.units import CLIP, Standardiser, UnitPolicy
from baselines.problems import spaces
from baselines.problems.evaluation import Chooser
from baselines.problems.parameters import Parameter

_MOST_WEIGHTS_IN_PYTHON = 200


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
        """Act for several policies at once. They must differ in their weights alone."""
        first = policies[0]
        weights = np.array([policy.weights for policy in policies])[owners]

        def act(features: np.ndarray, rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
            units = _weighted(weights.take(rows, 0), first.inputs(features, steps))
            return first.coding.actions(units, steps)

        return counting_steps(act, len(owners))

    def _outputs_in_own_units(self) -> Iterator[tuple[str, np.ndarray, str, float]]:
        """Yield each output's name, its weights in its parameter's units, its limits and span."""
        coding = self.coding
        for m, (dimension, own) in enumerate(zip(coding.dimensions, coding.outputs, strict=True)):
            if dimension.formula:
                continue
            if dimension.kind == "unordered":
                for label, weights in zip(dimension.labels, self.weights[own], strict=True):
                    yield f"share({dimension.name} = {label})", weights, "within [0, 1]", 1.0
                continue
            weights = self.weights[own.start] * coding.span[m]
            weights[0] += coding.start[m]
            yield _left_side(dimension), weights, _limits(dimension), coding.span[m] or 1.0

    @property
    def formula_values(self) -> dict[str, float]:
        """The weights of the benchmark's formulas, by name. They follow no input."""
        action = self.coding.actions(self.weights[None, :, 0], np.zeros(1))[0]
        pairs = zip(self.coding.dimensions, action.tolist(), strict=True)
        return {dimension.name: value for dimension, value in pairs if dimension.formula}

    def _formula_lines(self) -> list[str]:
        return equations.formula_lines(self.coding.dimensions, self.formula_values)

    @abstractmethod
    def held_still(self, features: np.ndarray) -> WeightedPolicy:
        """Return a copy with feedback, or a schedule, held fixed. `features` are typical ones."""


def _weighted(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    # No matrix product, whose rounding would depend on the number of rows.
    return weights[:, :, 0] + np.add.reduce(weights[:, :, 1:] * inputs[:, None, :], axis=2)


def _left_side(dimension: Parameter) -> str:
    if dimension.is_choice:
        return f"index({dimension.name})"
    return f"ln({dimension.name})" if dimension.log else dimension.name


def _limits(dimension: Parameter) -> str:
    if dimension.is_choice:
        labels = dimension.labels or range(dimension.count)
        shown = [float(f"{each:.12g}") if isinstance(each, float) else each for each in labels]
        return f"dithered, into {shown}"
    rounding = "" if dimension.kind == "real" else "dithered, "
    return f"{rounding}{dimension.name} within [{dimension.low:.12g}, {dimension.high:.12g}]"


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

    @classmethod
    def in_turn(cls, policies: Sequence[Any], owners: np.ndarray) -> Chooser:
        """Act for one episode at a time. On a few real parameters, Python beats numpy."""
        first = policies[0]
        if first.coding.is_discrete.any() or first.weights.size > _MOST_WEIGHTS_IN_PYTHON:
            return cls.together(policies, owners)
        rules = [policy._real_values() for policy in policies]
        own_rules = [rules[owner] for owner in owners]
        ages = [0] * len(owners)

        def choose(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
            row = rows.item()
            values = own_rules[row]([ages[row], *features.tolist()[0]])
            ages[row] += 1
            return np.array([values])

        return choose

    def _real_values(self) -> Callable[[list[float]], list[float]]:
        """Return a function from the step and the features to the parameters' values."""
        coding = self.coding
        weights = self.weights * coding.span[:, None]
        weights[:, 0] += coding.start
        slopes = weights[:, 1:].tolist()
        ends = zip(coding.start.tolist(), (coding.start + coding.span).tolist(), strict=True)
        outputs = list(zip(weights[:, 0].tolist(), slopes, ends, coding.dimensions, strict=True))
        centre = self.standardiser.centre.tolist()
        gain = self.standardiser.gain.tolist()

        def values_of(raw: list[float]) -> list[float]:
            inputs = list(map(mul, map(sub, raw, centre), gain))
            if max(map(abs, inputs)) > CLIP:
                inputs = [min(max(each, -CLIP), CLIP) for each in inputs]
            values = []
            for bias, own, (low, high), dimension in outputs:
                value = sum(map(mul, own, inputs), bias)
                if low < value < high:
                    values.append(math.exp(value) if dimension.log else value)
                else:
                    values.append(dimension.low if value <= low else dimension.high)
            return values

        return values_of

    def needs_step(self) -> bool:
        return bool(self.weights[:, 1].any() or self.coding.is_discrete.any())

    def held_still(self, features: np.ndarray) -> LinearPolicy:
        weights = self.weights.copy()
        weights[:, 0] += weights[:, 2:] @ self.standardiser(features[None], np.zeros(1))[0, 1:]
        weights[:, 2:] = 0
        return self.with_weights(weights)

    @property
    def input_names(self) -> list[str]:
        count = len(self.standardiser.centre) - 1
        return ["step", *spaces.feature_names(self.observation_space, count)]

    def windows(self) -> dict[int, tuple[float, float]]:
        """Return the range that each used input is clipped to, by its place."""
        centre = self.standardiser.centre
        gain = self.standardiser.gain
        used = np.flatnonzero(self.weights[:, 1:].any(0) & (gain > 0)).tolist()
        return {
            i: (float(centre[i] - CLIP / gain[i]), float(centre[i] + CLIP / gain[i])) for i in used
        }

    def in_raw_inputs(self, weights: np.ndarray) -> tuple[float, dict[int, float]]:
        """Return an output's constant, and its slopes by input with the largest effect first."""
        slopes = weights[1:] * self.standardiser.gain
        places = np.argsort(-np.abs(weights[1:]), kind="stable").tolist()
        constant = float(weights[0] - slopes @ self.standardiser.centre)
        return constant, {i: float(slopes[i]) for i in places if slopes[i]}

    def formula(self) -> str:
        names = self.input_names
        windows = self.windows()
        lines = []
        for left, weights, limits, span in self._outputs_in_own_units():
            constant, slopes = self.in_raw_inputs(weights)
            terms = [
                (equations.in_range(slope, span, max(map(abs, windows[i]))), names[i])
                for i, slope in slopes.items()
            ]
            right = equations.linear_sum(equations.in_range(constant, span), terms)
            lines.append(f"{left} = {right}    ({limits})")
        held = []
        for i, (low, high) in windows.items():
            ends = (equations.in_range(end, high - low) for end in (low, high))
            held.append(f"{names[i]} within [{', '.join(ends)}]")
        if held:
            lines.append(f"with {', '.join(held)}")
        return "\n".join(lines + self._formula_lines())

    def _content(self) -> tuple[Arrays, Content]:
        return {"weights": self.weights, **vars(self.standardiser)}, {}

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> LinearPolicy:
        return cls(arrays["weights"], Standardiser(arrays["centre"], arrays["gain"]), *shared)


@dataclass
class SchedulePolicy(WeightedPolicy):
    """A policy that is piecewise linear in the step, and level beyond its last knot."""

    kind = "schedule"

    weights: np.ndarray
    knots: np.ndarray
    """The steps at which the slope changes, in rising order."""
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

    def held_still(self, features: np.ndarray) -> SchedulePolicy:
        weights = np.zeros_like(self.weights)
        weights[:, 0] = self.weights[:, 0]
        return self.with_weights(weights)

    def formula(self) -> str:
        lines = []
        for left, weights, limits, span in self._outputs_in_own_units():
            values = [equations.in_range(v, span) for v in weights[0] + weights[1:] @ self.basis]
            points = (f"{v} at step {k:.0f}" for k, v in zip(self.knots, values, strict=True))
            lines.append(
                f"{left} = {', '.join(points) if weights[1:].any() else values[0]}    ({limits})"
            )
        lines.append("straight between those steps, and level after the last")
        return "\n".join(lines + self._formula_lines())

    def _content(self) -> tuple[Arrays, Content]:
        return {"weights": self.weights, "knots": self.knots}, {}

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> SchedulePolicy:
        return cls(arrays["weights"], arrays["knots"], *shared)
