"""A linear policy plays the equation that it prints."""

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace, Float
from toy_control import Follow

from baselines.policies.linear import LinearPolicy
from baselines.policies.units import Standardiser
from baselines.problems.problem import Problem
from dacbench_candid import benchmark


def test_the_printed_formula_gives_the_played_value():
    with Problem(Follow) as problem:
        spaces = problem.observation_space, problem.action_space
    scales = Standardiser(centre=np.array([4.0, 0.5, -2.0]), gain=np.array([0.4, 3.0, 0.5]))
    policy = LinearPolicy(np.array([[0.5, 0.03, 0.1, -0.05]]), scales, *spaces)
    equation = policy.formula().splitlines()[0].partition("    (")[0].removeprefix("x = ")
    for step, aim, noise in [(0, 0.2, -1.0), (7, 0.9, -3.5)]:
        printed = eval(equation, {"step": step, "aim": aim, "noise": noise})
        assert policy.values([aim, noise], step)["x"] == pytest.approx(printed, abs=1e-3)


def test_one_episode_at_a_time_plays_what_a_batch_does():
    space = ConfigurationSpace({"x": (-1.0, 3.0)})
    space.add(Float("rate", (1e-4, 1.0), log=True))

    def run(instance, rng):
        yield [0.0, 0.0], 0.0

    problem = Problem(benchmark(space, [0])(run))
    rng = np.random.default_rng(0)
    scale = Standardiser(np.array([20, 0, 1.0]), np.array([0.1, 1, 2]))
    spaces = problem.observation_space, problem.action_space
    policies = [LinearPolicy(rng.normal(0.2, 0.2, (2, 4)), scale, *spaces) for _ in range(2)]
    owners = np.array([1, 0])
    single, batch = (way(policies, owners) for way in (LinearPolicy.in_turn, LinearPolicy.together))
    for step, seen in enumerate(rng.standard_t(2, (200, 1, 2))):
        row = np.array([step // 100])
        assert single(seen, row) == pytest.approx(batch(seen, row), rel=1e-12, abs=1e-12)
