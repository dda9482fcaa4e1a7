"""The final race between a policy and the constant that it started from."""

import numpy as np
import pytest

from baselines import train
from baselines.methods.evolution import Linear
from dacbench_candid import benchmark


@benchmark({"x": (0.0, 1.0)}, train=[0], observations=["sign"])
def Sides(instance, rng):
    """The best constant is 0.5, and the best policy follows the sign."""
    reward = 0.0
    for sign in (1.0, -1.0) * 2:
        chosen = yield [sign], reward
        reward = -((chosen["x"] - 0.5 - 0.3 * sign) ** 2)
    return [0.0], reward


@pytest.mark.parametrize(("slope", "kept_slope"), [(0.3, 0.3), (-0.3, 0.0)])
def test_the_better_of_the_two_stays(slope, kept_slope):
    class Guess(Linear):
        def improve(self, episodes, start, seen, until):
            yield start
            return start.with_weights(start.weights + np.array([[0, 0, slope]]))

    (run,) = train(Guess, Sides, episodes=100)
    assert run.policy.weights[0, 2] == kept_slope
