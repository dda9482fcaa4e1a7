"""Small declared benchmarks whose best policies are known."""

import random

import numpy as np
from ConfigSpace import ConfigurationSpace, Float, Integer

from dacbench_candid import Formula, benchmark


@benchmark({"x": (0.0, 1.0)}, train=range(8), test=range(8, 16), observations=["aim", "noise"])
def Follow(instance, rng, steps=8, bad_step=-1):
    """Feedback is everything: x should be the aim, which is drawn anew at each step."""
    reward = 0.0
    for step in range(steps):
        aim = np.nan if step == bad_step else rng.random()
        chosen = yield [aim, rng.random()], reward
        reward = -abs(chosen["x"] - aim)
    return [0, 0], reward, {"last_miss": -reward}


@Follow.rule(gain=(0.0, 2.0))
def halfway(seen, gain=0.4):
    return {"x": gain * seen["aim"]}


@benchmark({"x": (0.0, 1.0)}, train=[0])
def Ramp(instance, rng):
    """Time is everything."""
    reward = 0.0
    for step in range(8):
        chosen = yield [0.0], reward
        reward = -abs(chosen["x"] - step / 7)
    return [0], reward


@benchmark({"x": (0.0, 1.0)}, train=[0])
def Dice(instance, rng):
    """Draws from Python's global generator, but only once a large x has come."""
    reward = 0.0
    for _ in range(6):
        chosen = yield [0.0], reward
        reward = random.random() if chosen["x"] > 0.5 else 0.0
    return [0], reward


MIXED = ConfigurationSpace(
    {"move": ["swap", "in*/sert", "flip"], "width": [1, 2, 8], "Z": (-1.0, 3.0)}
)
MIXED.add(Float("rate", (1e-4, 1.0), log=True), Integer("size", (3, 40), log=True))


@benchmark(MIXED, train=[0], observations=["a", 'b"\\??/\né', "c"])
def Mixed(instance, rng):
    for _ in range(6):
        chosen = yield rng.normal(size=3) * [1, 50, 0.01], 0.0
    return [0, 0, 0], chosen["Z"]


SHARE = Formula(["size", "noise"], within=(-2, 2))


@benchmark({"share": SHARE}, train=range(3, 30), test=[200], cost="miss")
def Match(count, rng):
    """Each element's best share is 0.5 less its size."""
    chosen = yield [0.0], 0.0
    size, noise = rng.uniform(-1, 1, (2, count))
    misses = chosen["share"](size=size, noise=noise) - (0.5 - size)
    return [0.0], 0.0, {"miss": 0.05 + np.mean(misses**2)}


@benchmark({"haste": (0.0, 1.0)}, train=range(12), test=range(12, 24), cost="effort")
def Hurdles(instance, rng):
    """Haste saves effort, but too much of it leaves the harder instances unsolved."""
    chosen = yield [instance % 4], 0.0
    solved = chosen["haste"] < 0.95 - 0.1 * (instance % 4)
    return [0.0], 0.0, {"effort": 5 - 4 * chosen["haste"] + rng.random(), "solved": solved}


@benchmark({"x": (0.0, 1.0)}, train=range(8), test=range(8, 16), observations=["aim", "noise"])
def Smooth(instance, rng, steps=6):
    """Like Follow, but no two policies tie, so that rounding decides nothing."""
    reward = 0.0
    for step in range(steps):
        aim = 0.7 * rng.random() + 0.05 * step
        chosen = yield [aim, rng.random()], reward
        reward = -((chosen["x"] - aim) ** 2)
    return [0, 0], reward, {"last_miss": -reward}


Smooth.rule(gain=(0.0, 2.0))(halfway)


@benchmark({"share": SHARE, "tilt": (1e-2, 1.0), "way": ["a", "b", "c"]}, train=[5, 9])
def Both(count, rng):
    """A formula beside plain parameters. It sees a flag, and one thing that only a tilt moves."""
    seen, reward = [0.0, 0.0], 0.0
    for step in range(3):
        chosen = yield seen, reward
        size, noise = rng.uniform(-1, 1, (2, count))
        misses = chosen["share"](size=size, noise=noise) - size
        reward = -np.mean(misses**2) - (chosen["tilt"] - 0.1 * step) ** 2 - (chosen["way"] != "b")
        seen = [step == 1, max(0, chosen["tilt"] - 0.6)]
    return seen, reward
