"""Other libraries' envs and models are played as they were meant, or refused by name."""

import sys
import types

import gymnasium
import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace, Float
from dacbench import AbstractBenchmark, AbstractEnv
from dacbench.abstract_benchmark import objdict
from gymnasium import spaces, wrappers
from helpers import candid
from toy_envs import Bandit

from baselines import Agent, evaluate, make_settings, train
from baselines.methods import Problem, borrowed_generators, training_envs
from baselines.problems.envs import NativeEnvs
from baselines.problems.making import make_env, rules_of
from baselines.settings.config import as_benchmark
from dacbench_candid.rules import Rule


class Queue(gymnasium.Env):
    """Three tickets pay their number once each, and cost 5 when taken again."""

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.taken = []
        return np.zeros(1, np.float32), {}

    def step(self, action):
        reward = -5.0 if action in self.taken else float(action)
        self.taken.append(action)
        return np.zeros(1, np.float32), reward, len(self.taken) == 3, False, {}


class Masked(gymnasium.Wrapper):
    def action_masks(self):
        return np.array([ticket not in self.unwrapped.taken for ticket in range(3)])


class MaskInInfo(Queue):
    def reset(self, *, seed=None, options=None):
        return super().reset()[0], {"action_mask": np.ones(3)}


class MaskInObservation(Queue):
    observation_space = spaces.Dict(action_mask=spaces.MultiBinary(3))

    def reset(self, *, seed=None, options=None):
        super().reset()
        return {"action_mask": np.ones(3)}, {}

    def step(self, action):
        return {"action_mask": np.ones(3)}, 0.0, True, False, {}


class FirstAllowed:
    def predict(self, observation, deterministic=False, action_masks=None):
        return int(np.argmax(action_masks)), None


def test_a_masked_model_gets_the_masks_from_below_other_wrappers():
    assert evaluate(FirstAllowed(), wrappers.TimeLimit(Masked(Queue()), 9)).mean == 3
    with pytest.raises(ValueError, match="has no method action_masks"):
        evaluate(FirstAllowed(), Queue)


@pytest.mark.parametrize("make", [lambda: Masked(Queue()), MaskInInfo, MaskInObservation])
def test_our_methods_refuse_an_env_with_masks(make):
    with pytest.raises(ValueError, match="has action masks"):
        train("random", make, episodes=1)


def test_an_agent_refuses_masks_and_statistics_that_its_policy_would_lack():
    with pytest.raises(ValueError, match="has action masks"):
        Agent(Masked(Queue()), "ddqn")
    with pytest.raises(ValueError, match="NormalizeObservation"):
        Agent(wrappers.NormalizeObservation(Queue()), "ddqn")


def test_evaluate_refuses_normalised_returns():
    with pytest.raises(ValueError, match="NormalizeReward"):
        evaluate(lambda _: 0, wrappers.NormalizeReward(Queue()))


class Hot(Queue):
    observation_space = spaces.Box(20, 30, (1,))

    def reset(self, *, seed=None, options=None):
        return super().reset()[0] + 25, {}

    def step(self, action):
        observation, *rest = super().step(int(action))
        return observation + 25, *rest


@pytest.mark.parametrize("algorithm", ["A2C", "DQN"])
def test_a_loaded_model_needs_the_normaliser_that_it_was_trained_under(algorithm, tmp_path):
    cls = getattr(pytest.importorskip("stable_baselines3"), algorithm)
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    def loaded(envs, **arguments):
        small = {"buffer_size": 9} if algorithm == "DQN" else {}
        model = cls("MlpPolicy", envs, policy_kwargs={"net_arch": []}, device="cpu", **small)
        model.learn(5).save(tmp_path / "model")
        return cls.load(tmp_path / "model", device="cpu", **arguments)

    normaliser = VecNormalize(DummyVecEnv([Hot]))
    assert evaluate(loaded(DummyVecEnv([Hot])), Hot).steps == 30
    assert evaluate(loaded(normaliser, env=normaliser), Hot).steps == 30
    with pytest.raises(ValueError, match=r"VecNormalize\.load"):
        evaluate(loaded(normaliser), Hot)


def test_the_copies_of_stable_baselines3_play_different_instances():
    util = pytest.importorskip("stable_baselines3.common.env_util")
    envs = util.make_vec_env("dacbench_candid:Sigmoid-v0", 4, seed=0)
    envs.reset()
    assert len(set(envs.get_attr("inst_id"))) > 1


class PaysItsInstance(AbstractEnv):
    def reset(self, seed=None):  # As DACBench's base class declares it.
        self.reset_(seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        bonus = action["k"] if isinstance(action, dict) else 0
        return np.zeros(1, np.float32), float(self.instance + bonus), False, self.step_(), {}


class Own(AbstractBenchmark):
    def __init__(self, space=None):
        super().__init__()
        self.config = objdict(
            config_space=ConfigurationSpace(space or {"mode": ["slow", "fast"]}),
            observation_space=spaces.Box(0, 1, (1,)),
            reward_range=(0, 99),
            cutoff=2,
            benchmark_info={},
        )

    def instances(self):
        return [1.0, 4.0]

    def get_environment(self):
        return PaysItsInstance(objdict(self.config, instance_set=dict(enumerate(self.instances()))))


class Drawing(Own):
    def instances(self):
        return np.random.default_rng().random(2)


class Reading(Own):
    def instances(self):
        return np.loadtxt(self.config["instance_set_path"])


@pytest.fixture
def module(monkeypatch):
    own = types.ModuleType("own_benchmarks")
    vars(own).update(Own=Own, Drawing=Drawing, Reading=Reading)
    monkeypatch.setitem(sys.modules, own.__name__, own)
    return own.__name__


def test_a_reset_without_options_still_plays_each_instance():
    assert evaluate(lambda _: 0, Own()).per_instance.tolist() == [2, 8]


def test_an_instance_file_is_refused_unless_the_benchmark_reads_it(module, tmp_path):
    (tmp_path / "set.txt").write_text("7\n9\n")

    def made(name):
        return make_env(
            as_benchmark({"name": f"{module}:{name}", "instances": tmp_path / "set.txt"})
        )

    assert made("Reading").instance_set == {0: 7, 1: 9}
    for name in ("Own", "Drawing"):
        with pytest.raises(ValueError, match="never reads"):
            made(name)


def test_an_integer_in_a_mixed_space_keeps_its_top_value():
    benchmark = Own({"k": (3, 6), "share": (0.0, 1.0)})
    (run,) = train("static", benchmark, episodes=60)
    assert run.policy.by_name()["k"] == 6
    assert evaluate(lambda _: {"k": 3, "share": np.zeros(1)}, benchmark).mean == 2 * (2.5 + 3)


def test_one_s_own_run_names_its_benchmark_and_shows_its_choice_by_value(
    module, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "mine"))
    train("default", f"{module}:Own", episodes=1, out=tmp_path / "out")
    assert evaluate(tmp_path / "out").mean == 5
    assert "always plays mode = slow" in candid("evaluate", tmp_path / "out")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "a colleague's"))
    assert "name the env" in candid("evaluate", tmp_path / "out", status=2)


def test_an_action_wrapper_voids_the_inner_defaults_scales_and_rules():
    def make():
        env = Own({"rate": Float("rate", (1e-4, 1), log=True, default=0.01)}).get_environment()
        env.rules = {"steady": Rule(lambda seen: {"rate": 0.1})}
        return wrappers.RescaleAction(env, -1, 1)

    with Problem(make) as problem:
        (rate,) = problem.actions.parameters
        assert (rate.name, rate.low, rate.log, rate.default) == ("rate", -1, False, None)
        assert not problem.rules and not rules_of(problem.env) and rules_of(problem.env.unwrapped)
    with pytest.raises(ValueError, match="has no default"):
        train("default", make, episodes=1)
    (run,) = train("default", make().unwrapped, episodes=1)
    with pytest.raises(ValueError, match="action wrapper"):
        evaluate(run.policy, make)


@pytest.mark.parametrize("mode", list(getattr(gymnasium.vector, "AutoresetMode", ())))
def test_no_step_is_lost_however_a_vector_env_restarts(mode, monkeypatch):
    def vector(num_envs):
        return gymnasium.vector.SyncVectorEnv([Queue] * num_envs, autoreset_mode=mode)

    spec = gymnasium.envs.registration.EnvSpec("Queue-v0", Queue, vector_entry_point=vector)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    monkeypatch.setattr(Queue, "metadata", {"render_modes": []})
    settings = make_settings("random", spec.id)
    rewards = []
    with Problem.of(settings) as problem, borrowed_generators():
        envs = training_envs(problem, [0], settings, 2)
        while len(rewards) < 6:
            step = envs.step(np.ones((1, 2, 1), int))
            if step.moved is None or 0 in step.moved:
                rewards.append(step.reward[0, 0])
    assert rewards == [1, -5, -5] * 2
    assert isinstance(envs, NativeEnvs) == (mode.name == "NEXT_STEP")


class NoSeed(Bandit):
    def reset(self):
        return super().reset()[0]


class NoInfo(Bandit):
    def reset(self, seed=None, options=None):
        return np.zeros(2)


class FourValues(Bandit):
    def step(self, action):
        return super().step(action)[:4]


class Unrelated:
    reset = step = None


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (NoSeed, "takes no seed"),
        (NoInfo, "returns no info"),
        (FourValues, "returns four values"),
        (Unrelated, "not a gymnasium.Env"),
        (Unrelated(), "not a gymnasium.Env"),
        (lambda: Unrelated(), "not a gymnasium.Env"),
    ],
)
def test_an_env_in_the_old_gym_style_is_refused_with_the_cause(env, cause):
    with pytest.raises(ValueError, match=f"old Gym style: .*{cause}"):
        train("random", env, episodes=1)
