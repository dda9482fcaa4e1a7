"""Text files as lines, and lists of instances."""

from __future__ import annotations

import re
from pathlib import Path

import charset_normalizer

MAX_BYTES = 50_000_000


def read_text(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(f"there is no file at {path}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB")
    text = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{path} is not a text file")
    return str(text)


def content_lines(text: str) -> list[tuple[int, str]]:
    """Each line's number and its text, without comments and empty lines."""
    bare = (re.sub(r"(^|\s)#.*|^\s*```.*", "", line).strip() for line in text.splitlines())
    return [(number, line) for number, line in enumerate(bare, start=1) if line]


def read_instance_list(path: str | Path) -> list[str]:
    """The files in a folder, or the instances that a file lists, one a line.

    A line is a path, from the list's folder or the working one; what follows a path is left out.
    A list in which no line is a path holds plain names, which are passed on as they are.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        found = sorted(str(p.resolve()) for p in path.rglob("[!.]*") if p.is_file())
    else:
        lines = content_lines(read_text(path))
        files = [_existing(line, path.parent) for _, line in lines]
        for (number, line), file in zip(lines, files, strict=True):
            if not file and (
                any(files) or (re.fullmatch(r"\S*[/\\]\S*\.\w+", line) and "://" not in line)
            ):
                raise ValueError(f"{path}, line {number}: there is no instance at {line!r}")
        found = [file or line for (_, line), file in zip(lines, files, strict=True)]
    if not found:
        raise ValueError(f"{path} holds no instances")
    return found


def _existing(line: str, folder: Path) -> str | None:
    for name in (line, line.strip("\"'"), re.split(r"[\s,;]", line)[0].strip("\"'")):
        for candidate in (folder / Path(name).expanduser(), Path(name)) if name else ():
            try:
                if candidate.exists():
                    return str(candidate.resolve())
            except OSError:  # Too long to be a path.
                continue
    return None
