"""Policies and journals of format version 4 open."""

import json
import shutil

import pytest
from ConfigSpace import ConfigurationSpace

from baselines import load
from baselines.acband import configure


@pytest.fixture
def expected(data):
    return json.loads((data / "release-4/expected.json").read_text())


@pytest.mark.parametrize("method", ["static", "linear"])
def test_a_formula_is_as_it_was(method, data, expected):
    policy = load(data / f"release-4/{method}.safetensors")
    assert policy.formula_values == pytest.approx(expected[method])


def test_a_journal_refuses_another_cost_and_makes_no_new_run(data, expected, tmp_path):
    calls = []

    def cost(config, instance):
        calls.append(config)
        return (config["x"] - 0.3) ** 2 + instance

    journal = shutil.copy(data / "release-4/anytime.jsonl", tmp_path)
    task = ConfigurationSpace({"x": (0.0, 1.0)}), range(5)
    how = {"runs": 60, "method": "anytime", "journal": journal}
    with pytest.raises(ValueError, match=r"cost 2\.04, and now costs 7"):
        configure(lambda *_: 7, *task, **how)
    assert dict(configure(cost, *task, **how).incumbent) == expected["anytime"]
    assert len(calls) == 3  # These check the journal.
