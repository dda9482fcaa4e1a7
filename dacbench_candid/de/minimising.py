"""`minimise`: the benchmark's differential evolution, under a trained controller."""

from __future__ import annotations

import contextlib
import inspect
import json
from collections.abc import Callable
from functools import cache
from importlib import resources
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from dacbench_candid.de import parameters

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

MOST_DIMENSIONS = 1000
CONTROLLER_FILE = "controller.json"


class Controller(Protocol):
    """Any policy that was trained on the benchmark `de` is one."""

    def act(self, observation: Any, step: int) -> Any: ...


class _LinearController:
    """Plays as the policy from which its file was written, and needs none of `baselines`."""

    def __init__(self, content: dict[str, Any]) -> None:
        self._weights = np.array(content["weights"])
        self._centre = np.array(content["centre"])
        self._gain = np.array(content["gain"])
        self._low, self._high = np.array(list(parameters.RANGES.values())).T
        self._is_log = np.isin(list(parameters.RANGES), parameters.ON_A_LOG_SCALE)

    def act(self, observation: np.ndarray, step: int) -> np.ndarray:
        inputs = ((np.append(step, observation) - self._centre) * self._gain).clip(-3, 3)
        shares = (self._weights[:, 0] + self._weights[:, 1:] @ inputs).clip(0, 1)
        values = self._low + shares * (self._high - self._low)
        low = self._low[self._is_log]
        high = self._high[self._is_log]
        values[self._is_log] = low * (high / low) ** shares[self._is_log]
        return values


@cache
def shipped_controller() -> Controller:
    return _LinearController(
        json.loads((resources.files(__package__) / CONTROLLER_FILE).read_bytes())
    )


def minimise(
    function: Callable[..., Any],
    bounds: Any,
    evaluations: float | None = None,
    seed: int | np.random.Generator | None = None,
    *,
    args: Any = (),
    vectorized: bool = False,
    callback: Callable[..., Any] | None = None,
    controller: Controller | None = None,
) -> OptimizeResult:
    """Minimise `function(x, *args)` in a box. The result has `x`, `fun`, `nfev` and `nit`.

    Args:
        bounds: A (low, high) for each coordinate, or a `scipy.optimize.Bounds`.
        evaluations: The budget; by default 2,000 for each coordinate.
        vectorized: As in SciPy, `function` then gets [coordinate, point] and gives a value a point.
        callback: Gets the result so far after each generation. SciPy's `callback(xk, convergence)`
            gets the best point and the share of the budget that is spent. Either stops the run
            by returning True, or by raising `StopIteration`.
        controller: By default the shipped one.
    """
    from scipy.optimize import OptimizeResult

    from dacbench_candid.de import optimiser

    low, high = _read_bounds(bounds)
    budget = parameters.EVALUATIONS_A_DIMENSION * len(low) if evaluations is None else evaluations
    if not (isinstance(budget, Real) and budget >= 1 and float(budget).is_integer()):
        raise ValueError(f"evaluations is {budget!r}; it must be a whole number above 0")
    budget = int(budget)
    if not isinstance(args, tuple | list):
        args = () if args is None else (args,)
    watch = callback and _taking_the_result(callback, budget)
    controller = controller or shipped_controller()
    own_seed = int(np.random.default_rng(seed).integers(2**63))
    batch = optimiser.new_states(len(low), budget, [own_seed])
    state = optimiser.State(*(part[0] for part in batch))
    ranges = np.array(list(parameters.RANGES.values())).T
    result = OptimizeResult(x=None, fun=np.inf, nfev=0, nit=0, success=True)
    result.message = "The budget is spent."
    while result.nfev < budget:
        shares = state.trials[: optimiser.ask(state)]
        points = np.minimum(low + shares * (high - low), high)
        values = _values(function, points, args, vectorized)
        state.trial_values[: len(values)] = values
        result.nfev += len(values)
        result.nit += 1
        if result.x is None or values.min() < result.fun:
            result.update(x=points[values.argmin()], fun=float(values.min()))
        if optimiser.tell(state):
            step = parameters.STEPS * result.nfev // budget
            action = np.array(controller.act(state.observations.copy(), step), float)
            optimiser.control(state, action.clip(*ranges))
        if watch and _stops(watch, OptimizeResult(result, x=result.x.copy())):
            result.update(success=False, message="The callback has stopped the run.")
            break
    if result.fun == np.inf:
        result.update(success=False, message="Every value was NaN or infinite.")
    return result


def _read_bounds(bounds: Any) -> np.ndarray:
    try:
        pairs = np.c_[bounds.lb, bounds.ub] if hasattr(bounds, "lb") else np.array(bounds, float)
    except (TypeError, ValueError):
        pairs = np.zeros(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not 1 <= len(pairs) <= MOST_DIMENSIONS:
        raise ValueError(
            f"bounds must have a (low, high) for each of 1 to {MOST_DIMENSIONS:,} coordinates"
        )
    for place, (low, high) in enumerate(pairs.tolist()):
        if not 0 <= high - low < np.inf:
            raise ValueError(
                f"the bounds of coordinate {place} are ({low}, {high}); "
                "they must be finite, with the lower one first"
            )
    return pairs.T.astype(float)


def _values(
    function: Callable[..., Any], points: np.ndarray, args: tuple[Any, ...], vectorized: bool
) -> np.ndarray:
    lent = points.copy()
    if vectorized:
        given = function(lent.T, *args)
    else:
        given = [_own(function(point, *args)) for point in lent]
    values = np.asarray(given)
    if values.size != len(points) or values.dtype.kind not in "biuf":
        raise ValueError(
            f"function gave {values.size} {values.dtype} values for {len(points)} points; "
            "it must give one real number for each"
        )
    return np.where(np.isnan(values), np.inf, values).astype(float).ravel()


def _own(value: Any) -> Any:
    """A function may hand out the same array each time."""
    return value if isinstance(value, float) else np.array(value).squeeze()


def _taking_the_result(callback: Callable[..., Any], budget: int) -> Callable[..., Any]:
    names: list[str] = []
    with contextlib.suppress(ValueError):  # A built-in has no signature.
        names = list(inspect.signature(callback).parameters)
        if _needs_two(callback) or "convergence" in names:
            return lambda result: callback(result.x, result.nfev / budget)
    if names[:1] == ["xk"]:
        return lambda result: callback(result.x)
    if names == ["intermediate_result"]:
        return lambda result: callback(intermediate_result=result)
    return callback


def _needs_two(callback: Callable[..., Any]) -> bool:
    parameters = inspect.signature(callback).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) == 2


def _stops(callback: Callable[[OptimizeResult], Any], result: OptimizeResult) -> bool:
    try:
        return bool(callback(result))
    except StopIteration:
        return True
