"""The parts of the anytime search, on numbers that can be checked by hand."""

import itertools
import math

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace

from baselines.acband import configure
from baselines.acband.methods.anytime.analysis import Analysis
from baselines.acband.methods.anytime.comparisons import PairwiseWins
from baselines.acband.methods.anytime.final import _ranked_by_cost
from baselines.acband.methods.anytime.grid import Grid
from baselines.acband.methods.anytime.ranking_model import RankingModel, loss_derivatives

FIVE = ConfigurationSpace(dict.fromkeys("abcde", (0.0, 1.0)))


def test_a_loss_by_far_more_than_usual_counts_several_times():
    # The lowest quarter of the differences 1, 1, 2, 98, 99 and 100 ends at 1.25.
    wins = PairwiseWins().wins([0.0, 1.0, 2.0, 100.0], [True] * 4)
    assert wins[0] / wins[0, 1] == pytest.approx([0, 1, 1, 100 / 1.25 / 10])
    assert not np.tril(wins).any()


def test_a_stopped_run_never_wins_and_loses_only_to_a_lower_cost():
    wins = PairwiseWins().wins([1.0, 3.0, 2.0], [True, True, False])
    assert (wins > 0).tolist() == [[False, True, True], [False] * 3, [False] * 3]


def test_a_tie_is_half_a_win_for_both():
    wins = PairwiseWins().wins([1.0, 1.0, 2.0], [True] * 3)
    assert wins[0, 1] == wins[1, 0] == wins[0, 2] / 2 > 0


def test_a_rival_must_be_ahead_by_more_than_chance():
    costs = {7: [5.0] * 4, 1: [0.0, 9.0, 1.0, 9.0], 2: [4.9] * 4, 3: [0.0, 0.0, 0.0, math.inf]}
    assert _ranked_by_cost([7, 1, 2, 3], costs, standard_errors=0) == [1, 2, 7, 3]
    assert _ranked_by_cost([7, 1, 2, 3], costs, standard_errors=1) == [2, 7, 1, 3]


def test_the_derivatives_are_those_of_bradley_and_terry_s_loss():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(1, 3))
    wins = rng.random((1, 3, 3)) * (1 - np.eye(3))

    def loss(own):  # A winner should have the lower score.
        return (wins[0] * np.log1p(np.exp(own[0, :, None] - own[0]))).sum()

    gradient, hessian = loss_derivatives(scores, wins)
    for run, step in enumerate(1e-5 * np.eye(3)):
        assert gradient[0, run] == pytest.approx((loss(scores + step) - loss(scores - step)) / 2e-5)
        above, below = (loss_derivatives(scores + each, wins)[0][0] for each in (step, -step))
        assert hessian[0, run] == pytest.approx((above - below) / 2e-5)


def test_descent_finds_the_lowest_score_of_the_grid():
    space = ConfigurationSpace({"n": (1, 9), "mode": ["a", "b", "c"]})
    model = RankingModel(Grid(space, [space.get_default_configuration()]))
    every_row = np.array(list(itertools.product(*map(range, model.grid.sizes))))
    for seed in range(5):
        model.weights = np.random.default_rng(seed).normal(size=len(model.weights))
        (found,) = model.minimise(model.weights[None], every_row[:1])
        assert found.tolist() == every_row[model.scores(every_row).argmin()].tolist()


def test_it_ends_far_nearer_to_the_optimum_than_as_many_random_draws():
    def distance(config):
        return sum((config[name] - 0.2) ** 2 for name in FIVE)

    result = configure(lambda c, _: distance(c), FIVE, range(20), runs=300, method="anytime")
    draws = np.random.default_rng(0).random((300, 5))
    assert distance(result.incumbent) < ((draws - 0.2) ** 2).sum(1).min() / 2


def test_the_one_parameter_that_matters_comes_first():
    result = configure(lambda config, _: config["d"], FIVE, range(20), runs=240, method="anytime")
    analysis = Analysis(FIVE, result.history, FIVE.get_default_configuration(), result.incumbent)
    (name, share), *others = analysis.importance().items()
    assert name == "d" and share > 0.8
    assert share + sum(dict(others).values()) == pytest.approx(1)
