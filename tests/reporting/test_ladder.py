"""The report's answers in plain words."""

from made_up import results, series

from baselines.reporting.ladder import ladder

STATIC = series("static", train=[0.0, 0.1, 0.2], test=[0.0, 0.1, 0.2])


def answers(*all_series):
    (lines,) = ladder(results(*all_series)).values()
    return " ".join(lines)


def test_the_training_set_picks_the_challenger():
    best_in_training = series("iql", train=[9.0, 9.1, 9.2], test=[-5.0, -5.1, -4.9])
    best_in_the_test = series("saql", train=[1.0, 1.1, 1.2], test=[5.0, 5.1, 4.9])
    said = answers(STATIC, best_in_training, best_in_the_test)
    assert "Does a network add anything? No, it is worse: iql minus static is -5.10" in said
