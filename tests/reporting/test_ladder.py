"""The report's answers in plain words."""

import numpy as np
from made_up import results, series

from baselines.reporting.ladder import ladder
from baselines.reporting.verdicts import Verdicts

STATIC = series("static", train=[0.0, 0.1, 0.2], test=[0.0, 0.1, 0.2])


def answers(*all_series):
    (lines,) = ladder(Verdicts(results(*all_series))).values()
    return " ".join(lines)


def test_the_training_set_picks_the_challenger():
    best_in_training = series("iql", train=[9.0, 9.1, 9.2], test=[-5.0, -5.1, -4.9])
    best_in_the_test = series("saql", train=[1.0, 1.1, 1.2], test=[5.0, 5.1, 4.9])
    said = answers(STATIC, best_in_training, best_in_the_test)
    assert (
        "Does a network add anything? Not with iql, which does worse: iql minus static is -5.10"
        in said
    )


def test_feedback_must_beat_the_schedule_and_not_only_the_constant():
    schedule = series("schedule", test=[9.0, 9.2, 9.1])
    linear = series("linear", test=[5.0, 5.2, 5.1])
    linear.held = {seed: {"test": {"mean_return": 0.0}} for seed in range(3)}
    assert "Does feedback help? Yes" in answers(STATIC, linear)
    said = answers(STATIC, schedule, linear)
    assert "Does feedback help? Not with linear, which does worse: linear minus schedule" in said


def test_a_method_s_failure_is_not_told_as_the_problem_s():
    linear = series("linear", test=[-5.0, -5.1, -4.9])
    said = answers(STATIC, linear, series("saql", test=[5.0, 5.1, 5.3]))
    assert "Does feedback help? Not with linear, which does worse" in said
    assert "That judges the method, and not the problem: saql beats static." in said


def test_an_interval_without_zero_that_gives_no_verdict_comes_with_the_reason():
    static = series("static", test=[0.0] * 4)
    weak = series("saql", test=1 + np.array([0.6, -0.6, 0.3, -0.3]))
    assert "Yes: saql minus static is 1.00 [0.13, 1.87]" in answers(static, weak)
    said = answers(static, weak, series("random", test=[1.0, -1, 2, -2]))
    assert "Not clearly: saql minus static is 1.00 [0.13, 1.87] in return. Among 2 comp" in said
    assert said.endswith("more seeds would decide it.")
    assert "Among" not in answers(static, series("saql", test=[1.0, -1, 2, -2]))
