import itertools

import gymnasium
import numpy as np
import pytest
from dacbench import benchmarks
from dacbench.wrappers import RewardNoiseWrapper
from hypothesis import given
from hypothesis import strategies as st

from dacbench_candid.onemax import OneMaxGAInstance
from dacbench_candid.onemax.oracle import best_constant, solve
from dacbench_candid.oracles import optimum_note, oracle_of
from dacbench_candid.upstream.making import make_env

LUBY_FILES = {"instance_set_path": "luby_homo_train.csv"}


def instances(env):
    return list(env.instance_set.values())


def returns_in(env, act):
    """Play each instance once, with `act` from the observation and the step to the action."""
    env.instance_updates = "no_progression"
    returns = []
    for key in env.instance_id_list:
        env.use_next_instance(instance_id=key)
        seen, total = env.reset()[0], 0
        for step in range(int(env.n_steps)):
            seen, reward, *_ = env.step(act(seen, step))
            total += reward
        returns.append(total)
    return returns


def first_few(env, count):
    env.set_instance_set(dict(enumerate(instances(env)[:count])))
    return env


def test_function_approximation_s_default_has_a_continuous_parameter():
    env = make_env(benchmarks.FunctionApproximationBenchmark, None, {"preset": False})
    known = oracle_of(env).references(list(env.test_set.values()))
    assert known == pytest.approx({"optimal": 9.976, "best static": 8.429}, abs=1e-3)

    oracle = oracle_of(first_few(env, 6))
    policy = oracle.policy("optimal", instances(env))

    def action(real, index):
        return {"value_dim_1": np.array([real]), "value_dim_2": int(index)}

    played = returns_in(env, lambda seen, step: action(*policy(seen[None], step)[0]))
    assert played == pytest.approx(oracle.exact("optimal", instances(env)).returns)
    tried = itertools.product(np.linspace(0, 1, 6), (0, 4, 9))
    best = max(np.mean(returns_in(env, lambda *_, a=a: action(*a))) for a in tried)
    assert best - 1e-9 <= oracle.references(instances(env))["best static"] < best + 0.05


@pytest.mark.parametrize(
    "make",
    [
        lambda: first_few(make_env(benchmarks.FunctionApproximationBenchmark, 2, {}), 5),
        lambda: make_env(benchmarks.LubyBenchmark, None, {}),
        lambda: first_few(make_env(benchmarks.LubyBenchmark, None, LUBY_FILES), 20),
        lambda: first_few(benchmarks.SigmoidBenchmark().get_benchmark(dimension=3), 4),
        lambda: first_few(benchmarks.PiecewiseLinearBenchmark().get_benchmark(dimension=3), 4),
    ],
)
def test_the_env_itself_pays_the_optimum_and_the_best_of_all_constants(make):
    env = make()
    oracle = oracle_of(env)
    policy = oracle.policy("optimal", instances(env))
    counts = np.ravel(getattr(env.action_space, "nvec", None) if env.action_space.shape else 7)
    played = returns_in(env, lambda seen, step: policy(seen[None], np.array([step])).squeeze()[()])
    assert played == pytest.approx(oracle.exact("optimal", instances(env)).returns)
    constants = [returns_in(env, lambda *_, a=a: np.squeeze(a)[()]) for a in np.ndindex(*counts)]
    known = oracle.references(instances(env))
    assert known["best static"] == pytest.approx(np.mean(constants, axis=1).max())
    assert known["optimal"] > known["best static"]


def test_luby_s_optimum_does_not_see_the_hidden_instance():
    default = make_env(benchmarks.LubyBenchmark, None, {})
    assert oracle_of(default).references(instances(default)) == {"optimal": 0, "best static": -3}
    shifted = make_env(benchmarks.LubyBenchmark, None, {"instance_set_path": "luby_test.csv"})
    known = oracle_of(shifted).references(instances(shifted))
    assert known == pytest.approx({"optimal": -3.69, "best static": -3.69})


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=4), st.integers(2, 4))
def test_piecewise_linear_s_best_constant_is_the_best_of_all(weights, n_actions):
    small = {"instance_set": [(3.0, 0.2, True), (7.5, 0.9, False)], "test_set": None}
    env = benchmarks.PiecewiseLinearBenchmark().get_benchmark(
        n_actions=n_actions, importances=weights, **small
    )
    targets = env.dynamics.targets(env.instance_features())
    actions = map(np.array, np.ndindex(*env.dynamics.n_actions))
    best = max(env.dynamics.reward(targets, action).sum() / 2 for action in actions)
    assert env.reference_return("best static") == pytest.approx(best)


def test_a_wrapper_or_a_reward_of_one_s_own_voids_the_oracle():
    luby = benchmarks.LubyBenchmark()
    assert oracle_of(luby.get_environment()) is not None
    assert oracle_of(RewardNoiseWrapper(luby.get_environment())) is None
    assert oracle_of(gymnasium.Wrapper(benchmarks.SigmoidBenchmark().get_benchmark())) is None
    assert oracle_of(benchmarks.SigmoidBenchmark().get_benchmark(reward_function=id)) is None
    luby.config["reward_function"] = id
    assert oracle_of(luby.get_environment()) is None


@pytest.mark.parametrize(
    ("size", "hand", "co_design"),
    [(100, 405.9, 386.3), (200, 863.7, 815.4), (2000, 9476.9, 8870.2)],
)
def test_the_two_published_formulas_for_the_ga(size, hand, co_design):
    env = benchmarks.OneMaxGABenchmark().get_benchmark(size=size)
    found = [env.reference_evaluations(name) for name in ("hand", "co-design")]
    assert found == pytest.approx([hand, co_design], abs=0.05)


@pytest.mark.parametrize("state", ["absolute", "scale-free"])
def test_scoring_one_policy_of_the_ga_agrees_with_the_search_over_all(state):
    env = benchmarks.OneMaxGABenchmark().get_benchmark(size=30, state=state)
    oracle, solution, only = oracle_of(env), solve(30), [OneMaxGAInstance(30)]
    optimal = oracle.policy("optimal", only)

    def evaluations(policy):
        return oracle.exact(policy, only).figures["evaluations"][0]

    assert evaluations(lambda seen: optimal(seen, 0)) == pytest.approx(solution.evaluations)
    for action in (best_constant([30]), (3, 2, 0, 6), (2, 6, 5, 0)):
        expected = solution.constants.reshape(7, 7, 7, 7)[tuple(action)]
        found = evaluations(lambda seen, a=action: np.tile(a, (len(seen), 1)))
        assert found == pytest.approx(expected, rel=1e-5)
    with pytest.raises(ValueError, match="optimal only at the sizes"):
        optimal(env.dynamics.observation(np.array([31]), np.array([20])), 0)
    flips_all = oracle.exact(lambda seen: np.tile([6, 6, 0, 6], (len(seen), 1)), only)
    assert flips_all.figures["never_finishes"] == [1]


def test_the_ga_s_scale_free_state_and_the_note_on_its_optimum():
    env = benchmarks.OneMaxGABenchmark().get_benchmark(size=40, state="scale-free")
    assert env.reset()[0] == pytest.approx([np.log(2)])
    assert env.dynamics.observe(np.array([40, 40, 99])) in env.observation_space
    assert [optimum_note("OneMaxGABenchmark"), optimum_note("Theory")] == ["on the grid", ""]
    large = benchmarks.OneMaxGABenchmark().get_benchmark(size=202)
    assert list(oracle_of(large).references(instances(large))) == ["theory", "hand", "co-design"]
