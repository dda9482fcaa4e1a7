"""A seed fixes what a method learns, prints and exports."""

import re

import numpy as np
import pytest
from snapshots import outline, rounded, written

from baselines import explain, export, train
from baselines.methods.registry import find_method
from baselines.runs.store import Store

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]
CASES = {
    "feedback": ("Smooth", ["static", "schedule", "linear", "halfway", "halfway-tuned"], 240),
    "every kind of parameter": (
        "Mixed",
        ["random", "default", "static", "schedule", "linear"],
        120,
    ),
    "a formula": ("Match", ["default", "static", "linear"], 500),
    "a formula beside others": ("Both", ["static", "schedule", "linear"], 200),
    "unsolved instances": ("Hurdles", ["default", "static", "linear"], 160),
}


def exported(policy, folder):
    """Without its include guard, which is a hash of every bit."""
    export(policy, folder / "policy.h")
    return re.sub(r"CANDID_\w+_H", "GUARD", (folder / "policy.h").read_text(encoding="utf-8"))


def learned(run):
    curve = outline([row["mean_return"] for row in run.curve])
    return f"{run.policy.formula()}\n{run.final_return('train'):.4g}, curve {curve}"


def code_of(header):
    """The lines that hold a decimal number, which are those that the policy decides."""
    lines = [
        line.strip() for line in header.splitlines() if not line.lstrip().startswith(("*", "/"))
    ]
    return rounded("\n".join(line for line in lines if re.search(r"\d\.\d", line)))


@pytest.mark.parametrize("case", CASES)
def test_training_its_report_and_its_exports(case, tmp_path, figures, snapshot):
    name, methods, episodes = CASES[case]
    how = {"preset": "auto", "episodes": episodes, "eval_episodes": 8, "eval_every": episodes // 2}
    runs = train(methods, f"toy_control:{name}", seeds=2, out=tmp_path / "out", **how)
    assert written(tmp_path / "out", figures) == snapshot(name="report")
    for run in runs[::2]:
        if run.learner != "random":
            header = exported(run.policy, tmp_path)
            assert f"{learned(run)}\n{code_of(header)}" == snapshot(name=run.learner)
    stored = [run.result() for setting in Store(tmp_path / "out") for run in setting.runs()]
    scores = [
        f"{kind} on {split}: {columns['mean_return']}"
        for each in stored
        for kind in ("common", "held")
        for split, columns in each.get(kind, {}).items()
    ]
    assert sorted(map(rounded, scores)) == snapshot(name="scores")


@pytest.mark.parametrize("method", ["static", "schedule", "linear"])
@pytest.mark.parametrize("benchmark", ["toy_control:Smooth", "piecewise-linear"])
def test_a_budget_of_steps(method, benchmark, snapshot):
    (run,) = train(method, benchmark, preset="auto", steps=2400, eval_every=600)
    assert learned(run) == snapshot


def test_an_exported_linear_policy_is_short_and_readable(tmp_path, snapshot):
    (run,) = train("linear", "toy_control:Smooth", preset="auto", episodes=200, pruning_share=0)
    assert rounded(exported(run.policy, tmp_path)) == snapshot


def test_an_explanation(tmp_path, figures, snapshot):
    how = {"preset": "auto", "episodes": 160, "eval_episodes": 8, "out": tmp_path}
    train(["static", "linear", "halfway"], "toy_control:Smooth", **how)
    figures.clear()
    explain(tmp_path, episodes=8)
    assert written(tmp_path / "explanation", figures) == snapshot


@pytest.mark.parametrize(("name", "limit"), [("Smooth", 5), ("Mixed", 100)])
def test_ppo(name, limit, snapshot):
    """Its networks are in single precision, so only two digits count."""
    pytest.importorskip("stable_baselines3")
    how = {"episodes": 40, "race_share": 0, "max_episode_steps": limit, "n_epochs": 2, "hidden": 4}
    (run,) = train("ppo", f"toy_control:{name}", preset="auto", eval_episodes=2, **how)
    sizes = [f"{np.abs(layer).sum():.2g}" for layer in run.policy.layers]
    first = f"{run.policy.layers[-1][0, 0]:.1e}"
    assert [run.curve[-1]["step"], first, *sizes] == snapshot


@pytest.mark.parametrize("method", ["static", "schedule", "linear", "ppo"])
def test_a_method_s_settings_and_its_search_space(method, snapshot):
    pytest.importorskip("stable_baselines3")
    found = find_method(method)
    assert f"{found.own_defaults()}\n{found.search_space}" == snapshot
