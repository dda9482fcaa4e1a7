"""What every benchmark's env must do, including all that DACBench's base class gets wrong."""

import copy
import itertools
import pickle
import random

import numpy as np
import pytest
from ConfigSpace import Configuration
from gymnasium.utils.env_checker import check_env


def ids(env, count, **options):
    return [(env.reset(options=options), env.get_inst_id())[1] for _ in range(count)]


def rollout(env):
    steps = [env.reset()[0].tolist()]
    for _ in range(3):
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        steps.append((observation.tolist(), reward))
        if terminated or truncated:
            break
    return steps


@pytest.mark.filterwarnings("ignore:.*WARN")
def test_gymnasium_s_checker_passes(benchmark):
    check_env(benchmark.get_benchmark(render_mode="rgb_array"))


def test_round_robin_starts_at_the_first_instance_and_a_seed_rewinds_it(env):
    assert ids(env, 3) == [0, 1, 2]
    env.reset(seed=5)
    assert (env.get_inst_id(), env.initial_seed) == (0, 5)
    assert ids(env, len(env.instance_set))[-2:] == [len(env.instance_set) - 1, 0]


def test_an_explicit_instance_leaves_no_stale_id(env):
    env.reset(options={"instance": env.instance_set[2]})
    assert (env.get_instance(), env.get_inst_id()) == (env.instance_set[2], None)
    with pytest.raises(ValueError, match=r"instance_id is 999; .* from 0 to"):
        env.reset(options={"instance_id": 999})


def test_an_instance_chosen_before_reset_is_played_once(env):
    env.set_inst_id(3)
    assert ids(env, 2) == [3, 0]


def test_no_step_before_reset_or_past_the_end(env):
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    env.reset()
    while not any(env.step(1)[2:4]):
        pass
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


@pytest.mark.parametrize("bad", [-1, 7, 0.5, float("nan"), "1", None])
def test_a_bad_action_is_named_and_changes_nothing(env, bad):
    env.reset()
    action = np.array([bad, *[0] * (len(env.action_space.nvec) - 1)], dtype=object)
    with pytest.raises(ValueError, match=rf"is {bad!r}; it must be a whole number from 0 to"):
        env.step(action)
    with pytest.raises(ValueError, match="entries"):
        env.step([0, 0])
    assert env.c_step == 0


def test_a_config_space_configuration_is_an_action(env):
    env.reset()
    values = {name: allowed[1] for name, allowed in env.action_values.items()}
    env.step(Configuration(env.config.config_space, values))
    assert (env.last_action == 1).all()


def test_a_seed_fixes_instances_actions_and_dynamics(benchmark):
    def run(seed):
        env = benchmark.get_benchmark(seed=seed, instance_update_func="random")
        return [rollout(env) for _ in range(4)]

    state = random.getstate()
    assert run(1) == run(1) != run(2)
    assert random.getstate() == state


def test_a_misspelt_scheme_is_refused(benchmark):
    with pytest.raises(ValueError, match=r"'roundrobin'.*round_robin"):
        benchmark.get_benchmark(instance_update_func="roundrobin")


def test_switching_sets_loses_neither_and_each_keeps_its_place(env):
    train, test = env.instance_set, env.test_set
    env.use_training_set()
    assert ids(env, 2) == [0, 1]
    env.use_test_set()
    env.use_test_set()
    assert env.instance_set is test and ids(env, 1) == [0]
    env.use_training_set()
    assert env.instance_set is train and env.test_set is test and ids(env, 1) == [2]


@pytest.mark.parametrize("key", ["test_set", "test_set_path"])
def test_no_test_set(benchmark, key):
    env = benchmark.get_benchmark(**{key: None})
    assert ids(env, 1) == [0]
    with pytest.raises(ValueError, match="no test set"):
        env.use_test_set()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_episode_goes_on_alike(env, clone):
    env.reset()
    env.step(0)
    twin = clone(env)
    assert twin.step(1)[1] == env.step(1)[1]
    assert rollout(twin) == rollout(env)


def test_hooks_replace_reward_and_state(benchmark):
    env = benchmark.get_benchmark(
        reward_function=lambda env: 100 + env.last_action[0],
        state_method=lambda env: np.array([env.c_step]),
    )
    assert env.reset()[0].tolist() == [0]
    observation, reward, *_ = env.step(1)
    assert (observation.tolist(), reward) == ([1], 101)
    with pytest.raises(ValueError, match="custom reward_function"):
        env.reference_return()


def test_observations_are_not_views_of_the_state(env):
    observation, _ = env.reset()
    observation[:] = -5
    assert env.observation_space.contains(env.step(0)[0])


def test_render_shows_the_episode_so_far(env):
    env.reset()
    before = env.render()
    env.step(1)
    assert (before.shape, before.dtype) == ((400, 640, 3), np.uint8)
    assert (env.render() != before).any()


@pytest.mark.parametrize("order", [*itertools.permutations(range(3)), (1, 2)])
def test_agents_may_act_in_any_order(benchmark, order):
    joint = benchmark.get_benchmark()
    default = np.ones(len(joint.action_space.nvec), int)
    env = benchmark.get_benchmark(multi_agent=True, default_action=default)
    for agent in order:
        env.register_agent(env.hp_names[agent])
    env.reset(options={"instance_id": 1})
    joint.reset(options={"instance_id": 1})
    for agent in order:
        assert (env.agent_selection, env.c_step) == (agent, 0)
        env.step(agent)
    action = [m if m in order else 1 for m in range(len(default))]
    observation, reward, *_ = joint.step(action)
    assert env.last()[0].tolist() == observation.tolist()
    assert env.rewards == dict.fromkeys(order, reward)
    assert (default == 1).all() and (env.config.default_action == 1).all()


def test_a_multi_agent_reset_clears_the_last_episode(benchmark):
    env = benchmark.get_benchmark(multi_agent=True)
    env.register_agent(0)
    env.reset()
    while not (env.terminations[0] or env.truncations[0]):
        env.step(1)
    env.reset()
    assert env.last()[1:4] == (None, False, False)
