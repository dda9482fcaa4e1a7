"""The fingerprint of the user's code and values that a function, a class or an object reaches."""

from __future__ import annotations

import bisect
import contextlib
import dis
import enum
import functools
import importlib
import inspect
import os
import sys
from importlib import metadata
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from baselines.formats.fingerprints.comparing import Fingerprint
from baselines.formats.fingerprints.data import of_instances
from baselines.formats.plain import digest

# These do not count: an upgrade changes a result's rounding at most, or only what is shown.
_TRUSTED = {
    *("baselines", "dacbench_candid", "ConfigSpace", "dacbench", "gymnasium", "numba", "numpy"),
    *("pandas", "scipy", "torch", "matplotlib", "pytest", "rich", "tqdm", "wandb"),
    *sys.stdlib_module_names,
} - {"__main__", "abc"}  # A class that `type(...)` has made may name abc as its module.
_USED_UNNAMED = {"__call__", "__init__", "__getitem__", "__wrapped__", "action_masks", "_name"}
_WITHOUT_EFFECT = {"render", "rules", "search_space", "title", "_abc_impl"}
_HOLDERS: dict[type, tuple[str, ...]] = {
    functools.partial: ("func", "args", "keywords"),
    MethodType: ("__func__", "__self__"),
    property: ("fget",),
    functools.cached_property: ("func",),
} | dict.fromkeys((staticmethod, classmethod), ("__func__",))


def of_code(target: Any, name: str = "the target") -> Fingerprint:
    """Digest what the target reaches. Its caller, its file's name and its comments do not count."""
    reach = _Reach()
    reach.parts[name] = [reach.describe(target)]
    reach.follow_members()
    # Bytecode differs between versions of Python, so each digest says which one made it.
    python = "{}.{}:".format(*sys.version_info)
    parts = {key: python + digest(found) for key, found in reach.parts.items()}
    return parts | reach.packages if reach.has_code or reach.packages else {}


class _Reach:
    def __init__(self) -> None:
        self.parts: dict[str, list[Any]] = {}
        self.packages: Fingerprint = {}
        self.has_code = False
        self._words = set(_USED_UNNAMED)
        self._members: list[tuple[str, str, Any]] = []
        """Members of modules, classes and objects, which count once some code names them."""
        self._seen: dict[int, tuple[Any, str]] = {}

    def _add(self, name: str, value: Any) -> None:
        key = f"the {'code' if callable(value) else 'value'} of {name}"
        self.parts.setdefault(key, []).append(self.describe(value))

    def follow_members(self) -> None:
        while named := [each for each in self._members if each[1] in self._words]:
            self._members = [each for each in self._members if each[1] not in self._words]
            for owner, name, value in named:
                self._add(f"{owner}.{name}", value)

    def describe(self, value: Any) -> Any:
        if isinstance(value, str | os.PathLike):  # A folder's place is no part of a result.
            return of_instances([value]) if os.path.isfile(value) or not os.path.isabs(value) else 0  # noqa: PTH113, PTH117
        if isinstance(value, Number | bytes | range | enum.Enum | None):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, digest(self._enter(value))
        return self._seen[id(value)][1]

    def _enter(self, value: Any) -> Any:
        if isinstance(value, dict | list | tuple | set | frozenset):
            found = [*map(self.describe, value.items() if isinstance(value, dict) else value)]
            return sorted(found, key=str) if isinstance(value, set | frozenset) else found
        if hasattr(type(value), "__array__"):
            return of_instances([value])
        if isinstance(value, FunctionType):
            return self._enter_function(value)
        if isinstance(value, type):
            own = [cls for cls in value.__mro__ if self._is_users(cls.__module__)]
            self._members += [(cls.__name__, *each) for cls in own for each in vars(cls).items()]
            # A library calls the members that override its own.
            inherited = {name for cls in value.__mro__ if cls not in own for name in vars(cls)}
            overridden = inherited & {name for cls in own for name in vars(cls) if "__" not in name}
            self._words |= overridden - _WITHOUT_EFFECT
            return value.__name__
        if isinstance(value, ModuleType):
            members = vars(value).items() if self._is_users(value.__name__) else ()
            self._members += [(value.__name__, *member) for member in members]
            return "a module"
        if inspect.isbuiltin(value):
            return self._is_users(value.__module__), value.__name__
        if holder := next((kind for kind in _HOLDERS if isinstance(value, kind)), None):
            return [self.describe(getattr(value, name)) for name in _HOLDERS[holder]]
        fields = vars(value) if type(value).__dictoffset__ else ()
        for name in (*fields, *getattr(type(value), "__slots__", ())):
            with contextlib.suppress(AttributeError, TypeError):
                field = object.__getattribute__(value, name)
                self._members.append((type(value).__name__, name, field))
        return self.describe(type(value))

    def _enter_function(self, function: FunctionType) -> str:
        code = function.__code__
        is_users = self._is_users(function.__globals__.get("__name__"))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                if is_users or callable(cell.cell_contents):  # A decorator holds the user's code.
                    self._add(name, cell.cell_contents)
        if not is_users:
            return function.__name__
        self.has_code = True
        self._follow_names(code, function.__globals__)
        return _instructions(code) + self.describe((function.__defaults__, function.__kwdefaults__))

    def _follow_names(self, code: CodeType, scope: dict[str, Any]) -> None:
        for step in dis.get_instructions(code):
            name = step.argval
            if isinstance(name, CodeType):
                self._follow_names(name, scope)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                if name in scope and "__" not in name:
                    self._add(name, scope[name])
            elif step.opname == "IMPORT_NAME" and name.partition(".")[0] not in _TRUSTED:
                with contextlib.suppress(Exception):  # The target itself will say what is wrong.
                    self.describe(importlib.import_module(name))
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM", "LOAD_CONST"):
                self._words.add(name if isinstance(name, str) and "__" not in name else "")

    def _is_users(self, module: str | None) -> bool:
        """Tell whether a module's code is read. An installed or compiled one counts as a whole."""
        package = (module or "__main__").partition(".")[0]
        file = Path(getattr(sys.modules.get(module or ""), "__file__", None) or "")
        is_installed = package != "__main__" and {"site-packages", "dist-packages"} & {*file.parts}
        is_whole = is_installed or file.suffix in (".so", ".pyd")
        if is_whole and package not in _TRUSTED and f"the library {package}" not in self.packages:
            self.packages[f"the library {package}"] = _version(package, file)
        return not (is_whole or package in _TRUSTED)


def _instructions(code: CodeType) -> str:
    """Digest bytecode without what layout, docstrings and the names of locals do to it."""
    steps = [s for s in dis.get_instructions(code) if s.opname not in ("NOP", "EXTENDED_ARG")]
    offsets = [step.offset for step in steps]

    def argument(step: dis.Instruction) -> Any:
        if step.opcode in dis.hasconst:
            constant = code.co_consts[step.arg or 0]
            return _instructions(constant) if isinstance(constant, CodeType) else constant
        if step.opcode in dis.hasjrel:
            return bisect.bisect_left(offsets, step.argval)
        return step.argval if step.opcode in dis.hasname else step.arg

    return digest([(step.opname, argument(step)) for step in steps])


def _version(package: str, file: Path) -> str:
    """Find a package's version. One that was built here counts by its files."""
    found = next(iter(metadata.distributions(name=package)), None)
    if found and not found.read_text("direct_url.json"):
        return found.version
    is_copied = found and "site-packages" in file.parts
    return digest(found.read_text("RECORD")) if found and is_copied else of_instances([file])
