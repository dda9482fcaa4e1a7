"""A command that says `tuned` or `wide` finishes what it began under their earlier meaning."""

import json

import pytest
from helpers import TINY_FLAGS, candid

from baselines.runs.store import Store
from baselines.tuning import old_journals, spaces

pytestmark = pytest.mark.usefixtures("in_process")
SHORT = ["iql", "--benchmark", "sigmoid", "--dim", 2, "--episodes", 8, *TINY_FLAGS]


@pytest.fixture
def first(data):
    return data / "release-1-presets/sigmoid.iql.toml"


def test_training_and_studies_go_on_with_the_earlier_preset(first, tmp_path):
    candid("train", *SHORT, "--preset", first, "--seeds", 1, "--out", tmp_path)
    (folder,) = Store(tmp_path)
    described = json.loads(folder.description_path.read_text())
    del described["requests"]  # Earlier releases did not record what was asked for.
    folder.description_path.write_text(json.dumps(described))
    again = ["--preset", "tuned", "--seeds", 2, "--out"]
    assert "begun with" in candid("train", *SHORT, *again, tmp_path)
    (tmp_path / "study.toml").write_text(
        'learners = ["iql"]\nbenchmarks = [{name = "sigmoid", dim = 2}]\npreset = "tuned"\n'
    )
    candid("study", tmp_path / "study.toml", *SHORT[5:], "--seeds", 3, "--out", tmp_path)
    (folder,) = Store(tmp_path)
    assert [run.is_finished() for run in folder.runs()] == [True] * 3
    assert folder.settings().hyperparameters.input_sparsity == 0
    candid("train", *SHORT, *again, tmp_path / "new")
    assert next(iter(Store(tmp_path / "new"))).settings().hyperparameters.input_sparsity > 0


def test_a_search_goes_on_with_the_earlier_preset_and_the_earlier_wide_space(first, tmp_path):
    names = [name for name in spaces.wide_space() if name not in ("weight_decay", "input_sparsity")]
    recorded = {"configurations": {"0": dict.fromkeys(names)}}
    old_journals.space_as_begun("wide", recorded).to_json(tmp_path / "wide.json")
    search = ["tune", *SHORT, "--alpha", 0.7, "--k", 2, "--budget", 4, "--fresh-seeds", 0]
    candid(*search, "--preset", first, "--space", tmp_path / "wide.json", "--out", tmp_path)
    before = (tmp_path / "incumbent.toml").read_text()
    candid(*search, "--preset", "tuned", "--space", "wide", "--out", tmp_path)
    assert (tmp_path / "incumbent.toml").read_text() == before and "sparsity" not in before


def test_tuned_says_where_nothing_was_searched(tmp_path):
    command = ["train", "qmix", "--preset", "tuned", "--dry-run", "--out", tmp_path]
    assert "no settings were searched for qmix" in candid(*command, "--benchmark", "onemax-ga")
    assert "searched" not in candid(*command)
