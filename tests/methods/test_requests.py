"""A request goes on with a folder's settings only where that folder began the same request."""

import pytest

from baselines.methods.registry import find_method
from baselines.methods.settings import Request, StoredSettings, make_settings
from baselines.settings.config import as_benchmark


def request(benchmark, **overrides):
    return Request(find_method("linear"), as_benchmark(benchmark), "auto", overrides, overrides)


def begun_under_an_earlier_preset(asked):
    return StoredSettings(asked.settings().replace(eval_episodes=7), [asked.record])


def test_the_same_request_goes_on():
    asked = request("sigmoid", episodes=40, steps=None)
    begun = begun_under_an_earlier_preset(asked)
    assert asked.record == {"preset": "auto", "overrides": {"episodes": 40}}
    with pytest.warns(UserWarning, match="settings that it was begun with"):
        assert asked.resumed(asked.settings(), [begun]) == begun.settings


@pytest.mark.parametrize(("benchmark", "episodes"), [("onemax-ga", 40), ("sigmoid", 50)])
def test_another_request_gets_the_present_settings(benchmark, episodes):
    begun = begun_under_an_earlier_preset(request("sigmoid", episodes=40))
    asked = request(benchmark, episodes=episodes)
    assert asked.resumed(asked.settings(), [begun]) == asked.settings()


@pytest.mark.parametrize("name", ["static", "linear", "schedule"])
def test_a_run_gets_and_stores_each_declared_default(name):
    method = find_method(name)
    declared = {key: getattr(type(method), key) for key in method.own_defaults()}
    assert declared and make_settings(name).learner_settings == declared


def begun_with_another_default(value, preset):
    settings = make_settings("static", "sigmoid", preset, most_trials=value)
    return StoredSettings(settings, [{"preset": None, "overrides": {}}], settings.learner_settings)


def test_a_folder_outlives_a_change_of_a_default(tmp_path):
    preset = tmp_path / "mine.toml"
    preset.write_text("episodes = 40")
    asked = Request(find_method("static"), as_benchmark("sigmoid"), preset, {}, {})
    begun = begun_with_another_default(77, preset)
    with pytest.warns(UserWarning, match="most_trials"):
        assert asked.resumed(asked.settings(), [begun]) == begun.settings
    preset.write_text("episodes = 40\nmost_trials = 600")
    assert asked.resumed(asked.settings(), [begun]) == asked.settings()


def test_a_value_that_was_asked_for_is_not_taken_for_an_earlier_default():
    first = request("sigmoid", episodes=40, pruning_share=0.0)
    begun = StoredSettings(first.settings(), [first.record], first.method.own_defaults())
    asked = request("sigmoid", episodes=40)
    assert asked.resumed(asked.settings(), [begun]) == asked.settings() != begun.settings
