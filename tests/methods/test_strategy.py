"""The evolution strategy on functions whose best weights are known."""

import numpy as np
import pytest

from baselines.methods.perturbations import Correlated
from baselines.methods.strategy import Genome, Strategy


class Function:
    """A budget of episodes in which a policy is its weights, and a return is noisy."""

    def __init__(self, function, seed, budget=800):
        self.function = function
        self.rng = np.random.default_rng(seed)
        self.budget = budget
        self.count = 0

    @property
    def progress(self):
        return self.count / self.budget

    def left(self):
        return self.budget - self.count

    def fresh(self, count):
        return list(range(count))

    def play(self, policies, blocks):
        self.count += len(policies)
        return self.function(np.array(policies).T) + 0.02 * self.rng.standard_normal(len(policies))


def evolved(function, seed, spreads=(0.02, 0.02, 0.02), **settings):
    zeros = np.zeros(3)
    genome = Genome(
        zeros + 0.5, np.array(spreads), zeros, zeros + 1, zeros > 0, zeros + 0.5, np.copy
    )
    *_, last = Strategy(**settings).evolve(Function(function, seed), genome, until=1)
    return last


def ridge(weights):
    """It rises to 1 at (0.1, 0.9, 0.5), and is a fortieth as wide as it is long."""
    a, b, idle = weights
    return (1 - (b - a - 0.8) ** 2) / (1 + ((a + b - 1) / 0.02) ** 2 + ((idle - 0.5) / 0.2) ** 2)


@pytest.mark.parametrize("seed", range(4))
def test_it_follows_a_narrow_ridge_to_its_top(seed):
    assert ridge(evolved(ridge, seed)) > 0.95
    assert ridge(evolved(ridge, seed, follows_ridges=False)) < 0.8


def test_a_weight_without_a_spread_stays():
    assert evolved(lambda weights: weights.sum(0), 0, spreads=(0.02, 0, 0.02))[1] == 0.5


def test_a_step_beyond_a_bound_goes_back_along_the_ridge():
    perturbations = Correlated(np.full(2, 0.02), generations=25)
    rng = np.random.default_rng(0)
    for _ in range(40):
        normal = rng.standard_normal((8, 2)).repeat(2, 0) * np.tile([1, -1], 8)[:, None]
        across = np.abs(perturbations.shifts(normal).sum(1))
        perturbations.adapt(normal, across.mean() - across, np.ones(2, bool))
    back = perturbations.bounded(np.array([0.3, 0.7]), np.zeros(2), np.array([1, 0.6]))
    assert back == pytest.approx([0.4, 0.6], abs=0.03)  # A plain clip would leave 0.3.
