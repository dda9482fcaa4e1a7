import random

import gymnasium
import numpy as np
import pytest
from dacbench.abstract_agent import AbstractDACBenchAgent
from dacbench.benchmarks import LubyBenchmark
from dacbench.runner import run_benchmark
from dacbench.wrappers import PerformanceTrackingWrapper, RewardNoiseWrapper
from helpers import TINY, untimed
from toy_envs import Bandit, Ends

from baselines import Agent, load, make_settings, train
from baselines.learners import LEARNERS
from baselines.methods.q.loop import Trainer
from baselines.policies.fixed import RandomPolicy
from baselines.problems.evaluation import score_policy
from baselines.problems.global_state import borrowed_generators
from baselines.problems.importance import estimate_importance
from baselines.problems.problem import Problem
from baselines.settings.config import BenchmarkSettings
from dacbench_candid import PiecewiseLinearBenchmark

QUICK = {"lr": 0.01, "width": 24, "learning_starts": 200, "batch_size": 32}


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_solves_dict_actions_with_unequal_counts(name, tmp_path):
    (run,) = train(name, Bandit, episodes=600, eval_every=600, start_e=1.0, **QUICK)
    assert run.final_return("train") == 1
    run.policy.save(tmp_path / "policy")
    action = load(tmp_path / "policy").act({"cue": 1, "noise": [0.5, 0.5]})
    assert (action["a"], action["b"].tolist()) == (6, [2, 3])


def random_return(benchmark, split):
    problem = Problem(BenchmarkSettings(**benchmark))
    policy = RandomPolicy(problem.observation_space, problem.action_space)
    return score_policy(policy, problem, split, np.random.default_rng(0), 300).mean


def test_ddqn_clearly_beats_random_play_on_luby():
    (run,) = train("ddqn", "Luby", episodes=300, eval_every=300, gamma=0.5, **QUICK)
    assert set(run.final_returns) == {"train"}
    assert run.final_return("train") > random_return({"name": "Luby"}, "train") + 3


def test_iql_clearly_beats_random_play_on_function_approximation():
    benchmark = {"name": "FunctionApproximation", "dim": 2}
    options = {"gamma": 0, "standardise": True, "eval_every": 200, **QUICK}
    (run,) = train("iql", benchmark, episodes=200, **options)
    assert run.final_return("test") > random_return(benchmark, "test") + 1


def test_theory_s_uneven_episodes_are_seeded():
    options = {"steps": 120, "eval_every": 120, "eval_episodes": 2, "max_episode_steps": 40}
    first, second = (train("ddqn", "Theory", **options, **TINY)[0] for _ in range(2))
    assert untimed(first.curve) == untimed(second.curve)
    assert first.curve[-1]["episode"] >= 3


def test_upstream_instances_go_round_robin_and_global_randomness_is_left_alone():
    problem = Problem(BenchmarkSettings(name="FunctionApproximation", dim=1))
    state, ids = random.getstate(), []
    for split, episode in [("train", 0), ("test", 5), ("test", 6), ("train", 301)]:
        with borrowed_generators():
            problem.player.reset(split, episode, seed=0)
        ids.append((problem.env.test, problem.env.inst_id))
    assert ids == [(False, 0), (True, 5), (True, 6), (False, 1)]
    assert random.getstate() == state


def test_one_live_env_gives_the_same_result_as_a_factory():
    options = {"steps": 120, "eval_every": 7, **TINY}
    (shared,), (separate,) = train("iql", Ends(), **options), train("iql", Ends, **options)
    assert untimed(shared.curve) == untimed(separate.curve)
    assert (shared.policy.layers[1] == separate.policy.layers[1]).all()


def test_a_dacbench_wrapper_is_not_bypassed_by_the_batched_route():
    env = PiecewiseLinearBenchmark().get_benchmark(test_set=None, instance_set=[(1, 1, True)])
    (run,) = train("iql", RewardNoiseWrapper(env, lambda: 5), episodes=6, **TINY)
    assert run.final_return("train") == 10


def test_an_env_that_cannot_be_copied_trains():
    (run,) = train("iql", LubyBenchmark().get_environment(), episodes=8, **TINY)
    assert run.curve[-1]["step"] == 64


@pytest.mark.parametrize("env", ["ToySGD", gymnasium.make("Pendulum-v1")])
def test_continuous_actions_are_refused(env):
    with pytest.raises(ValueError, match="continuous"):
        train("saql", env)


@pytest.mark.parametrize("name", LEARNERS)
def test_an_agent_under_dacbench_s_runner_learns_what_the_loop_learns(name):
    env = PerformanceTrackingWrapper(PiecewiseLinearBenchmark().get_benchmark(dimension=2))
    # A constant ε, since behind a wrapper the agent counts progress in episodes.
    options = {"episodes": 12, "start_e": 0.3, "end_e": 0.3, **TINY}
    agent = Agent(env, name, seed=2, **options)
    assert isinstance(agent, AbstractDACBenchAgent)
    run_benchmark(env, agent, 12)
    trainer = Trainer(make_settings(name, {"dim": 2}, **options), [2])
    list(trainer)
    assert len(env.overall_performance) == 12
    learned, expected = agent._engine.export(0), trainer.engine.export(0)
    weights = [key for key in expected if key.startswith("online.")]
    assert weights and all(np.array_equal(learned[key], expected[key]) for key in weights)


@pytest.mark.parametrize("decay", [0.3, 0.5, 0.7])
@pytest.mark.parametrize("seed", range(4))
def test_order_auto_recovers_shuffled_importances(decay, seed):
    weights = decay ** np.random.default_rng(seed).permutation(6)
    settings = make_settings("saql", {"importances": weights.tolist()}, order="auto")
    assert Trainer(settings, [0]).engine.layout.order == tuple(np.argsort(-weights))


class Formula(gymnasium.Env):
    """Pays x0·x1 + 2·x2 for x = ±1, plus noise; x3 does nothing."""

    observation_space = gymnasium.spaces.Discrete(1)
    action_space = gymnasium.spaces.MultiDiscrete([2] * 4)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        x = 2 * action - 1
        noise = np.random.default_rng([self.np_random.integers(2**32), *action]).normal()
        return 0, x[0] * x[1] + 2 * x[2] + noise, True, False, {}


def test_importances_and_interactions_match_a_formula_despite_noise():
    result = estimate_importance(Problem(Formula), samples=700)
    assert result.total == pytest.approx([0.2, 0.2, 0.8, 0], abs=0.08)
    assert result.interactions[0, 1] == pytest.approx(0.2, abs=0.08)
    assert result.interactions[0, 2] == pytest.approx(0, abs=0.05)


def test_our_quicker_toy_sgd_gives_dacbench_s_numbers_exactly():
    from dacbench.benchmarks import ToySGDBenchmark

    from dacbench_candid.upstream.making import make_env
    from dacbench_candid.upstream.repairs import Line

    ours, theirs = make_env(ToySGDBenchmark, None, {}), ToySGDBenchmark().get_environment()
    for actions in np.random.default_rng(0).uniform(-2, 0, (20, 10, 2)):
        ours.reset(), theirs.reset()
        assert type(ours.objective_function) is Line is not type(theirs.objective_function)
        for action in actions:
            np.testing.assert_equal(ours.step(action), theirs.step(action))
