"""DACBench's tools, Gymnasium's vector envs and PettingZoo, on our benchmarks."""

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
import pytest
from dacbench import plotting, run_baselines, wrappers
from dacbench.agents import RandomAgent
from dacbench.logger import Logger, load_logs, log2dataframe
from dacbench.runner import run_benchmark, run_dacbench

from dacbench_candid import PiecewiseLinearBenchmark


def logged_returns(path):
    return [entry["overall_performance"] for entry in load_logs(path)]


def test_run_dacbench_logs_each_episode(benchmark, tmp_path):
    name = type(benchmark).__name__
    run_dacbench(tmp_path, RandomAgent, 2, bench=[name], seeds=[0])
    assert len(logged_returns(tmp_path / name / "seed_0" / "PerformanceTrackingWrapper.jsonl")) == 2


def test_run_baselines_ranks_optimal_above_random_and_static(benchmark, tmp_path):
    name = type(benchmark).__name__
    if "optimal" not in benchmark.env_class.reference_names:
        pytest.skip("it has no optimal policy")
    flags = "--random --static --actions 2 --optimal --num_episodes 6 --seeds 0".split()  # noqa: SIM905
    run_baselines.main([*flags, "--outdir", str(tmp_path), "--benchmarks", name])
    optimal, *others = (
        np.mean(logged_returns(tmp_path / name / run / "PerformanceTrackingWrapper.jsonl"))
        for run in ("optimal_0", "random_0", "static_2.0_0")
    )
    assert optimal > max(others)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("wrapper", "plot"),
    [
        (wrappers.PerformanceTrackingWrapper, plotting.plot_performance),
        (wrappers.PerformanceTrackingWrapper, plotting.plot_performance_per_instance),
        (wrappers.StateTrackingWrapper, plotting.plot_state),
        (wrappers.ActionFrequencyWrapper, plotting.plot_action),
        (wrappers.EpisodeTimeWrapper, plotting.plot_episode_time),
    ],
)
@pytest.mark.slow
def test_wrappers_log_what_dacbench_can_plot(env, wrapper, plot, tmp_path):
    logger = Logger("run", tmp_path)
    module = logger.add_module(wrapper)
    wrapped = wrapper(env, logger=module)
    run_benchmark(wrapped, RandomAgent(wrapped), 2, logger)
    logger.close()
    table = log2dataframe(load_logs(module.get_logfile()))
    assert {0, 1} <= set(table.instance)
    assert plot(table).figure.axes
    plt.close("all")


def test_sampled_instances_are_played(env):
    wrapped = wrappers.InstanceSamplingWrapper(env, sampling_function=lambda: env.instance_set[3])
    wrapped.reset()
    assert env.instance == env.instance_set[3]


def test_reward_noise_and_policy_progress_wrappers():
    env = PiecewiseLinearBenchmark().get_benchmark()
    noisy = wrappers.RewardNoiseWrapper(env, noise_function=lambda: 5)
    tracked = wrappers.PolicyProgressWrapper(noisy, lambda instance: np.zeros((10, 5)))
    tracked.reset()
    assert [tracked.step([1, 0, 0, 0, 0])[1] for _ in range(10)] == [1] * 10
    assert tracked.policy_progress == pytest.approx([10**0.5])


@pytest.mark.parametrize("kind", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_vector_envs_run_past_the_end_of_an_episode(benchmark, kind):
    envs = kind([benchmark.get_environment] * 2)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    ends = sum(np.logical_or(*envs.step(envs.action_space.sample())[2:4]).sum() for _ in range(25))
    envs.close()
    assert ends >= 2


def test_gymnasium_make_takes_the_benchmark_s_settings():
    env = gymnasium.make("dacbench_candid:Sigmoid-v0", dimension=2, render_mode="rgb_array")
    assert env.reset()[0].shape == (7,)
    assert env.render().ndim == 3
    assert gymnasium.make("dacbench_candid:OneMaxGA-v0", size=30).reset()[0].tolist() == [30, 15]


@pytest.mark.filterwarnings("ignore")
def test_pettingzoo_s_own_api_tests(benchmark):
    checks = pytest.importorskip("pettingzoo.test")
    from dacbench_candid.pettingzoo import parallel_env, sequential_env

    checks.api_test(sequential_env(benchmark.get_environment()), num_cycles=60)
    checks.seed_test(lambda: sequential_env(benchmark.get_environment()), num_cycles=30)
    checks.parallel_api_test(parallel_env(benchmark.get_environment()), num_cycles=60)
    checks.parallel_seed_test(lambda: parallel_env(benchmark.get_environment()), num_cycles=30)


def test_later_pettingzoo_agents_see_earlier_choices_and_all_share_the_reward():
    pytest.importorskip("pettingzoo")
    from dacbench_candid.pettingzoo import sequential_env

    joint, inner = (PiecewiseLinearBenchmark().get_benchmark(n_actions=[4, 2, 5]) for _ in range(2))
    env = sequential_env(inner, order=[2, 0, 1])
    env.reset()
    joint.reset()
    env.step(4)
    assert (env.agent_selection, env.last()[0][-3:].tolist()) == ("dim_0", [-1, -1, 4])
    env.step(3)
    env.step(1)
    assert env.rewards == dict.fromkeys(env.agents, joint.step([3, 1, 4])[1])


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_copies_of_a_vector_env_play_different_instances_and_a_single_env_its_order(mode):
    copies = gymnasium.make_vec("PiecewiseLinear-v0", 3, vectorization_mode=mode)
    first, again = copies.reset(seed=0)[0], copies.reset(seed=0)[0]
    copies.close()
    assert len(set(first[:, 1])) == 3 and (first == again).all()
    single = gymnasium.make("PiecewiseLinear-v0")
    assert [
        single.reset(seed=5 if i == 0 else None) and single.unwrapped.inst_id for i in range(3)
    ] == [0, 1, 2]


def test_gymnasium_make_s_render_modes_and_dacbench_s_wrappers_round_it():
    env = gymnasium.make("Sigmoid-v0", render_mode="rgb_array_list")
    env.reset(), env.step(env.action_space.sample())
    assert len(env.render()) == 2
    tracked = wrappers.PerformanceTrackingWrapper(gymnasium.make("PiecewiseLinear-v0"))
    tracked.reset()
    total = sum(tracked.step([1] * 5)[1] for _ in range(10))
    assert tracked.overall_performance == [pytest.approx(total)]


@pytest.mark.parametrize("adapter", ["parallel_env", "sequential_env"])
def test_pettingzoo_s_global_state_is_the_env_s_observation(adapter):
    pytest.importorskip("pettingzoo")
    from dacbench_candid import pettingzoo

    env = getattr(pettingzoo, adapter)(PiecewiseLinearBenchmark().get_benchmark(dimension=1))
    env.reset(seed=0)
    env.step({"dim_0": 2} if adapter == "parallel_env" else 2)
    assert env.state()[[0, -1]].tolist() == [9, 2] and env.state_space.contains(env.state())
