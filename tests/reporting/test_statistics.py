import numpy as np
import pytest
from scipy import stats

from baselines.reporting.statistics import (
    beating_interval,
    holm,
    interquartile_mean,
    iqm_interval,
    mean_interval,
    mean_of_means_interval,
    probability_of_beating,
)


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert interquartile_mean([-100, 1, 2, 3, 4, 6, 7, 900]) == 3.75


def test_a_tie_counts_half():
    assert probability_of_beating([1, 3], [1, 2]) == (0.5 + 0 + 1 + 1) / 4


def test_one_seed_has_no_interval():
    assert np.isnan(iqm_interval([1.0])).all()


def coverage(intervals, truth):
    low, high = np.transpose(intervals)
    return ((low <= truth) & (truth <= high)).mean()


@pytest.mark.parametrize("seeds", [2, 3, 5, 10, 20])
@pytest.mark.parametrize(("shape", "least"), [("normal", 0.92), ("exponential", 0.9)])
@pytest.mark.slow
def test_the_iqm_s_95_percent_interval_covers_about_that_often(seeds, shape, least):
    draw = getattr(np.random.default_rng(0), shape)
    truth = interquartile_mean(draw(size=10**6))
    assert least < coverage([iqm_interval(draw(size=seeds)) for _ in range(1000)], truth) < 0.975


def test_three_seeds_get_student_s_interval():
    expected = stats.ttest_1samp([4, 5, 6.5], 0).confidence_interval()
    assert iqm_interval([4, 5, 6.5]) == pytest.approx(expected) == mean_interval([4, 5, 6.5])


@pytest.mark.parametrize("seeds", [3, 10])
@pytest.mark.parametrize("gap", [0, 1, 2.5])
@pytest.mark.slow
def test_so_does_the_interval_for_the_probability_of_beating(seeds, gap):
    draws = np.random.default_rng(0).normal(size=(600, 2, seeds))
    intervals = [beating_interval(x + gap, y) for x, y in draws]
    assert coverage(intervals, stats.norm.cdf(gap / 2**0.5)) > 0.89


@pytest.mark.parametrize("seeds", [(3, 3), (3, 3, 3, 3), (3, 10, 5)])
@pytest.mark.slow
def test_so_does_the_interval_over_benchmarks_of_unequal_noise(seeds):
    rng = np.random.default_rng(0)
    draws = ([rng.normal(b, 1 / (1 + b), n) for b, n in enumerate(seeds)] for _ in range(500))
    assert 0.92 < coverage([*map(mean_of_means_interval, draws)], (len(seeds) - 1) / 2) < 0.985


def test_holm_s_correction_steps_down_and_skips_missing_tests():
    assert holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )
