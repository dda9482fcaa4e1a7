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


def test_a_journal_knows_its_code_and_repeats_no_run(data, expected, tmp_path):
    def other_cost(*_):
        raise KeyboardInterrupt("a finished run was repeated")

    journal = shutil.copy(data / "release-4/anytime.jsonl", tmp_path)
    task = other_cost, ConfigurationSpace({"x": (0.0, 1.0)}), range(5)
    how = {"runs": 60, "method": "anytime", "journal": journal}
    with pytest.raises(ValueError, match="changed"):
        configure(*task, **how)
    assert dict(configure(*task, **how, accept_changes=True).incumbent) == expected["anytime"]
