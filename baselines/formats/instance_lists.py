"""Lists and folders of instances."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from baselines.formats.text import at_line, content_lines, read_text

ANSWERS = {"SAT": "SAT", "SATISFIABLE": "SAT", "UNSAT": "UNSAT", "UNSATISFIABLE": "UNSAT"}
_NO_ANSWER = "UNKNOWN"
_MOST_WORDS_IN_A_PATH = 12


class Instance(str):
    """An instance's path or name, and after it any arguments of its own."""

    path: str
    specifics: str
    """What follows the path in its list."""
    label: str
    """What a journal calls it. It stays the same when the project's folder moves."""
    number: str | None = None
    """The id that its scenario's own tool gives it."""

    def __new__(cls, path: str, specifics: str = "", label: str | None = None) -> Instance:
        passed = "" if specifics.upper() in (*ANSWERS, _NO_ANSWER) else specifics
        instance = super().__new__(cls, f"{path} {passed}" if passed else path)
        instance.path = path
        instance.specifics = specifics
        instance.label = label or str(instance)
        return instance

    def __getnewargs__(self) -> tuple[str, str, str]:  # type: ignore[override]
        return self.path, self.specifics, self.label

    @property
    def arguments(self) -> list[str]:
        return shlex.split(self[len(self.path) :])

    @property
    def answer(self) -> str | None:
        """SAT or UNSAT, if the list says so."""
        return ANSWERS.get(self.specifics.upper())


def read_instance_list(path: str | Path) -> list[str]:
    """The files in a folder or matching a pattern, or the instances that a file lists, one a line.

    A line is a path, from the list's folder or the working one, and perhaps arguments for that
    instance. A list in which no line is a path holds plain names, which are passed on as they are.
    """
    return list(read_instances(path))


def read_instances(path: str | Path, folder: Path | None = None) -> list[Instance]:
    """`folder` is where a list's paths start, if not beside it."""
    path = Path(path).expanduser()
    if path.is_dir():
        root = os.path.abspath(path)  # noqa: PTH100 - A link keeps its name.
        found = [Instance(file, label=os.path.relpath(file, root)) for file in sorted(_walk(root))]
    elif not path.exists() and glob.has_magic(str(path)):
        matches = sorted(filter(os.path.isfile, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        found = [Instance(os.path.abspath(file), label=file) for file in matches]  # noqa: PTH100
    elif path.suffix.lower() == ".mat" and path.is_file():  # MATLAB's files list nothing.
        found = [Instance(os.path.abspath(path), label=path.name)]  # noqa: PTH100
    else:
        text = read_text(path)
        try:
            found = _from_list(text, str(folder or path.parent))
        except ValueError as error:
            raise ValueError(f"{path}, {error}") from None
    if not found:
        raise ValueError(f"{path} holds no instances")
    return found


def _walk(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """Through links, and past anything hidden."""
    real = os.path.realpath(folder)
    if real not in above:
        for entry in os.scandir(folder):
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                yield from _walk(entry.path, above | {real})
            elif entry.is_file():
                yield entry.path
            elif entry.is_symlink():
                raise ValueError(f"{entry.path} is a link to nothing")


def _from_list(text: str, folder: str) -> list[Instance]:
    lines = content_lines(text)
    files = [file_instance(line, folder) for _, line in lines]
    lists_files = any(files)
    instances = []
    for (number, line), file in zip(lines, files, strict=True):
        if file and not file.specifics:
            instances.append(file)
            continue
        with at_line(number, line):
            if not file and (lists_files or _looks_like_a_path(line)):
                raise ValueError(f"there is no instance at {line!r}")
            instance = file or Instance(*re.split(r"\s+(?=--?[A-Za-z])", line, maxsplit=1))
            _ = instance.arguments  # An open quote is refused now, not in mid-search.
        instances.append(instance)
    return instances


def _looks_like_a_path(line: str) -> bool:
    words = (word for word in line.split() if "://" not in word and not word.startswith("-"))
    return any(re.search(r"[/\\][^/\\]*\.[A-Za-z]\w*$", word) for word in words)


def file_instance(line: str, folder: str) -> Instance | None:
    """The longest start of the line that is a path. A folder counts only as a whole line."""
    for name, rest in _splits(line):
        expanded = os.path.expanduser(name)  # noqa: PTH111 - pathlib is slow for long lists.
        for path in (os.path.join(folder, expanded), expanded):  # noqa: PTH118
            exists = os.path.isfile if rest and not rest.startswith("-") else os.path.exists
            if name and exists(path):
                label = f"{name} {rest}".strip()
                return Instance(os.path.abspath(path), rest, label)  # noqa: PTH100
    return None


def _splits(line: str) -> Iterator[tuple[str, str]]:
    yield line, ""
    if quoted := re.fullmatch(r"""(["'])(.*?)\1[\s,;]*(.*)""", line):
        yield quoted[2], quoted[3]
    gaps = list(re.finditer(r"[\s,;]+", line))[:_MOST_WORDS_IN_A_PATH]
    for gap in reversed(gaps):
        yield line[: gap.start()], line[gap.end() :]
