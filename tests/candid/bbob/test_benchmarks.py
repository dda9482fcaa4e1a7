"""BBOB, `cma-step` and `de`."""

import numpy as np
import pytest

pytest.importorskip("numba")

from helpers import TINY

from baselines import evaluate, train
from dacbench_candid.bbob import BBOBInstance
from dacbench_candid.cmaes import CMAStepBenchmark
from dacbench_candid.cmaes.benchmark import csa
from dacbench_candid.de import DEBenchmark

SMALL = {"de": {"budget": 600}, "cma-step": {"generations": 5}}


@pytest.mark.parametrize("function", range(1, 25))
def test_each_function_is_ioh_s(function):
    ioh = pytest.importorskip("ioh")
    rng = np.random.default_rng(function)
    for dimension, number in ((2, 1), (10, 2001), (33, 7)):
        problem = ioh.get_problem(function, number, dimension)
        near = problem.optimum.x + rng.normal(0, 0.01, (5, dimension))
        points = np.r_[rng.uniform(-6, 6, (20, dimension)), near, [problem.optimum.x]]
        expected = np.array(problem(points)) - problem.optimum.y
        # On f7's innermost plateau ioh gives 0, and the definition a slope of 1e-5.
        tolerance = 1e-5 if function == 7 else 1e-9
        found = BBOBInstance(function, number).errors(points)
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=tolerance)


@pytest.mark.parametrize("function", [2, 3])
def test_de_trains_on_rotated_functions_where_coco_has_separable_ones(function):
    def interaction(instance):
        neither, first, second, both = instance.errors([[0, 0], [1, 0], [0, 1], [1, 1]])
        return abs(neither - first - second + both)

    instances = DEBenchmark().get_benchmark().instance_set.values()
    rotated = next(each for each in instances if each.function == function)
    assert interaction(BBOBInstance(function, rotated.number)) < 1e-6 < 1 < interaction(rotated)


@pytest.mark.parametrize(("yes", "no"), [("1", ""), ("1.0", "0.0"), ("TRUE", "FALSCH")])
def test_an_instance_file_may_say_what_is_rotated(tmp_path, yes, no):
    path = tmp_path / "instances.csv"
    path.write_text(f"id,function,number,rotated\n0,2,5,{yes}\n1,2,5,{no}\n")
    env = DEBenchmark().get_benchmark(instance_set_path=str(path))
    assert list(env.instance_set.values()) == [BBOBInstance(2, 5, True), BBOBInstance(2, 5)]
    path.write_text("id,function,number,rotated\n0,4,5,1\n")
    with pytest.raises(ValueError, match="only 2 and 3"):
        DEBenchmark().get_benchmark(instance_set_path=str(path))


@pytest.mark.parametrize("benchmark", [DEBenchmark, CMAStepBenchmark])
def test_an_episode_is_the_same_alone_and_in_a_batch(benchmark):
    env = benchmark().get_benchmark(dimension=4)
    action = (env.action_space.low + env.action_space.high) / 2 - 0.03
    batch = env.start_episodes([env.instance_set[i] for i in range(3)], [7, 8, 9])
    seen, _ = env.reset(seed=8, options={"instance_id": 1})
    for _ in range(6):
        np.testing.assert_array_equal(seen, batch.observations[1])
        seen, reward, *_ = env.step(action)
        assert reward == batch.step(np.arange(3), np.tile(action, (3, 1)))[0][1]


def test_the_return_of_de_is_its_accuracy_and_the_budget_left():
    score = evaluate(
        lambda _: [0.9, 0.6, 0.2, 0.5, 0.5, 0.2, 30], {"name": "de", "dim": 2}, episodes=8
    )
    errors, spent = score.figures["log_error"], score.figures["evaluations"] / 4000
    assert spent.max() == 1 and spent.min() < 0.5
    np.testing.assert_allclose(score.returns, 4 * (1 - spent) - errors)


def test_with_csa_it_converges_as_modcma_does():
    modcma = pytest.importorskip("modcma")
    instance, env = BBOBInstance(1, 1), CMAStepBenchmark().get_environment()
    batch, rows = env.start_episodes([instance] * 30, range(30)), np.arange(30)
    sigmas = 10 ** batch.observations[:8, 1]
    for _ in range(100):
        batch.step(rows, csa({"path": batch.observations[:, :1]})["change"].clip(-0.5, 0.5))
    np.random.seed(0)
    theirs = []
    for sigma in sigmas:
        start = np.random.uniform(-4, 4, (10, 1))
        settings = {"budget": 1000, "x0": start, "sigma0": sigma / 10}  # In widths of the box.
        run = modcma.ModularCMAES(lambda x: instance.errors(x.ravel())[0], 10, **settings)
        run.parameters.sigma = sigma
        theirs.append(np.log10(run.run().parameters.fopt))
    assert batch.figures()["log_error"].mean() == pytest.approx(np.mean(theirs), abs=0.7)


@pytest.mark.parametrize(("name", "rule"), [("de", "shade-tuned"), ("cma-step", "csa-tuned")])
@pytest.mark.filterwarnings("ignore:every test instance is a training instance")
def test_every_kind_of_method_runs(name, rule, tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "two.csv").write_text("id;Function;Number\n0;1;1\n1;8;2\n")
    files = dict.fromkeys(("instances", "test_instances"), tmp_path / "two.csv")
    source = {"name": name, "dim": 3, "options": SMALL[name], **files}
    runs = train(
        ["linear", rule, "saql"], source, preset="auto", episodes=32, eval_episodes=2, **TINY
    )
    assert [run.policy.kind for run in runs] == ["linear", "rule", "mlp"]
