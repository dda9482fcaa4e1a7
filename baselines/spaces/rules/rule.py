"""One rule of a space, in the form in which ConfigSpace asks conditions and forbidden clauses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from ConfigSpace.types import NotSet

from baselines.settings.errors import unknown
from baselines.spaces.rules.expressions import Expression, holds, variables

_INACTIVE = -1.0
_MOST_REMEMBERED = 20_000


class Rule:
    """A condition if it has a `child`, and otherwise a forbidden clause.

    Args:
        redraws: For a range that depends on other parameters: the one to draw again if this
            clause forbids a draw, so that the others stay uniform.
    """

    def __init__(
        self,
        expression: Expression,
        parameters: Mapping[str, Any],
        text: str,
        child: Any = None,
        redraws: str | None = None,
    ) -> None:
        self.expression = expression
        self.text = text
        self.child = child
        self.redraws = redraws
        names = list(dict.fromkeys(variables(expression)))
        for name in names:
            if name not in parameters:
                raise ValueError(unknown("parameter", name, list(parameters)[:50]))
        self.parents = [parameters[name] for name in names]
        self._places: list[int] = []
        self._truths: dict[tuple[float, ...], bool] = {}
        # Types do not depend on values, so one evaluation finds any misuse.
        self.satisfied_by_value({parent.name: parent.default_value for parent in self.parents})

    @property
    def parent(self) -> Any:
        (only,) = self.parents
        return only

    def set_vector_idx(self, index_of: Mapping[str, int]) -> None:
        self._places = [index_of[parent.name] for parent in self.parents]

    def satisfied_by_value(self, values: Mapping[str, Any]) -> bool:
        active = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in values.items()
            if value is not NotSet
        }
        return holds(self.expression, active)

    def satisfied_by_vector_array(self, vectors: np.ndarray) -> np.ndarray:
        """Test ConfigSpace's vectors [parameter, configuration], in which NaN means inactive."""
        if len(self._truths) > _MOST_REMEMBERED:
            self._truths.clear()
        own = vectors[self._places]
        rows = np.where(np.isnan(own), _INACTIVE, own).T.tolist()
        return np.array([self._truth(tuple(row)) for row in rows], bool)

    def _truth(self, row: tuple[float, ...]) -> bool:
        if row not in self._truths:
            values = {
                parent.name: _rounded(parent.to_value(entry))
                for parent, entry in zip(self.parents, row, strict=True)
                if entry != _INACTIVE
            }
            self._truths[row] = self.satisfied_by_value(values)
        return self._truths[row]

    def satisfied_by_vector(self, vector: np.ndarray) -> bool:
        return bool(self.satisfied_by_vector_array(vector[:, None])[0])

    is_forbidden_value = satisfied_by_value
    is_forbidden_vector = satisfied_by_vector
    is_forbidden_vector_array = satisfied_by_vector_array

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and repr(self) == repr(other)

    def __repr__(self) -> str:
        if self.child is None:
            return f"Forbidden: {self.text}"
        return f"{self.child.name} | {self.text}"


def _rounded(value: Any) -> Any:
    """Round a value as a `Configuration` does."""
    return float(np.round(value, 13)) if isinstance(value, float) else value
