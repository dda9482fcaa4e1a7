import logging
from importlib.util import find_spec
from pathlib import Path

import dacbench.benchmarks as upstream
import numpy as np
import pytest
from ConfigSpace import Categorical, ConfigurationSpace, Float
from dacbench.wrappers import ActionFrequencyWrapper, StateTrackingWrapper

from dacbench_candid.upstream.files import find_file
from dacbench_candid.upstream.making import env_of, make_env


def test_a_long_luby_episode_has_an_action_for_every_element():
    exponents = [0]
    while len(exponents) < 300:
        exponents = [*exponents, *exponents, exponents[-1] + 1]
    env = make_env(upstream.LubyBenchmark, None, {"cutoff": 300})
    env.reset()
    assert (env.action_space.n, env.config["config_space"]["sequence_element"].upper) == (8, 7)
    assert sum(env.step(action)[1] for action in exponents[:300]) == 0
    assert make_env(upstream.LubyBenchmark, None, {}).action_space.n == 7


def test_luby_s_names_say_what_its_observation_holds():
    env = make_env(upstream.LubyBenchmark, None, {"hist_length": 2})
    env.reset()
    *_, (seen, *_) = map(env.step, (4, 5, 6, 1))
    named = dict(zip(env.benchmark_info["state_description"], seen, strict=True))
    assert named == {"Action 1 of the last 2": 6, "Action 2 of the last 2": 1, "Last step": 3}


def test_a_sigmoid_is_one_half_at_what_is_called_its_shift():
    env = make_env(upstream.FunctionApproximationBenchmark, 2, {})
    named = dict(zip(env.benchmark_info["state_description"], env.reset()[0], strict=True))
    for m, function in enumerate(env.instance.functions, start=1):
        assert function(named[f"Shift (dimension {m})"]) == 0.5
        assert named[f"Slope (dimension {m})"] == function.a


@pytest.mark.skipif(not find_spec("modcma"), reason="needs modcma")
def test_a_module_that_the_action_leaves_out_is_as_the_instance_names_it():
    benchmark = upstream.CMAESBenchmark()
    benchmark.config["config_space"] = space = ConfigurationSpace()
    space.add(Categorical("1_elitist", [False, True]), Float("92_step_size", (0.0, 10.0)))
    env = env_of(benchmark)
    core, restarts = env.unwrapped, set()
    for _ in range(12):
        env.reset()
        env.step({"1_elitist": 0, "92_step_size": np.float32([1])})
        for module in set(core.representation_dict) - {"elitist"}:
            assert str(getattr(core.es.parameters, module)) == str(getattr(core.instance, module))
        restarts.add(core.instance.local_restart)
    assert restarts == {"None", "IPOP", "BIPOP"}


@pytest.mark.parametrize(
    ("wrapper", "kind", "dimension", "rows"),
    [(ActionFrequencyWrapper, "action", 5, 2), (StateTrackingWrapper, "state", 4, 2)],
)
def test_dacbench_s_tracking_plots_draw_five_entries_and_more(wrapper, kind, dimension, rows):
    env = wrapper(upstream.PiecewiseLinearBenchmark().get_benchmark(dimension=dimension), 3)
    env.reset()
    for _ in range(10):
        env.step(env.action_space.sample())
    picture = getattr(env, f"render_{kind}_tracking")()
    assert picture.shape[0] / picture.shape[1] == pytest.approx(rows / 5)
    assert (picture == (0, 128, 0)).all(-1).any()  # The green of the tracked line.


def test_dacbench_s_files_are_found_by_name_unless_the_user_has_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "lo_rls_50_random.csv"
    assert Path(find_file("theory", name)).read_text().split()[1] == "0,50,random"
    assert [find_file("Luby", name), find_file("Theory", f"a/{name}")] == [name, f"a/{name}"]
    Path(name).touch()
    assert find_file("Theory", name) == name


@pytest.mark.skipif(not hasattr(upstream, "DACBOBenchmark"), reason="needs SMAC3")
def test_dacbo_is_quiet_leaves_nothing_behind_and_begins_each_episode_anew(tmp_path, monkeypatch):
    (file := tmp_path / "tiny.yaml").write_text(
        'task_ids: ["bbob/2/1/0"]\ninner_seeds: [1]\nn_trials: 5\n'
    )
    (working := tmp_path / "working").mkdir()
    monkeypatch.chdir(working)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    level, lengths = logging.getLogger().level, []
    with make_env(upstream.DACBOBenchmark, None, {"instance_set_path": str(file)}) as env:
        for _ in range(2):
            env.reset()
            lengths.append(next(n for n in range(1, 9) if env.step(np.float32([0.5]))[3]))
    assert (lengths, logging.getLogger().level, list(working.iterdir())) == ([4, 4], level, [])
