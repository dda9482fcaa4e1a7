"""The instance files that come with DACBench, found by their names."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

_FOLDERS = {
    "cmaes": "cma",
    "functionapproximation": "function_approximation",
    "luby": "luby",
    "theory": "theory",
    "toysgd": "toysgd",
}


def find_file(benchmark: str, path: str | Path) -> str | Path:
    """Return DACBench's own file for a bare name that is not in the working folder.

    Any other path is returned as it is.
    """
    key = "".join(filter(str.isalnum, benchmark.casefold())).removesuffix("benchmark")
    if key not in _FOLDERS or Path(path).name != str(path) or Path(path).exists():
        return path
    package = find_spec("dacbench")
    assert package is not None and package.origin is not None
    own = Path(package.origin).parent / "instance_sets" / _FOLDERS[key] / path
    return own if own.is_file() else path
