"""A benchmark that is not ours, from one entry and without oracles."""

import numpy as np
import pytest
from helpers import python

from dacbench_candid import benchmark

NEW = """
from dataclasses import dataclass
import numpy as np
from dacbench_candid import registry
from dacbench_candid.base import CandidBenchmark, CandidEnv, TrackingDynamics
from dacbench_candid.instance_files import Column, Schema, parse_number

@dataclass(frozen=True)
class Level:
    height: float
    def features(self): return (self.height,)

class Flat(TrackingDynamics):
    def targets(self, features): return np.repeat(features[..., None, :], self.horizon, -2)
    def reward(self, target, action): return -abs(action.sum(-1) - target[..., 0])

class FlatEnv(CandidEnv):
    instance_class = Level
    make_dynamics = staticmethod(lambda config: Flat([3, 3], config["cutoff"], 1, 1))
    def observation_bounds(self, config): return np.full(4, -9.0), np.full(4, 9.0)

class FlatBenchmark(CandidBenchmark):
    env_class, info = FlatEnv, {"identifier": "Flat"}
    defaults = {"cutoff": 5, "reward_range": (-9, 0)}
    def instance_schema(self): return Schema((Column("height", parse_number),), Level)
    def built_in_instances(self, test): return {0: Level(3 + test)}
    def state_description(self, n): return ["Left", "Height", "Action 1", "Action 2"]

registry.register(registry.Entry("flat-line", FlatBenchmark))

import gymnasium
from dacbench.benchmarks import FlatBenchmark
from baselines import evaluate
env = gymnasium.make("Flat-v0", render_mode="rgb_array")
env.reset(), env.step([1, 1])
result = evaluate(lambda _: [1, 1], {"name": "Flat Line", "options": {"cutoff": 3}})
print(result.mean, result.references, env.render().shape)
"""


def test_one_entry_makes_a_benchmark_known_everywhere():
    assert python(NEW) == "-6.0 {} (400, 640, 3)"


@benchmark({"step": (1, 3), "gain": (0.0, 1.0), "way": ["up", "down"]}, train=[10, 20], test=[30])
def Walk(instance, rng, length=2):
    for _ in range(length):
        chosen = yield [instance], 0.0
        instance += chosen["step"] * (1 if chosen["way"] == "up" else -1)
    return [instance], chosen["gain"], {"end": instance}


def test_a_generator_becomes_a_dacbench_benchmark():
    made = Walk()
    made.config.length = 3
    env, action = made.get_environment(), {"step": 2, "gain": np.array(0.25), "way": 1}
    assert env.action_space.contains(action) and env.reset(seed=0)[0] == [10]
    *_, (seen, reward, terminated, truncated, info) = (env.step(action) for _ in range(3))
    assert (seen, reward, terminated, truncated, info) == ([1], 0.25, True, False, {"end": 1})
    env.use_test_set()
    assert env.reset()[0] == [30]


def test_a_declaration_s_slips_are_named():
    with pytest.raises(ValueError, match="must be a generator"):
        benchmark({"a": [1, 2]}, [0])(lambda instance, rng: 0)
    with pytest.raises(ValueError, match=r"must give \(observation, reward\)"):
        benchmark({"a": [1, 2]}, [0])(lambda instance, rng: (yield [0]))().get_environment()
