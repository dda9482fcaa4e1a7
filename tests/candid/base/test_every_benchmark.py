"""The contract that every benchmark keeps: ours, with any kind of action, and a declared one."""

import random

import pytest
from gymnasium.utils.env_checker import check_env
from toy_control import Follow

from dacbench_candid import registry
from dacbench_candid.base.benchmark import BaseBenchmark

KINDS = {"declared": Follow, **{entry.name: entry.benchmark for entry in registry.entries()}}
SMALL = {"onemax-ga": {"size": [20, 22, 24]}, "moead": {"cutoff": 10}, "de": {"dimension": 2}}
NEEDS = {"moead": "moocore", "cma-step": "numba", "de": "numba", "qp": "osqp"}


@pytest.fixture(params=KINDS)
def made(request):
    pytest.importorskip(NEEDS.get(request.param, "numpy"))
    return KINDS[request.param](config=SMALL.get(request.param))


def episodes(env, count=3):
    played = []
    for _ in range(count):
        observation, _ = env.reset()
        after, reward, *_ = env.step(env.action_space.sample())
        played.append((env.get_inst_id(), observation.tolist(), after.tolist(), reward))
    return played


@pytest.mark.filterwarnings("ignore:.*WARN")
def test_it_stands_on_the_base_and_passes_gymnasium_s_checker(made):
    assert isinstance(made, BaseBenchmark)
    check_env(made.get_benchmark(), skip_render_check=True)


def test_a_seeded_reset_rewinds_the_instances(made):
    env = made.get_benchmark(seed=0)
    assert [each[0] for each in episodes(env)] == [0, 1, 2]
    env.reset(seed=5)
    assert env.get_inst_id() == 0


def test_a_seed_fixes_everything_and_leaves_python_s_generator_alone(made):
    def run(seed):
        return episodes(made.get_benchmark(seed=seed, instance_update_func="random"))

    state = random.getstate()
    assert run(1) == run(1) != run(2)
    assert random.getstate() == state


def test_a_saved_config_gives_the_same_env(made, tmp_path):
    made.config.seed = 3
    made.save_config(tmp_path / "config.json")
    loaded = type(made)(config_path=tmp_path / "config.json")
    assert episodes(loaded.get_environment()) == episodes(made.get_environment())


def test_an_unknown_option_is_refused_by_name(made):
    with pytest.raises(ValueError, match="colour"):
        made.get_benchmark(colour=1)
