"""What is played and scored is what was asked for."""

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from helpers import candid
from toy_control import Follow

from baselines import evaluate, train
from baselines.problems.making import make_env
from baselines.settings.config import as_benchmark
from dacbench_candid import benchmark

pytestmark = pytest.mark.usefixtures("in_process")


def paying(parameters):
    @benchmark(parameters, train=[0])
    def Pays(instance, rng):
        chosen = yield [0.0], 0.0
        return [0.0], chosen["x"]

    return Pays


def test_a_choice_s_value_is_not_taken_for_an_index_and_a_range_holds():
    assert evaluate(lambda _: {"x": 0.9}, paying({"x": [0.3, 0.9]})).mean == 0.9
    with pytest.raises(ValueError, match=r"from 0\.0 to 1\.0"):
        evaluate(lambda _: {"x": 1.5}, paying({"x": (0.0, 1.0)}))


def test_bins_cut_an_integer_range():
    source = paying(ConfigurationSpace({"x": (1, 1000)}))
    (run,) = train("static", source, bins=2, episodes=20, eval_episodes=1)
    assert run.final_return("train") == pytest.approx(750, abs=1)


def test_a_recurrent_model_gets_its_state_back():
    class Counting:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            states.append(state)
            return {"x": 0.5}, (state or 0) + 1

    states = []
    evaluate(Counting(), Follow, episodes=1)
    assert states[:9] == [None, 1, 2, 3, 4, 5, 6, 7, None]


def test_changed_instances_do_not_bring_back_old_results(tmp_path, monkeypatch):
    flags = ["--benchmark", "toy_control:Follow", "--episodes", 2, "--seeds", 1, "--out", tmp_path]
    candid("train", "random", *flags)
    monkeypatch.setitem(Follow.declared, "train", range(3))
    assert "instances" in candid("train", "random", *flags, status=2)


def test_each_choice_of_cmaes_sets_what_its_label_says():
    pytest.importorskip("modcma")
    env = make_env(as_benchmark("CMAES"))
    first = {**dict.fromkeys(env.action_space, 0), "92_step_size": np.ones(1)}
    for name, parameter in env.unwrapped.config["config_space"].items():
        for index, label in enumerate(getattr(parameter, "choices", ())):
            env.reset(seed=0)
            env.step({**first, name: index})
            assert str(getattr(env.unwrapped.es.parameters, name.split("_", 1)[1])) == str(label)


def test_the_log_regret_rewards_of_cmaes_add_up_to_its_fall():
    pytest.importorskip("modcma")
    env = make_env(as_benchmark({"name": "CMAES", "options": {"reward": "log-regret"}}))
    env.action_space.seed(0)
    env.reset(seed=0)
    _, _, _, _, first = env.step(env.action_space.sample())
    later = [env.step(env.action_space.sample()) for _ in range(4)]
    fall = first["log_regret"] - later[-1][4]["log_regret"]
    assert sum(step[1] for step in later) == pytest.approx(fall)
