"""What is played is what was asked for, on envs that are not ours."""

import random
import warnings

import gymnasium
import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace, ForbiddenEqualsClause
from dacbench.benchmarks import LubyBenchmark
from dacbench.wrappers import InstanceSamplingWrapper
from helpers import TINY, candid, untimed
from toy_envs import Dial, Ends, Faulty, Global

from baselines import Agent, evaluate, load, make_settings, train
from baselines.methods.q.loop import Trainer
from baselines.problems.global_state import borrowed_generators
from baselines.problems.problem import Problem
from baselines.problems.spaces import to_action
from baselines.settings.bins import read_bins
from baselines.settings.config import BenchmarkSettings
from dacbench_candid import PiecewiseLinearBenchmark


@pytest.mark.parametrize("n_envs", [1, 3])
def test_global_generators_give_fresh_starts_and_belong_to_the_run(n_envs):
    settings = make_settings(
        "ddqn", "toy_envs:Global", steps=111, eval_every=37, n_envs=n_envs, **TINY
    )
    random.seed(5), np.random.seed(5), np.random.normal()
    stack, alone, resumed = (Trainer(settings, seeds) for seeds in ([3, 4], [4], [4]))
    next(event for event in stack if event.evaluated)
    resumed.restore(0, *stack.export(1))
    list(stack), list(alone), list(resumed)
    records = alone.engine.replay.records[0, :111]
    assert all(len(set(column)) == 111 for column in records[:, :4].T)
    assert (stack.engine.replay.records[1, :111] == records).all()
    assert (resumed.engine.replay.records[0, :111] == records).all()
    assert (
        untimed(alone.logs[0].curve)
        == untimed(resumed.logs[0].curve)
        == untimed(stack.logs[1].curve)
    )
    assert random.random() == random.Random(5).random()
    assert np.random.normal() == np.random.RandomState(5).normal(size=2)[1]


def test_a_controller_s_own_draws_do_not_change_the_episodes():
    seen = [[], []]
    evaluate(lambda observation: seen[0].append(observation.tolist()) or 0, Global)
    evaluate(
        lambda observation: seen[1].append(observation.tolist()) or random.randrange(2), Global
    )
    assert seen[0] == seen[1] and len(seen[0]) == 50


def test_a_sampling_wrapper_chooses_in_training_and_not_in_evaluation():
    def make():
        env = PiecewiseLinearBenchmark().get_benchmark(instance_set=[(1, 0.5, True)], test_set=None)
        return InstanceSamplingWrapper(
            env, sampling_function=lambda: (random.uniform(5, 9), 0, False)
        )

    trainer = Trainer(make_settings("iql", episodes=4, **TINY), [0], Problem(make))
    list(trainer)
    knees = set(trainer.engine.replay.records[0, :40, 1])
    assert len(knees) == 4 and min(knees) >= 5
    seen = set()
    evaluate(lambda observation: seen.add(observation[1]) or [0] * 5, make)
    assert seen == {1}


def test_evaluation_gets_the_instance_that_it_asks_for_under_dacbench_s_random_scheme():
    options = {"instance_update_func": "random"}
    problem = Problem(BenchmarkSettings(name="FunctionApproximation", options=options))
    with borrowed_generators():
        for episode in (7, 3, 250):
            problem.player.reset("test", episode, seed=1)
            assert problem.env.inst_id == episode
    assert problem.env.instance_updates == "random"


def test_options_and_files_reach_dacbench_s_benchmarks(tmp_path):
    (sizes := tmp_path / "sizes.csv").write_text("Mine\nID;Size;initObj\n4;20;Random\n9;24;3\n")
    options = {"action_choices": [1, 2], "observation_description": "n, f(x), r"}
    theory = Problem(BenchmarkSettings(name="Theory", test_instances=sizes, options=options))
    assert (theory.n_actions, theory.n_features) == ((2,), 3)
    assert theory.instances("test") == {
        4: {"size": 20, "initObj": "random"},
        9: {"size": 24, "initObj": 3},
    }
    (shifts := tmp_path / "luby.csv").write_text("start;sticky\n2;0,25\n")
    (instance,) = (
        Problem(BenchmarkSettings(name="Luby", instances=shifts)).instances("train").values()
    )
    assert (instance.start_shift, instance.sticky_shift) == (2, 0.25)
    with pytest.raises(ValueError, match="line 2: start is 2, past the sequence"):
        Problem(BenchmarkSettings(name="Luby", instances=shifts, options={"cutoff": 1}))
    with pytest.raises(ValueError, match="no option 'cutof'; did you mean 'cutoff'"):
        Problem(BenchmarkSettings(name="Luby", options={"cutof": 9}))


def test_cma_es_reads_none_as_a_word_and_ends_at_its_budget():
    pytest.importorskip("modcma")
    result = evaluate(
        lambda _: {"92_step_size": [1.0]}, {"name": "CMAES", "options": {"budget": 10}}, "train"
    )
    assert result.returns.size == 100 and result.longest <= 10 and result.info["regret"] > 0


def test_toy_sgd_repeats_and_says_that_it_tests_on_its_training_set():
    options = {"bins": 3, "steps": 60, "eval_every": 60, **TINY}
    with pytest.warns(UserWarning, match="every test instance is a training instance"):
        together = train("saql", "ToySGD", seeds=[0, 1], **options)[1]
        (alone,) = train("saql", "ToySGD", seeds=[1], **options)
    assert together.final_returns == alone.final_returns
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "every test instance")
        for name in ("FunctionApproximation", "sigmoid", "onemax-ga"):
            train("random", name, dry_run=True)


def test_a_forbidden_clause_is_refused():
    benchmark, space = LubyBenchmark(), ConfigurationSpace({"a": [0, 1, 2]})
    space.add(ForbiddenEqualsClause(space["a"], 2))
    benchmark.config.config_space = space
    with pytest.raises(ValueError, match="Forbidden: a == 2"):
        train("iql", benchmark.get_environment)


def test_max_episode_steps_holds_for_schedules_and_for_evaluate(tmp_path):
    trainer = Trainer(make_settings("iql", episodes=20, max_episode_steps=4, **TINY), [0])
    assert [event.progress for event in trainer][-1] == 1 and trainer.engine.steps == 80
    trainer.policy(0).save(tmp_path / "policy")
    result = evaluate(tmp_path / "policy", "Piecewise-Linear")
    assert (result.mean, result.references) == (trainer.logs[0].curve[-1]["mean_return"], {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reward": np.nan}, "the env gave the reward nan"),
        ({"reward": None}, "the env gave the reward None"),
        ({"reward": 1e300}, r"the reward 1e\+300"),
        ({"seen": [np.inf], "terminal": False}, "entry 0 is inf"),
        ({"seen": [0, 0]}, "2 entries after one of 1"),
    ],
)
def test_an_env_s_bad_numbers_are_blamed_on_the_env(options, message):
    with pytest.raises(ValueError, match=message):
        train("iql", lambda: Faulty(**options))


def test_importance_recommends_nothing_from_bad_numbers_or_from_none():
    flags = ["importance", "--samples", 5, "--benchmark", "toy_envs:Faulty"]
    assert "the env gave the reward inf" in candid(*flags, "--option", "reward=inf", status=2)
    assert "no order to recommend" in candid(*flags)


def test_a_terminal_observation_need_not_be_finite():
    (run,) = train("iql", lambda: Faulty(seen=[np.nan], terminal=True), steps=90, **TINY)
    assert run.failure is None


def test_every_env_that_is_made_is_closed_and_the_user_s_own_is_not():
    made = []

    class Counted(Ends):
        def __init__(self):
            super().__init__()
            made.append(self)

        def close(self):
            made.remove(self)

    train(["iql", "static"], Counted, seeds=2, steps=60, **TINY)
    evaluate(lambda _: 0, Counted)
    assert not made
    train("iql", Counted(), preset="auto", steps=60, **TINY)
    assert len(made) == 1


def test_gymnasium_s_module_and_id(tmp_path, monkeypatch):
    (tmp_path / "their_envs.py").write_text(
        "import gymnasium\ngymnasium.register('Their-v0', 'toy_envs:Ends')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert Problem(BenchmarkSettings(name="their_envs:Their-v0")).n_actions == (2,)


def test_pitfalls_are_named():
    class Unseeded(Ends):
        def step(self, action):
            return [random.SystemRandom().random()], *super().step(action)[1:]

    with pytest.warns(UserWarning, match="another episode for the same seed"):
        train("iql", Unseeded, dry_run=True)
    with pytest.raises(Exception, match="not saved with a policy"):
        train("iql", lambda: gymnasium.wrappers.NormalizeObservation(Ends()), dry_run=True)


def test_training_survives_numpy_set_to_raise():
    with np.errstate(all="raise"):
        (run,) = train("qmix", {"dim": 2}, episodes=9, standardise=True, **TINY)
    assert run.failure is None


def test_an_agent_takes_multidiscrete_observations():
    env = Ends()
    env.observation_space = gymnasium.spaces.MultiDiscrete([3, 4])
    assert Agent(env, steps=9).act(np.array([2, 3])) in (0, 1)


def gains(rule):
    problem = Problem(Dial, bins=read_bins([f"gain={rule}", "offset=0,1"]))
    digits = np.ndindex(problem.n_actions[:-2])
    return [float(to_action(problem.action_space, np.r_[d, 0, 0])["gain"][0]) for d in digits]


def test_bins_are_centres_or_values_and_levels_run_from_coarse_to_fine():
    assert gains("4") == gains("2x2") == [0.125, 0.375, 0.625, 0.875]
    assert gains("1,0.1") == pytest.approx([1, 0.1])
    assert gains("2@0.0001:1:log") == pytest.approx([0.001, 0.1])
    assert read_bins(5) == read_bins("5") == read_bins(["5X1"]) == read_bins(read_bins(5))
    problem = Problem(Dial, bins=read_bins({"gain": "3x2", "offset": [0, 1]}))
    assert problem.dimension_names() == ["gain/1", "gain/2", "offset", "on"]


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        (None, "gain is continuous.*--bins"),
        (3, "offset is unbounded"),
        ({"gian": 3}, "did you mean 'gain'"),
        ({"*": "3@0:1", "on": 3}, "discrete already"),
        ("3@0:2", "allows only 0 to 1"),
        (1, "must be a count"),
        ("5x99", "must be a count"),
        (2.5, "must be a count"),
    ],
)
def test_senseless_bins_are_refused(bins, message):
    with pytest.raises(ValueError, match=message):
        train("saql", Dial, bins=bins)


def test_a_saved_policy_returns_the_env_s_own_continuous_actions(tmp_path):
    bins = {"gain": "3x2", "offset": [0, 1]}
    (run,) = train(
        "saql", Dial, preset="auto", bins=bins, steps=6000, learning_starts=500, width=24
    )
    run.policy.save(tmp_path / "policy")
    actions = [load(tmp_path / "policy").act(cue) for cue in (0, 1)]
    assert [float(a["gain"][0]) for a in actions] == pytest.approx([5 / 18, 13 / 18])
    assert all(map(Dial.action_space.contains, actions))
