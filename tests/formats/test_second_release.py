"""Programs and files of the second release keep working."""

import json
import shutil

import pytest
from helpers import TINY_FLAGS, candid

from baselines import evaluate, load, make_settings
from baselines.formats.old_settings import completed
from baselines.reporting.sources import read_results
from baselines.runs.store import Store

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def release(data, tmp_path):
    return shutil.copytree(data / "release-2", tmp_path / "release")


def pinned(data, name):
    return json.loads((data / "release-2" / name).read_text())


def test_the_same_settings_have_the_same_id(data):
    for learner, benchmark, preset, overrides, expected in pinned(data, "ids.json"):
        if learner == "static":  # As it then was; a folder of that time goes on so by itself.
            overrides |= completed({"learner": learner})["learner_settings"]
        assert make_settings(learner, benchmark, preset, **overrides).id == expected


def test_a_folder_goes_on_with_the_settings_that_it_was_begun_with(release):
    """Since then `auto` has changed, and `static` beside a Q-learner searches the true ranges."""
    out = release / "binned"
    flags = ["--benchmark", "toy_envs:Dial", "--bins", "3@0:1", "--preset", "auto", "--steps", 60]
    flags += ["--set", "eval_episodes=2", "--set", "eval_every=60", *TINY_FLAGS, "--seeds", 2]
    assert "begun with" in candid("train", "static", "random", "iql", *flags, "--out", out)
    assert [[run.is_finished() for run in folder.runs()] for folder in Store(out)] == [
        [True] * 2
    ] * 3
    for path in out.glob("runs/*/seed-0"):
        assert evaluate(load(path), "toy_envs:Dial").returns.size


def test_a_paused_search_for_a_constant_ends_as_it_would_have(release, data):
    out = release / "paused"
    output = candid("train", "static", "--dim", 2, "--episodes", 200, "--seeds", 1, "--out", out)
    assert "Ones" in output
    (path,) = out.glob("runs/static-*/seed-0")
    assert load(path).indices.tolist() == pinned(data, "paused.json")["action"]


def test_exported_results_open(data):
    assert read_results([data / "release-2/results.json"]).series


@pytest.mark.parametrize(
    ("name", "budget"), [("runs", ["--runs", 24]), ("seconds", ["--seconds", 400, "--cutoff", 50])]
)
def test_a_journal_gives_its_incumbent_without_a_new_run(name, budget, release, monkeypatch):
    monkeypatch.chdir(release / "solver")
    before = json.loads((release / "solver" / name / "incumbent.json").read_text())
    flags = ["--space", "space.txt", "--instances", "train.txt", "--test-instances", "test.txt"]
    command = ["--command", "sh solver.sh {instance} {parameters}"]
    candid("configure", *command, *flags, *budget, "--out", name)
    after = json.loads((release / "solver" / name / "incumbent.json").read_text())
    assert after["configuration"] == before["configuration"]
    calls = release / "solver/calls"  # Three stored runs check a cost, and none checks a runtime.
    assert len(calls.read_text().splitlines()) == 3 if name == "runs" else not calls.exists()
