"""The assignments of a scenario file, with their lines for any complaint."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from baselines.formats.text import at_line

_T = TypeVar("_T")


@dataclass(frozen=True)
class Assignment:
    number: int
    line: str
    name: str
    value: Any
    """Or the ValueError to raise if it is needed."""


def key_of(name: str) -> str:
    """What all spellings of an option's name have in common."""
    return re.sub(r"[-_.]", "", name.casefold())


class Options:
    """It knows which have been read. `folder` is the file's."""

    def __init__(self, assignments: Iterable[Assignment], folder: Path) -> None:
        self.folder = folder
        self.assignments = {key_of(each.name): each for each in assignments}
        self._read: set[str] = set()

    def _find(self, names: Iterable[str]) -> Assignment | None:
        return next(filter(None, (self.assignments.get(key_of(name)) for name in names)), None)

    def has(self, *names: str) -> bool:
        return self._find(names) is not None

    def replaced(self, *names: str) -> None:
        """Count these as read."""
        self._read.update(map(key_of, names))

    @contextmanager
    def at(self, *names: str) -> Iterator[None]:
        """Name the option and its line in any complaint."""
        try:
            yield
        except (ValueError, OSError) as error:
            found = self._find(names)
            if found is None:
                raise ValueError(f"{names[0]} is not set, and {error}") from None
            with at_line(found.number, found.line):
                raise ValueError(f"{found.name}: {error}") from None

    def get(self, convert: Callable[[Any], _T], *names: str, default: Any = None) -> _T:
        """Return an option by any of its names. An empty value gives the default."""
        self.replaced(*names)
        found = self._find(names)
        value = default if found is None or found.value in (None, "") else found.value
        with self.at(*names):
            if isinstance(value, ValueError):
                raise value
            return value if value is None else convert(value)  # type: ignore[return-value]

    def refuse(self, name: str, cause: str, unless: Iterable[Any] = ()) -> None:
        """If the option is set, and to none of the values that do no harm."""
        self.replaced(name)
        found = self._find([name])
        if found and found.value not in (None, "", *unless):
            with self.at(name):
                raise ValueError(f"this option cannot be honoured: {cause}")

    def unread(self) -> list[str]:
        left = (each for key, each in self.assignments.items() if key not in self._read)
        return [f"{each.name} (line {each.number})" for each in left]


def existing_folder(path: Path) -> Path:
    if not path.is_dir():
        raise ValueError(f"there is no folder at {path}")
    return path


def starting_words(program: str) -> list[str]:
    """A shell runs a script that has no #! line itself, and both tools' users rely on that."""
    found = shutil.which(program)
    if not found:
        cause = "is not executable" if Path(program).is_file() else "was not found"
        raise ValueError(f"the runner {program} {cause}")
    if not os.access(found, os.R_OK):
        return [program]
    with Path(found).open("rb") as file:
        start = file.read(256)
    return [program] if start.startswith(b"#!") or b"\0" in start else ["sh", found]


def patience(cutoff: float | None) -> float | None:
    """Neither tool stops a runner at its cutoff. One that takes this long has hung."""
    return cutoff and 10 * cutoff + 10
