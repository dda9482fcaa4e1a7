"""A command that says `tuned` or `wide` finishes what it began under their earlier meaning."""

import pytest
from helpers import TINY_FLAGS, candid

from baselines.formats.files import DATA
from baselines.methods.settings import make_settings, preset_to_use
from baselines.runs.store import Store
from baselines.tuning import spaces

pytestmark = pytest.mark.usefixtures("in_process")
FIRST = DATA / "first-presets/sigmoid.iql.toml"
SHORT = ["iql", "--benchmark", "sigmoid", "--dim", 2, "--episodes", 8, *TINY_FLAGS]


def test_training_and_studies_go_on_with_the_earlier_preset(tmp_path):
    candid("train", *SHORT, "--preset", FIRST, "--seeds", 1, "--out", tmp_path)
    again = ["--preset", "tuned", "--seeds", 2, "--out"]
    assert "earlier tuned preset" in candid("train", *SHORT, *again, tmp_path)
    (tmp_path / "study.toml").write_text(
        'learners = ["iql"]\nbenchmarks = [{name = "sigmoid", dim = 2}]\npreset = "tuned"\n'
    )
    candid("study", tmp_path / "study.toml", *SHORT[5:], "--seeds", 3, "--out", tmp_path)
    (folder,) = Store(tmp_path)
    assert [run.is_finished() for run in folder.runs()] == [True] * 3
    assert folder.settings().hyperparameters.input_sparsity == 0
    candid("train", *SHORT, *again, tmp_path / "new")
    assert next(iter(Store(tmp_path / "new"))).settings().hyperparameters.input_sparsity > 0


@pytest.mark.parametrize(
    ("learner", "stem"),
    [
        ("saql", "onemax-ga.saql"),
        *((name, "onemax-ga") for name in ("iql", "vdn", "saql-vdn", "qmix")),
        *(
            (name, f"piecewise-linear.{name}")
            for name in ("ddqn", "iql", "saql", "vdn", "saql-vdn", "qmix")
        ),
    ],
)
def test_a_run_keeps_the_first_release_s_tuned(learner, stem):
    first, benchmark = DATA / f"first-presets/{stem}.toml", stem.partition(".")[0]
    begun = make_settings(learner, benchmark, first)
    assert make_settings(learner, benchmark, "tuned") != begun
    with pytest.warns(UserWarning, match="earlier tuned preset"):
        assert preset_to_use("tuned", learner, begun.benchmark, {}, begun.__eq__) == first


def test_a_search_goes_on_with_the_earlier_preset_and_the_earlier_wide_space(tmp_path):
    names = [name for name in spaces.wide_space() if name not in ("weight_decay", "input_sparsity")]
    spaces.as_recorded("wide", {"0": dict.fromkeys(names)}).to_json(tmp_path / "wide.json")
    search = ["tune", *SHORT, "--alpha", 0.7, "--k", 2, "--budget", 4, "--fresh-seeds", 0]
    candid(*search, "--preset", FIRST, "--space", tmp_path / "wide.json", "--out", tmp_path)
    before = (tmp_path / "incumbent.toml").read_text()
    candid(*search, "--preset", "tuned", "--space", "wide", "--out", tmp_path)
    assert (tmp_path / "incumbent.toml").read_text() == before and "sparsity" not in before


def test_tuned_says_where_nothing_was_searched(tmp_path):
    command = ["train", "qmix", "--preset", "tuned", "--dry-run", "--out", tmp_path]
    assert "no settings were searched for qmix" in candid(*command, "--benchmark", "onemax-ga")
    assert "searched" not in candid(*command)
