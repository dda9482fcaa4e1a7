"""A user's own step-by-step learner, and PPO, under kills."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import untimed
from toy_envs import Ends

from baselines import evaluate, load, make_settings, report, train
from baselines.methods import OnlineMethod, Problem, greedy_policy
from baselines.methods.registry import find_method
from baselines.runs.store import RunFolder
from baselines.settings.config import as_benchmark

EXAMPLE = Path(__file__).parents[2] / "examples" / "online_q.py"
OnlineQ = runpy.run_path(str(EXAMPLE))["OnlineQ"]
SIGMOID = {"name": "sigmoid", "dim": 2}


def test_the_example_learns_and_is_stored_and_reported(tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) < 60
    (run,) = train(OnlineQ, SIGMOID, steps=20_000, eval_every=10_000, out=tmp_path)
    score = evaluate(load(tmp_path))
    assert score.mean == run.final_return("test") > score.references["best static"] + 1
    report(tmp_path)
    assert "OnlineQ" in (tmp_path / "report.html").read_text()


def outcomes_after_kills(method, settings, tmp_path, monkeypatch, every):
    """Of a straight run, and of runs resumed from every so many of its checkpoints."""
    monkeypatch.setattr("baselines.methods.training.SECONDS_BETWEEN_EVENTS", -1)

    def outcome(training):
        list(training)
        return untimed(training.logs[0].curve), training.policy(0).digest()

    def start():
        return find_method(method).start(settings, [3], Problem.of(settings))

    straight = start()
    folders = []
    for number, event in enumerate(straight):
        if (number % every == every - 1 or event.evaluated) and not straight.finished:
            folders.append(RunFolder(tmp_path / f"seed-{number}"))
            folders[-1].path.mkdir()
            folders[-1].write_checkpoint(*straight.export(0))
    yield untimed(straight.logs[0].curve), straight.policy(0).digest()
    for folder in folders[-3:]:
        resumed = start()
        resumed.restore(0, *folder.read_checkpoint())
        yield outcome(resumed)


class Restless(OnlineQ):
    def learn(self, run, steps):
        run.state["output"] += 0.01 * np.random.normal(size=run.state["output"].shape)
        super().learn(run, steps)


@pytest.mark.parametrize(
    "benchmark",
    [SIGMOID, {"name": "onemax-ga", "size": 12}, "Luby", "CartPole-v1", "toy_envs:Ends"],
    ids=str,
)
def test_an_online_method_resumes_exactly_on_every_kind_of_envs(benchmark, tmp_path, monkeypatch):
    own = {"steps": 131, "eval_every": 70, "eval_episodes": 1, "n_envs": 3, "width": 8}
    settings = make_settings(Restless, benchmark, **own)
    straight, *resumed = outcomes_after_kills(Restless, settings, tmp_path, monkeypatch, 17)
    assert len(resumed) == 3 and all(each == straight for each in resumed)
    assert straight[0][-1]["step"] == 131


@pytest.mark.parametrize("benchmark", [SIGMOID, "toy_envs:Global"], ids=str)
def test_ppo_resumes_exactly_in_mid_episode(benchmark, tmp_path, monkeypatch):
    pytest.importorskip("stable_baselines3")
    own = {"episodes": 40, "eval_every": 25, "eval_episodes": 1, "n_epochs": 1, "hidden": 4}
    settings = make_settings("ppo", benchmark, race_share=0, **own)
    straight, *resumed = outcomes_after_kills("ppo", settings, tmp_path, monkeypatch, 5)
    assert len(resumed) == 3 and all(each == straight for each in resumed)


def test_a_live_env_is_played_alone():
    (run,) = train(OnlineQ, Ends(), steps=20)
    assert run.curve[-1]["updates"] == 20


@pytest.mark.parametrize(
    ("action", "message"),
    [(np.zeros(16, int), "shape"), (np.full((16, 2), -1), "between"), (np.zeros((16, 2)), "whole")],
)
def test_invalid_actions_are_refused(action, message):
    class Careless(OnlineQ):
        def act(self, run, observation):
            return action

    settings = make_settings(Careless, SIGMOID, steps=20)
    with pytest.raises(ValueError, match=message):
        list(find_method(Careless).start(settings, [0], Problem.of(settings)))


def test_only_a_step_within_an_episode_bootstraps_on_a_tracking_task():
    seen = []

    class Watching(OnlineQ):
        def learn(self, run, steps):
            seen.append(steps)

    assert issubclass(Watching, OnlineMethod)
    settings = make_settings(Watching, SIGMOID, episodes=2, n_envs=2)
    list(find_method(Watching).start(settings, [0], Problem.of(settings)))
    assert [steps.bootstraps.tolist() for steps in seen] == [[True] * 2] * 9 + [[False] * 2]
    assert [steps.next_observation[0, 0] for steps in seen] == list(range(9, -1, -1))


def test_a_greedy_policy_takes_each_dimension_s_best_choice():
    rng = np.random.default_rng(0)
    with Problem(as_benchmark({**SIGMOID, "n_actions": [2, 4]})) as problem:
        size = problem.n_features
        layers = [rng.normal(size=shape) for shape in ((size + 1, 9), (10, 7), (8, 6))]
        policy = greedy_policy(problem, layers, centre=1.0, gain=np.arange(size))
        with pytest.raises(ValueError, match="this problem needs"):
            greedy_policy(problem, layers[:2])
    observations = rng.normal(size=(50, size))
    values = (observations - 1) * np.arange(size)
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    values = values @ layers[-1][:-1] + layers[-1][-1]
    best = np.column_stack([values[:, :2].argmax(1), values[:, 2:].argmax(1)])
    assert (policy.act_batch(observations) == best).all()
