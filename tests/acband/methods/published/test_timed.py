"""AC-Band under a budget of seconds."""

import math
from collections import Counter

import pytest
from ConfigSpace import ConfigurationSpace

from baselines.acband import configure


def race(seconds_of, space, instances=range(400), **how):
    def runtime(config, instance, cap):
        seconds = seconds_of(config, instance)
        return seconds if seconds <= cap else math.inf

    budget = {"seconds": 900, "cutoff": 10, **how}
    return configure(runtime, space, instances, method="ac-band", **budget)


@pytest.mark.parametrize("seed", range(4))
def test_equal_runtimes_share_a_win_so_that_a_rare_lead_decides(seed):
    def seconds(arm, instance):
        return 0.1 if arm == 5 and instance % 2 else 0.2

    assert race(seconds, range(8), seconds=300, cutoff=4, seed=seed).incumbent == 5


@pytest.mark.parametrize("seconds", [0.0, 2.0])
def test_the_default_wins_where_all_tie(seconds):
    found = race(lambda *_: seconds, range(100), default=17)
    assert found.incumbent == 17
    assert {cost for _, cost in found.history} == {seconds}


def test_copies_of_an_arm_in_a_small_space_do_not_split_its_wins():
    def seconds(arm, instance):
        return 1.0 if (arm == 0) == (instance % 10 < 7) else 2.0

    assert Counter(race(seconds, range(2), seed=s).incumbent for s in range(5)) == {0: 5}


@pytest.mark.parametrize(
    ("seconds", "cutoff", "n0", "arms"),
    [(1500, 10, None, 60), (1200, 100, None, 60), (1500, 50, "paper", 30)],
)
def test_short_runs_use_the_budget_and_never_exceed_it(seconds, cutoff, n0, arms):
    def time(config, instance):
        return 0.5 + 5 * (config["x"] - 0.3) ** 2 * (1 + instance % 3)

    space = ConfigurationSpace({"x": (0.0, 1.0)})
    found = race(time, space, seconds=seconds, cutoff=cutoff, n0=n0)
    assert 0.85 * seconds < found.spent <= seconds
    tried = {trial.config["x"] for trial, _ in found.history}
    assert len(tried) >= arms
    assert found.incumbent["x"] == min(tried, key=lambda x: abs(x - 0.3))


@pytest.mark.parametrize("seconds", range(20, 400, 45))
def test_runs_that_grow_long_cannot_overdraw_the_budget(seconds):
    found = race(lambda arm, i: (1 + arm / 99) * (0.05 if i % 5 else 8), range(99), seconds=seconds)
    assert found.spent <= seconds
    assert found.arm in {trial.arm for trial, _ in found.history}


def test_a_race_cannot_rank_by_the_mean():
    with pytest.raises(ValueError, match="a race needs win-frequency"):
        race(lambda *_: 1.0, range(9), statistic="mean")
