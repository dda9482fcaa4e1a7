"""The fingerprint of a command line. Files go by their names alone, so that a project may move."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from baselines.formats.files import file_digest
from baselines.formats.fingerprints.comparing import Fingerprint
from baselines.formats.plain import digest

_LAUNCHER = re.compile(
    r"(ba|da|z)?sh|env|java|julia|node|perl|python[\d.]*|R|Rscript|ruby|nice|srun|taskset|time(out)?"
)
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_CODE_SUFFIXES = (".jar", ".jl", ".pl", ".py", ".r", ".rb", ".sh", ".so")
_QUOTED_OR_COMMENT = re.compile(r"""(\A#!.*|'[^'\n]*'|"(?:\\.|[^"\\\n])*"|\\.)|(?<!\S)#.*""")
_BYTES_READ = 200_000


def of_command(words: Sequence[str], folder: Path | None = None) -> Fingerprint:
    """Digest the programs that a command names, and those that they name in turn."""
    folder = folder or Path.cwd()
    waiting = [*filter(_is_program, _named(words, folder)), Path(shutil.which(words[0]) or "")]
    waiting += _reached(" ".join(words), folder, folder)
    digests: dict[str, dict[Path, str]] = {}
    while waiting:
        file = waiting.pop()
        is_known = any(file.resolve() in namesakes for namesakes in digests.values())
        if is_known or not _is_file(file) or _LAUNCHER.fullmatch(file.name):
            continue
        with file.open("rb") as opened:
            start = opened.read(_BYTES_READ)
        if b"\0" in start:
            digests.setdefault(f"the file {file.name}", {})[file.resolve()] = file_digest(file)
            code = os.fsdecode(b" ".join(re.findall(rb"\blib[\w+-]+\.so[\d.]*", start)))
        else:
            lines = _QUOTED_OR_COMMENT.sub(r"\1", os.fsdecode(file.read_bytes())).splitlines()
            code = "\n".join(filter(None, map(str.rstrip, lines)))
            digests.setdefault(f"the code in {file.name}", {})[file.resolve()] = digest(code)
        waiting += _reached(code[:_BYTES_READ], file.parent, folder)
    return {name: digest(sorted(namesakes.values())) for name, namesakes in digests.items()}


def of_arguments(words: Sequence[str], folder: Path | None = None) -> Fingerprint:
    """Digest the other files that a command names. Some may be the program's own output."""
    files = sorted(f for f in _named(words, folder or Path()) if not _is_program(f))
    return {f"the file {file.name}": digest([file_digest(file)]) for file in files}


def _named(words: Sequence[str], folder: Path) -> set[Path]:
    parts = (part for word in words for part in (word, word.rpartition("=")[2]))
    return {folder / part for part in parts if _is_file(folder / part)}


def _is_file(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113 - It never raises.


def _is_program(file: Path) -> bool:
    return os.access(file, os.X_OK) or file.suffix.casefold() in _CODE_SUFFIXES


def _reached(code: str, beside: Path, folder: Path) -> Iterator[Path]:
    """Yield the programs, libraries and Python modules that the code may name."""
    for name, value in re.findall(r"""(?m)^\s*(?:export )?(\w+)=["']?(.*?)["']?$""", code)[::-1]:
        code = code.replace(f"${{{name}}}", value).replace(f"${name}/", f"{value}/")
    words = set(re.findall(r"[\w~./+-]+", code))
    for package, names in re.findall(r"(?:from (\S+) )?(?:\bimport|\s-m) ([\w., ]+)", code):
        for name in re.findall(r"[\w.]+", names):
            path = Path(*f"{package}.{name}".split("."))
            for module in (path, *path.parents[:-1]):
                words |= {f"{module}.py", f"{module}/__init__.py", f"{module}/__main__.py"}
    for word in sorted(words):
        relative = word.lstrip("/")  # What is left of $(dirname "$0")/solver.
        files = [folder / os.path.expanduser(word), beside / relative, folder / relative]  # noqa: PTH111
        for file in (*files, Path(shutil.which(word) or "")):
            if _is_file(file) and _is_program(file) and str(file.parent) not in _SYSTEM_FOLDERS:
                yield file
