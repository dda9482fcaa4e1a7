"""Piecewise Linear and Sigmoid against the authors' episodes, and their oracles."""

import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dacbench_candid import PiecewiseLinearBenchmark, SigmoidBenchmark
from dacbench_candid.piecewise_linear import generate_instances, oracle
from dacbench_candid.piecewise_linear.dynamics import PiecewiseLinearDynamics, polyline

DATA = Path(__file__).parents[1] / "data"
EPISODES = [json.loads(line) for line in (DATA / "episodes.jsonl").read_text().splitlines()]
OPTIMA = list(csv.DictReader((DATA / "optima.csv").read_text().splitlines()))


def make(row, **settings):
    if row["benchmark"] == "sigmoid":
        env = SigmoidBenchmark().get_benchmark(**settings)
    else:
        decay = float(row["importance_decay"])
        env = PiecewiseLinearBenchmark().get_benchmark(importance_decay=decay, **settings)
    if row["split"] == "test":
        env.use_test_set()
    return env


@pytest.mark.parametrize("episode", EPISODES, ids=lambda e: f"{e['benchmark']}-{e['instance_id']}")
def test_the_authors_episodes_replay(episode):
    env = make(episode, n_actions=episode["n_actions"])
    first, _ = env.reset(options={"instance_id": episode["instance_id"]})
    observations, rewards, terminated, truncated, _ = zip(
        *map(env.step, episode["actions"]), strict=True
    )
    assert first == pytest.approx(episode["first_observation"], abs=1e-12)
    assert rewards == pytest.approx(episode["rewards"], abs=1e-12)
    assert observations[-1] == pytest.approx(episode["last_observation"], abs=1e-12)
    assert (terminated, truncated) == ((False,) * 10, (False,) * 9 + (True,))


@pytest.mark.parametrize("row", OPTIMA, ids=lambda row: "-".join(list(row.values())[:5]))
def test_oracles_match_the_known_optima(row):
    env = make(row, dimension=int(row["dim"]), n_actions=int(row["n_act"]))
    columns = {"optimal": "optimal", "optimal-1D": "optimal_1d", "random": "uniform_random"}
    # The table has no best constant, and Sigmoid has no optimum in one dimension.
    names = set(env.reference_names) - {"best static"}
    assert names >= {"optimal", "random"}
    for name in names:
        assert env.reference_return(name) == pytest.approx(float(row[columns[name]]), abs=1e-6)


@pytest.mark.parametrize(
    ("benchmark", "settings", "name"),
    [
        (PiecewiseLinearBenchmark, {"importance_decay": 0.7}, "optimal"),
        (PiecewiseLinearBenchmark, {"importances": [0.25, 1, 0.5]}, "optimal-1D"),
        (SigmoidBenchmark, {"n_actions": [2, 5, 3]}, "optimal"),
    ],
)
def test_playing_an_oracle_earns_its_return(benchmark, settings, name):
    env = benchmark().get_benchmark(**settings)
    for expected in env.reference_returns(name)[:5]:
        env.reset()
        earned = sum(env.step(env.reference_action(name))[1] for _ in range(10))
        assert earned == pytest.approx(expected, abs=1e-12)


@given(
    st.lists(st.tuples(st.integers(2, 4), st.floats(0, 1)), min_size=1, max_size=5),
    st.floats(0, 1),
    st.sampled_from([4, 2**20]),
)
def test_meeting_in_the_middle_equals_brute_force(dimensions, target, sorted_size):
    counts, weights = zip(*dimensions, strict=True)
    dynamics, target = PiecewiseLinearDynamics(counts, weights, 4.6, 10), np.array([target])
    rewards = dynamics.reward(target, np.array(list(itertools.product(*map(range, counts)))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(oracle, "_MAX_SORTED", sorted_size)
        search = oracle.SumSearch(dynamics)
    assert dynamics.reward(target, search.best_actions(target)[0]) == pytest.approx(rewards.max())
    assert search.random_rewards(target)[0] == pytest.approx(rewards.mean())


def test_the_oracle_handles_twenty_dimensions_and_refuses_forty():
    one = {"importance_decay": 0.71, "instance_set": [(3.3, 0.123, True)]}
    assert PiecewiseLinearBenchmark().get_benchmark(20, **one).reference_return() > 9.9999
    with pytest.raises(ValueError, match="cannot search 40 dimensions"):
        PiecewiseLinearBenchmark().get_benchmark(40, **one).reference_return()


@pytest.mark.parametrize(("test", "seed"), [(False, 0), (True, 1)])
def test_the_generator_gives_the_shipped_sets_bit_for_bit(test, seed):
    shipped = PiecewiseLinearBenchmark().built_in_instances(test)
    assert len(shipped) == 300
    assert shipped == generate_instances(300, seed)


def test_a_knee_at_either_end_replaces_that_end_point():
    with np.errstate(all="raise"):
        curves = polyline(np.array([[0, 0.4, 1], [9, 0.4, 1]]), np.array([0, 4.5, 9]))
    np.testing.assert_allclose(curves, [[0.4, 0.7, 1], [0, 0.2, 0.4]])


def test_the_fork_s_calls_work_and_keep_the_decay():
    benchmark = PiecewiseLinearBenchmark()
    benchmark.read_instance_set(test=True)
    benchmark.set_action_values([3, 3, 3])
    env = benchmark.get_environment()
    assert env.dynamics.importances.tolist() == [1, 0.5, 0.25]
    assert env.reset(instance_id=7)[0][1] == env.instance_set[7].x
    benchmark.set_action_values((4, 2), dim_importances=np.array([1, 0.3]))
    assert benchmark.get_environment().dynamics.predict(np.array([3, 1])) == pytest.approx(1.15)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dimension": 0}, "dimension is 0; it must be a whole number from 1"),
        ({"dimension": 2.5}, "dimension is 2.5"),
        ({"n_actions": 1}, "n_actions is 1; it must be a whole number from 2"),
        ({"n_actions": []}, "length of n_actions is 0"),
        ({"dimension": 5, "n_actions": [3, 3]}, "dimension is 5, but n_actions"),
        ({"importance_decay": 0}, "importance_decay is 0; .* above 0 and at most 1"),
        ({"importance_decay": float("nan")}, "importance_decay is nan"),
        ({"dimension": 3, "importances": [1, 0.5]}, "one for each of the 3"),
        ({"importances": [1, -1]}, "an importance is -1"),
        ({"reward_function": "double"}, "reward_function is 'double'"),
        ({"seed": -1}, "seed is -1"),
        ({"instance_set": {}}, "instance_set is empty"),
    ],
)
def test_senseless_settings_name_the_value_and_what_is_allowed(settings, message):
    benchmark = PiecewiseLinearBenchmark()
    with pytest.raises(ValueError, match=message):
        benchmark.get_benchmark(**settings)
    assert benchmark == PiecewiseLinearBenchmark()


@pytest.mark.parametrize("benchmark", [PiecewiseLinearBenchmark, SigmoidBenchmark])
@pytest.mark.parametrize("dimension", [1, 12])
def test_dimensions_keep_their_order_in_config_space(benchmark, dimension):
    counts = list(range(2, 2 + dimension))
    env = benchmark().get_benchmark(n_actions=counts, multi_agent=True)
    assert env.action_space.nvec.tolist() == counts
    assert [p.upper + 1 for p in env.config.config_space.values()] == counts
    for agent in env.possible_agents:
        env.register_agent(agent)
    env.reset()
    for count in counts:
        env.step(count - 1)
    assert env.last()[0][-dimension:].tolist() == [count - 1 for count in counts]
