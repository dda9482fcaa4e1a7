"""Running the controlled optimiser on a user's own function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dacbench_candid.base.actions import read_action
from dacbench_candid.moead import layout
from dacbench_candid.moead.dynamics import MOEADDynamics
from dacbench_candid.moead.parameters import Parameters, reference


class Front(NamedTuple):
    """The last population's distinct, non-dominated members."""

    variables: np.ndarray
    objectives: np.ndarray
    evaluations: int


def minimise(
    function: Callable[[np.ndarray], Sequence[float]],
    bounds: Sequence[tuple[float, float]],
    controller: Any = "classical",
    *,
    generations: int = 300,
    seed: int = 0,
    **options: Any,
) -> Front:
    """Minimise three objectives, which should have ranges of about the same size.

    Args:
        function: From the variables to the three objectives.
        bounds: The (lowest, highest) of each variable; there are at least three.
        controller: A policy that was trained with `state="blind"`; a callable from that state to
            an action; `Parameters` to hold; or the name of a reference policy.
        generations: The budget is 210 evaluations for each, and 210 at the start.
        options: The benchmark's `actions` and `hold`. A policy of ours knows its own.
    """
    limits = np.array(bounds, float)
    if limits.shape[1:] != (2,) or not (np.isfinite(limits).all() and np.less(*limits.T).all()):
        raise ValueError("bounds must hold a finite (lowest, highest) for each variable")
    options = {**_trained_with(controller), **options}
    dynamics = MOEADDynamics(len(limits), state="blind", cutoff=generations, **options)
    controller = getattr(controller, "act", controller)
    if isinstance(controller, str):
        controller = reference(controller, dynamics.actions)

    def scaled(unit: np.ndarray) -> np.ndarray:
        return np.minimum(limits[:, 0] + unit * (limits[:, 1] - limits[:, 0]), limits[:, 1])

    def problem(unit: np.ndarray) -> tuple[float, float, float]:
        values = np.array(function(scaled(unit)), float)
        if values.shape != (3,) or not np.isfinite(values).all():
            raise ValueError(
                f"the function gave {values} at {scaled(unit)}; it must give three finite numbers"
            )
        return tuple(values.tolist())

    row = dynamics.new_row(problem, np.random.default_rng(seed))
    optimiser = dynamics.optimiser(row, problem)
    while not optimiser.finished:
        action = controller(dynamics.observe(row)) if callable(controller) else controller
        own = isinstance(action, Parameters)
        dynamics.step(optimiser, action.checked() if own else read_action(action, dynamics.grid))
    members, values = optimiser.non_dominated()
    return Front(scaled(members), values, int(layout.runs_of(row)["evaluations"]))


def _trained_with(controller: Any) -> dict[str, Any]:
    benchmark = (getattr(controller, "origin", {}).get("settings") or {}).get("benchmark")
    if not benchmark:
        return {}
    options = benchmark.get("options", {})
    if benchmark["name"] != "moead" or str(options.get("state")).casefold() != "blind":
        raise ValueError(
            "this policy needs a state that your function cannot give; train one with "
            "`--benchmark moead --option state=blind`"
        )
    return {key: options[key] for key in ("actions", "hold") if key in options}
