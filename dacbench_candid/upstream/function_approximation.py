"""The repairs and the oracle of DACBench's FunctionApproximation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from dacbench.envs.env_utils.toy_functions import SigmiodFunction
from gymnasium import spaces

from dacbench_candid.base.oracle import BEST_STATIC, Exact, Oracle, Stepwise


def repair(core: Any, instances: Sequence[Any]) -> None:
    """Name the observations rightly: a function's a comes first, and that is a sigmoid's slope."""
    names = list(core.benchmark_info.get("state_description", ()))
    for m in range(len(instances[0].functions)):
        places = slice(1 + 2 * m, 3 + 2 * m)
        suffix = f" (dimension {m + 1})"
        if names[places] == ["Shift" + suffix, "Slope" + suffix]:
            are_sigmoids = all(type(each.functions[m]) is SigmiodFunction for each in instances)
            others = ("Function Parameter 1", "Function Parameter 2")
            names[places] = [n + suffix for n in (("Slope", "Shift") if are_sigmoids else others)]
    core.benchmark_info = {**core.benchmark_info, "state_description": names}


def _dimensions(space: Any) -> list[int | tuple[float, float]]:
    """Return each dimension's count of choices, or its bounds."""
    if isinstance(space, spaces.Dict):
        return [dimension for part in space.values() for dimension in _dimensions(part)]
    if isinstance(space, spaces.Box):
        return list(zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True))
    return np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()


def _description(instance: Any) -> tuple[float, ...]:
    """Return the part of the observation that describes the instance."""
    parts = (f.instance_description[instance.omit_instance_type :] for f in instance.functions)
    return tuple(float(number) for part in parts for number in part)


class FunctionApproximationOracle(Oracle):
    """The reward is a mean over the dimensions, and no action changes a later one.

    So each step and each dimension is solved alone. The step t is scored against f(t + 1).
    """

    def __init__(self, core: Any) -> None:
        self._core = core
        self.horizon = self._steps = int(core.n_steps)
        self._dimensions = _dimensions(core.action_space)

    def _solve(self, name: str, instances: Sequence[Any], m: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the actions [instance, step] of the dimension m, and their similarities."""
        times = range(1, self._steps + 1)
        with np.errstate(all="ignore"):
            targets = np.array([[np.squeeze(i.functions[m](t)) for t in times] for i in instances])
        weights = np.array([[each.dimension_importances[m]] for each in instances], float)
        grids = {each.discrete[m] for each in instances}
        if len(grids) > 1 or (weights < 0).any() or np.isnan(targets).any():
            raise ValueError("the oracle needs one grid, real targets, and no negative importance")
        (grid,) = grids
        dimension = self._dimensions[m]
        if isinstance(dimension, int):
            choices = np.arange(min(dimension, grid or dimension))
        elif grid:
            raise ValueError("the oracle cannot take a continuous action as an index")
        else:
            # Between two targets the similarities are convex, so the best value is one of them.
            choices = np.unique(targets.clip(*dimension))
        values = np.linspace(0, 1, grid)[choices] if grid else choices

        def similarity(value: Any) -> np.ndarray:
            return np.exp(-weights * np.abs(targets - value))

        if name == BEST_STATIC:
            best = np.full(targets.shape, np.argmax([similarity(v).sum() for v in values]))
        else:
            best = np.searchsorted((values[1:] + values[:-1]) / 2, targets)
        return choices[best], similarity(values[best])

    def outcome(self, name: str, instances: Sequence[Any]) -> Exact:
        solved = [self._solve(name, instances, m) for m in range(len(self._dimensions))]
        similarity = np.mean([similarities for _, similarities in solved], axis=0)
        low, high = self._core.reward_range
        return Exact((low + (high - low) * similarity).sum(1))

    def policy(self, name: str, instances: Sequence[Any]) -> Stepwise:
        if name == BEST_STATIC:
            return super().policy(name, instances)
        known = [*instances, *(self._core.test_set or {}).values()]
        count = len(self._dimensions)
        actions = np.stack([self._solve(name, known, m)[0] for m in range(count)], axis=-1)
        places = {_description(instance): place for place, instance in enumerate(known)}

        def act(observations: np.ndarray, _: np.ndarray) -> np.ndarray:
            seen = list(map(tuple, observations[:, 1:-count].tolist()))
            if not places.keys() >= set(seen):
                raise ValueError("the optimal policy knows only its benchmark's instances")
            steps = self._steps - observations[:, 0].astype(int)
            return actions[[places[each] for each in seen], steps]

        return act


def oracle(env: Any) -> Oracle | None:
    return FunctionApproximationOracle(env) if np.isfinite(env.n_steps) else None
