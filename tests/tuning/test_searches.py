"""Each search by its name, and what its folder shows."""

import pandas as pd
import pytest
from helpers import candid, python

from baselines import tune
from baselines.tuning.options import SearchOptions
from baselines.tuning.searches import make_searches
from baselines.tuning.spaces import load_space

pytestmark = [pytest.mark.renders, pytest.mark.usefixtures("in_process")]
SMALL = ["iql", "--dim", 1, "--episodes", 8, "--set", "learning_starts=20", "--fresh-seeds", 0]


@pytest.mark.parametrize("runs", [10, 11, 17, 40, 120, 999])
@pytest.mark.parametrize("k", [None, 2])
def test_ac_band_s_plan_fits_any_budget(runs, k):
    options = SearchOptions(method="ac-band", runs=runs, k=k)
    searches, _ = make_searches(options, load_space("paper"), None, {})
    assert 0.6 * runs <= searches["AC-Band"].plan.runs <= runs


def test_the_paper_s_epochs_are_planned_recorded_and_drawn(tmp_path):
    flags = ["--method", "ac-band", "--n0", "paper", "--runs", 50, "--out", tmp_path]
    output = candid("tune", *SMALL, *flags, "--fresh-seeds", 0)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert "epochs" in output and f"\n{len(runs)} runs to make" in output
    assert runs.epoch.nunique() >= 2 and set(runs.method) == {"AC-Band"}
    last = runs[runs["round"] == runs["round"].max()]
    assert set(last[~last.eliminated].arm) == set(runs[runs.incumbent].arm)
    assert last.groupby("arm").cost.mean().idxmin() == runs[runs.incumbent].arm.iloc[0]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "tournament.png").exists() and page.count("<img") >= 3


def test_several_searches_get_one_budget_and_keep_their_names(tmp_path):
    flags = ["--method", "hyperband", "--method", "random", "--repeats", 2, "--runs", 6]
    assert "AC-Band" not in candid("tune", *SMALL, *flags, "--out", tmp_path)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert set(runs.method) == {"Hyperband", "random search"}
    assert runs[runs.method == "random search"].arm.value_counts().tolist() == [2] * 3
    assert "default" not in (tmp_path / "summary.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "flags",
    [
        ["--method", "random", "--k", 3],
        ["--method", "ac-band", "--repeats", 3],
        ["--runs", 30, "--budget", "quick"],
        ["--method", "band"],
    ],
)
def test_flags_that_contradict_each_other_are_refused(flags):
    assert "Error" in candid("tune", "saql", *flags, "--dry-run", status=2)


@pytest.mark.filterwarnings("error::UserWarning")
def test_no_incumbent_is_taken_from_runs_that_never_learn(tmp_path):
    short = {"episodes": 8, "runs": 4, "fresh_seeds": 0}
    for _ in range(2):
        tune("iql", {"dim": 1}, **short, out=tmp_path)
    assert "learning_starts = 10\n" in (tmp_path / "incumbent.toml").read_text()
    with pytest.raises(ValueError, match="nothing to tune"):
        tune("iql", {"dim": 1}, **short, learning_starts=80)


def test_loading_a_policy_imports_no_configurator():
    code = "import sys; from baselines import load; print('baselines.acband' in sys.modules)"
    assert python(code) == "False"
