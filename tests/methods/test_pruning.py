"""Terms whose worth is known exactly."""

import numpy as np
import pytest

from baselines.methods.pruning import Sensitivity, useless_terms

SPREAD = 0.5
START = object()


class Known:
    """Episodes in which a policy is its weights. The best are all 1, and gain 5 over the start."""

    def __init__(self, worths, noise=0.0):
        self.worths = worths
        self.noise = noise
        self.rng = np.random.default_rng(0)

    def fresh(self, count):
        return list(range(count))

    def play(self, policies, blocks):
        pairs = zip(policies, blocks, strict=True)
        losses = [5 if weights is START else self.loss(weights, block) for weights, block in pairs]
        return 100 - np.array(losses) + self.noise * self.rng.standard_normal(len(losses))

    def loss(self, weights, block):
        return (1 - weights) ** 2 @ self.worths


def dropped(episodes, groups=1000, count=30):
    size = len(episodes.worths)
    normal = episodes.rng.standard_normal((2 * groups, size))
    tried = 1 + SPREAD * np.stack([normal, -normal], 1).reshape(-1, size)
    sensitivity = Sensitivity()
    sensitivity.add(normal / SPREAD, episodes.play(tried, np.arange(groups).repeat(4)))

    def without(gone):
        return np.isin(range(size), gone, invert=True) * 1.0

    moves = dict.fromkeys(range(size), -1.0)
    return sorted(useless_terms(episodes, sensitivity, moves, without, START, count))


@pytest.mark.parametrize(
    ("worths", "count"),
    [([0, 0.02], 2), ([0.15, 0.15], 0), ([0.06, 0.06], 1)],
    ids=["next to nothing", "over 2% of the gain", "over 2% together"],
)
def test_only_what_is_not_missed_is_dropped(worths, count):
    assert len(dropped(Known(worths))) == count


def test_a_term_stays_where_noise_hides_what_it_earns():
    assert dropped(Known([0.0], noise=5), count=3000) == []


def test_a_term_stays_that_only_instances_beyond_the_fresh_ones_need():
    class Rare(Known):
        def loss(self, weights, block):
            return 50 * super().loss(weights, block) * (block % 50 == 49)

    assert dropped(Rare([0.0, 0.5])) == [0]


def test_a_term_stays_on_a_plateau_whose_edge_no_perturbation_reached():
    class Cliff(Known):
        def loss(self, weights, block):
            return 1.0 * (weights[0] == 0)

    assert dropped(Cliff([0.0])) == []


@pytest.mark.parametrize("evidence", [{"groups": 8}, {"count": 9}])
def test_nothing_is_dropped_on_a_handful_of_episodes(evidence):
    assert dropped(Known([0.0]), **evidence) == []
