"""Whole runs of fitted policy iteration."""

import ctypes
import subprocess

import numpy as np
import pytest
from helpers import candid, python, untimed
from toy_control import Dice, Follow, Mixed, Ramp
from toy_envs import Bandit

from dacbench_candid import benchmark

pytest.importorskip("torch")

from baselines import export, load, make_settings
from baselines.formats.versions import CHECKPOINT
from baselines.methods import Episodes, Problem
from baselines.methods.fpi import behaviour, learner
from baselines.methods.fpi.probe import probe
from baselines.methods.registry import find_method
from baselines.problems.parameters import values_by_name

QUICK = {"rounds": 6, "updates": 8}
PL = {"name": "piecewise-linear", "dim": 2}


@benchmark({"x": [0, 1]}, train=[0])
def Invest(instance, rng):
    """x = 1 costs 1 at once, and pays 3 a step later. So the last step should not invest."""
    stock, reward = 0, 0.0
    for _ in range(4):
        chosen = yield [stock], reward
        stock, reward = chosen["x"], 3.0 * stock - chosen["x"]
    return [stock], reward


@benchmark({"x": [0, 1, 2]}, train=range(3), observations=["miss", "echo"])
def Guess(instance, rng):
    """Only the last miss tells the instance."""
    seen, reward = [9, 0], 0.0
    for _ in range(5):
        chosen = yield seen, reward
        seen = [chosen["x"] - instance, chosen["x"]]
        reward = -abs(seen[0])
    return seen, reward


@benchmark({"x": [0, 1]}, train=[0])
def Hoard(instance, rng):
    """What is hoarded would pay, but random play never has enough of it."""
    hoard = 0
    for _ in range(30):
        hoard += (yield [hoard], 0.0)["x"]
    return [hoard], float(hoard == 30)


@benchmark({"x": [0, 1, 2]}, train=[0])
def Debt(instance, rng):
    """x = 0 pays at once and x = 2 costs, but only x = 2 avoids a hidden debt at the end."""
    debt, reward = 0, 0.0
    for _ in range(6):
        chosen = yield [rng.random()], reward
        debt += chosen["x"] != 2
        reward = 1.0 - chosen["x"]
    return [0.0], reward - 5.0 * debt


def started(source, seed=0, **given):
    is_named = isinstance(source, dict)
    settings = make_settings("fpi", source if is_named else PL, **{"eval_episodes": 8, **given})
    problem = Problem.of(settings, None if is_named else source)
    return find_method("fpi").start(settings, [seed], problem)


def trained(source, **given):
    training = started(source, **given)
    list(training)
    return training


def final(training):
    return training.logs[0].common[training.problem.main_split]["mean_return"]


@pytest.mark.parametrize(
    ("source", "is_myopic", "echoes"),
    [
        (PL, True, [4, 5]),
        (Guess, True, [1]),
        (Invest, False, []),
        (Hoard, False, []),
        ({"name": "Theory", "size": 20}, False, []),
    ],
)
def test_the_probe_finds_later_effects_and_pure_echoes_and_pays_for_it(source, is_myopic, echoes):
    training = started(source, steps=20_000)
    episodes = Episodes(training.settings, 0, training.problem, {})
    found = probe(episodes)
    assert (found.is_myopic, np.flatnonzero(found.echoes).tolist()) == (is_myopic, echoes)
    assert 0 < episodes.steps <= 1_100


def test_it_pays_now_for_a_later_reward_but_not_at_the_last_step():
    training = trained(Invest, steps=1_500, rounds=6, updates=20)
    assert final(training) == 6
    assert training.policy(0).needs_step()


def test_it_learns_unordered_choices_from_a_dict_of_observations():
    assert final(trained(Bandit, steps=800, rounds=6, updates=20)) == 1


def test_the_command_needs_no_preset_and_no_bins_and_says_what_it_found(tmp_path, in_process):
    arguments = ["--benchmark", "toy_control:Follow", "--steps", 3_000, "--seeds", 1]
    quick = ["--set", "rounds=6", "--set", "updates=25"]
    output = candid("train", "fpi", *arguments, *quick, "--out", tmp_path)
    assert "actions do not change later rewards" in " ".join(output.split())
    policy = load(tmp_path)
    misses = [policy.values([aim, 0.5], 0)["x"] - aim for aim in np.linspace(0.1, 0.9, 9)]
    assert np.abs(misses).mean() < 0.06
    assert "aim" in candid("explain", tmp_path, "--out", tmp_path / "explained")
    loading = f"import sys, baselines; baselines.load({str(tmp_path)!r}).values([0.3, 0.5], 0)"
    assert python(loading + "; print('torch' in sys.modules)") == "False"


def test_the_default_length_is_100_000_steps():
    assert make_settings("fpi", PL).steps == make_settings("fpi", PL, "auto").steps == 100_000


def test_a_budget_too_small_to_learn_from_is_refused(tmp_path):
    output = candid("train", "fpi", "--dim", 2, "--steps", 100, "--out", tmp_path, status=2)
    assert "at least 500 steps" in " ".join(output.split())


@pytest.mark.parametrize("budget", [{"steps": 1_003}, {"episodes": 130}])
def test_the_probe_and_the_race_count_against_the_budget(budget):
    training = started(Ramp, **budget, **QUICK, bins=3, race_share=0.2)
    resets = training.problem.player.episodes_begun
    list(training)
    (unit, allowed), counts = *budget.items(), training.summary(0)
    assert 0.95 * allowed <= counts[unit] <= allowed
    assert training.problem.player.episodes_begun - resets >= counts["episodes"]


def test_a_constant_wins_the_race_against_a_bad_fit(monkeypatch):
    fit = learner.Learner.fit

    def fit_backwards(self, played, rng):
        fit(self, played._replace(reward=-played.reward), rng)

    monkeypatch.setattr(learner.Learner, "fit", fit_backwards)
    training = trained(Follow, steps=2_000, rounds=6, updates=20, bins=3, race_share=0.3)
    assert training.policy(0).kind == "constant"
    assert "a constant won" in training.logs[0].remarks[0]


@pytest.mark.parametrize("budget", [{"steps": 1_500}, {"episodes": 250}])
def test_the_best_constant_is_found_where_a_hidden_state_misleads_the_values(budget):
    given = {"rounds": 6, "updates": 20, **budget}
    assert final(trained(Debt, constant_share=0, **given)) < -6
    assert final(trained(Debt, **given)) == -6


@pytest.mark.parametrize("source", [PL, {"name": "Theory", "size": 20}])
def test_nothing_is_spent_on_constants_where_the_values_can_be_trusted(source):
    given = {"steps": 30_000, "rounds": 6, "updates": 1}
    usual, without = (trained(source, **given, **own) for own in ({}, {"constant_share": 0}))
    assert usual.policy(0).digest() == without.policy(0).digest()


@pytest.mark.parametrize(
    ("source", "budget"),
    [
        (PL, {"episodes": 300}),
        ({"name": "onemax-ga", "size": 12}, {"steps": 1_500}),
        ({"name": "CartPole-v1"}, {"steps": 1_200}),
        (Dice, {"steps": 700, "bins": 2}),
        (Debt, {"steps": 1_200}),
    ],
)
def test_it_resumes_exactly_from_any_point(source, budget, tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.methods.training.SECONDS_BETWEEN_EVENTS", -1)
    monkeypatch.setattr(behaviour, "TICKS_A_BLOCK", 16)
    given = {"rounds": 6, "updates": 1, "race_share": 0.3, "eval_every": 500, **budget}
    straight = started(source, **given)
    points = 0
    for _ in straight:
        CHECKPOINT.write(tmp_path / str(points), *straight.export(0))
        points += 1
    for point in (0, points // 2, points - 3):
        resumed = started(source, **given)
        resumed.restore(0, *CHECKPOINT.read(tmp_path / str(point)))
        list(resumed)
        assert resumed.policy(0).digest() == straight.policy(0).digest()
        assert resumed.summary(0) == straight.summary(0)
        assert untimed(resumed.logs[0].curve) == untimed(straight.logs[0].curve)


@pytest.mark.parametrize("design", ["sparse", "detailed"])
def test_the_file_the_header_and_the_onnx_model_act_alike(design, tmp_path, monkeypatch):
    monkeypatch.setattr(learner, "DESIGNS", {design: learner.DESIGNS[design]})
    policy = trained(Mixed, steps=500, **QUICK, bins=3, race_share=0).policy(0)
    rng = np.random.default_rng(1)
    seen = rng.standard_t(3, (2_000, 3)) * [1, 50, 0.01]
    steps = rng.integers(8, size=len(seen))
    policy.save(tmp_path / "policy.safetensors")
    actions = load(tmp_path).act_batch(seen, steps)
    assert (actions == policy.act_batch(seen, steps)).all() and len(np.unique(actions, axis=0)) > 5
    values = values_by_name(policy.action_space, actions)
    expected = np.array([values[name] for name in sorted(values)], float).T

    export(tmp_path, tmp_path / "policy.h")
    (tmp_path / "all.c").write_text(
        '#include "policy.h"\nvoid all(double *seen, long *steps, double *values) {\n'
        "for (int i = 0; i < 2000; i++) policy_act(seen + 3 * i, steps[i], values + 5 * i); }\n"
    )
    command = "cc -std=c99 -Wall -Wextra -Werror -pedantic -shared -fPIC all.c -o all.so -lm"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    found = np.zeros(expected.shape)
    pointers = (ctypes.c_void_p(array.ctypes.data) for array in (seen, steps, found))
    ctypes.CDLL(str(tmp_path / "all.so")).all(*pointers)
    np.testing.assert_allclose(found, expected)

    session = pytest.importorskip("onnxruntime").InferenceSession(
        str(export(policy, tmp_path / "policy.onnx"))
    )
    np.testing.assert_allclose(session.run(None, {"observation": seen, "step": steps})[0], expected)


def test_ac_band_tunes_it(tmp_path, in_process):
    search = ["--method", "ac-band", "--runs", 4, "--set", "rounds=6", "--set", "updates=1"]
    output = candid("tune", "fpi", "--dim", 1, "--steps", 500, *search, "--out", tmp_path)
    assert "softness" in output
