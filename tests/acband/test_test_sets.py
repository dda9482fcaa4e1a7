"""The incumbent against the default, by set and by family."""

import math

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace

from baselines.acband import Failed, Stopped, configure
from baselines.acband.core import comparison, validation
from baselines.acband.core.comparison import Comparison
from baselines.acband.core.outcomes import REACHED_THE_CUTOFF, Reported

TIMEOUT = Failed(f"{REACHED_THE_CUTOFF} (see a file)")


def scored(outcomes):
    return validation.TestScore(range(len(outcomes)), outcomes)


def compared(incumbent, default):
    return Comparison.pair(scored(incumbent), scored(default))


@pytest.mark.parametrize(
    ("incumbent", "default", "expected"),
    [
        ((2.0, 2.5, 3.0), (5.0, 6.0, 7.0), "better"),
        ((5.0, 6.0, 7.0), (2.0, 2.5, 3.0), "worse"),
        ((-1.2, -2.21, -3.2), (-1.0, -2.0, -3.0), "better"),
        ((-1.0, -2.0, -3.0), (-1.2, -2.21, -3.2), "worse"),
        ((0.0, 0.0, 0.0), (5.0, 6.0, 7.0), "better"),
        ((4.7, 480.0, 46_000.0), (1.0, 100.0, 10_000.0), "worse"),
        ((1.0, 6.0, 3.0), (5.0, 2.0, 3.5), "no clear difference"),
        ((1.0, 6.0, 3.0), (1.0, 6.0, 3.0), "no clear difference"),
        ((1.0,), (5.0,), "needs more instances"),
        ((1.0, TIMEOUT), (5.0, 6.0), "worse: 1 more unsolved"),
        ((1.0, 1.0, TIMEOUT), (5.0, 5.0, 6.0), "mixed: cheaper, but 1 more unsolved"),
        ((5.0, 5.0, 6.0), (1.0, 1.0, TIMEOUT), "mixed: dearer, but 1 fewer unsolved"),
        ((1.0, 1.0), (TIMEOUT, TIMEOUT), "better: 2 fewer unsolved"),
        ((TIMEOUT,), (TIMEOUT,), "neither has a cost"),
    ],
)
def test_a_lower_cost_is_better_and_an_unsolved_instance_is_worst(incumbent, default, expected):
    found = compared(incumbent, default)
    assert found.verdict == expected and "nan" not in found.in_words()


def test_the_ratio_is_of_the_means_over_instances_that_both_finished():
    found = compared((1.0, 8.0, 100.0), (2.0, 4.0, TIMEOUT))
    assert (found.pairs, found.cost, found.default_cost, found.ratio) == (2, 4.5, 3, 1.5)
    # Without one instance the ratio is 2 or 1/2, so the error is ln 2. Student's t is 12.706.
    assert np.log(found.interval) == pytest.approx(
        np.log(1.5) + np.log(2) * 12.706 * np.array([-1, 1]), rel=1e-4
    )


def test_a_small_gain_is_not_rounded_away():
    assert compared((9996.0, 19992.0), (10_000.0, 20_000.0)).estimate == "0.9996 [0.9996, 0.9996]"


@pytest.mark.parametrize("count", [5, 30])
def test_the_interval_holds_the_true_ratio_on_skewed_costs(count):
    rng = np.random.default_rng(0)
    hits = 0
    for _ in range(300):
        costs = rng.lognormal(0, 1, count) * rng.lognormal(0, 0.5, (2, count))
        low, high = compared((2 * costs[0]).tolist(), costs[1].tolist()).interval
        hits += low < 2 < high
    assert 0.9 <= hits / 300 <= 0.99


def test_a_timeout_is_no_failure():
    crash = Reported.of(99.0)
    crash.failure = Failed("exit status 3")
    quality = scored([1.0, TIMEOUT, Failed("exit status 3"), crash, Stopped()])
    assert (quality.timeouts, quality.failures) == (1, 3)
    runtime = validation.TestScore("ab", [2.0, Stopped()], unsolved=100, is_timed=True)
    assert (runtime.timeouts, runtime.failures, runtime.cost) == (1, 0, 51)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a/1 b/1 a/2 b/2", {"a": [0, 2], "b": [1, 3]}),
        ("knap_1_5.lp knap_2_7.lp lot3.lp lot4.lp", {"knap_*": [0, 1], "lot*": [2, 3]}),
        ("uf20-1.cnf uf20-2.cnf uf50-1.cnf uf50-2.cnf", {"uf20-*": [0, 1], "uf50-*": [2, 3]}),
        ("case1 case2 case3 case4", {}),
        ("ant bee cat dog", {}),
    ],
)
def test_families_show_in_folders_or_names(names, expected):
    assert comparison.families(names.split()) == expected


def cuts(config, instance):
    size = 1 + int(instance[-1])
    if config["mode"] == "plain":
        return size * (1 if instance.startswith("knap") else 100)
    return size * (4.7 if instance.startswith("knap") else 10)


SPACE = ConfigurationSpace({"mode": ["plain", "cuts"]})
LOTS = [f"lot{i}" for i in range(8)]
KNAPSACKS = [f"knap{i}" for i in range(4)]


@pytest.mark.parametrize(
    ("tests", "worse"),
    [({"lots": LOTS, "sacks": KNAPSACKS}, "sacks"), (LOTS + KNAPSACKS, "test: knap*")],
    ids=["a named set", "a family in one set"],
)
def test_instances_that_got_worse_are_named_although_the_mean_is_better(tests, worse):
    with pytest.warns(UserWarning, match="worse.*ratio of 4.7") as warned:
        result = configure(cuts, SPACE, LOTS, test_instances=tests, runs=10)
    assert len(warned) == 1 and worse in str(warned[0].message)
    whole, *parts = result.comparisons.items()
    assert whole[1].verdict == "better" and result.test["default"].cost == 3610 / 12
    assert {name: each.ratio for name, each in parts if each.is_worse} == {
        worse: pytest.approx(4.7)
    }
    page = result._repr_html_()
    assert worse in page and "4.7 [4.7, 4.7]" in page and page.count("<img") == 1


def test_losses_are_named_where_no_name_shows_a_family():
    def score(*costs):
        return validation.TestScore(["ant", "bee", "cat"], costs)

    scores = {"default": score(900.0, 2.0, 10.0), "incumbent": score(1.0, 9.0, 11.0)}
    assert comparison.findings({"test": scores}, "incumbent", "It")[-1] == (
        "It loses on 2 of the 3 instances, and on 1 by a factor of 2 or more. "
        "The worst: bee (9 against 2), cat (11 against 10)."
    )


def test_a_runtime_s_test_runs_are_capped_penalised_and_stored(tmp_path):
    calls = []

    def runtime(config, instance, cap):
        calls.append(instance)
        return config if instance < 9 and config < cap else math.inf

    how = {"seconds": 99, "cutoff": 5, "penalty": 10, "default": 3, "journal": tmp_path / "j"}
    for expected_calls in (2, 0):
        result = configure(runtime, [1, 3], [0], test_instances=[1, 9], **how)
        assert result.test["incumbent"].costs == [1, 50] and calls.count(9) == expected_calls
        calls.clear()


@pytest.mark.parametrize(
    ("tests", "cause"),
    [({"a": []}, "holds no"), ({"a/b": [1]}, "without /"), ("a.txt", "text"), ([1], "default=")],
)
def test_unfit_test_sets_are_refused_before_any_run(tests, cause):
    with pytest.raises(ValueError, match=cause):
        configure(None, range(3), [0], test_instances=tests, runs=5)
