"""A rule's constants as they are printed and exported."""

import re

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from hypothesis import given
from hypothesis import strategies as st

from baselines.policies import equations
from baselines.policies.export.names import identifiers
from baselines.policies.export.readable import rule_constants
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.rule import RulePolicy
from baselines.problems.parameters import choice
from baselines.problems.spaces import describe
from dacbench_candid.rules import Rule

SPACE = describe(Discrete(2))


def cool(seen, decay=0.99996):
    return {}


def printed(value, rule):
    text = RulePolicy("cool", {"decay": value}, SPACE, SPACE, rule=rule).formula()
    return float(re.fullmatch(r"cool\(decay=(.*)\)", text)[1])


@given(st.floats(0.9999, 0.999999), st.sampled_from([(0.9999, 0.999999), (0.0, 1.0)]))
def test_a_tuned_constant_has_the_digits_that_its_range_needs(value, limits):
    shown = printed(value, Rule(cool, decay=limits))
    assert abs(shown - value) <= 2e-4 * (limits[1] - limits[0])
    assert 1 - shown == pytest.approx(1 - value, rel=0.02)


def test_a_constant_as_written_or_without_a_range_keeps_every_digit():
    assert printed(0.99996, Rule(cool, decay=(0.0, 1.0))) == 0.99996
    assert printed(0.123456789, Rule(cool)) == printed(0.123456789, None) == 0.123456789
    assert printed(0.123456789, Rule(cool, decay=(0.0, 1.0))) == 0.1235


def test_close_choices_are_told_apart():
    choices = [0.99991, 0.99999, 1 / 3]
    assert [equations.among(each, choices) for each in choices] == ["0.99991", "0.99999", "0.3333"]


def test_names_in_other_alphabets_stay_recognisable_in_c():
    names = ["α", "λ_m", "Δt", "größe", "步", "a-b"]
    assert identifiers(names) == ["alpha", "lambda_m", "Delta_t", "gro_u00df_e", "u6b65", "a_b"]


def test_each_macro_says_which_constant_it_is():
    policy = RulePolicy("mine", {"δ": 0.25, "Δ": 0.75}, SPACE, SPACE)
    assert rule_constants(policy).splitlines() == [
        "#define POLICY_DELTA (0.25)",
        "#define POLICY_X2_DELTA (0.75) /* Delta */",
    ]


def test_a_constant_policy_prints_which_choice_it_makes():
    space = {**SPACE, "parameters": [vars(choice("decay", [0.5, 0.99999]))]}
    assert ConstantPolicy(np.array([1]), SPACE, space).formula() == "decay = 0.99999"
