"""The files of release 0.5.0 open, and its study goes on to further seeds."""

import json

import pytest

from baselines import evaluate, load, run_study
from baselines.reporting.sources import read_results
from baselines.runs.store import Store


@pytest.fixture
def expected(stored_release):
    return json.loads((stored_release("release-5-runs") / "expected.json").read_text())


def test_a_study_goes_on_to_a_further_seed(expected):
    run_study("study.toml", out="folder", seeds=2)
    found = {
        each.settings().learner: each.run(1).result()["final_returns"]["test"]
        for each in Store("folder")
    }
    assert found.keys() == {"static", "linear"}
    for learner, returns in found.items():
        assert returns == pytest.approx(expected[learner], abs=1e-4)


def test_exported_results_hold_the_folder_s_series(expected):
    assert set(read_results(["results.json.gz"]).series) == set(read_results(["folder"]).series)


def test_the_new_kinds_of_policy_act_as_they_did(expected):
    assert load("fpi.safetensors").values([0.4], 0)["x"] == pytest.approx(expected["fpi"])
    assert evaluate("optimal.safetensors").mean == pytest.approx(expected["optimal"])
