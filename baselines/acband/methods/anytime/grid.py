"""A space as a grid. A configuration is a row with one level a parameter; −1 is inactive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ConfigSpace import CategoricalHyperparameter, Configuration, ConfigurationSpace

from baselines.spaces.configurations import choices_of, own_copy
from baselines.spaces.rules.space import deactivate, is_forbidden

Pick = tuple[int, ...]
"""What stands for a configuration in the race. For a `ConfigurationSpace`, it begins with a row."""

LEVELS = 49
INACTIVE = -1
_HARMONICS = range(3, 7)


@dataclass(frozen=True)
class _Feature:
    """A function of one parameter."""

    values: np.ndarray
    """The term's value at each level."""
    prior_variance: float
    may_interact: bool = False
    distance: float = 0.0
    """What it adds to a configuration's distance from the default."""


def _range_features(position: np.ndarray, default: int) -> list[_Feature]:
    centred = 2 * position - 1
    return [
        _Feature(centred, 0.5, may_interact=True),
        _Feature(centred**2, 1.0),
        _Feature(2 * np.abs(position - position[default]), 0.1, distance=1.0),
        *(_Feature(np.cos(k * np.pi * position), 2 / k**3) for k in _HARMONICS),
    ]


def _choice_features(count: int, default: int) -> list[_Feature]:
    return [
        _Feature(
            np.eye(1, count, level)[0], 0.5, count > 2 or level != default, -float(level == default)
        )
        for level in range(count)
    ]


def _clause_parameters(clause: Any) -> list[str]:
    parts = getattr(clause, "dlcs", [clause])
    named = [
        getattr(part, key, None) for part in parts for key in ("hyperparameter", "left", "right")
    ]
    return [hp.name for hp in (*getattr(clause, "parents", ()), *named) if hp is not None]


class Grid:
    """The values of the `exact` configurations are levels too. The first is the default."""

    def __init__(self, space: ConfigurationSpace, exact: Sequence[Mapping[str, Any]]) -> None:
        self.space = own_copy(space)
        self.parameters: list[Any] = list(space.values())
        self.values = [self._levels(parameter, exact) for parameter in self.parameters]
        self.sizes = np.array([len(values) for values in self.values])
        entries = [
            np.array([parameter.to_vector(value) for value in values], float)
            for parameter, values in zip(self.parameters, self.values, strict=True)
        ]
        self._entries = self._table([np.append(own, np.nan) for own in entries])
        self.is_ordered = np.array(
            [not isinstance(hp, CategoricalHyperparameter) for hp in self.parameters]
        ) & (self.sizes > 2)
        self.default = self.nearest(exact[0])
        in_clauses = {name for c in space.forbidden_clauses for name in _clause_parameters(c)}
        self.is_coupled = [
            bool(space.children_of[hp.name]) or hp.name in in_clauses for hp in self.parameters
        ]
        """Whether a parameter's level can change what is active, or what is forbidden."""
        self._make_features(entries)

    @staticmethod
    def _levels(parameter: Any, exact: Sequence[Mapping[str, Any]]) -> list[Any]:
        if not hasattr(parameter, "lower"):
            return choices_of(parameter) or [parameter.default_value]
        given = [each.get(parameter.name, parameter.default_value) for each in exact]
        spread = parameter.to_value(np.linspace(0, 1, LEVELS)).tolist()
        if parameter.size <= LEVELS:
            spread = range(parameter.lower, parameter.upper + 1)
        elif isinstance(parameter.lower, float):
            # Short numbers, unless the range is too narrow for them.
            short = [float(f"{value:.4g}") for value in spread]
            spread = short if len(set(short)) == len(set(spread)) else spread
        inside = np.clip([*spread, *given], parameter.lower, parameter.upper).tolist()
        return sorted(set(map(type(parameter.lower), inside)))

    def _table(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """[level, column]. Each column ends in its inactive value, which level −1 then finds."""
        rows = int(self.sizes.max()) + 1
        return np.array([np.pad(column, (0, rows - len(column)), "edge") for column in columns]).T

    def _make_features(self, entries: Sequence[np.ndarray]) -> None:
        features = []
        owners = []
        columns = []
        for place, (parameter, own) in enumerate(zip(self.parameters, entries, strict=True)):
            default = self.default[place]
            if self.is_ordered[place]:
                described = _range_features((own - own[0]) / np.ptp(own), default)
            else:
                described = _choice_features(len(own), default)
            columns += [np.append(each.values, each.values.mean()) for each in described]
            if self.space.parent_conditions_of[parameter.name]:
                described.append(_Feature(np.zeros(len(own)), 0.25))
                columns.append(np.append(np.zeros(len(own)), 1))
            features += described
            owners += [place] * len(described)
        self.table = self._table(columns)
        """[level, feature]"""
        self.owner = np.array(owners)
        """Each feature's parameter."""
        self.prior_variance = np.array([each.prior_variance for each in features])
        self.may_interact = np.array([each.may_interact for each in features], bool)
        self.distance = np.array([each.distance for each in features], float)

    def nearest(self, configuration: Mapping[str, Any]) -> np.ndarray:
        """A parameter that it lacks is at its default."""
        row = []
        for parameter, values in zip(self.parameters, self.values, strict=True):
            value = configuration.get(parameter.name, parameter.default_value)
            if hasattr(parameter, "lower"):
                row.append(int(np.abs(np.array(values) - value).argmin()))
            else:
                row.append(values.index(value if value in values else parameter.default_value))
        return np.array(row)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        return deactivate(self.space, self._entries[rows, np.arange(len(self.parameters))].T)

    def masked(self, rows: np.ndarray) -> np.ndarray:
        if not self.space.conditions:
            return rows
        return np.where(np.isnan(self._vectors(rows).T), INACTIVE, rows)

    def is_forbidden(self, rows: np.ndarray) -> np.ndarray:
        if not self.space.forbidden_clauses:
            return np.zeros(len(rows), bool)
        return is_forbidden(self.space, self._vectors(rows))

    def features(self, masked: np.ndarray) -> np.ndarray:
        return self.table[masked[:, self.owner], np.arange(len(self.owner))]

    def configuration(self, masked: Sequence[int]) -> Configuration:
        values = {
            parameter.name: own[level]
            for parameter, own, level in zip(self.parameters, self.values, masked, strict=True)
            if level != INACTIVE
        }
        return self.with_values(self._entries[list(masked), np.arange(len(masked))], values)

    def with_values(self, vector: np.ndarray, values: dict[str, Any]) -> Configuration:
        configuration = Configuration(self.space, vector=vector)
        # Its own conversion is slow, and would not give these values to the last digit.
        configuration._values = values
        return configuration
