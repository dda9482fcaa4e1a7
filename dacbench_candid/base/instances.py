"""Seeding, and moving through the training and test sets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from dacbench import AbstractMADACEnv

from dacbench_candid.base.checks import whole_number

SCHEMES = ("round_robin", "random", "no_progression")


def check_scheme(scheme: Any) -> str:
    if scheme not in SCHEMES:
        raise ValueError(f"the instance scheme is {scheme!r}; it must be one of {SCHEMES}")
    return scheme


@dataclass
class _Split:
    """One instance set with its own place in the round robin."""

    instances: dict[Any, Any]
    ids: list[Any]
    upcoming: int = 0
    current: int = 0


class InstanceEnv(AbstractMADACEnv):
    """DACBench's env with a cursor for each set and no use of global randomness."""

    instance_class: ClassVar[type]
    rules: Mapping[str, Any] = {}
    """The rules that its benchmark declares."""
    reference_names: ClassVar[tuple[str, ...]] = ()
    """The policies that `reference_action` and `reference_return` know."""
    checks_actions = True

    def __init__(self, config: Any) -> None:
        self._splits = {False: self._split("instance_set", config["instance_set"])}
        if config.get("test_set") is not None:
            self._splits[True] = self._split("test_set", config["test_set"])
        self._pinned = False
        # DACBench crashes on `test_set=None`, and its turn-taking replaces our methods.
        upstream = config.copy()
        upstream.pop("test_set", None)
        if "action_space" in config:  # Its own would drop an integer's last value.
            upstream.pop("config_space", None)
        upstream["instance_set"] = self._splits[False].instances
        upstream["multi_agent"] = False
        super().__init__(upstream)
        self.config = config
        check_scheme(self.instance_updates)
        self._activate(test=False)

    def _split(self, name: str, instances: Any) -> _Split:
        if not isinstance(instances, Mapping):
            instances = dict(enumerate(instances))
        if not instances:
            raise ValueError(f"{name} is empty; it needs at least one instance")
        return _Split({k: self.as_instance(v) for k, v in instances.items()}, sorted(instances))

    def as_instance(self, value: Any) -> Any:
        """An instance from itself, its fields by name, or its fields in order."""
        if isinstance(value, self.instance_class):
            return value
        try:
            if isinstance(value, Mapping):
                return self.instance_class(**value)
            return self.instance_class(*(value if np.iterable(value) else [value]))
        except TypeError as error:
            raise ValueError(f"{value!r} is no {self.instance_class.__name__}: {error}") from None

    def seed(self, seed: int | None = None, seed_action_space: bool = True) -> list[int]:
        """Seed the env and its action space, and rewind both sets to their first instance."""
        if seed is None:
            seed = int(np.random.default_rng().integers(2**32))
        self.initial_seed = seed = whole_number("seed", seed, 0)
        self._np_random = np.random.default_rng(seed)
        self._np_random_seed = seed
        # A stream of its own: random actions must not mirror the env's draws.
        self.action_space.seed(int(np.random.SeedSequence([seed, 1]).generate_state(1)[0]))
        for split in self._splits.values():
            split.upcoming = 0
        return [seed]

    def reset_(
        self,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
        instance: Any = None,
        instance_id: Any = None,
        scheme: str | None = None,
    ) -> None:
        options = options or {}
        if seed is not None:
            self.seed(seed)
        instance = options.get("instance") if instance is None else instance
        instance_id = options.get("instance_id") if instance_id is None else instance_id
        if instance is not None or instance_id is not None or not self._pinned:
            self.use_next_instance(instance, instance_id, scheme or options.get("scheme"))
        self._pinned = False
        self.c_step = 0

    def use_next_instance(
        self, instance: Any = None, instance_id: Any = None, scheme: str | None = None
    ) -> None:
        """Choose the instance that the next `reset` plays."""
        split = self._splits[self.test]
        scheme = check_scheme(scheme or self.instance_updates)
        if instance is not None:
            self.instance = self.as_instance(instance)
            self.inst_id = None
        elif instance_id is not None:
            if instance_id not in split.instances:
                raise ValueError(
                    f"instance_id is {instance_id!r}; this set has {len(split.ids)} ids, "
                    f"from {split.ids[0]!r} to {split.ids[-1]!r}"
                )
            self._select(split.ids.index(instance_id))
        elif scheme == "round_robin":
            self._select(split.upcoming)
            split.upcoming = (split.upcoming + 1) % len(split.ids)
        elif scheme == "random":
            self._select(int(self.np_random.integers(len(split.ids))))
        self._pinned = True

    def _select(self, index: int) -> None:
        split = self._splits[self.test]
        self.instance_index = split.current = index
        self.inst_id = split.ids[index]
        self.instance = split.instances[self.inst_id]

    def _activate(self, test: bool) -> None:
        self.test = test
        split = self._splits[test]
        self.instance_set = split.instances
        self.instance_id_list = split.ids
        self.training_set = self._splits[False].instances
        self.test_set = self._splits[True].instances if True in self._splits else None
        self._select(split.current)
        self._pinned = False

    def use_test_set(self) -> None:
        if True not in self._splits:
            raise ValueError("there is no test set; set config.test_set_path or config.test_set")
        self._activate(test=True)

    def use_training_set(self) -> None:
        self._activate(test=False)

    def set_inst_id(self, inst_id: Any) -> None:
        self.use_next_instance(instance_id=inst_id)

    def set_instance(self, instance: Any) -> None:
        self.use_next_instance(instance=instance)

    def set_instance_set(self, inst_set: Any) -> None:
        """Replace the set in use, and start it from its first instance."""
        self._splits[self.test] = self._split("the instance set", inst_set)
        self._activate(self.test)

    def instance_features(self) -> np.ndarray:
        """The set in use as an array [instance, feature], in the order of its ids."""
        return np.array([self.instance_set[i].features() for i in self.instance_id_list], float)
