"""A declared algorithm is played as it was declared, and as it would run alone."""

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace, Constant, Float

from baselines import evaluate, train
from dacbench_candid import benchmark

X = {"x": (0.0, 1.0)}


def one_step(instance, rng):
    chosen = yield [0.0], 0.0
    return [0.0], sum(chosen.values())


def most_under_way(method, **declaration):
    under_way = set()
    counts = []

    def run(instance, rng):
        own = object()
        under_way.add(own)
        try:
            for _ in range(3):
                counts.append(len(under_way))
                yield [rng.random()], 0.0
        finally:
            under_way.remove(own)
        return [0.0], 0.0

    train(method, benchmark(X, range(6), **declaration)(run), episodes=40, preset="auto")
    return max(counts)


@pytest.mark.parametrize("method", ["default", "static", "linear", "saql", "ppo"])
def test_one_episode_is_under_way_at_a_time(method):
    pytest.importorskip({"saql": "torch", "ppo": "stable_baselines3"}.get(method, "numpy"))
    assert most_under_way(method) == 1


def test_lockstep_is_for_a_benchmark_that_allows_it():
    assert most_under_way("linear", lockstep=True) > 1


def test_a_callback_s_no_grad_stays_in_the_callback():
    torch = pytest.importorskip("torch")
    modes = []

    def run(instance, rng, control):
        with torch.no_grad():
            control([0.0])
            modes.append(("inside", torch.is_grad_enabled()))
        return [0.0], 0.0

    def act(observation):
        modes.append(("outside", torch.is_grad_enabled()))
        return {"x": 0.5}

    evaluate(act, benchmark(X, [0])(run))
    assert set(modes) == {("inside", False), ("outside", True)}


def test_a_range_with_one_real_end_is_real():
    made = benchmark({"x": (0, 1.5)}, [0])(one_step)
    assert evaluate(lambda observation: {"x": 0.25}, made).mean == 0.25


def test_the_default_plays_a_fixed_parameter():
    space = ConfigurationSpace()
    space.add(Constant("k", 3), Float("x", (0, 1), default=0.25))
    (run,) = train("default", benchmark(space, [0])(one_step))
    assert run.final_return("train") == 3.25


def test_an_algorithm_s_options_are_its_own():
    def run(instance, rng, cutoff=2.5, load=1, run=2, observations=3):
        for _ in range(10):
            yield [0.0], 1.0
        return [0.0], cutoff + load + run + observations

    (made,) = train("default", benchmark(X, [0])(run))
    assert made.final_return("train") == 9 + 8.5


@pytest.mark.parametrize(("solved", "cost"), [(True, 50), (False, 100)])
def test_a_cost_is_minimised_on_a_log_scale_and_doubled_if_unsolved(solved, cost):
    def run(instance, rng):
        yield [0.0], 5.0
        yield [0.0], 5.0
        return [0.0], 5.0, {"nodes": 50, "solved": solved}

    (made,) = train("default", benchmark(X, [0], cost="nodes")(run))
    assert made.final_return("train") == pytest.approx(-np.log(cost))
