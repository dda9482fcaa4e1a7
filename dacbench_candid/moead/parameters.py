"""What a controller chooses, the two action sets, and the settings that are never changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from dacbench_candid.base import checks
from dacbench_candid.moead.layout import MOST_NEIGHBOURS

OPERATORS = ("OP1", "OP2", "OP3", "OP4", "SBX")
_FEWEST_NEIGHBOURS = 6  # OP3 draws five others.


class Parameters(NamedTuple):
    """A generation's parameters, which need not be in an action set.

    The first four are in alphabetical order, which is how ConfigSpace orders an action.
    """

    neighbourhood_size: int
    """T"""
    operator: str
    scale: float
    """F; SBX does not use it."""
    weight_adaptation: bool
    charged: bool = True
    """Whether SBX's second child counts against the budget."""

    def checked(self) -> Parameters:
        size = checks.whole_number(
            "neighbourhood_size", self.neighbourhood_size, _FEWEST_NEIGHBOURS, MOST_NEIGHBOURS
        )
        operator = checks.word("operator", self.operator, OPERATORS)
        scale = checks.positive_number("scale", self.scale)
        return Parameters(size, operator, scale, bool(self.weight_adaptation), bool(self.charged))


def _grid(operators: Sequence[str], scales: Sequence[float]) -> dict[str, list[Any]]:
    values: tuple[Sequence[Any], ...] = [15, 20, 25, 30], operators, scales, [False, True]
    return {name: list(each) for name, each in zip(Parameters._fields[:4], values, strict=True)}


ACTION_SETS = {
    "published": _grid(OPERATORS[:4], [0.4, 0.5, 0.6, 0.7]),
    "wide": _grid(OPERATORS, [0.2, 0.3, 0.4, 0.5, 0.6, 0.7]),
}
REFERENCE_NAMES = ("MOEA/D", "best static", "classical")
_BEST_STATIC = {
    "published": Parameters(25, "OP1", 0.4, True),
    "wide": Parameters(20, "SBX", 0.5, True),
}


def reference(name: str, actions: str = "published") -> Parameters:
    """The setting that a reference policy holds throughout.

    `MOEA/D` is the papers' baseline, which spends twice the evaluations. `classical` is SBX with
    weight adaptation, at equal evaluations. `best static` is the action set's best constant on
    the training problems; for the wide set that is the classical scheme.
    """
    return {
        "MOEA/D": Parameters(20, "SBX", 0.5, False, charged=False),
        "classical": Parameters(20, "SBX", 0.5, True),
        "best static": _BEST_STATIC[checks.word("actions", actions, ACTION_SETS)],
    }[checks.word("the reference", name, REFERENCE_NAMES)]
