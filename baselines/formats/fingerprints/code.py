"""The fingerprint of the user's code and values that a function, a class or an object reaches."""

from __future__ import annotations

import bisect
import contextlib
import dis
import enum
import functools
import importlib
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
_CALLED_UNNAMED = "__call__ __init__ __post_init__ __getitem__ __wrapped__ action_masks"
_WITHOUT_EFFECT = ("render", "rules", "search_space", "title")
_DEEPEST = 6


def of_code(target: Any, name: str = "the target") -> Fingerprint:
    """Digest what the target reaches. Its caller, its file's name and its comments do not count."""
    reach = _Reach()
    reach.add(name, target)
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
        self._words = set(_CALLED_UNNAMED.split())
        self._members: list[tuple[str, str, Any]] = []
        """Members of modules, classes and objects, which count once some code names them."""
        self._seen: dict[Any, Any] = {}

    def add(self, key: str, value: Any) -> None:
        self.parts.setdefault(key, []).append(self._describe(value, _DEEPEST))

    def _add_named(self, name: str, value: Any) -> None:
        self.add(f"the {'code' if callable(value) else 'value'} of {name}", value)

    def follow_members(self) -> None:
        while named := [each for each in self._members if each[1] in self._words]:
            self._members = [each for each in self._members if each[1] not in self._words]
            for owner, name, value in named:
                self._add_named(f"{owner}.{name}", value)

    def _describe(self, value: Any, depth: int) -> Any:
        if isinstance(value, str | os.PathLike):  # A folder's place is no part of a result.
            return of_instances([value]) if os.path.isfile(value) or not os.path.isabs(value) else 0  # noqa: PTH113, PTH117
        if isinstance(value, Number | bytes | range | enum.Enum | None):
            return repr(value)
        if isinstance(value, dict | list | tuple | set | frozenset):
            items = value.items() if isinstance(value, dict) else value
            found = [self._describe(item, depth - 1) for item in items] if depth else []
            return sorted(found, key=repr) if isinstance(value, set | frozenset) else found
        if isinstance(value, functools.partial):
            return self._describe((value.func, value.args, value.keywords), depth)
        if isinstance(value, MethodType):
            return self._describe((value.__func__, value.__self__), depth)
        if isinstance(value, property | functools.cached_property):
            return self._describe(value.fget if isinstance(value, property) else value.func, depth)
        if hasattr(type(value), "__array__"):
            return of_instances([value])
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            self._enter(value)
        if isinstance(value, FunctionType) and self._is_users(value.__globals__.get("__name__")):
            return _instructions(value.__code__)
        return value.__name__ if isinstance(value, type | FunctionType) else type(value).__name__

    def _enter(self, value: Any) -> None:
        if isinstance(value, ModuleType):
            if self._is_users(value.__name__):
                self._members += [(value.__name__, *member) for member in vars(value).items()]
        elif isinstance(value, type):
            own = [cls for cls in value.__mro__ if self._is_users(cls.__module__)]
            self._members += [(cls.__name__, *each) for cls in own for each in vars(cls).items()]
            # A library calls the members that override its own.
            inherited = {name for cls in value.__mro__ if cls not in own for name in vars(cls)}
            overridden = inherited & {name for cls in own for name in vars(cls)}
            self._words |= {n for n in overridden if "__" not in n} - {
                *_WITHOUT_EFFECT,
                "_abc_impl",
            }
        elif isinstance(value, FunctionType):
            self._enter_function(value)
        else:
            self._describe(type(value), _DEEPEST)
            slots = {*getattr(type(value), "__slots__", ()), "__wrapped__"}
            fields = {name: getattr(value, name) for name in sorted(slots) if hasattr(value, name)}
            fields |= getattr(value, "__dict__", {})
            self._members += [(type(value).__name__, *field) for field in fields.items()]

    def _enter_function(self, function: FunctionType) -> None:
        is_users = self._is_users(function.__globals__.get("__name__"))
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                if is_users or callable(cell.cell_contents):  # A decorator holds the user's code.
                    self._add_named(name, cell.cell_contents)
        if is_users:
            self.has_code = True
            if any(defaults := (function.__defaults__, function.__kwdefaults__)):
                self.add(f"a default of {function.__name__}", defaults)
            self._follow_names(function.__code__, function.__globals__)

    def _follow_names(self, code: CodeType, scope: dict[str, Any]) -> None:
        for step in dis.get_instructions(code):
            name = step.argval
            if isinstance(name, CodeType):
                self._follow_names(name, scope)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                if name in scope and "__" not in name and (id(scope), name) not in self._seen:
                    self._seen[id(scope), name] = scope
                    self._add_named(name, scope[name])
            elif step.opname == "IMPORT_NAME" and name.partition(".")[0] not in _TRUSTED:
                with contextlib.suppress(Exception):  # The target itself will say what is wrong.
                    self._describe(importlib.import_module(name), _DEEPEST)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM", "LOAD_CONST"):
                self._words.add(name if isinstance(name, str) and "__" not in name else "")

    def _is_users(self, module: str | None) -> bool:
        """Tell whether a module's code is read. An installed package counts by its version."""
        package = (module or "__main__").partition(".")[0]
        file = Path(getattr(sys.modules.get(module or ""), "__file__", None) or "")
        is_installed = package != "__main__" and {"site-packages", "dist-packages"} & {*file.parts}
        if is_installed and package not in _TRUSTED:
            self.packages[f"the package {package}"] = _version(package, file)
        return not (is_installed or package in _TRUSTED)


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
    """Find a package's version. One that was built from a folder counts by its files."""
    try:
        distribution = metadata.distribution(package)
    except metadata.PackageNotFoundError:
        return of_instances([sys.modules[package].__file__ or file])
    is_built_here = distribution.read_text("direct_url.json")
    return digest(distribution.read_text("RECORD")) if is_built_here else distribution.version
