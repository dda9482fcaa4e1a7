"""Tables as CSV, Markdown and LaTeX. Users' text stays text in all three."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from pylatexenc.latexencode import UnicodeToLatexEncoder

from baselines.formats.files import write_atomically

Rows = list[list[str]]
"""The first is the header."""

_LATEX = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
# A bracket after a row's end would be read as its option, and a bar prints as a dash.
_LATEX_MISREADS = str.maketrans({"[": "{[}", "]": "{]}", "|": r"\textbar{}", "*": "{*}"})


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_|<>&!#$~]|\](?=[(\[:]))", r"\\\1", " ".join(text.splitlines()))


def latex_text(text: str) -> str:
    return _LATEX.unicode_to_latex(" ".join(text.splitlines())).translate(_LATEX_MISREADS)


def markdown(rows: Rows, escape: Callable[[str], str] = markdown_text) -> str:
    lines = ["| " + " | ".join(map(escape, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def heading(text: str, level: int = 2) -> str:
    return f"{'#' * level} {markdown_text(text)}"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)


def code(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def picture(caption: str, path: Path, folder: Path) -> str:
    """For a page in that folder."""
    alternative = markdown_text(caption).replace("[", "(").replace("]", ")")
    return f"![{alternative}]({quote(os.path.relpath(path, folder))})"


def latex(caption: str, rows: Rows, escape: Callable[[str], str] = latex_text) -> str:
    lines = [" & ".join(map(escape, row)) + r" \\" for row in rows]
    return "\n".join(
        [
            r"\begin{table}\centering",
            rf"\caption{{{escape(caption)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"),
            r"\end{tabular}\end{table}",
        ]
    )


def write_csv(path: Path, table: pd.DataFrame) -> None:
    def as_text(cell: Any) -> Any:
        # A spreadsheet would run such a cell as a formula.
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky else cell

    safe = table.copy()
    for column in table:
        if not pd.api.types.is_numeric_dtype(table[column]):
            safe[column] = table[column].map(as_text)
    write_atomically(path, safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n"))
