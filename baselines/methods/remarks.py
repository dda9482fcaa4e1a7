"""What a user should know about a policy that a search has found."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from baselines.policies import equations
from baselines.policies.linear import LinearPolicy
from baselines.problems.parameters import Parameter

_NEAR = 0.02
_FEWEST_INTEGERS = 5


def at_bounds(parameters: Sequence[Parameter], values: Mapping[str, Any]) -> list[str]:
    """Name the constants that end at a bound, since a better value may lie beyond it."""
    remarks = []
    for each in parameters:
        is_range = each.kind == "real" or (
            each.kind == "integer" and each.count >= _FEWEST_INTEGERS
        )
        if not is_range or each.bins or each.name not in values or each.low == each.high:
            continue
        scale = math.log if each.log else float
        share = (scale(values[each.name]) - scale(each.low)) / (scale(each.high) - scale(each.low))
        if not _NEAR < share < 1 - _NEAR:
            side, bound = ("lower", each.low) if share < 0.5 else ("upper", each.high)
            remarks.append(
                f"{each.name} ends at the {side} bound of its range, {equations.exact(bound)}"
            )
    return remarks


def still_inputs(policy: LinearPolicy) -> list[str]:
    pairs = zip(policy.input_names[1:], policy.standardiser.gain[1:], strict=True)
    return [
        f"the observation {name} never varied, and is left out" for name, gain in pairs if not gain
    ]
