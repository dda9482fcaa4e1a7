"""Exact scores, cut-offs, other sizes, and how an evaluation is shown."""

import numpy as np
import pandas as pd
import pytest
from helpers import TINY, candid

from baselines import evaluate, train
from baselines.policies.fixed import ConstantPolicy, RandomPolicy
from baselines.problems import evaluation
from baselines.problems.problem import Problem
from baselines.settings.config import as_benchmark

THEORY = {"name": "Theory", "size": 20}


def spaces_of(benchmark):
    with Problem(as_benchmark(benchmark)) as problem:
        origin = {"settings": {"benchmark": as_benchmark(benchmark).model_dump(mode="json")}}
        return problem.observation_space, problem.action_space, origin


def radius(index, benchmark=THEORY):
    return ConstantPolicy(np.array([index]), *spaces_of(benchmark))


def test_one_flip_on_leading_ones_is_scored_as_half_the_square_of_the_size():
    score = evaluate(radius(0))
    assert score.is_exact and score.steps == 0 and not score.never_finishes
    assert score.info["evaluations"] == pytest.approx(1 + 20**2 / 2)
    assert score.references["best static"] == pytest.approx(score.mean)
    assert score.references["optimal"] > score.mean


def test_played_episodes_agree_with_the_exact_score_beyond_the_training_cut_off():
    # A tenth of these episodes need more than the 320 evaluations that training allows.
    played = evaluate(radius(0), max_episode_steps=999_999, episodes=3000)
    assert not played.is_exact and played.cut_off == 0
    assert played.figures["evaluations"].max() > 320
    assert played.info["evaluations"] == pytest.approx(201, abs=4)


def test_the_real_env_s_copies_are_not_cut_off_in_an_evaluation_and_are_afterwards():
    benchmark = {
        "name": "Theory",
        "size": 4,
        "options": {"simulate": False, "action_choices": [1, 2]},
    }
    with Problem(as_benchmark(benchmark)) as problem:
        rng = np.random.default_rng(0)
        policy = radius(0, benchmark)
        score = evaluation.score_policy(policy, problem, "train", rng, 60, 999_999)
        assert score.cut_off == 0 and score.figures["evaluations"].max() > 13
        assert not any(player.env.unwrapped.test_env for player in problem.evaluators(32))


def test_a_policy_that_never_finishes_is_shown_as_that():
    score = evaluate(radius(1))  # Two flips cannot mend a last single zero.
    assert score.never_finishes and score.columns()["mean_never_finishes"] == 1
    assert "never finishes" in repr(score) and "<td>never finishes</td>" in score._repr_html_()


def test_a_random_policy_is_played_and_not_taken_for_a_fixed_one():
    assert not evaluate(RandomPolicy(*spaces_of(THEORY)), episodes=2).is_exact


@pytest.mark.parametrize(
    ("policy", "benchmark", "limit", "cut_off"),
    [
        (lambda _: 1, {"name": "Theory", "size": 16}, None, True),
        (lambda _: [0, 0], {"name": "sigmoid", "dim": 2}, 3, True),
        (lambda _: [0, 0], {"name": "sigmoid", "dim": 2}, 10, False),
        (lambda _: 0, "Luby", None, False),
    ],
)
def test_only_an_episode_that_a_limit_ends_early_is_cut_off(policy, benchmark, limit, cut_off):
    score = evaluate(policy, benchmark, episodes=4, max_episode_steps=limit)
    assert bool(score.cut_off) == cut_off == ("cut off" in repr(score))
    assert score.columns().get("mean_cut_off", 0) == score.cut_off / score.returns.size


def test_episodes_in_lockstep_count_their_cut_offs():
    score = evaluate(radius(0), episodes=200, max_episode_steps=200)
    assert score.cut_off == pytest.approx((score.figures["evaluations"] == 201).sum(), abs=4)
    assert 60 < score.cut_off < 140


def test_a_learner_s_curve_and_result_are_exact():
    (run,) = train("ddqn", {"name": "onemax-ga", "size": 12}, steps=120, eval_every=60, **TINY)
    score = evaluate(run.policy)
    assert score.is_exact and run.final_return() == score.mean
    assert "optimal (on the grid)" in repr(score)


def test_progress_rises_within_a_single_long_episode(monkeypatch):
    monkeypatch.setattr("baselines.problems.progress._SECONDS_BETWEEN_REPORTS", 0)
    shares = []
    evaluate(radius(1), episodes=1, max_episode_steps=10, progress=shares.append)
    assert shares == pytest.approx([*np.arange(1, 10) / 10, 0.95])


def test_several_sizes_make_one_table(tmp_path):
    options = {"state": "scale-free", "action_choices": [1, 3]}
    radius(0, {**THEORY, "options": options}).save(tmp_path / "policy.safetensors")
    said = candid("evaluate", tmp_path, "--size", 10, "--size", 2000, "--out", tmp_path / "out")
    assert said.count("by size") == 1 and "radius = 1" in said
    table = pd.read_csv(tmp_path / "out" / "returns.csv").groupby("size")["evaluations"].mean()
    assert table.to_dict() == pytest.approx({10: 51, 2000: 2_000_001}, abs=0.01)


def test_a_misfit_is_refused_before_any_policy_is_scored(tmp_path, monkeypatch):
    (run,) = train("ddqn", THEORY, steps=60, **TINY)
    run.policy.save(tmp_path / "policy.safetensors")
    monkeypatch.setattr("baselines.api.evaluation.score_policy", None)
    said = candid("evaluate", tmp_path, "--option", "state=scale-free", status=2)
    assert "the observation is (f(x)/n), but this policy was trained on (n, f(x))" in said
    assert "too small" in candid("evaluate", tmp_path, "--size", 30, "--size", 5, status=2)
    said = candid("evaluate", tmp_path, "--option", "action_choices=[1,3,5,7,9]", status=2)
    assert "radius are [1, 3, 5, 7, 9]; this policy was trained on [1, 2, 4, 8, 16]" in said


def test_only_a_policy_that_sees_the_raw_fitness_is_warned_of_at_another_size(recwarn):
    (run,) = train("ddqn", THEORY, steps=60, **TINY)
    evaluate(run.policy)
    evaluate(radius(0), {"size": 30})
    assert not [each for each in recwarn if "raw fitness" in str(each.message)]
    with pytest.warns(UserWarning, match="train it with the option state=scale-free"):
        evaluate(run.policy, {"size": 30})
