"""The meaning of a config of Theory, for the real env, its simulation and its oracle alike.

The equations are those of Biedenkapp, Dang, Krejca, Hutter and Doerr (GECCO 2022).
"""

from __future__ import annotations

from typing import Any

import numpy as np
from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace
from dacbench.abstract_benchmark import objdict
from dacbench.benchmarks.theory_benchmark import THEORY_DEFAULTS
from scipy.special import gammaln

from dacbench_candid.base import checks
from dacbench_candid.base.climbing import Observe, is_scale_free

MAX_SIZE = 100_000
TEST_CUTOFF = 8.0
"""A test episode is cut off at this times n² evaluations, unless a `cutoff` is asked for."""

REWARDS = {
    "imp_minus_evals": (1, 1.0),
    "minus_evals": (0, 1.0),
    "imp": (1, 0.5),
    "imp_div_evals": (1, 0.5),
}
"""The rewards that need no cut-off: the weight of a step's gain, and the price of a step."""

_RELATIVE = "f(x)/n"
_ENTRIES: dict[str, Observe] = {
    "n": lambda size, _: size,
    "f(x)": lambda _, fitness: fitness,
    "optimal_r": lambda size, fitness: size // (fitness + 1),
    _RELATIVE: lambda size, fitness: fitness / size,
}


def improvement_chance(size: Any, fitness: Any, radius: Any) -> np.ndarray:
    """Return q(r, i): the chance that r flips hit the first zero, and none of the i ones before."""
    zeros = size - fitness
    # The log-gamma is infinite, and so the chance 0, where there are too few bits left to flip.
    ways = gammaln(np.maximum(zeros, 1)) - gammaln(zeros - radius + 1)
    return radius / size * np.exp(ways - gammaln(size) + gammaln(size - radius + 1))


def radii(config: Any) -> list[int]:
    """Return the portfolio: the numbers of bits that the actions flip."""
    given = config["action_choices"]
    listed = list(given) if np.ndim(given) == 1 else []
    if not listed or len(set(listed)) < len(listed):
        raise ValueError(f"action_choices is {given!r}; it must list distinct radii, as [1, 2, 4]")
    return [checks.whole_number("a radius of action_choices", each, 1) for each in listed]


def check_size(size: Any, config: Any) -> int:
    size = checks.whole_number("size", size, 2, MAX_SIZE)
    if config["discrete_action"] and size < max(radii(config)):
        raise ValueError(
            f"size is {size}, too small to flip {max(radii(config))} bits; give smaller radii, "
            "as in the option action_choices=[1,2,4]"
        )
    return size


def random_starts(sizes: Any, config: Any) -> dict[int, Any]:
    """Return an instance set with the paper's random start, for one size or for several."""
    checked = [check_size(size, config) for size in np.ravel(sizes).tolist()]
    return {place: objdict(size=size, initObj="random") for place, size in enumerate(checked)}


def radius_space(config: Any) -> ConfigurationSpace:
    """Return the parameter under its name and with its values; DACBench's is a nameless index."""
    choices = radii(config)
    (index,) = config["config_space"].values()
    default = choices[int(index.default_value)] if index.name == "" else index.default_value
    space = ConfigurationSpace()
    space.add(CategoricalHyperparameter("radius", choices, default_value=default))
    return space


def observation_names(config: Any) -> list[str]:
    if not is_scale_free(config):
        return [name.strip() for name in config["observation_description"].split(",")]
    if config["observation_description"] != THEORY_DEFAULTS["observation_description"]:
        raise ValueError("give state=scale-free or observation_description, not both")
    return [_RELATIVE]


def observer(config: Any) -> Observe | None:
    """Return None if the observation tells of earlier steps."""
    names = observation_names(config)
    if not _ENTRIES.keys() >= set(names):
        return None
    entries = [_ENTRIES[name] for name in names]
    return lambda size, fitness: np.array([entry(size, fitness) for entry in entries], float).T


def asked_cutoff(config: Any) -> float | None:
    """Return the config's `cutoff`, unless it was left at DACBench's default."""
    # By identity, since a user may ask for the same number.
    return None if config["cutoff"] is THEORY_DEFAULTS["cutoff"] else config["cutoff"]
