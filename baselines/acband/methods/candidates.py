"""Where a search's new configurations come from: at random, or by the model."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace, OrdinalHyperparameter
from ConfigSpace.util import get_one_exchange_neighbourhood
from scipy import stats

from baselines.acband.methods.guided.gaussian_process import (
    INACTIVE_CATEGORY,
    INACTIVE_NUMBER,
    Model,
)
from baselines.acband.methods.sampling import only_new, sample_new
from baselines.formats.plain import plain
from baselines.settings.errors import unknown
from baselines.spaces.configurations import (
    Space,
    check_space,
    choices_of,
    complete,
    is_same,
    key_of,
    own_copy,
)

_RANDOM_CANDIDATES = 500
_LISTED_CANDIDATES = 5_000
_PARENTS = 5
_NEIGHBOURS = 60


class Proposer(ABC):
    """A source of *picks*, which stand for configurations."""

    size: float = math.inf
    has_model = True

    @abstractmethod
    def adopt(self, configuration: Any) -> Any:
        """The pick of a configuration that the user gives."""

    @abstractmethod
    def draw(self, count: int, taken: Sequence[Any], rng: np.random.Generator) -> list[Any]:
        """Draw up to `count` uniform picks that are not taken."""

    @abstractmethod
    def candidates(
        self, best: Sequence[Any], taken: Sequence[Any], rng: np.random.Generator
    ) -> list[Any]: ...

    @abstractmethod
    def points(self, picks: Sequence[Any]) -> np.ndarray: ...

    def configuration(self, pick: Any) -> Any:
        return pick

    def record(self, pick: Any) -> Any:
        return pick

    def recall(self, recorded: Any) -> Any:
        return recorded

    def promising(
        self,
        count: int,
        tried: Sequence[Any],
        costs: np.ndarray,
        taken: Sequence[Any],
        rng: np.random.Generator,
    ) -> list[Any]:
        """The untried picks that the model expects most of."""
        model = Model(self.points(tried), costs)
        best = [tried[i] for i in np.argsort(model.predict(self.points(tried)))[:_PARENTS]]
        pool = self.candidates(best, taken, rng)
        if not pool:
            return []
        return [
            pool[i]
            for i in np.argsort(model.lower_confidence_bound(self.points(pool)), kind="stable")[
                :count
            ]
        ]


class ListProposer(Proposer):
    """A pick is a place in the list; −1 is a default from outside it."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items
        self.size = len(items)
        self._outside = None
        self.has_model = all(isinstance(item, Mapping) for item in items)

    def adopt(self, configuration: Any) -> int:
        self._outside = configuration
        self.has_model &= isinstance(configuration, Mapping)
        place = next((i for i, item in enumerate(self._items) if is_same(item, configuration)), -1)
        self.size += place == -1
        return place

    def configuration(self, pick: int) -> Any:
        return self._outside if pick == -1 else self._items[pick]

    def draw(self, count: int, taken: Sequence[int], rng: np.random.Generator) -> list[int]:
        known = set(taken)
        size = len(self._items)
        drawn = rng.choice(size, min(size, count + len(known)), replace=False).tolist()
        return [pick for pick in drawn if pick not in known][:count]

    def candidates(
        self, best: Sequence[int], taken: Sequence[int], rng: np.random.Generator
    ) -> list[int]:
        return self.draw(_LISTED_CANDIDATES, taken, rng)

    @cached_property
    def _columns(self) -> list[tuple[np.ndarray, bool]]:
        items = [*self._items, self._outside or self._items[0]]
        names = dict.fromkeys(name for item in items for name in item)
        columns = [_by_rank([item.get(name) for item in items]) for name in names]
        return [each for each in columns if np.ptp(each[0])] or [(np.zeros(len(items)), False)]

    @property
    def is_ordered(self) -> list[bool]:
        """Tell for each coordinate of a point whether it stands for a number."""
        return [is_number for _, is_number in self._columns]

    def points(self, picks: Sequence[int]) -> np.ndarray:
        places = list(picks)
        return np.array([column[places] for column, _ in self._columns]).T


def _by_rank(values: Sequence[Any]) -> tuple[np.ndarray, bool]:
    """One parameter's coordinates, and whether it is a number. Ranks need no word on its scale."""
    active = [not (v is None or (isinstance(v, Real) and math.isnan(v))) for v in values]
    given = [value for value, there in zip(values, active, strict=True) if there]
    column = np.full(len(values), INACTIVE_CATEGORY)
    is_number = bool(given) and all(isinstance(value, Real | np.bool_) for value in given)
    if is_number:
        ranks = stats.rankdata(given, "dense") - 1
        column[:] = INACTIVE_NUMBER
        column[active] = ranks / max(1, ranks.max())
    elif given:
        column[active] = np.unique([repr(plain(v)) for v in given], return_inverse=True)[1]
    return column, is_number


class SpaceProposer(Proposer):
    """A pick is a `Configuration`."""

    def __init__(self, space: ConfigurationSpace) -> None:
        self._space = own_copy(space)
        self._outside: dict[bytes, Any] = {}
        self._inactive = [
            INACTIVE_CATEGORY if hasattr(hp, "choices") else INACTIVE_NUMBER
            for hp in space.values()
        ]
        ordinal = OrdinalHyperparameter
        self._spans = [
            max(1, hp.size - 1) if isinstance(hp, ordinal) else 1 for hp in space.values()
        ]

    def adopt(self, configuration: Any) -> Configuration:
        """Return the nearest pick inside the space. The configuration is still played as given."""
        values = dict(configuration)
        for name in values:
            if name not in self._space:
                raise ValueError("the default: " + unknown("parameter", name, self._space))
        inside = {name: _nearest(hp, values.get(name)) for name, hp in self._space.items()}
        pick = complete(self._space, inside)
        if any(pick[name] != value for name, value in values.items() if name in pick):
            self._outside[key_of(pick)] = {**pick, **values}
        return pick

    def configuration(self, pick: Configuration) -> Any:
        return self._outside.get(key_of(pick), pick) if self._outside else pick

    def record(self, pick: Configuration) -> Any:
        """A choice that is an object goes by its place, since two may be written down alike."""
        return {
            name: plain(value)
            if plain(value) == value
            else {"choice": choices_of(self._space[name]).index(value)}
            for name, value in pick.items()
        }

    def recall(self, recorded: Any) -> Configuration:
        values = {
            name: choices_of(self._space[name])[value["choice"]]
            if isinstance(value, dict)
            else value
            for name, value in recorded.items()
        }
        try:
            return Configuration(self._space, values)
        except ValueError:  # An earlier release read the space's rules otherwise.
            vector = [
                hp.to_vector(values[n]) if n in values else np.nan for n, hp in self._space.items()
            ]
            return Configuration(self._space, vector=np.array(vector, float))

    def draw(self, count: int, taken: Sequence[Any], rng: np.random.Generator) -> list[Any]:
        self._space.seed(int(rng.integers(2**32)))
        return sample_new(self._space, count, taken, batch_size=max(16, count))

    def candidates(
        self, best: Sequence[Any], taken: Sequence[Any], rng: np.random.Generator
    ) -> list[Any]:
        """Random ones, and those that differ from one of the best in a single parameter."""
        self._space.seed(int(rng.integers(2**32)))
        pool = list(self._space.sample_configuration(_RANDOM_CANDIDATES))
        for parent in best:
            around = get_one_exchange_neighbourhood(
                parent, int(rng.integers(2**31)), num_neighbors=2
            )
            pool += itertools.islice(around, _NEIGHBOURS)
        return only_new(pool, set(map(key_of, taken)))

    def points(self, picks: Sequence[Configuration]) -> np.ndarray:
        vectors = np.array([pick.get_array() for pick in picks]) / self._spans
        return np.where(np.isnan(vectors), self._inactive, vectors)


def _nearest(parameter: Any, value: Any) -> Any:
    if isinstance(value, Real) and hasattr(parameter, "lower"):
        return type(parameter.lower)(min(max(value, parameter.lower), parameter.upper))
    return value if value in choices_of(parameter) else parameter.default_value


def proposer_for(space: Space) -> Proposer:
    check_space(space)
    if isinstance(space, ConfigurationSpace):
        return SpaceProposer(space)
    return ListProposer(space if isinstance(space, Sequence) else list(space))
