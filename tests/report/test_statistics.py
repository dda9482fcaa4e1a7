import numpy as np
import pytest

from baselines.report.statistics import interquartile_mean, iqm_interval, probability_of_beating


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert interquartile_mean([-100, 1, 2, 3, 4, 6, 7, 900]) == 3.75


def test_a_tie_counts_half():
    assert probability_of_beating([1, 3], [1, 2]) == (0.5 + 0 + 1 + 1) / 4


def test_one_seed_has_no_interval():
    assert np.isnan(iqm_interval([1.0])).all()


@pytest.mark.parametrize(
    ("seeds", "least", "most"),
    [(3, 0.68, 0.80), (5, 0.89, 0.97), (10, 0.92, 0.985), (20, 0.92, 0.985)],
)
@pytest.mark.parametrize("shape", ["normal", "exponential"])
def test_coverage_of_the_95_percent_interval(seeds, least, most, shape):
    draw = getattr(np.random.default_rng(0), shape)
    truth = interquartile_mean(draw(size=10**6))
    intervals = np.array([iqm_interval(draw(size=seeds), resamples=1000) for _ in range(500)])
    assert least < ((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])).mean() < most
