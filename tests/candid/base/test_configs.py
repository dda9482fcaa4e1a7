import json
import pickle
import sys
from functools import partial

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace, EqualsCondition
from dacbench.wrappers import PerformanceTrackingWrapper

from dacbench_candid import PiecewiseLinearBenchmark, SigmoidBenchmark


def double_reward(env):
    return 2 * env.get_default_reward()


def through_file(benchmark, path):
    benchmark.save_config(path)
    return type(benchmark)(config_path=path)


def through_read(benchmark, path):
    benchmark.save_config(path)
    other = type(benchmark)()
    other.read_config_file(path)
    return other


ROUTES = {
    "file": through_file,
    "read": through_read,
    "json": lambda benchmark, _: type(benchmark).from_json(benchmark.to_json()),
    "serialised": lambda benchmark, _: type(benchmark)(config=benchmark.serialize_config()),
    "live": lambda benchmark, _: type(benchmark)(config=benchmark.config),
    "pickle": lambda benchmark, _: pickle.loads(pickle.dumps(benchmark)),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_config_survives_every_route(benchmark, route, tmp_path):
    own = {9: benchmark.get_environment().instance_set[1]}
    changes = {"n_actions": [4, 2, 5, 3, 3]} if "n_actions" in benchmark.config else {}
    env = benchmark.get_benchmark(seed=3, test_set=own, reward_function=double_reward, **changes)
    loaded = ROUTES[route](benchmark, tmp_path / "config.json")
    twin = loaded.get_environment()
    assert loaded == benchmark
    assert isinstance(loaded.config.config_space, ConfigurationSpace)
    assert (twin.instance_set, twin.test_set) == (env.instance_set, own)
    assert (twin.action_space, twin.observation_space) == (env.action_space, env.observation_space)
    assert twin.reset()[0].tolist() == env.reset()[0].tolist()
    assert twin.step(1)[1] == env.step(1)[1]


def test_fractional_bounds_lists_and_wrappers_survive(tmp_path):
    benchmark = PiecewiseLinearBenchmark(config={"importances": [1, 0.25]})
    bounds = np.full(6, -1.5, np.float32), np.full(6, np.inf, np.float32)
    benchmark.set_observation_space("Box", bounds, np.float32)
    benchmark.register_wrapper(partial(PerformanceTrackingWrapper, performance_interval=3))
    loaded = through_file(benchmark, tmp_path / "config.json")
    env = loaded.get_environment()
    assert loaded.config.importances == [1, 0.25]
    assert (env.observation_space.low[0], env.performance_interval) == (-1.5, 3)


def test_an_edited_set_is_saved_whole(tmp_path):
    benchmark = PiecewiseLinearBenchmark()
    benchmark.read_instance_set()
    assert "instance_set" not in benchmark.serialize_config()
    del benchmark.config.instance_set[0]
    assert len(through_file(benchmark, tmp_path / "c.json").get_environment().instance_set) == 299


def test_what_cannot_be_saved_is_refused_and_the_old_file_stays(benchmark, tmp_path):
    path = tmp_path / "config.json"
    path.write_text("precious")
    benchmark.config.reward_function = lambda env: 0
    with pytest.raises(ValueError, match="cannot be saved"):
        benchmark.save_config(path)
    assert path.read_text() == "precious"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state_method": {"__candid__": "name", "value": ["this", "s"]}}, "never imports"),
        ({"wrappers": [{"__candid__": "name", "value": ["json", "dumps"]}]}, "gymnasium.Wrapper"),
        ({"format_version": 2}, "newer"),
        ({"benchmark": "Sigmoid"}, "config of Sigmoid"),
    ],
)
def test_loading_runs_no_code_and_checks_the_format(change, message):
    text = json.dumps({**PiecewiseLinearBenchmark().serialize_config(), **change})
    with pytest.raises(ValueError, match=message):
        PiecewiseLinearBenchmark.from_json(text)
    assert "this" not in sys.modules


def test_nothing_leaks_between_benchmarks_or_into_envs(benchmark):
    env = benchmark.get_environment()
    benchmark.config.seed = 99
    benchmark.config.benchmark_info["state_description"].append("extra")
    benchmark.config.instance_set.clear()
    assert env.config.seed == 0 and env.config.instance_set
    assert "extra" not in env.benchmark_info["state_description"]
    assert "extra" not in type(benchmark)().config.benchmark_info["state_description"]


def test_equality_copes_with_arrays():
    one, same, other = (
        PiecewiseLinearBenchmark(config={"importances": np.array([1, w])}) for w in (0.5, 0.5, 0.2)
    )
    assert one == same and one != other and one != SigmoidBenchmark()


def test_get_benchmark_keeps_the_config_but_forgets_earlier_arguments():
    benchmark = SigmoidBenchmark(config={"n_actions": 4})
    assert benchmark.get_benchmark(dimension=2).action_space.nvec.tolist() == [4, 4]
    env = benchmark.get_benchmark()
    assert env.action_space.nvec.tolist() == [4] * 5
    assert len(env.instance.shifts) == 5


def test_a_changed_path_is_read_anew(tmp_path):
    benchmark = PiecewiseLinearBenchmark()
    benchmark.get_environment()
    (tmp_path / "mine.csv").write_text("4,1.5,0.25,True\n")
    for each in (benchmark, PiecewiseLinearBenchmark(config=benchmark.config.copy())):
        each.config.instance_set_path = tmp_path / "mine.csv"
        assert each.get_environment().reset()[0][:4].tolist() == [10, 1.5, 0.25, 1]


def test_the_user_s_config_space_sets_the_actions():
    benchmark = PiecewiseLinearBenchmark()
    benchmark.config.config_space = ConfigurationSpace({"a": (1, 4), "b": ["low", "high"]})
    with pytest.warns(UserWarning, match="the importances follow that order"):
        env = benchmark.get_environment()
    env.reset()
    assert env.step({"a": 4, "b": "low"})[0][-2:].tolist() == [3, 0]
    with pytest.raises(ValueError, match=r"config_space has the action counts \[4, 2\]"):
        benchmark.get_benchmark(n_actions=[3, 3])


def test_a_misspelt_key_is_pointed_out():
    benchmark = PiecewiseLinearBenchmark()
    benchmark.config.importance_decy = 0.3
    with pytest.warns(UserWarning, match="did you mean importance_decay"):
        benchmark.get_environment()


def test_a_config_of_dacbench_s_former_sigmoid_is_taken_up():
    former = {"action_values": [4, 6], "action_space_class": "Discrete", "action_space_args": [24]}
    former |= {"instance_set_path": "../instance_sets/sigmoid/sigmoid_2D3M_train.csv"}
    former |= {
        "observation_space_class": "Box",
        "observation_space_type": "<class 'numpy.float32'>",
    }
    former |= {"observation_space_args": [[0] * 7, [9] * 7], "slope_multiplier": 2.0}
    assert SigmoidBenchmark(config=former).get_environment().action_space.nvec.tolist() == [4, 6]
    later = SigmoidBenchmark()
    later.config.action_values = (2, 5, 3)
    assert later.get_environment().action_space.nvec.tolist() == [2, 5, 3]


def test_importances_can_be_named_and_rules_in_a_config_space_are_refused():
    space = ConfigurationSpace({"zeta": (0, 2), "alpha": ["x", "y"]})
    with pytest.warns(UserWarning, match=r"orders the parameters as \['alpha', 'zeta'\]"):
        PiecewiseLinearBenchmark().get_benchmark(config_space=space)
    env = PiecewiseLinearBenchmark().get_benchmark(
        config_space=space, importances={"zeta": 1, "alpha": 0.5}
    )
    assert env.dynamics.importances.tolist() == [0.5, 1]
    space.add(EqualsCondition(space["zeta"], space["alpha"], "y"))
    with pytest.raises(ValueError, match="conditions and forbidden clauses"):
        PiecewiseLinearBenchmark().get_benchmark(config_space=space)
    with pytest.raises(ValueError, match="at least one must be above 0"):
        PiecewiseLinearBenchmark().get_benchmark(importances=[0, 0])


def test_an_instance_that_does_not_fit_is_named_however_it_arrives():
    env = SigmoidBenchmark().get_benchmark(dimension=2, instance_set={0: [1, 2, 3, 4]})
    assert env.reset()[0][1:5].tolist() == [1, 3, 2, 4]
    env.instance_set[0] = [1, 2]
    with pytest.raises(ValueError, match="has 1 curves; it must have one for each of the 2"):
        env.reset()
