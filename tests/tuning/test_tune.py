import json
import re

import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace
from helpers import TINY_FLAGS, candid

from baselines import make_settings
from baselines.learners import LEARNERS
from baselines.runs.store import Store
from baselines.tuning.options import BUDGETS
from baselines.tuning.spaces import load_space

pytestmark = pytest.mark.usefixtures("in_process")
SMALL = ["--dim", 2, "--episodes", 10, "--alpha", 0.6, "--k", 3, "--budget", 2, *TINY_FLAGS]


def test_dry_run_shows_the_plan_and_writes_nothing(tmp_path):
    output = candid("tune", "saql", "--budget", "standard", "--dry-run", "--out", tmp_path / "out")
    assert "60 configurations, 1 epoch, 21 plays, 140 runs" in output
    assert "2,000 episodes" in output and "estimated time" in output
    assert not (tmp_path / "out").exists()


def test_tuning_ends_with_all_its_files_and_never_plays_the_test_set(tmp_path):
    command = ["tune", "my_learner:MaxSAQL", *SMALL, "--holdout", 0.2]
    command += ["--method", "ac-band", "--method", "random"]
    output = candid(*command, "--fresh-seeds", 2, "--out", tmp_path)
    assert all(
        w in output for w in ("AC-Band incumbent", "random search incumbent", "paper preset")
    )
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert runs.groupby("method").size().tolist() == [6, 6]
    results = [run.result() for folder in Store(tmp_path / "search") for run in folder.runs()]
    assert {len(r["final_returns"]["validation"]) for r in results} == {60}
    assert not any("test" in r["final_returns"] for r in results)
    scores = {-r["curve"][-1]["mean_return"] for r in results if r["curve"][-1]["split"] != "train"}
    assert sorted(scores) == pytest.approx(sorted(set(runs.cost)))
    fresh = {run.seed for folder in Store(tmp_path) for run in folder.runs()}
    assert len(fresh) == 2 and not fresh & set(runs.seed) and runs.seed.min() > 1000
    final = runs[(runs.method == "AC-Band") & (runs["round"] == 1)].sort_values("cost").iloc[0]
    tuned = make_settings("saql", preset=tmp_path / "incumbent.toml")
    assert (tuned.hyperparameters.lr, tuned.episodes) == (pytest.approx(final.lr), 10_000)
    assert (tmp_path / "tournament.png").exists()
    assert "episodes: was 10, now 11" in candid(
        *command, "--episodes", 11, "--out", tmp_path, status=2
    )


def space_file(tmp_path, **parameters):
    ConfigurationSpace(parameters).to_json(tmp_path / "space.json")
    return ["--space", tmp_path / "space.json"]


def test_diverging_runs_are_recorded_and_ranked_last(tmp_path):
    space = space_file(tmp_path, lr=[1e12, 2e12, 3e12, 4e12, 0.001])
    candid("tune", "iql", *SMALL, *space, "--fresh-seeds", 0, "--out", tmp_path)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert set(runs[runs.incumbent].lr) == {0.001}
    assert runs[runs.lr > 1].status.str.startswith("diverged").all()
    assert (
        f"{(runs.lr > 1).sum()} of {len(runs)} runs failed"
        in (tmp_path / "report.html").read_text()
    )


def test_if_all_runs_fail_there_is_no_incumbent(tmp_path):
    flags = ["--benchmark", "toy_envs:Broken", "--steps", 60, *SMALL[4:]]
    assert "All runs failed" in candid("tune", "iql", *flags, "--out", tmp_path, status=1)
    assert not (tmp_path / "incumbent.toml").exists()
    assert "the solver broke" in (tmp_path / "journal.jsonl").read_text()


def test_a_race_stops_the_set_when_one_run_reaches_the_return(tmp_path):
    space = space_file(tmp_path, lr=[1e-9, 2e-9, 3e-9, 4e-9, 0.02])
    flags = ["--benchmark", "toy_envs:Bandit", "--episodes", 500, *SMALL[4:], "--set", "start_e=1"]
    search = ["--k", 5, "--budget", 1, "--race-to", 1, "--fresh-seeds", 0]
    candid("tune", "iql", *flags, *space, *search, "--out", tmp_path)
    runs = pd.read_csv(tmp_path / "runs.csv")
    (winner,) = runs[runs.status == "ok"].itertuples()
    assert winner.lr == 0.02 and winner.incumbent and winner.cost < 500
    assert "runs failed" not in (tmp_path / "report.html").read_text()
    curves = [json.loads(p.read_text())["curve"] for p in tmp_path.rglob("progress.json")]
    assert [curve[-1]["episode"] for curve in curves] == [winner.cost] * 5


def test_bad_spaces_are_refused(tmp_path):
    for parameters, message in [({"gama": (0.0, 1.0)}, "'gamma'"), ({"tau": (1.5, 2.0)}, "tau")]:
        flags = space_file(tmp_path, **parameters)
        assert message in candid("tune", "iql", *flags, "--dry-run", status=2)
    (tmp_path / "space.yaml").write_text("!!python/object/apply:os.getcwd []")
    with pytest.raises(ValueError, match="not a ConfigSpace file"):
        load_space(tmp_path / "space.yaml")


def test_the_wide_space_gives_valid_settings():
    assert "342 runs" in candid(
        "tune", "qmix", "--space", "wide", "--budget", "thorough", "--dry-run"
    )


@pytest.mark.parametrize("name", BUDGETS)
def test_a_named_budget_plans_the_runs_that_the_help_says(name):
    plan = candid("tune", "iql", "--budget", name, "--dry-run")
    planned = re.search(r"(\d+) configurations, .*?(\d+) runs", plan).groups()
    help_text = " ".join(candid("tune", "--help").replace("│", " ").split())
    assert re.search(rf"{name} \((\d+)\D+(\d+)", help_text).groups() == planned


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_has_tuned_presets_which_its_subclasses_inherit(learner):
    child = type("Child", (LEARNERS[learner],), {})
    for benchmark in ("piecewise-linear", "onemax-ga"):
        tuned = make_settings(learner, benchmark, preset="tuned").flat()
        assert make_settings(child, benchmark, preset="tuned").flat() == tuned
        assert tuned != make_settings(learner, benchmark).flat()
    with pytest.raises(ValueError, match=r"no tuned preset.*auto"):
        make_settings(learner, "Luby", preset="tuned")


def test_a_new_search_is_guided_and_a_journal_resumes_with_its_own_method(tmp_path):
    command = [
        "tune",
        "iql",
        *SMALL[:4],
        *TINY_FLAGS,
        "--fresh-seeds",
        0,
        "--set",
        "max_episode_steps=7",
    ]
    assert "α = " in candid(*command, "--runs", 4, "--out", tmp_path)
    assert "The guided search: 4 configurations" in candid(*command, "--out", tmp_path)
    assert make_settings("iql", preset=tmp_path / "incumbent.toml").max_episode_steps == 7
    assert "other settings" in candid(*command, "--budget", "quick", "--out", tmp_path, status=2)
    assert "needs 6 runs, and has 4" in candid(
        *command, "--runs", 4, "--alpha", 0.5, "--dry-run", status=2
    )
    assert "race_to is nan" in candid(*command, "--race-to", "nan", "--dry-run", status=2)
    (tmp_path / "journal.jsonl").write_text('{"format_version": 1, "settings": {"budget": 4}}\n')
    assert re.search(
        "20 configurations, .* 28 runs", candid(*command, "--dry-run", "--out", tmp_path)
    )
