"""Which head chooses what, and what it sees."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

MISSING_ACTION = -1e30
"""The value of an action that only pads a head. Finite, so that averaging weights is safe."""


@dataclass(frozen=True)
class Layout:
    """Every head takes the same input row: observation, earlier choices, a constant 1.

    A head is kept from columns that it must not see by weights that stay at zero.
    """

    heads: str
    n_features: int
    n_actions: tuple[int, ...]
    """Choices in each dimension, in the env's order."""
    order: tuple[int, ...]
    """The dimensions in the order of choosing."""
    hidden: tuple[int, ...]
    hidden_features: tuple[int, ...] = ()
    """Entries of the observation that no head sees."""

    @property
    def counts(self) -> tuple[int, ...]:
        """Choices in each dimension, in the order of choosing."""
        return tuple(self.n_actions[m] for m in self.order)

    @property
    def outputs(self) -> tuple[int, ...]:
        """The number of actions of each head."""
        return (math.prod(self.n_actions),) if self.heads == "joint" else self.counts

    @property
    def n_heads(self) -> int:
        return len(self.outputs)

    @property
    def n_prefix(self) -> int:
        return self.n_heads - 1 if self.heads == "sequential" else 0

    @property
    def n_inputs(self) -> int:
        return self.n_features + self.n_prefix + 1

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """One head's matrices, bias included: [in, out], but the last is [out, in]."""
        inputs = [self.n_inputs, *(size + 1 for size in self.hidden)]
        return [*zip(inputs, self.hidden, strict=False), (max(self.outputs), inputs[-1])]

    @property
    def n_parameters(self) -> int:
        return self.n_heads * sum(rows * columns for rows, columns in self.shapes)

    def visible(self) -> np.ndarray:
        """[head, input]: whether the head sees the column."""
        seen = np.ones((self.n_heads, self.n_inputs), bool)
        seen[:, list(self.hidden_features)] = False
        for head in range(self.n_prefix):
            seen[head, self.n_features + head : -1] = False
        return seen

    def split(self, layers: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """Stacked layers [head, ·, ·] as `MLPHeads` names and shapes them, without padding."""
        named = {}
        visible = self.visible()
        for head, outputs in enumerate(self.outputs):
            first, *middle, last = (layer[head] for layer in layers)
            for depth, matrix in enumerate([first[visible[head]], *middle, last[:outputs].T]):
                stem = f"heads.{head}.linear_{depth}"
                named[f"{stem}.weight"] = matrix[:-1].T
                named[f"{stem}.bias"] = matrix[-1]
        return named

    def join(self, named: Mapping[str, np.ndarray], missing: float = 0) -> list[np.ndarray]:
        """The inverse of `split`. `missing` is the bias of the actions that pad a head."""
        dtype = named["heads.0.linear_0.bias"].dtype
        visible = self.visible()
        layers = [np.zeros((self.n_heads, *shape), dtype) for shape in self.shapes]
        layers[-1][..., -1] = missing
        for head, outputs in enumerate(self.outputs):
            stems = (f"heads.{head}.linear_{depth}" for depth in range(len(layers)))
            first, *middle, last = (
                np.vstack([named[f"{s}.weight"].T, named[f"{s}.bias"]]) for s in stems
            )
            layers[0][head, visible[head]] = first
            layers[-1][head, :outputs] = last.T
            for layer, matrix in zip(layers[1:-1], middle, strict=True):
                layer[head] = matrix
        return layers

    def to_env_order(self, choices: np.ndarray) -> np.ndarray:
        action = np.empty_like(choices)
        action[..., self.order] = choices
        return action

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any]) -> Layout:
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in facts.items()
        }
        return cls(**fields)

    def split_joint(self, index: np.ndarray) -> np.ndarray:
        """The choices [..., dimension] that a joint head's action stands for."""
        return np.stack(np.unravel_index(index, self.counts), axis=-1)
