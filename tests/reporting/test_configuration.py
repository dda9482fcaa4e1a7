"""What `candid configure` says of its incumbent."""

import math

import pytest

from baselines.acband.programs import validation
from baselines.reporting.configuration import verdict


def scored(*costs):
    return validation.TestScore(sum(costs) / len(costs), 0, 0, list(costs))


@pytest.mark.parametrize(
    ("incumbent", "default", "expected"),
    [
        ((1.0, 2.1, 3.0), (5.0, 6.0, 7.0), "better"),
        ((5.0, 6.0, 7.0), (1.0, 2.1, 3.0), "worse"),
        ((1.2, 2.21, 3.2), (1.0, 2.0, 3.0), "worse"),
        ((1.0, 2.0, 3.0), (1.2, 2.21, 3.2), "better"),
        ((1.0, 6.0, 3.0), (5.0, 2.0, 3.5), "no clear difference"),
        ((1.0,), (5.0,), "needs more instances"),
        ((1.0, math.nan), (5.0, 6.0), "no mean: some runs failed"),
    ],
)
def test_a_lower_cost_is_better(incumbent, default, expected):
    assert verdict(scored(*incumbent), scored(*default)) == expected
