from types import SimpleNamespace

import gymnasium
import numpy as np

from baselines.problems import inspection
from baselines.problems.problem import Problem


def test_a_step_that_compiles_does_not_count_in_the_time_of_a_step(monkeypatch):
    clock = SimpleNamespace(now=0.0, steps=0)

    class CompilesLate(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(0, 1, (1,))
        action_space = gymnasium.spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            self.left = 40
            return np.zeros(1, np.float32), {}

        def step(self, action):
            self.left -= 1
            clock.steps += 1
            clock.now += 60 if clock.steps == 30 else 0.25
            return np.zeros(1, np.float32), 0.0, self.left == 0, False, {}

    monkeypatch.setattr(inspection, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    assert inspection.length_and_step_seconds(Problem(CompilesLate), 1000) == (40, 0.25)
