"""The fingerprint of a command line: each word that is a file, and what its scripts start."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from baselines.formats.files import file_digest
from baselines.formats.fingerprints.code import of_module
from baselines.formats.fingerprints.comparing import FILE, Fingerprint
from baselines.formats.plain import digest

_LAUNCHER = re.compile(
    r"(ba|da|z)?sh|env|java|julia|node|perl|python[\d.]*|R|Rscript|ruby|nice|srun|taskset|time(out)?"
)
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_CODE_SUFFIXES = (".jar", ".jl", ".pl", ".py", ".r", ".rb", ".sh", ".so")
_LARGEST_SCRIPT = 200_000


def of_command(words: Sequence[str], folder: Path | None = None) -> Fingerprint:
    """Files go by their names alone, so that a project's folder may move."""
    folder = folder or Path.cwd()
    named = [Path(folder, part) for word in words for part in {word, word.rpartition("=")[2]}]
    waiting = [*filter(_is_file, named), *_on_the_path(words[0])]
    for word in words[1:]:
        waiting += _programs_in(word, folder, folder) if " " in word else []  # As after sh -c.
    found: Fingerprint = {}
    digests: dict[Path, str] = {}
    while waiting:
        file = waiting.pop()
        if file.resolve() in digests or _LAUNCHER.fullmatch(file.name):
            continue
        digests[file.resolve()] = file_digest(file)
        if file.suffix == ".py":
            found |= of_module("__main__", file)
        else:
            namesakes = [own for path, own in digests.items() if path.name == file.resolve().name]
            found[FILE + file.name] = digest(sorted(namesakes))
        if _is_program(file) and file.stat().st_size <= _LARGEST_SCRIPT:
            text = file.read_bytes()
            waiting += [] if b"\0" in text else _programs_in(os.fsdecode(text), file.parent, folder)
    return found


def _is_file(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113 - It never raises.


def _is_program(file: Path) -> bool:
    return os.access(file, os.X_OK) or file.suffix.casefold() in _CODE_SUFFIXES


def _on_the_path(word: str) -> list[Path]:
    found = None if os.sep in word else shutil.which(word)
    return [Path(found)] if found and _is_file(Path(found)) else []


def _programs_in(script: str, beside: Path, folder: Path) -> Iterator[Path]:
    """A wrapper's solver is among these, wherever the wrapper names it outright."""
    code = re.sub(r"(?m)^\s*#.*", "", script)
    for word in sorted(set(re.findall(r"[\w~./+-]+", code))):
        relative = word.lstrip("/")  # What is left of $(dirname "$0")/solver.
        home = os.path.expanduser(word)  # noqa: PTH111
        for file in (folder / home, beside / relative, folder / relative, *_on_the_path(word)):
            if _is_file(file) and _is_program(file) and str(file.parent) not in _SYSTEM_FOLDERS:
                yield file
