"""Small envs with known answers."""

import errno
import os
import random
import signal
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

from dacbench_candid import PiecewiseLinearBenchmark


class Bandit(gymnasium.Env):
    """One step. Dict actions with unequal counts and offsets; only one action pays."""

    observation_space = spaces.Dict(cue=spaces.Discrete(2), noise=spaces.Box(0, 1, (2,)))
    action_space = spaces.Dict(a=spaces.Discrete(2, start=5), b=spaces.MultiDiscrete([3, 4]))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = int(self.np_random.integers(2))
        self.seen = {"cue": self.cue, "noise": self.np_random.random(2, dtype=np.float32)}
        return self.seen, {}

    def step(self, action):
        assert self.action_space.contains(action), action
        hits = [action["a"] == 5 + self.cue, action["b"][0] == 2, action["b"][1] == 3]
        return self.seen, float(np.mean(hits)), True, False, {}


class Ends(gymnasium.Env):
    """Pays 1 a step, and ends after 1 to 3 steps in the given way."""

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, terminates=True):
        self.terminates = terminates

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.left = int(self.np_random.integers(1, 4))
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.left -= 1
        over = self.left == 0
        flags = over and self.terminates, over and not self.terminates
        return np.zeros(1, np.float32), 1.0, *flags, {}


class Broken(Ends):
    def __init__(self, how="raise"):
        super().__init__()
        self.how, self.steps = how, 0

    def step(self, action):
        self.steps += 1
        if self.steps > 30 and self.how == "raise":
            raise RuntimeError("the solver broke")
        if self.steps > 30:
            os.kill(os.getpid(), signal.SIGKILL)
        return super().step(action)


def gated_reward(env):
    """While the file $GATE exists, a run stalls in its 60th episode or so, and says who it is."""
    env.steps_made = getattr(env, "steps_made", 0) + 1
    gate = Path(os.environ.get("GATE", "no gate"))
    while env.steps_made == 605 and not env.test and gate.exists():
        (gate.parent / f"stalled-{os.getpid()}").touch()
        time.sleep(0.05)
    return env.get_default_reward()


class Gated(PiecewiseLinearBenchmark):
    """Piecewise Linear on four instances, which a test can catch in mid-run."""

    def get_benchmark(self, **settings):
        few = [(1, 0.5, True), (4, 0.2, False), (6, 0.9, True), (8, 0.4, False)]
        unseen = [(2, 0.6, True), (5, 0.1, False)]
        hooks = {"reward_function": gated_reward, "instance_set": few, "test_set": unseen}
        env = super().get_benchmark(dimension=2, **hooks, **settings)
        env.lockstep = True
        return env


class Global(Ends):
    """Draws from every generator but Gymnasium's, and pays for naming what it shows."""

    lockstep = True
    observation_space = spaces.Box(-np.inf, np.inf, (4,), np.float64)

    def __init__(self):
        super().__init__()
        self.own = np.random.default_rng(0)

    def draw(self):
        torch = sys.modules["torch"].rand(1).item()
        self.seen = np.array([random.random(), np.random.normal(), torch, self.own.random()])
        return self.seen

    def reset(self, seed=None, options=None):
        self.left = 5
        return self.draw(), {}

    def step(self, action):
        self.left, reward = self.left - 1, float(action == (self.seen[0] > 0.5))
        return self.draw(), reward, self.left == 0, False, {"left": self.left, "note": "text"}


class Faulty(Ends):
    def __init__(self, reward=1.0, seen=(0.0,), terminal=False):
        super().__init__()
        self.reward, self.seen, self.terminal = reward, seen, terminal

    def step(self, action):
        _, _, *flags, info = super().step(action)
        return self.seen if flags[0] or not self.terminal else [0.0], self.reward, *flags, info


class Dial(gymnasium.Env):
    """One step, with two continuous parameters. The best gain is 0.3 or 0.7, by the cue."""

    observation_space = spaces.Discrete(2)
    action_space = spaces.Dict(
        gain=spaces.Box(0, 1, (1,)),
        offset=spaces.Box(-np.inf, np.inf, ()),
        on=spaces.MultiBinary(1),
    )

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = int(self.np_random.integers(2))
        return self.cue, {}

    def step(self, action):
        assert self.action_space.contains(action) and action["on"].dtype == np.int8, action
        miss = abs(float(action["gain"][0]) - 0.3 - 0.4 * self.cue)
        return self.cue, -miss, True, False, {"miss": miss}


class Flaky(Bandit):
    """While the file $CHAOS exists, each training run may meet an accident of some kind."""

    def __init__(self):
        self.steps = 0

    def step(self, action):
        self.steps, chaos = self.steps + 1, Path(os.environ.get("CHAOS", "no chaos"))
        if self.steps == 25 and chaos.exists():
            kind, *rest = chaos.read_text().split() or ["none"]
            chaos.write_text(" ".join(rest))
            if kind == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if kind == "hang":
                time.sleep(600)
            if kind != "none":
                raise (
                    OSError(errno.ESTALE, "Stale file handle")
                    if kind == "stale"
                    else KeyError(kind)
                )
        return super().step(action)


class Fragile(Ends):
    def step(self, action):
        raise RuntimeError("the solver gave up")
