"""Terms whose worth is known exactly."""

import numpy as np
import pytest

from baselines.methods.pruning import useless_terms


class Exact:
    """Episodes in which a policy is its own return."""

    def fresh(self, count):
        return list(range(count))

    def play(self, policies, blocks):
        return np.array(policies, float)


@pytest.mark.parametrize(
    ("worths", "dropped"),
    [([0, 0.1, 5], [0, 1]), ([0.3, 0.3, 5], []), ([0.15, 0.16, 0.17], [0, 1])],
    ids=["next to nothing", "over 2% of the gain", "over 4% together"],
)
def test_only_what_is_not_missed_is_dropped(worths, dropped):
    def without(gone):
        return 110 - sum(worths[term] for term in gone)

    assert useless_terms(Exact(), [0, 1, 2], without, 100, count=80) == dropped
