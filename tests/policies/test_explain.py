import numpy as np
import pytest
from helpers import candid
from toy_control import Follow

from baselines import evaluate, explain, load, train
from baselines.policies.network import NetworkPolicy
from baselines.policies.units import Standardiser
from baselines.problems.problem import Problem
from dacbench_candid import benchmark


def test_it_finds_what_a_network_uses_and_a_formula_that_keeps_its_gain(tmp_path):
    problem = Problem(Follow)
    layers = [np.array([[0], [0.1], [0], [0]]), np.array([[10], [0]])]  # Nearly x = aim.
    scale = Standardiser(np.zeros(3), np.ones(3))
    policy = NetworkPolicy(layers, scale, problem.observation_space, problem.action_space)
    (found,) = explain(policy, Follow, out=tmp_path).findings.values()
    assert list(found.costs) == ["aim", "noise"]
    assert found.costs["aim"].mean() == pytest.approx(2, abs=0.2)
    assert not found.costs["noise"].any()
    response = found.responses["aim"]
    np.testing.assert_allclose(response.values["x"], response.observed, atol=0.01)
    assert found.share_kept == pytest.approx(1, abs=0.02)
    formula = load(tmp_path / "network-formula.safetensors")
    assert "noise" not in formula.formula()
    assert evaluate(formula, Follow).mean > -0.05


def test_a_user_s_own_runs_need_no_benchmark_and_the_pictures_reach_the_report(
    tmp_path, monkeypatch
):
    methods = ["static", "linear", "halfway"]
    train(methods, "toy_control:Follow", preset="auto", episodes=40, eval_episodes=2, out=tmp_path)
    assert "gain over static" in candid("explain", tmp_path, "--episodes", 4)
    candid("report", tmp_path, "--out", tmp_path / "report")
    summary = (tmp_path / "report/summary.md").read_text()
    assert "anytime.png" in summary and "linear-responses.png" in summary
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "a colleague"))
    assert "--benchmark" in candid("explain", tmp_path, status=2)


@benchmark({"move": ["left", "stay", "right"]}, train=[0], observations=["side", "noise"])
def Sides(instance, rng):
    reward = 0.0
    for _ in range(5):
        side = rng.choice([-1.0, 1.0])
        chosen = yield [side, rng.random()], reward
        reward = float(chosen["move"] == ("left" if side < 0 else "right"))
    return [0, 0], reward


def test_fpi_is_imitated_and_choices_without_an_order_are_not_averaged(tmp_path):
    pytest.importorskip("torch")
    (run,) = train("fpi", Sides, steps=1_000, rounds=6, updates=30, eval_episodes=1)
    (found,) = explain(run.policy, Sides, out=tmp_path).findings.values()
    assert found.imitation is not None
    left, stay, right = found.responses["noise"].values["move"].T
    assert not stay.any()
    np.testing.assert_allclose([left, right], 0.5, atol=0.15)
    with pytest.raises(ValueError, match=r"lacks \['side'\]; it has \['sid', 'noise'\]"):
        run.policy.values({"sid": 1, "noise": 0}, step=0)
