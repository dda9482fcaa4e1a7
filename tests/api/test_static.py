"""Dynamic against static, and other people's methods beside both."""

import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import TINY, TINY_FLAGS, candid, untimed
from scipy import stats
from toy_envs import Global

from baselines import evaluate, make_settings, report, train
from baselines.methods import episodes, training
from baselines.methods.registry import find_method
from baselines.problems.problem import Problem
from baselines.runs.store import Store

pytestmark = pytest.mark.usefixtures("in_process")
QUICK = {"lr": 0.01, "width": 24, "learning_starts": 200, "batch_size": 32, "start_e": 1.0}


def test_static_finds_the_best_constant_action_on_the_training_instances():
    (run,) = train("static", {"dim": 2}, episodes=3000, use_test_set=False)
    problem = Problem(make_settings("iql", {"dim": 2}).benchmark)
    features, play = problem.features("train"), problem.dynamics.play
    returns = [
        play(features, lambda o, _, a=a: np.tile(a, (len(o), 1)), None)[0].mean()
        for a in itertools.product(range(3), repeat=2)
    ]
    assert run.final_return("train") == pytest.approx(max(returns))


@pytest.mark.parametrize("steps", [3, 50, 999, 5000])
@pytest.mark.parametrize(
    "benchmark", ["sigmoid", {"name": "onemax-ga", "size": 16}, "toy_envs:Ends"]
)
def test_static_takes_no_more_steps_than_the_learners_get(benchmark, steps):
    (run,) = train("static", benchmark, steps=steps, eval_episodes=1)
    assert (steps > 900) * steps / 2 <= run.curve[-1]["step"] <= steps


def test_static_resumes_without_playing_its_blocks_again(monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_EVENTS", -1)
    settings, played = make_settings("static", "toy_envs:Ends", steps=200), []
    static = find_method("static")
    first, second = (static.start(settings, [0], Problem.of(settings)) for _ in range(2))
    events = iter(first)
    next(event for event in events if event.progress > 0.6)
    second.restore(0, *first.export(0))
    play = episodes.play_seeded
    monkeypatch.setattr(episodes, "play_seeded", lambda *a: played.extend(a[3]) or play(*a))
    list(events)
    rest = played.copy()
    played.clear()
    list(second)
    assert untimed(first.logs[0].curve) == untimed(second.logs[0].curve)
    assert played == rest and 0 < len(rest) < first.summary(0)["episodes"] / 2


def test_all_methods_play_the_same_episodes():
    static, learner = train(["static", "iql"], Global, preset="auto", seeds=[3], steps=200, **TINY)
    constant = evaluate(lambda _: static.policy.action, Global, seed=3, episodes=100)
    assert constant.mean == static.final_return("train") and constant.info == {"left": 0}
    assert evaluate(learner.policy, Global, seed=3).mean == learner.final_return("train")
    assert evaluate(learner.policy.act, Global, seed=3, episodes=100).mean == learner.final_return(
        "train"
    )


@pytest.fixture(scope="module")
def bandit(tmp_path_factory):
    out = tmp_path_factory.mktemp("bandit")
    train(
        ["static", "random", "saql"],
        "toy_envs:Bandit",
        seeds=3,
        out=out,
        episodes=600,
        eval_every=300,
        eval_episodes=60,
        **QUICK,
    )
    return out


def test_a_report_says_who_beats_static_by_the_paired_difference(bandit, tmp_path):
    made = report(bandit, out=tmp_path)
    verdicts = made.versus_static.set_index("learner")
    assert verdicts.verdict.to_dict() == {"SAQL": "beats static", "random": "worse than static"}
    static = made.curves[made.curves.learner == "static"].mean_return
    expected = stats.ttest_rel([1, 1, 1], static).confidence_interval()
    assert verdicts.loc["SAQL", ["low", "high"]].tolist() == pytest.approx(expected)
    assert "beats static" in (tmp_path / "summary.md").read_text(encoding="utf-8")
    pairs = pd.read_csv(tmp_path / "comparisons.csv").set_index(["learner", "other"])
    assert pairs.probability[[("SAQL", "static"), ("static", "SAQL")]].tolist() == [1, 0]
    assert (
        pairs.difference["SAQL", "static"] == pytest.approx(1 - static.mean()) and len(pairs) == 6
    )
    assert (pairs.p_holm >= pairs.p_value).all()
    report(bandit, out=tmp_path, export=tmp_path / "all.json")
    pd.testing.assert_frame_equal(
        report(tmp_path / "all.json", out=tmp_path).versus_static, made.versus_static
    )


def test_evaluate_takes_a_folder_of_many_policies(bandit, tmp_path):
    output = candid(
        "evaluate", bandit, "--benchmark", "toy_envs:Bandit", "--out", tmp_path, "--draw", 0
    )
    assert output.count("always plays") == 3
    assert pd.read_csv(tmp_path / "returns.csv").policy.nunique() == 9


def test_any_callable_is_scored_and_stored_under_its_label(tmp_path):
    class Model:
        def predict(self, observation, deterministic):
            return [2, 2], None

    benchmark, label = {"name": "piecewise-linear", "dim": 2}, "=My: rule/1"
    train("static", benchmark, episodes=50, out=tmp_path)
    rising = evaluate(lambda _, step: [step // 4, 1], benchmark, out=tmp_path, label=label, step=10)
    assert rising.mean == evaluate(lambda seen: [int(10 - seen[0]) // 4, 1], benchmark).mean
    last = evaluate(Model(), benchmark, out=tmp_path, label=label, step=20)
    assert len(last.per_instance) == 300
    made = report(tmp_path)
    assert made.curves[made.curves.label == label].mean_return.tolist() == [rising.mean, last.mean]
    assert made.versus_static.learner.tolist() == [label]


def test_a_report_reads_a_csv_in_our_columns(bandit, tmp_path):
    theirs = tmp_path / "theirs.csv"
    theirs.write_text(
        "Their runs\nLearner;Seed;Step;Split;Mean_Return\n"
        "PPO;0;9;Train;0,5\nPPO;0;3;train;0,1\nPPO;1;9;train;0,7\n"
    )
    summary = report(theirs, bandit, bandit / "curves.csv", out=tmp_path).summary.set_index(
        "learner"
    )
    assert summary.loc["PPO", ["benchmark", "seeds", "mean"]].tolist() == [
        "toy_envs:Bandit",
        2,
        0.6,
    ]
    assert len(summary) == 4
    alone = report(bandit / "curves.csv", out=tmp_path).summary.set_index("learner")
    assert alone["mean"].to_dict() == summary["mean"].drop("PPO").to_dict()
    theirs.write_text("learner,seed,mean_return\nPPO,0,high\n")
    assert "line 2: mean_return is 'high'" in candid("report", theirs, "--out", tmp_path, status=2)


def test_a_metric_from_info_goes_into_tables_and_figures(tmp_path):
    flags = ["--benchmark", "toy_envs:Dial", "--bins", "3@0:1", "--steps", 60, *TINY_FLAGS]
    assert "mean miss" in candid(
        "train", "static", "iql", *flags, "--metric", "miss", "--out", tmp_path
    )
    assert report(tmp_path, metric="Miss").figure.axes[0].get_ylabel() == "mean train miss"
    assert "did you mean 'miss'" in candid("report", tmp_path, "--metric", "mis", status=2)
    assert [folder.description()["dimensions"] for folder in Store(tmp_path)] == [
        ["gain", "offset", "on"]
    ] * 2


def test_the_ppo_example_draws_both_in_one_figure(tmp_path):
    pytest.importorskip("stable_baselines3")
    from ppo_beside_saql import main

    torch.set_num_threads(1)

    with pytest.warns(UserWarning, match="before learning starts"):
        main(tmp_path, steps=250, seeds=1)
    assert {"PPO", "SAQL", "static"} <= {
        line.get_label() for line in report(tmp_path).figure.axes[0].lines
    }


def test_a_benchmark_may_be_given_as_its_class_or_itself(tmp_path):
    from my_de import MyDE

    short = MyDE()
    short.config.generations = 2
    assert train("static", short, bins=2, steps=8)[0].curve[-1]["episode"] == 4
    action = {"F": 0.5, "base": 1, "crossover": 2}
    stored = evaluate(lambda _: action, MyDE, out=tmp_path, label="DE/best/1")
    assert stored.mean == evaluate(lambda _: action, MyDE).mean > 1
    assert report(tmp_path).summary.benchmark.tolist() == ["my_de:MyDE"]


def test_static_returns_the_default_if_its_budget_ends_before_any_trial():
    static, default = train(["static", "default"], "toy_control:Mixed", steps=3, eval_episodes=1)
    assert static.policy.by_name() == default.policy.by_name()
