"""Schedules, units and splits; and that many envs a step keep their meaning."""

import numpy as np
import pytest
from helpers import TINY, untimed
from toy_envs import Ends, Faulty

from baselines import make_settings, memory
from baselines.engines.optimisers import Optimiser
from baselines.methods.q.loop import Trainer
from baselines.problems import envs
from baselines.problems.problem import Problem
from dacbench_candid import PiecewiseLinearBenchmark

GA = {"name": "onemax-ga", "size": 20}


def trained(settings, seeds=(0,), problem=None):
    trainer = Trainer(settings, seeds, problem)
    list(trainer)
    return trainer


@pytest.mark.parametrize(("schedule", "last"), [("constant", 0.01), ("linear", 0.0001)])
def test_the_learning_rate_follows_its_schedule(schedule, last, monkeypatch):
    rates = []
    monkeypatch.setattr(Optimiser, "step", lambda _, lr: rates.append(lr))
    settings = make_settings(
        "iql", episodes=10, lr=0.01, lr_schedule=schedule, engine="autograd", **TINY
    )
    trained(settings)
    assert rates[-1] == pytest.approx(last)


def test_the_automatic_shift_is_a_fifth_of_the_median_warm_up_reward():
    engine = trained(make_settings("iql", episodes=9, reward_shift="auto", **TINY)).engine
    rewards = engine.replay.records[0, :50, engine.replay.REWARD]
    assert engine.scale.reward_shift.item() == pytest.approx(-np.median(rewards) / 5)


def test_auto_learns_the_same_from_rewards_in_any_unit_and_takes_gamma_from_the_horizon():
    settings = make_settings("iql", preset="auto", steps=200, **TINY)
    small, large = (
        trained(settings, problem=Problem(lambda r=r: Faulty(r))) for r in (2.0**-20, 2.0**40)
    )
    assert (small.policy(0).layers[1] == large.policy(0).layers[1]).all()
    assert Trainer(settings, [0]).engine.gamma == 0.99


def test_a_rare_huge_reward_is_squashed_for_learning():
    class Spiky(Ends):
        def step(self, action):
            seen, _, *rest = super().step(action)
            return seen, 1e30 if self.np_random.random() < 0.05 else 1.0, *rest

    trainer = trained(
        make_settings("iql", preset="auto", steps=120, squash_rewards=True, **TINY),
        problem=Problem(Spiky),
    )
    returns = trainer.engine.replay.records[0, :, trainer.engine.replay.RETURN]
    assert 100 < returns[:50].max() == pytest.approx(returns[60:].max()) and returns.max() < 300
    assert trainer.logs[0].failure is None


@pytest.mark.parametrize("n_envs", [1, 4])
@pytest.mark.parametrize("scheme", ["round_robin", "random"])
def test_held_out_instances_are_never_trained_on(scheme, n_envs):
    def make():
        instances = [(x, 0.5, True) for x in range(4)]
        return PiecewiseLinearBenchmark().get_benchmark(
            instance_set=instances, instance_update_func=scheme, test_set=None
        )

    settings = make_settings("iql", episodes=12, holdout=0.5, n_envs=n_envs, **TINY)
    trainer = trained(settings, problem=Problem(make, holdout=0.5))
    assert set(trainer.engine.replay.records[0, :, 1]) == {0, 1}
    assert len(trainer.logs[0].final_returns["validation"]) == 2


KINDS = [
    ("sigmoid", envs.LockstepEnvs),
    (GA, envs.BatchedEnvs),
    ("Luby", envs.SerialEnvs),
    ("CartPole-v1", envs.NativeEnvs),
]


@pytest.mark.parametrize(("benchmark", "kind"), KINDS)
def test_many_envs_keep_the_budget_the_update_rate_and_exact_resuming(benchmark, kind):
    extras = {"n_envs": 7, "n_step": 3, "update_every": 4, "standardise": True, "eval_episodes": 2}
    settings = make_settings("saql", benchmark, steps=403, eval_every=200, **extras, **TINY)
    seeds = [1] if kind is envs.NativeEnvs else [0, 1]
    first, second = Trainer(settings, seeds), Trainer(settings, [1])
    next(event for event in first if event.evaluated)
    second.restore(0, *first.export(len(seeds) - 1))
    list(second)
    whole = trained(settings, [1])
    assert isinstance(whole.envs, kind)
    assert (whole.engine.steps, whole.engine.updates) == (403, len(range(52, 404, 4)))
    assert untimed(second.logs[0].curve) == untimed(whole.logs[0].curve)
    assert (second.policy(0).layers[1] == whole.policy(0).layers[1]).all()


def test_n_step_returns_follow_each_env_s_own_episode():
    replay = trained(
        make_settings("iql", episodes=3, gamma=0.5, n_step=2, n_envs=3, **TINY)
    ).engine.replay
    records = replay.records[0, :30]
    rewards = records[:, replay.REWARD]
    assert records[:, replay.RETURN] == pytest.approx(rewards + np.r_[rewards[3:], 0, 0, 0] / 2)
    assert len(set(records[:3, 1])) == 3


def test_a_vector_env_s_restarts_are_not_learned_from():
    settings = make_settings(
        "ddqn", "CartPole-v1", steps=400, n_envs=4, learning_starts=999, replay_size=400
    )
    replay = trained(settings).engine.replay
    now, then = replay.records[0, :, :4], replay.records[0, :, replay.next_inputs][:, :4]
    assert (replay.records[0, :, replay.REWARD] == 1).all() and (
        replay.records[0, :, replay.DISCOUNT] == 0
    ).any()
    assert then[:, 0] == pytest.approx(now[:, 0] + 0.02 * now[:, 1], abs=1e-6)


def test_by_default_evaluations_take_at_most_a_quarter_of_an_env_s_steps():
    log = trained(
        make_settings("iql", steps=1000, eval_episodes=30, update_every=50, **TINY),
        problem=Problem(Ends),
    ).logs[0]
    assert 3 <= len(log.curve) < 20 and log.curve[-1]["step"] == 1000
    assert sum(log.evaluation_steps) <= 1.1 * 1000 / 3


def test_the_memory_guard_heeds_cgroups_and_slurm(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "own").write_text("0::/job/step\n")
    for folder, limit in (("job", "1000"), ("job/step", "max")):
        for name, text in (
            ("max", limit),
            ("current", "700"),
            ("stat", "anon 5\ninactive_file 100"),
        ):
            (tmp_path / folder / f"memory.{name}").write_text(text)
    assert list(memory._cgroup_room(tmp_path / "own", tmp_path)) == [400]
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1")
    with pytest.raises(ValueError, match="0 MB is free"):
        Trainer(make_settings("iql"), [0])
