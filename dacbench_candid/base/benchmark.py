"""The base of all our benchmarks: options, instance sets and saving."""

from __future__ import annotations

import copy
import difflib
import json
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from dacbench.abstract_benchmark import AbstractBenchmark, objdict

from dacbench_candid.base import checks, saving
from dacbench_candid.base.instances import InstanceEnv
from dacbench_candid.instance_files import Schema, read_instances
from dacbench_candid.rules import HasRules

BUILT_IN = "built-in"
"""The instance path that stands for the set that comes with the benchmark."""

_ABSENT = object()


class _Config(objdict):
    """A config that remembers which of its instance sets were read from where."""

    @property
    def read(self) -> dict[str, tuple[Any, Any, Any]]:
        """The source of each key's set, the set, and a copy by which edits to it show."""
        return self.__dict__.setdefault("_read", {})

    def copy(self) -> _Config:
        copied = _Config(self)
        copied.read.update(self.read)
        return copied


class BaseBenchmark(HasRules, AbstractBenchmark):
    """Settings live in `config`; whatever follows from them is derived afresh for each env."""

    env_class: ClassVar[type[InstanceEnv]]
    defaults: ClassVar[dict[str, Any]]
    common: ClassVar[dict[str, Any]] = {
        "seed": 0,
        "instance_update_func": "round_robin",
        "instance_set_path": BUILT_IN,
        "test_set_path": BUILT_IN,
    }
    optional_keys: ClassVar[tuple[str, ...]] = ()
    """Further keys of its config, which have no default."""
    info: ClassVar[dict[str, str]]
    config: Any
    _arguments: dict[str, tuple[dict[str, Any], Any]]
    """The arguments of the latest `get_benchmark`, each with what it replaced."""
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, config_path: Any = None, config: Mapping[str, Any] | None = None) -> None:
        super().__init__(config_path, config)
        if self.config is None:
            self.load_config({})

    @abstractmethod
    def _built_in_sets(self, test: bool) -> Mapping[str, Any]:
        """Return the training set, or the test sets, by name. Each is a list or a mapping by id."""

    @abstractmethod
    def _derive(self) -> None:
        """Put into the config what follows from its settings."""

    def instance_schema(self) -> Schema:
        """The columns of this benchmark's instance files."""
        raise ValueError(f"{type(self).__name__} has no format for instance files")

    def _default_config(self) -> dict[str, Any]:
        return {**self.common, **copy.deepcopy(self.defaults)}

    def _env_config(self) -> Any:
        return _detached(self.config)

    def get_benchmark(self, *args: Any, **settings: Any) -> Any:
        """An env, with any keys of the config passed by name."""
        return self._get_benchmark(*args, **settings)

    def _translate(self, config: dict[str, Any]) -> dict[str, Any]:
        """A config's keys as this benchmark names them, where other packages had other names."""
        return config

    def _instance_settings(self) -> Any:
        """The settings, besides its path, on which a loaded instance set depends."""
        return None

    def get_environment(self) -> Any:
        """An env for the present config. Later changes to the config do not reach it."""
        self._take_translation()
        self._warn_of_typos()
        self._derive()
        for test, key in ((False, "instance_set"), (True, "test_set")):
            stale = self._was_read(key) and self._read[key][0] != self._source(key)
            if stale or key not in self.config:
                self.read_instance_set(test=test)
        if "test_set" in self._read and not self._was_read("test_set"):
            self.config.pop("test_sets", None)  # They named the parts of a set that is replaced.
        env = self.env_class(self._env_config())
        env.rules = self.rules
        for wrap in self.wrap_funcs:
            env = wrap(env)
        return env

    def _get_benchmark(self, **settings: Any) -> Any:
        """Apply `get_benchmark`'s arguments in place of those of the call before."""
        checks.known_options(type(self).__name__, settings, self._known_keys())
        before = self.config.copy()
        previous = self._arguments
        for key, (original, applied) in previous.items():
            if self.config.get(key, _ABSENT) is applied:
                self.config.pop(key, None)
                self.config.update(original)
        self._arguments = {
            key: ({key: self.config[key]} if key in self.config else {}, value)
            for key, value in settings.items()
        }
        self.config.update(settings)
        try:
            return self.get_environment()
        except Exception:
            self.config = before
            self._arguments = previous
            raise

    def _take_translation(self) -> None:
        translated = self._translate(dict(self.config))
        self.config.clear()
        self.config.update(translated)

    def _known_keys(self) -> set[str]:
        return {*self.common, *self.defaults, *self.optional_keys, "instance_set", "test_set"}

    def _warn_of_typos(self) -> None:
        # Other keys are legal, since hooks may read them.
        known = self._known_keys()
        for key in self.config.keys() - known - {"test_sets"}:
            for meant in difflib.get_close_matches(key, known, n=1, cutoff=0.8):
                warnings.warn(f"config.{key} has no effect; did you mean {meant}?", stacklevel=3)

    def _source(self, key: str) -> tuple[Any, Any]:
        return self.config.get(f"{key}_path"), self._instance_settings()

    @property
    def _read(self) -> dict[str, tuple[Any, Any, Any]]:
        if not isinstance(self.config, _Config):  # The user has assigned a config of their own.
            self.load_config(self.config)
        return self.config.read

    def _was_read(self, key: str) -> bool:
        return key in self._read and self._read[key][1] is self.config.get(key, _ABSENT)

    def read_instance_set(self, test: bool = False) -> None:
        """Load `config.test_set` or `config.instance_set` from its path."""
        key = "test_set" if test else "instance_set"
        path = self.config.get(f"{key}_path")
        if path is None and not test:
            raise ValueError(f"instance_set_path is None; it must be a file or {BUILT_IN!r}")
        if path is None:
            sets: Mapping[str, Any] = {}
        elif path == BUILT_IN:
            sets = self._built_in_sets(test)
        else:
            sets = {"test": read_instances(path, self.instance_schema())}
        self._use_sets(key, sets)
        self._read[key] = (self._source(key), self.config[key], copy.copy(self.config[key]))

    def _use_sets(self, key: str, sets: Mapping[str, Any]) -> None:
        """Several follow each other in the one set, and `test_sets` says where each lies."""
        joined: dict[Any, Any] = {}
        places = {}
        for name, instances in sets.items():
            start = len(joined)
            joined |= instances if isinstance(instances, Mapping) else enumerate(instances, start)
            places[name] = range(start, len(joined))
        self.config[key] = joined if sets or key == "instance_set" else None
        self._read.pop(key, None)
        if key == "test_set":
            self.config.pop("test_sets", None)
            if places.keys() - {"test"}:
                self.config["test_sets"] = places

    def serialize_config(self) -> dict[str, Any]:
        """The config in JSON's types. Sets are kept whole unless their path restores them."""
        self._derive()
        config = self.config.copy()
        for key in ("instance_set", "test_set"):
            if self._was_read(key) and self._read[key][2] == config[key]:
                del config[key]
            elif isinstance(config.get(key), Mapping):
                config[key] = dict(config[key])
        config["wrappers"] = [saving.check_wrapper(wrapper) for wrapper in self.wrap_funcs]
        header = {"format_version": saving.FORMAT_VERSION, "benchmark": self.info["identifier"]}
        return {**header, **saving.encode(config)}

    def save_config(self, path: Any) -> None:
        Path(path).write_text(json.dumps(self.serialize_config(), indent=1), encoding="utf-8")

    def read_config_file(self, path: Any) -> None:
        try:
            self.load_config(json.loads(Path(path).read_bytes()))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def from_json(cls, json_config: str) -> BaseBenchmark:
        return cls(config=json.loads(json_config))

    def load_config(self, config: Mapping[str, Any]) -> None:
        """Take a copy of a live or a saved config; missing settings get their defaults."""
        if not isinstance(config, Mapping):
            raise ValueError(f"a config must be a mapping, not {type(config).__name__}")
        given = _detached(config)
        if "format_version" in given:
            version = given.pop("format_version")
            ours = self.info["identifier"]
            if version not in (saving.FORMAT_VERSION, str(saving.FORMAT_VERSION)):
                raise ValueError(f"config format {version!r} needs a newer dacbench-candid")
            if (benchmark := given.pop("benchmark", ours)) != ours:
                raise ValueError(f"this is a config of {benchmark}, not of {ours}")
            given = saving.decode(given)
            self.wrap_funcs = [saving.check_wrapper(w) for w in given.pop("wrappers", [])]
        self.config = _Config({**self._default_config(), **given})
        self._take_translation()
        self._arguments = {}
        self._derive()
        if isinstance(config, _Config):
            # Sets that the other benchmark read from a path still follow that path here.
            for key, (source, instances, snapshot) in config.read.items():
                if config.get(key, _ABSENT) is instances:
                    self._read[key] = (source, self.config[key], snapshot)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._comparable() == other._comparable()

    def _comparable(self) -> Any:
        try:
            return self.serialize_config()
        except ValueError:  # A lambda, say, which only equals itself.
            return {key: repr(value) for key, value in self.config.items()}, self.wrap_funcs


def _detached(config: Mapping[str, Any]) -> Any:
    """A copy that shares no container with `config`; instances are immutable."""
    copied = objdict(config)
    for key, value in config.items():
        if key in ("instance_set", "test_set"):
            copied[key] = copy.copy(value)
        elif not callable(value):
            copied[key] = copy.deepcopy(value)
    return copied


def given(**settings: Any) -> dict[str, Any]:
    """The arguments that the caller did not leave at None."""
    return {key: value for key, value in settings.items() if value is not None}
