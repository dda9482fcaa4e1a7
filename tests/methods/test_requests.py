"""A request goes on with a folder's settings only where that folder began the same request."""

import pytest

from baselines.methods.registry import find_method
from baselines.methods.settings import Request, StoredSettings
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
