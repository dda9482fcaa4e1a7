"""A `ConfigurationSpace` whose rules are evaluated as they were written.

ConfigSpace's own conditions cannot say all that irace's can, and treat an inactive parent
otherwise. Adding them also takes cubic time. So the rules are put straight into the tables that
ConfigSpace consults when it checks or changes a configuration.
"""

from __future__ import annotations

import graphlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace, UniformFloatHyperparameter
from ConfigSpace._condition_tree import ConditionNode
from ConfigSpace.read_and_write.dictionary import HYPERPARAMETER_ENCODERS

from baselines.spaces.rules.rule import Rule
from baselines.spaces.rules.translation import to_native

_MOST_FRUITLESS_DRAWS = 20_000
_MOST_REDRAWS = 30


class RoundedFloat(UniformFloatHyperparameter):
    """A range whose values have `meta["digits"]` decimals."""

    def to_value(self, vector: Any) -> Any:
        digits = (self.meta or {})["digits"]
        value = np.clip(np.round(super().to_value(vector), digits), self.lower, self.upper)
        return value if isinstance(vector, np.ndarray) else float(value)


def deactivate(space: ConfigurationSpace, vectors: np.ndarray) -> np.ndarray:
    """Set the inactive entries of vectors [parameter, configuration] to NaN, in place."""
    for name in space.conditional_hyperparameters:  # Parents come first.
        for condition in space.parent_conditions_of[name]:
            vectors[space.index_of[name], ~condition.satisfied_by_vector_array(vectors)] = np.nan
    return vectors


def is_forbidden(space: ConfigurationSpace, vectors: np.ndarray) -> np.ndarray:
    forbidden = np.zeros(vectors.shape[1], bool)
    for clause in space.forbidden_clauses:
        forbidden |= clause.is_forbidden_vector_array(vectors)
    return forbidden


class _Descendants:
    """Maps a parameter's name to the conditions that its change may affect, parents first."""

    def __init__(self, nodes: Sequence[ConditionNode]) -> None:
        self._nodes = nodes

    def get(self, name: str, _: Any = None) -> list[ConditionNode]:
        affected = {name}
        found = []
        for node in self._nodes:
            rule: Any = node.condition
            if any(parent.name in affected for parent in rule.parents):
                affected.add(rule.child.name)
                found.append(node)
        return found


class RuledSpace(ConfigurationSpace):
    """A parameter has at most one of the `rules` as its condition."""

    def __init__(self, parameters: Iterable[Any], rules: Sequence[Rule]) -> None:
        super().__init__()
        self.rules = list(rules)
        with self._dag.update():
            for parameter in parameters:
                self._dag.add(parameter)
        self._order_parents_first()
        self._len = len(self._dag.nodes)
        self._install_rules()

    def _order_parents_first(self) -> None:
        parents = {r.child.name: [p.name for p in r.parents] for r in self.rules if r.child}
        try:
            order = list(graphlib.TopologicalSorter(parents).static_order())
        except graphlib.CycleError as error:
            circle = " → ".join(error.args[1])
            raise ValueError(f"the conditions go in a circle: {circle}") from None
        dag = self._dag
        nodes = dag.nodes
        for name in (name for name in order if name in parents):
            depths = [nodes[parent].maximum_depth for parent in parents[name]]
            nodes[name].maximum_depth = 1 + max(depths, default=1)
        ordered = sorted(nodes.values())  # By depth and name.
        for place, node in enumerate(ordered):
            node.idx = place
        dag.nodes = {node.name: node for node in ordered}
        dag.roots = {name: node for name, node in dag.nodes.items() if name not in parents}
        dag.non_roots = {name: node for name, node in dag.nodes.items() if name in parents}
        dag.at = list(dag.nodes)
        dag.index_of = {node.name: node.idx for node in ordered}
        dag.hyperparameters = [node.hp for node in ordered]
        dag.normalized_defaults = np.array([n.hp.to_vector(n.hp.default_value) for n in ordered])

    def _install_rules(self) -> None:
        dag: Any = self._dag
        conditions = [rule for rule in self.rules if rule.child]
        dag.conditions = sorted(conditions, key=lambda rule: self.index_of[rule.child.name])
        dag.conditional_forbiddens = [rule for rule in self.rules if not rule.child]
        dag.fast_forbidden_checks = dag.conditional_forbiddens
        # Any change may activate a parameter that a clause names.
        dag.forbidden_lookup = dict.fromkeys(self, dag.conditional_forbiddens)
        for rule in self.rules:
            rule.set_vector_idx(self.index_of)
        for rule in dag.conditions:
            node = dag.nodes[rule.child.name]
            dag.parent_conditions_of[node.name] = [rule]
            dag.parents_of[node.name] = rule.parents
            for parent in rule.parents:
                dag.children_of[parent.name].append(rule.child)
                dag.child_conditions_of[parent.name].append(rule)
            places = np.array([node.idx])
            inactive = np.array([np.nan])
            dag.minimum_conditions.append(
                ConditionNode(rule, [], {node.idx: node}, places, inactive)
            )
        dag.change_hp_lookup = _Descendants(dag.minimum_conditions)

    def add(self, *args: Any) -> None:
        """The space becomes a plain one first, which only simple rules allow."""
        plain = self.translated()
        plain.add(*args)
        self._dag = plain._dag
        self._len = len(plain)
        self.rules = []

    def translated(self) -> ConfigurationSpace:
        """Return the space with ConfigSpace's own conditions, or raise ValueError if none fit."""
        own = [c for c in (*self.conditions, *self.forbidden_clauses) if not isinstance(c, Rule)]
        plain = ConfigurationSpace(self.name)
        native: Any = map(to_native, self.rules)
        plain.add(self.values(), own, native)
        return plain

    def to_serialized_dict(self, encoders: Any = None) -> dict[str, Any]:
        rounded: Any = {RoundedFloat: HYPERPARAMETER_ENCODERS[UniformFloatHyperparameter]}
        return self.translated().to_serialized_dict({**rounded, **(encoders or {})})

    def _check_default_configuration(self) -> Configuration:
        values = {name: parameter.default_value for name, parameter in self.items()}
        vector = np.array([[hp.to_vector(hp.default_value)] for hp in self.values()], float)
        active = ~np.isnan(deactivate(self, vector)[:, 0])
        return Configuration(self, {n: v for n, v in values.items() if active[self.index_of[n]]})

    def sample_configuration(self, size: int | None = None) -> Any:
        vectors = self._sample_vectors(1 if size is None else max(0, size), self.random)
        drawn = [Configuration(self, vector=vector) for vector in vectors]
        return drawn[0] if size in (None, 1) else drawn

    def _sample_vectors(self, count: int, rng: np.random.RandomState) -> list[np.ndarray]:
        found: list[np.ndarray] = []
        size = max(16, count)
        fruitless = 0
        while len(found) < count:
            if fruitless > _MOST_FRUITLESS_DRAWS:
                raise ValueError(f"the rules forbid all of {fruitless:,} random configurations")
            vectors = self._draw(size, rng)
            allowed = list(vectors[:, ~is_forbidden(self, vectors)].T.copy())
            found += allowed
            fruitless = 0 if allowed else fruitless + size
            size = min(2 * size, 2048)
        return found[:count]

    def _draw(self, size: int, rng: np.random.RandomState) -> np.ndarray:
        ranges = {rule.redraws: rule for rule in self.rules if rule.redraws}
        vectors = np.full((len(self), size), np.nan)
        for place, (name, parameter) in enumerate(self.items()):
            missing = np.ones(size, bool)
            for condition in self.parent_conditions_of[name]:
                missing &= condition.satisfied_by_vector_array(vectors)
            for _ in range(_MOST_REDRAWS):
                vectors[place, missing] = parameter.sample_vector(int(missing.sum()), seed=rng)
                if name not in ranges:
                    break
                missing &= ranges[name].is_forbidden_vector_array(vectors)
        return vectors

    def move_default_into_rules(self) -> None:
        """Where a file gives no defaults: the allowed configuration nearest to the middle."""
        middle = np.array([hp.to_vector(hp.default_value) for hp in self.values()], float)
        if not is_forbidden(self, deactivate(self, middle[:, None].copy()))[0]:
            return
        drawn = self._sample_vectors(8, np.random.RandomState(0))
        nearest = min(drawn, key=lambda vector: np.nansum(np.minimum(1, np.abs(vector - middle))))
        nearest = np.where(np.isnan(nearest), middle, nearest)
        for place in range(len(self)):
            closer = nearest.copy()
            closer[place] = middle[place]
            if not is_forbidden(self, deactivate(self, closer[:, None].copy()))[0]:
                nearest = closer
        for place, parameter in enumerate(self.values()):
            value = parameter.to_value(nearest[place])
            parameter.default_value = value.item() if isinstance(value, np.generic) else value
        self._dag.normalized_defaults = nearest
