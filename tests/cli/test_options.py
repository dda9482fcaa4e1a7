import pytest

from baselines.cli import options


def test_several_test_sets_are_named_by_their_paths():
    assert options.test_sets(["data/small"]) == "data/small"
    named = options.test_sets(["data/small", "big=data/large.txt"])
    assert named == {"small": "data/small", "big": "data/large.txt"}
    with pytest.raises(ValueError, match="two test sets are called small"):
        options.test_sets(["a/small", "b/small"])


def test_set_wins_over_a_flag_and_unset_flags_are_left_out():
    given = options.overrides(["episodes=3", "lr=0.1"], "2,0,1", episodes=5, steps=None)
    assert given == {"episodes": 3, "lr": 0.1, "order": [2, 0, 1]}
