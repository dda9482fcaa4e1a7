"""A linear policy plays the equation that it prints."""

import numpy as np
import pytest
from toy_control import Follow

from baselines.policies.linear import LinearPolicy
from baselines.policies.units import Standardiser
from baselines.problems.problem import Problem


def test_the_printed_formula_gives_the_played_value():
    with Problem(Follow) as problem:
        spaces = problem.observation_space, problem.action_space
    scales = Standardiser(centre=np.array([4.0, 0.5, -2.0]), gain=np.array([0.4, 3.0, 0.5]))
    policy = LinearPolicy(np.array([[0.5, 0.03, 0.1, -0.05]]), scales, *spaces)
    equation = policy.formula().splitlines()[0].partition("    (")[0].removeprefix("x = ")
    for step, aim, noise in [(0, 0.2, -1.0), (7, 0.9, -3.5)]:
        printed = eval(equation, {"step": step, "aim": aim, "noise": noise})
        assert policy.values([aim, noise], step)["x"] == pytest.approx(printed, abs=1e-3)
