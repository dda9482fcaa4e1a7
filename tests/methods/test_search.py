"""`static`, `schedule`, `linear`, rules, and a method from outside."""

import inspect
import random

import gymnasium
import my_method
import numpy as np
import pytest
from helpers import candid, untimed
from toy_control import Dice, Follow, Mixed, Ramp

from baselines import evaluate, load, make_settings, train
from baselines.methods import training
from baselines.methods.registry import find_method
from baselines.problems.evaluation import play_seeded
from baselines.problems.problem import Problem
from baselines.runs.store import Store

pytestmark = pytest.mark.usefixtures("in_process")
AUTO = {"preset": "auto", "eval_episodes": 16}
FLAGS = ["--benchmark", "toy_control:Follow", "--preset", "auto", "--set", "eval_episodes=16"]


def finals(methods, benchmark, episodes):
    runs = train(methods, benchmark, episodes=episodes, **AUTO)
    return [evaluate(run.policy, benchmark, episodes=64).mean for run in runs], runs


def test_only_feedback_helps_where_the_aim_is_drawn_anew():
    (static, schedule, linear), runs = finals(["static", "schedule", "linear"], Follow, 600)
    assert static == pytest.approx(-2, abs=0.25)
    assert schedule == pytest.approx(-2, abs=0.3)
    assert linear > -0.5
    assert runs[2].policy.formula().split("*")[1].startswith("aim")


def test_a_schedule_finds_a_ramp():
    (static, schedule), runs = finals(["static", "schedule"], Ramp, 600)
    assert static < -2.2 and schedule > -0.6
    assert runs[1].policy.values([0], 0)["x"] < 0.2 < 0.8 < runs[1].policy.values([0], 7)["x"]


def test_a_rule_runs_as_written_and_tuned():
    (written, tuned), runs = finals(["halfway", "halfway-tuned"], Follow, 200)
    assert written == pytest.approx(-2.4, abs=0.2)
    assert tuned > -0.5
    assert runs[1].policy.constants["gain"] == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("method", ["static", "schedule", "linear", "random"])
@pytest.mark.parametrize("benchmark", [Mixed, "CartPole-v1", {"name": "sigmoid", "dim": 2}])
def test_each_method_plays_the_env_s_own_actions(method, benchmark, tmp_path):
    (run,) = train(method, benchmark, episodes=40, preset="auto", eval_episodes=2)
    run.policy.save(tmp_path / "policy.safetensors")
    means = [evaluate(each, benchmark, episodes=4).mean for each in (run.policy, load(tmp_path))]
    assert means[0] == means[1]


@pytest.mark.parametrize("name", ["static", "schedule", "linear", "my_method:HillClimber"])
def test_a_search_resumes_exactly_from_any_point(name, monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_EVENTS", -1)
    settings = make_settings(name, "toy_control:Follow", episodes=96, **AUTO)

    def start():
        return find_method(name).start(settings, [3], Problem.of(settings), "cpu", {})

    whole = start()
    checkpoints = [whole.export(0) for _ in whole][:-1]
    assert len(checkpoints) > 1
    for arrays, facts in (checkpoints[0], checkpoints[len(checkpoints) // 2], checkpoints[-1]):
        resumed = start()
        resumed.restore(0, arrays, facts)
        list(resumed)
        assert resumed.policy(0).digest() == whole.policy(0).digest()
        assert untimed(resumed.logs[0].curve) == untimed(whole.logs[0].curve)


def test_ppo_goes_on_from_its_networks(monkeypatch):
    pytest.importorskip("stable_baselines3")
    monkeypatch.setattr(training, "SECONDS_BETWEEN_EVENTS", -1)
    settings = make_settings("ppo", "toy_control:Follow", episodes=40, n_epochs=1, **AUTO)

    def start():
        return find_method("ppo").start(settings, [3], Problem.of(settings), "cpu", {})

    whole = start()
    checkpoints = [whole.export(0) for _ in whole]
    arrays, facts = checkpoints[-2]
    assert any("ppo.optimiser" in name for name in arrays)
    resumed = start()
    resumed.restore(0, arrays, facts)
    list(resumed)
    assert resumed.policy(0).digest() == whole.policy(0).digest()


def test_a_method_from_outside_trains_is_tuned_and_stands_in_the_ladder(tmp_path):
    assert len(inspect.getsource(my_method).splitlines()) < 80
    methods = ["static", "halfway-tuned", "my_method:HillClimber"]
    output = candid("train", *methods, *FLAGS, "--episodes", 300, "--seeds", 3, "--out", tmp_path)
    assert "Does feedback help? Yes" in output
    candid("report", tmp_path, "--metric", "last_miss:min", "--out", tmp_path / "report")
    summary = (tmp_path / "report/summary.md").read_text()
    assert "HillClimber" in summary and "lower is better" in summary


@pytest.mark.parametrize("method", ["linear", "schedule", "my_method:HillClimber"])
def test_tune_searches_a_method_s_own_settings(method, tmp_path):
    search = ["--episodes", 32, "--budget", 4, "--k", 2, "--alpha", 0.7, "--fresh-seeds", 0]
    candid("tune", method, *FLAGS, *search, "--out", tmp_path)
    tuned = make_settings(method, "toy_control:Follow", tmp_path / "incumbent.toml")
    assert "spread" in tuned.learner_settings


def test_what_cannot_run_is_refused_and_leaves_no_result(tmp_path):
    run = ["train", "linear", *FLAGS, "--seeds", 1, "--out", tmp_path]
    assert "at least 32 episodes" in candid(*run, "--episodes", 10, status=2)
    with pytest.raises(ValueError, match="entry 0 is nan"):
        options = {"name": "toy_control:Follow", "options": {"bad_step": 3}}
        train("linear", options, episodes=40, out=tmp_path, **AUTO)
    assert not list(tmp_path.rglob("result.json"))
    env = gymnasium.make("Pendulum-v1")
    env.action_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,))
    with pytest.raises(ValueError, match="unbounded"):
        train("linear", env, episodes=40, **AUTO)


def test_auto_gives_bins_to_q_learners_alone(tmp_path):
    pytest.importorskip("torch")
    candid("train", "static", "saql", *FLAGS, "--episodes", 32, "--seeds", 1, "--out", tmp_path)
    bins = {folder.settings().learner: folder.settings().bins for folder in Store(tmp_path)}
    assert bins == {"static": {}, "saql": {"x": {"levels": [5]}}}


def test_ppo_learns_feedback_and_its_policy_needs_no_code(tmp_path):
    pytest.importorskip("stable_baselines3")
    (run,) = train("ppo", "toy_control:Follow", episodes=1200, out=tmp_path, **AUTO)
    assert load(tmp_path).kind == "network"
    assert evaluate(run.policy, Follow, episodes=64).mean > -1.5


def test_global_draws_depend_on_the_episode_s_seed_alone():
    def late(_, rows):
        ages[rows] += 1
        return (ages[rows] > 2 + rows % 2)[:, None] * 1.0

    ages = np.zeros(4)
    returns = play_seeded(late, Problem(Dice), "train", np.arange(4), [5, 6, 7, 8], 99).returns
    for seed, draws, found in zip([5, 6, 7, 8], [4, 3, 4, 3], returns, strict=True):
        rng = random.Random(seed)
        assert found == pytest.approx(sum(rng.random() for _ in range(draws)))
