"""A line of text as the words that a POSIX shell would make of it. Nothing is run."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*\"""")
_PIECE = re.compile(QUOTED.pattern + r"""|\\.|\s+|[^\s'"\\]+|.""")
_SPECIAL = re.compile(r"""['"\\$~*?[;|&<>`()]""")
_OPERATOR = re.compile(r"[;|&<>`()]")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_INSIDE_DOUBLE_QUOTES = re.compile(_VARIABLE.pattern + r'|\\([$`"\\])|(`|\$\()')


def shell_words(line: str, folder: Path | None = None) -> list[str]:
    """Split a line, and resolve quotes, `~` and `$NAME`. With a `folder`, expand patterns too.

    Raises ValueError for what only a shell could do, such as a pipe.
    """
    if not _SPECIAL.search(line):
        return line.split()
    words = []
    for pieces in _grouped(_pieces(line)):
        word = "".join(text for text, _ in pieces)
        pattern = "".join(glob.escape(text) if is_quoted else text for text, is_quoted in pieces)
        matches = []
        if folder and glob.has_magic(word):
            matches = sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
        words += matches or [word]
    return words


def _pieces(line: str) -> Iterator[tuple[str, bool] | None]:
    """Each with whether it is quoted. None stands between words."""
    for match in _PIECE.finditer(line):
        piece = match[0]
        if piece in ("'", '"', "\\"):
            raise ValueError(f"the {piece} at character {match.start() + 1} is not closed")
        if piece[0] == "'":
            yield piece[1:-1], True
        elif piece[0] == '"':
            yield _INSIDE_DOUBLE_QUOTES.sub(_resolved_inside_quotes, piece[1:-1]), True
        elif piece[0] == "\\":
            yield piece[1], True
        elif operator := _OPERATOR.search(piece):
            raise _needs_a_shell(operator[0])
        else:
            if not line[: match.start()][-1:].strip():
                piece = os.path.expanduser(piece)  # noqa: PTH111
            for part in re.findall(r"\s+|\S+", _VARIABLE.sub(_value, piece)):
                yield None if part.isspace() else (part, False)


def _grouped(pieces: Iterator[tuple[str, bool] | None]) -> list[list[tuple[str, bool]]]:
    words: list[list[tuple[str, bool]]] = [[]]
    for piece in pieces:
        if piece is None:
            words.append([])
        else:
            words[-1].append(piece)
    return [word for word in words if word]


def _value(variable: re.Match[str]) -> str:
    return os.environ.get(variable[1] or variable[2], "")


def _resolved_inside_quotes(match: re.Match[str]) -> str:
    escaped, substitution = match.groups()[2:]
    if substitution:
        raise _needs_a_shell(substitution)
    return escaped or _value(match)


def _needs_a_shell(sign: str) -> ValueError:
    return ValueError(
        f"{sign} needs a shell, and none is run; quote it, or move it into the runner"
    )
