import numpy as np
import pytest
import torch
from helpers import TINY, python, untimed
from toy_envs import Ends

from baselines import make_settings, train
from baselines.engines.base import epsilon
from baselines.learners import LEARNERS
from baselines.methods.q.loop import Trainer
from baselines.problems.problem import Problem
from dacbench_candid import PiecewiseLinearBenchmark, SigmoidBenchmark

EXTRAS = {
    **{"standardise": True, "n_step": 3, "reward_shift": "auto", "lr_schedule": "linear"},
    **{"exploration": "per-dimension", "update_every": 2, "hide_previous_action": True},
}


def trained(settings, seeds=(0,), problem=None):
    trainer = Trainer(settings, seeds, problem)
    for _ in trainer:
        pass
    return trainer


def assert_same_seed(one, i, other, j):
    assert torch.equal(one.engine.networks.online.flat[i], other.engine.networks.online.flat[j])
    assert untimed(one.logs[i].curve) == untimed(other.logs[j].curve)


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "saql-messages"])
@pytest.mark.parametrize("extras", [{}, EXTRAS], ids=["paper", "extras"])
def test_a_seed_s_result_does_not_depend_on_its_neighbours(name, extras):
    settings = make_settings(name, episodes=9, learning_starts=50, **extras)
    stack = trained(settings, [7, 1, 4])
    assert_same_seed(trained(settings, [4]), 0, stack, 2)
    assert not torch.equal(*stack.engine.networks.online.flat[:2])


@pytest.mark.parametrize("benchmark", ["piecewise-linear", "sigmoid", "onemax-ga"])
@pytest.mark.parametrize("stop", [37, 74], ids=["in-warm-up", "after"])
def test_a_checkpoint_in_mid_episode_resumes_exactly(benchmark, stop):
    benchmark = {"name": benchmark, "size": 20} if benchmark == "onemax-ga" else benchmark
    settings = make_settings("saql", benchmark, steps=148, eval_every=37, **TINY, **EXTRAS)
    first, second = Trainer(settings, [0, 1]), Trainer(settings, [1])
    next(event for event in first if event.evaluated and first.clock == stop)
    second.restore(0, *first.export(1))
    for _ in second:
        pass
    assert_same_seed(second, 0, trained(settings, [1]), 0)


@pytest.mark.parametrize("benchmark", [PiecewiseLinearBenchmark, SigmoidBenchmark])
def test_the_batched_route_equals_stepping_the_env(benchmark):
    few = dict(list(benchmark().get_benchmark().instance_set.items())[:7])

    def problem(**hooks):
        return Problem(lambda: benchmark().get_benchmark(instance_set=few, test_set=few, **hooks))

    batched, serial = problem(), problem(reward_function=lambda env: env.get_default_reward())
    assert batched.dynamics and not serial.dynamics
    settings = make_settings("saql", episodes=20, **TINY)
    one, other = trained(settings, problem=batched), trained(settings, problem=serial)
    assert torch.equal(one.engine.networks.online.flat, other.engine.networks.online.flat)
    assert one.logs[0].final_returns["test"] == pytest.approx(other.logs[0].final_returns["test"])


def test_epsilon_follows_the_paper_s_line():
    settings = make_settings("saql", start_e=0.41).hyperparameters
    assert [epsilon(settings, p) for p in (0, 0.25, 0.5, 0.9)] == pytest.approx(
        [0.41, 0.21, 0.01, 0.01]
    )


@pytest.mark.parametrize(("every", "updates"), [(1, 51), (4, 13)])
def test_updates_begin_after_the_warm_up(every, updates):
    settings = make_settings("iql", episodes=10, update_every=every, **TINY)
    assert trained(settings).engine.updates == updates


@pytest.mark.parametrize(("exploration", "all_greedy"), [("joint", 0.6), ("per-dimension", 0.8**3)])
def test_exploration_tosses_one_coin_or_one_a_dimension(exploration, all_greedy):
    rates = {"start_e": 0.4, "end_e": 0.4, "learning_starts": 1, "width": 4}
    benchmark = {"dim": 3, "n_actions": 200}
    settings = make_settings("iql", benchmark, exploration=exploration, **rates)
    trainer = Trainer(settings, [0])
    seen, stack, hits = trainer.envs.observation, trainer.engine, []
    greedy, stack.replay.count = trainer.policy(0).act_batch(seen[0]), 1
    for tick in range(3000):
        stack.ticks = tick
        hits.append((stack.act(seen, 0.5) == greedy).all())
    assert np.mean(hits) == pytest.approx(all_greedy, abs=0.03)


def test_saql_stores_the_greedy_choices_at_the_next_state():
    trainer = trained(make_settings("saql", steps=9, order=[2, 0, 4, 1, 3], learning_starts=99))
    replay = trainer.engine.replay
    rows = replay.records[0, :9, replay.next_inputs]
    greedy = trainer.policy(0).act_batch(rows[:, :9])
    assert (rows[:, 9:13] == greedy[:, [2, 0, 4, 1]]).all()
    # The env's previous action is what the heads chose, put back into its own order.
    assert (rows[:, 4:9][:, [2, 0, 4, 1, 3]] == replay.records[0, :9, replay.actions]).all()


@pytest.mark.parametrize(
    ("terminates", "setting", "stops"),
    [(True, None, True), (False, None, False), (False, False, True), (True, True, True)],
)
def test_only_termination_stops_bootstrapping_in_a_gymnasium_env(terminates, setting, stops):
    settings = make_settings("ddqn", episodes=8, bootstrap_truncated=setting, **TINY)
    replay = trained(settings, problem=Problem(lambda: Ends(terminates))).engine.replay
    assert (replay.records[0, : len(replay), replay.DISCOUNT] == 0).sum() == 8 * stops


def test_piecewise_linear_s_last_step_does_not_bootstrap():
    replay = trained(make_settings("saql", episodes=2, gamma=0.5, **TINY)).engine.replay
    assert replay.records[0, :20, replay.DISCOUNT].tolist() == ([0.5] * 9 + [0]) * 2


def test_n_step_returns_stop_at_the_end_of_the_episode():
    replay = trained(make_settings("iql", episodes=2, gamma=0.5, n_step=3, **TINY)).engine.replay
    records = replay.records[0]
    r = records[:, replay.REWARD]
    assert records[0, replay.RETURN] == pytest.approx(r[0] + r[1] / 2 + r[2] / 4)
    assert records[8, replay.RETURN] == pytest.approx(r[8] + r[9] / 2)
    assert records[:11, replay.DISCOUNT].tolist() == [0.125] * 7 + [0] * 3 + [0.125]
    assert records[7:10, replay.SPAN].tolist() == [1.75, 1.5, 1]
    assert records[0, replay.next_inputs][0] == 7  # Steps left, three steps on.


def test_shift_and_scale_change_the_values_but_not_the_logged_returns():
    shaped = {"reward_shift": -3.0, "reward_scale": 0.5, "gamma": 0, "lr": 0.02}
    trainer = trained(make_settings("ddqn", steps=300, **shaped, **TINY), problem=Problem(Ends))
    assert trainer.engine.update._current.table.mean().item() == pytest.approx(-1.0, abs=0.05)
    assert 1 <= trainer.logs[0].curve[-1]["mean_return"] <= 3


def test_standardised_inputs_have_zero_mean_and_unit_spread():
    stack = trained(make_settings("saql", episodes=5, standardise=True, **TINY)).engine
    rows = stack.replay.records[0, :50, stack.replay.inputs]
    assert np.abs(rows[:, :-1].mean(0)).max() < 1e-5
    assert rows[:, :3].std(0).tolist() == pytest.approx([1] * 3, abs=1e-4)
    assert (rows[:, -1] == 1).all()


def test_a_hidden_previous_action_cannot_sway_the_policy():
    (run,) = train("qmix", episodes=12, hide_previous_action=True, lr=0.01, **TINY)
    assert not run.policy.layers[0][:, 4:9].any()
    assert run.policy.layers[0][:, :4].all()


def test_saql_learns_piecewise_linear():
    quick = {"lr": 0.004, "gamma": 0, "standardise": True, "width": 32, "learning_starts": 500}
    (run,) = train("saql", {"dim": 2}, episodes=250, **quick)
    assert run.final_return("test") > 6.9  # The best that one dimension can do.


def test_a_diverging_run_is_reported_and_has_no_policy():
    (run,) = train("saql", {"n_actions": [2, 5]}, episodes=12, lr=1e12, **TINY)
    assert run.policy is None
    assert "diverged" in run.failure


def test_a_policy_loaded_elsewhere_reproduces_the_logged_score_without_torch(tmp_path):
    benchmark = {"n_actions": [4, 2, 3]}
    options = {"order": "reversed", "standardise": True, "lr": 0.01, **TINY}
    (run,) = train("saql", benchmark, episodes=15, out=tmp_path, **options)
    score = python(f"""
import sys
from baselines import load
policy = load({str(tmp_path)!r})
assert "torch" not in sys.modules
from dacbench.benchmarks import PiecewiseLinearBenchmark
env, total = PiecewiseLinearBenchmark().get_benchmark(n_actions=[4, 2, 3]), 0
env.use_test_set()
for _ in range(300):
    observation, _ = env.reset()
    for _ in range(10):
        observation, reward, *_ = env.step(policy.act(observation))
        total += reward
print(total / 300)
""")
    assert float(score) == pytest.approx(run.curve[-1]["mean_return"], abs=1e-9)


def test_a_ddqn_too_large_is_refused_with_its_size_and_the_alternatives():
    with pytest.raises(ValueError, match=r"3,486,784,401 outputs.*MB.*Use saql"):
        train("ddqn", {"dim": 20})


def test_a_settings_file_may_be_typed_loosely_but_not_be_empty(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('format_version = "1"\nexploration = "Per_Dimension"\n', encoding="utf-8-sig")
    assert make_settings("saql", preset=path) == make_settings("saql", exploration="per-dimension")
    path.write_text("")
    with pytest.raises(ValueError, match="no settings"):
        make_settings("saql", preset=path)


def test_training_takes_one_thread_and_leaves_threads_and_denormals_as_they_were():
    before, seen = torch.get_num_threads(), set()

    class Watching(Ends):
        def step(self, action):
            seen.add(torch.get_num_threads())
            return super().step(action)

    torch.set_num_threads(3)
    try:
        trained(make_settings("iql", steps=60, **TINY), problem=Problem(Watching))
        assert (seen, torch.get_num_threads()) == ({1}, 3)
    finally:
        torch.set_num_threads(before)
    assert np.float32(1e-38) * np.float32(0.01) > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": [0, 0, 1, 2, 3]}, "each of"),
        ({"gama": 0.5}, "did you mean 'gamma'"),
        ({"gamma": 1.5}, "less than or equal to 1"),
        ({"episodes": 5, "steps": 5}, "not both"),
        ({"device": "tpu"}, "cpu or cuda"),
        ({"preset": "best"}, "auto, paper, tuned or a TOML file"),
    ],
)
def test_senseless_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        train("saql", **settings)
