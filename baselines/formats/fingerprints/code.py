"""The fingerprint of a user's Python code: its module, and what that imports."""

from __future__ import annotations

import ast
import functools
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib import metadata
from importlib.machinery import PathFinder
from numbers import Real
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from baselines.formats.files import file_digest
from baselines.formats.fingerprints.comparing import Fingerprint
from baselines.formats.plain import digest

_OURS = ("baselines", "dacbench_candid")
# An upgrade of these changes a result's rounding at most.
_FOUNDATIONS = (
    "ConfigSpace",
    "dacbench",
    "gymnasium",
    "numba",
    "numpy",
    "pandas",
    "scipy",
    "torch",
)
_FOR_LOOKING = ("matplotlib", "pytest", "rich", "tqdm", "wandb")
_IGNORED = {*_OURS, *_FOUNDATIONS, *_FOR_LOOKING, *sys.stdlib_module_names}
_VERBS = ("configure", "evaluate", "explain", "report", "run_study", "train", "tune")


def of_code(code: Any) -> Fingerprint:
    """Of a function, a class or an object. Comments, docstrings and layout do not count."""
    while isinstance(code, functools.partial):
        code = code.func
    if not (inspect.isroutine(code) or inspect.isclass(code)):
        code = type(code)
    name = code.__module__ or "builtins"
    if name != "__main__" and name.partition(".")[0] in _IGNORED:
        return {}
    file = getattr(sys.modules.get(name), "__file__", None)
    if not (file and Path(file).is_file()):  # It was typed at a prompt, or into a notebook.
        return {f"the code of {code.__qualname__}": digest(list(_bytecode(code, set())))}
    return of_module(name, Path(file))


def of_cost(cost: Any) -> Fingerprint:
    """Also which function it is, and the numbers and words that a `partial` binds to it."""
    bound = []
    while isinstance(cost, functools.partial):
        arguments = [*enumerate(cost.args), *sorted(cost.keywords.items())]
        bound += [(name, value) for name, value in arguments if isinstance(value, Real | str)]
        cost = cost.func
    found = of_code(cost)
    home = next(iter(found), None)
    name = getattr(cost, "__qualname__", type(cost).__qualname__)
    return {**found, "the cost function": digest([home, name, bound])}


def of_module(name: str, file: Path) -> Fingerprint:
    """A script has the name `__main__`, and imports from its own folder first."""
    folders = [str(file.parent), *sys.path] if name == "__main__" else sys.path
    found: Fingerprint = {}
    waiting = [(name, file)]
    while waiting:
        name, file = waiting.pop()
        package = name.partition(".")[0]
        if package in _OURS:
            continue
        if name != "__main__" and (version := _installed_version(package, file)):
            found[f"the package {package}"] = version
            continue
        key = f"the script {file.name}" if name == "__main__" else f"the module {name}"
        if key in found:
            continue
        tree = _parsed(file)
        if tree is None:
            found[key] = file_digest(file)[:16]
            continue
        found[key] = digest(_essence(tree))
        home = name if file.stem == "__init__" else name.rpartition(".")[0]
        for imported in _imported_names(tree, home):
            waiting += _modules_along(imported, folders)
    return found


def _parsed(file: Path) -> ast.Module | None:
    try:
        return ast.parse(file.read_bytes()) if file.suffix == ".py" else None
    except (SyntaxError, ValueError):
        return None


def _installed_version(package: str, file: Path) -> str | None:
    """One that was built from a folder keeps its version number, so its files count."""
    if not any(file.is_relative_to(sysconfig.get_path(key)) for key in ("purelib", "platlib")):
        return None
    try:
        distribution = metadata.distribution(package)
    except metadata.PackageNotFoundError:
        return file_digest(file)[:16]
    if distribution.read_text("direct_url.json"):
        return digest(distribution.read_text("RECORD"))
    return distribution.version


def _essence(tree: ast.Module) -> list[str]:
    """Without docstrings, and without the statements of a script that start the runs."""
    for node in list(ast.walk(tree)):
        has_a_body = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if has_a_body and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    verbs = {
        alias.asname or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("baselines")
        for alias in node.names
        if alias.name in _VERBS
    }
    kept: list[ast.AST] = []
    for statement in tree.body:
        nodes = list(ast.walk(statement))
        starts_runs = any(isinstance(node, ast.Name) and node.id in verbs for node in nodes)
        if starts_runs and not isinstance(statement, ast.FunctionDef | ast.ClassDef):
            kept += [n for n in nodes if isinstance(n, ast.Lambda | ast.FunctionDef | ast.ClassDef)]
        else:
            kept.append(statement)
    return list(map(ast.unparse, kept))


def _imported_names(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            for alias in node.names:
                yield ".".join(filter(None, (above, node.module, alias.name)))


def _modules_along(name: str, folders: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """The files of `a`, `a.b` and so on. Nothing is imported."""
    parts = name.split(".")
    if parts[0] in _IGNORED:
        return
    for count, part in enumerate(parts, start=1):
        dotted = ".".join(parts[:count])
        # An editable install has a finder of its own, which only the import has asked.
        spec = PathFinder.find_spec(part, folders) or getattr(
            sys.modules.get(dotted), "__spec__", None
        )
        if spec is None:
            return
        if spec.origin and os.path.isfile(spec.origin):  # noqa: PTH113
            yield dotted, Path(spec.origin)
        folders = list(spec.submodule_search_locations or ())


def _bytecode(code: Any, seen: set[int]) -> Iterator[Any]:
    """With that of the functions and classes of its module that it names."""
    if id(code) in seen:
        return
    seen.add(id(code))
    if inspect.isclass(code):
        for member in vars(code).values():
            yield from _bytecode(member, seen)
    elif isinstance(code, FunctionType):
        yield code.__defaults__
        yield from _bytecode(code.__code__, seen)
        for name in code.__code__.co_names:
            used = code.__globals__.get(name)
            if callable(used) and getattr(used, "__module__", None) == code.__module__:
                yield from _bytecode(used, seen)
    elif isinstance(code, CodeType):
        yield code.co_code.hex(), code.co_names
        for constant in code.co_consts:
            yield from _bytecode(constant, seen) if inspect.iscode(constant) else [constant]
