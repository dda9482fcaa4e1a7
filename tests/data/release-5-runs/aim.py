from baselines.learners import SAQL
from dacbench_candid import benchmark

BONUS = 0.0


@benchmark({"x": (0.0, 1.0)}, train=[0.2, 0.4, 0.6], test=[0.3, 0.5], observations=["target"])
def Aim(instance, rng):
    reward = 0.0
    for _ in range(3):
        target = instance + 0.2 * rng.random()
        chosen = yield [target], reward
        reward = BONUS - (chosen["x"] - target) ** 2
    return [0.0], reward


class Mine(SAQL):
    strength: float = 0.5
