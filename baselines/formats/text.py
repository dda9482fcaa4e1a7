"""Text files as numbered lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4.dammit import UnicodeDammit

MAX_BYTES = 50_000_000
MAX_LINE = 100_000

Lines = list[tuple[int, str]]

COMMENT_ANYWHERE = re.compile(r"""^((?:"[^"]*"|[^#"])*)#.*""")
COMMENT_AFTER_A_BLANK = re.compile(r"(^|\s)#.*")
"""The comment of a line that holds paths, in which # may be part of a name."""


def decode(data: bytes) -> str:
    return UnicodeDammit(data or b"\n", user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(f"there is no file at {path}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB")
    text = decode(path.read_bytes())
    if "\0" in text:
        raise ValueError(f"{path} is not a text file")
    return text


def content_lines(text: str, comment: re.Pattern[str] = COMMENT_AFTER_A_BLANK) -> Lines:
    """Each line's number and its text, without comments and empty lines."""
    lines = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if len(line) > MAX_LINE:
            raise ValueError(f"line {number} is past the limit of {MAX_LINE:,} characters")
        bare = comment.sub(r"\1", line).strip() if "#" in line else line.strip()
        if bare and not bare.startswith("```"):
            lines.append((number, bare))
    return lines


@contextmanager
def at_line(number: int, line: str) -> Iterator[None]:
    """Name the line in any complaint about it."""
    try:
        yield
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"line {number}: {error}\n  {line[:200]}") from None
