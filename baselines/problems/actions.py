"""An env's parameters by name, and the choices that `bins` makes of its ranges."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from baselines.problems.conventions import translates_actions
from baselines.problems.parameters import Parameter, choice, formulas_of
from baselines.problems.spaces import Description, describe
from baselines.settings.bins import ALL
from baselines.settings.errors import unknown
from baselines.spaces.configurations import choices_of
from dacbench_candid.algorithm.formula import formula_of

Bins = Mapping[str, Mapping[str, Any]]

# A bare Discrete space with more choices than this is taken to have an order.
_MOST_UNORDERED = 12


@dataclass(frozen=True)
class Actions:
    description: Description
    parameters: tuple[Parameter, ...]

    @cached_property
    def dimensions(self) -> list[Parameter]:
        return [dimension for parameter in self.parameters for dimension in parameter.dimensions]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    @cached_property
    def formulas(self) -> dict[str, list[Parameter]]:
        return formulas_of(self.parameters)

    @cached_property
    def ranges(self) -> list[Parameter]:
        """The parameters whose entries are values of a Box, and not indices."""
        pairs = zip(self.dimensions, _in_a_box(self.description), strict=True)
        return [dimension for dimension, is_in_a_box in pairs if is_in_a_box]

    @property
    def counts(self) -> tuple[int, ...]:
        """The choices in each dimension. Raises ValueError if one is continuous."""
        if self.ranges:
            name = self.ranges[0].name
            raise ValueError(
                f"the parameter {name} is continuous, and these learners choose among values. Give "
                "--bins (in Python, bins=): 5 for five values, 5x3 for three levels from coarse to "
                f"fine, or {name}=0.1,0.5 for values of your own"
            )
        return tuple(dimension.count for dimension in self.dimensions)

    @property
    def unbounded(self) -> list[Parameter]:
        return [parameter for parameter in self.ranges if not parameter.high - parameter.low < 1e30]

    def check_bounded(self) -> None:
        if self.unbounded:
            parameter = self.unbounded[0]
            raise ValueError(
                f"the parameter {parameter.name} is unbounded; give its Box finite bounds, "
                f"or use --bins {parameter.name}=5@0:1"
            )

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """A uniformly random action."""
        if not self.ranges:
            return rng.integers(self.counts)
        return np.array([each.random_entries(rng.random(1))[0] for each in self.dimensions])


def _in_a_box(space: Description) -> list[bool]:
    if "parts" in space:
        return [entry for part in space["parts"] for entry in _in_a_box(part)]
    if space["kind"] == "box":
        return [True] * math.prod(space["shape"])
    return [count is None for count in space["n"]]


def _size(space: Any) -> int:
    if parts := getattr(space, "spaces", None):
        return sum(
            _size(part) for part in (parts.values() if isinstance(parts, Mapping) else parts)
        )
    return math.prod(space.shape)


def keyed_names(space: Any, stem: str = "", unnamed: str = "dim") -> list[str]:
    if isinstance(space, spaces.Dict):
        return [n for key, part in space.items() for n in keyed_names(part, f"{stem}.{key}")]
    stem = stem.removeprefix(".")
    size = _size(space)
    return [stem] if stem and size == 1 else [f"{stem or unnamed}_{m}" for m in range(size)]


def _declared_space(env: Any) -> Any:
    config = getattr(env.unwrapped, "config", None)
    return config.get("config_space", {}) if isinstance(config, Mapping) else {}


def action_space_of(env: Any) -> Any:
    """Return the env's action space, with every value of its integers.

    In a mixed space, DACBench's base class gives an integer one choice too few. DACBench's own envs
    are written for that, but a user's env means the range that it declares.
    """
    space = env.action_space
    is_dacbenchs = any(
        cls.__module__.startswith("dacbench.envs.") for cls in type(env.unwrapped).__mro__
    )
    if not isinstance(space, spaces.Dict) or is_dacbenchs or translates_actions(env):
        return space
    parts = dict(space.items())
    for name, own in _declared_space(env).items():
        part = parts.get(name)
        if isinstance(part, spaces.Discrete) and hasattr(own, "lower"):
            is_short = part.n == own.upper - own.lower
            parts[name] = spaces.Discrete(part.n + is_short, start=part.start)
    return spaces.Dict(list(parts.items()))


def read_actions(env: Any, bins: Bins) -> Actions:
    """Read the env's parameters. A range stays continuous unless `bins` has a rule for it."""
    space = action_space_of(env)
    describe(space)
    declared = _declared_space(env)
    _check_rules(declared)
    names = keyed_names(space)
    if len(declared) == len(names) and not isinstance(space, spaces.Dict):
        names = [given or name for given, name in zip(declared, names, strict=True)]
    if translates_actions(env):
        declared = {}  # Its defaults, scales and choices are those of the inner env.
    for name in bins:
        if name not in {ALL, *names}:
            raise ValueError("bins: " + unknown("parameter", name, names))
    parameters: list[Parameter] = []

    def convert(part: Any, own: Iterator[str]) -> Description:
        description = describe(part)
        if "parts" in description:
            return {**description, "parts": [convert(part[k], own) for k in description["keys"]]}
        read = _read_box if description["kind"] == "box" else _read_discrete
        description, found = read(part, description, own, declared, bins)
        parameters.extend(found)
        return description

    description = convert(space, iter(names))
    for parameter in parameters:
        if parameter.name in bins and parameter.bins is None and not parameter.formula:
            raise ValueError(f"bins names {parameter.name}, which is discrete already")
    return Actions({**description, "parameters": list(map(asdict, parameters))}, tuple(parameters))


def with_integer_ranges(actions: Actions, bins: Bins) -> dict[str, Any]:
    """The rule for all parameters, spelled out for each integer range that it would shorten.

    Stored runs have the rule alone, and so keep every value of theirs.
    """
    rule = bins.get(ALL, {})
    size = math.prod(rule.get("levels", [math.inf]))
    alone = _has_a_space_of_its_own(actions.description)
    integers = (
        p
        for p, is_alone in zip(actions.parameters, alone, strict=True)
        if is_alone and p.kind == "integer"
    )
    longer = (parameter for parameter in integers if parameter.count > size)
    plain = {"levels": rule.get("levels")}  # Bounds of the rule's own are for real parameters.
    return {**{parameter.name: plain for parameter in longer}, **bins}


def _has_a_space_of_its_own(space: Description) -> list[bool]:
    """Tell for each parameter whether it is a Discrete space."""
    if "parts" in space:
        return [entry for part in space["parts"] for entry in _has_a_space_of_its_own(part)]
    return [True] if space["kind"] == "discrete" else [False] * math.prod(space["shape"])


def _read_box(
    box: Any, description: Description, names: Iterator[str], declared: Any, bins: Bins
) -> tuple[Description, list[Parameter]]:
    parameters = []
    for low, high in zip(box.low.ravel(), box.high.ravel(), strict=True):
        name = next(names)
        own = declared.get(name)
        kind: Any = "real" if box.dtype.kind == "f" else "integer"
        parameter = Parameter(name, kind, float(low), float(high), bool(getattr(own, "log", False)))
        if hasattr(own, "lower"):
            parameter = replace(parameter, default=parameter.entry_of(float(own.default_value)))
        if formula := formula_of(own):
            parameter = replace(parameter, formula=formula, place=own.meta["place"])
        elif rule := bins.get(name, bins.get(ALL)):
            parameter = replace(parameter, bins=_bounded(parameter, rule, box.dtype))
        parameters.append(parameter)
    is_binned = any(parameter.bins for parameter in parameters)
    return _binned(description, parameters) if is_binned else description, parameters


def _read_discrete(
    space: Any, description: Description, names: Iterator[str], declared: Any, bins: Bins
) -> tuple[Description, list[Parameter]]:
    is_single = description["kind"] == "discrete"
    parameters = []
    for count, start in zip(description["n"], description["start"], strict=True):
        name = next(names)
        parameters.append(_discrete_parameter(name, count, start, declared.get(name), is_single))
    first = parameters[0]
    if not (is_single and first.kind == "integer" and first.name in bins):
        return description, parameters
    binned = replace(first, bins=_bounded(first, bins[first.name], np.dtype(int)))
    form = {"shape": [], "dtype": "int64", "offset": first.offset - description["start"][0]}
    return _binned(form, [binned]), [binned]


def _discrete_parameter(name: str, count: int, start: int, own: Any, is_single: bool) -> Parameter:
    choices = [own.value] if hasattr(own, "value") else choices_of(own)
    if len(choices) == count:
        parameter = choice(name, list(choices), ordered=hasattr(own, "sequence"))
        return replace(parameter, default=list(choices).index(own.default_value))
    if hasattr(own, "lower"):
        low = int(own.lower)
        parameter = Parameter(name, "integer", low, low + count - 1, bool(own.log), offset=low)
        return replace(parameter, default=parameter.entry_of(int(own.default_value)))
    if is_single and 2 < count <= _MOST_UNORDERED:
        return Parameter(name, "unordered", 0, count - 1, labels=tuple(range(start, start + count)))
    return Parameter(name, "integer", start, start + count - 1, offset=start)


def _binned(form: Description, parameters: list[Parameter]) -> Description:
    """A parameter without a rule stays continuous, and has no count."""
    counts = [each.count if p.bins else None for p in parameters for each in p.dimensions]
    return {**form, "kind": "bins", "n": counts, "rules": [each.bins for each in parameters]}


def _bounded(parameter: Parameter, rule: Mapping[str, Any], dtype: np.dtype) -> dict[str, Any]:
    """The rule with the parameter's own bounds and scale, unless it brings others."""
    name = parameter.name
    low = parameter.low
    high = parameter.high
    if "values" not in rule:
        rule = {"low": float(low), "high": float(high), "log": parameter.log, **rule}
    ends = np.array(rule.get("values") or [rule["low"], rule["high"]])
    if not np.isfinite(ends).all():
        raise ValueError(f"the parameter {name} is unbounded; give bounds, as --bins {name}=5@0:1")
    if rule.get("log") and rule["low"] <= 0:
        raise ValueError(f"a log scale for {name} needs bounds above 0, as {name}=5@0.01:1:log")
    # In the Box's own precision, in which 0.1 is not quite 0.1.
    cast = ends.astype(dtype) if dtype.kind == "f" else ends
    if float(cast.min()) < low or float(cast.max()) > high:
        raise ValueError(
            f"bins takes {name} from {ends.min():g} to {ends.max():g}, but the env allows only "
            f"{low:g} to {high:g}"
        )
    return dict(rule)


def _check_rules(space: Any) -> None:
    for clause in getattr(space, "forbidden_clauses", ()):
        raise ValueError(
            f"the config_space has the rule {clause}, and the learners would break it: they "
            "choose every dimension freely. Merge those parameters into one categorical"
        )
    for condition in getattr(space, "conditions", ())[:1]:
        warnings.warn(
            f"the config_space has the condition {condition}, but the env gets a value for "
            "every parameter at every step, and must itself ignore those that are inactive",
            stacklevel=2,
        )


def check_action(space: Any, action: Any, name: str = "the action") -> None:
    """Refuse what lies outside a space. Envs often score it, or round it, without a word."""
    if isinstance(space, spaces.Dict) and isinstance(action, Mapping):
        for key in action.keys() & space.keys():
            check_action(space[key], action[key], key)
    elif isinstance(space, spaces.Tuple):
        for part, own in zip(space, action, strict=True):
            check_action(part, own, name)
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete):
        if isinstance(space, spaces.Box):
            margin = 1e-6 * np.maximum(np.abs(space.low), np.abs(space.high))
            low = space.low - margin
            high = space.high + margin
        else:
            low = space.start
            high = low + getattr(space, "nvec", getattr(space, "n", 0)) - 1
        try:
            entries = np.asarray(action, float)
            is_whole = np.dtype(space.dtype).kind == "f" or (entries == np.rint(entries)).all()
            is_inside = is_whole and ((low <= entries) & (entries <= high)).all()
        except (TypeError, ValueError):
            is_inside = False
        if not is_inside:
            raise ValueError(f"{name} is {action!r}, which is not in {space}")
