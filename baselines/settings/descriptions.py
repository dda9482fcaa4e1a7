"""The descriptions of settings: the docstrings under a class's annotated attributes.

Python discards these docstrings, so they are read from the source. That imports nothing, which
keeps `--help` quick.
"""

from __future__ import annotations

import ast
import sys
from functools import cache
from pathlib import Path

HYPERPARAMETERS = "baselines.settings.hyperparameters:Hyperparameters"
RUN_SETTINGS = "baselines.settings.config:RunSettings"


def descriptions(home: str) -> dict[str, str]:
    """Return the descriptions of the attributes of `module:Class` and of its built-in bases.

    An attribute that has no docstring gets an empty text.
    """
    module, _, name = home.partition(":")
    for node in _statements(module):
        if isinstance(node, ast.ClassDef) and node.name == name:
            bases = [f"{module}:{base.id}" for base in node.bases if isinstance(base, ast.Name)]
            return _merged([*map(descriptions, reversed(bases)), _own_descriptions(node)])
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("baselines."):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return descriptions(f"{node.module}:{alias.name}")
    return {}


def class_descriptions(cls: type) -> dict[str, str]:
    """Return the descriptions of a class that is imported already, such as a user's."""
    homes = [f"{base.__module__}:{base.__name__}" for base in reversed(cls.__mro__)]
    return _merged([descriptions(home) for home in homes])


def _merged(tables: list[dict[str, str]]) -> dict[str, str]:
    """Let later tables win. A subclass that only changes a default keeps the description."""
    merged: dict[str, str] = {}
    for table in tables:
        for name, text in table.items():
            merged[name] = text or merged.get(name, "")
    return merged


def _own_descriptions(cls: ast.ClassDef) -> dict[str, str]:
    found = {}
    for node, below in zip(cls.body, [*cls.body[1:], None], strict=True):
        if not (isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)):
            continue
        if node.target.id.startswith("_") or "ClassVar" in ast.unparse(node.annotation):
            continue
        text = ""
        if isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant):
            text = str(below.value.value)
        found[node.target.id] = " ".join(text.split())
    return found


@cache
def _statements(module: str) -> list[ast.stmt]:
    """Parse a module of this package, or any module that is imported already."""
    stem = Path(__file__).parents[2].joinpath(*module.split("."))
    imported = getattr(sys.modules.get(module), "__file__", None)
    paths = [Path(imported)] if imported else [stem.with_suffix(".py"), stem / "__init__.py"]
    for path in paths:
        if path.suffix == ".py" and path.is_file():
            return ast.parse(path.read_bytes()).body
    return []
