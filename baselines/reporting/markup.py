"""Tables as CSV, Markdown and LaTeX. Users' text stays text in all three."""

from __future__ import annotations

import math
import os
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from pylatexenc.latexencode import UnicodeToLatexEncoder

from baselines.formats.files import write_atomically

Rows = list[list[str]]
"""The cells of a table. The first row is the header."""

WORD_IN_A_NAME = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z])")
"""Matches where a title may break although it has no space."""
_TITLE_LETTERS = 10
_MOST_LATEX_COLUMNS = 9
_LATEX = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
# A bracket after a row's end would be read as its option, and a bar prints as a dash.
_LATEX_MISREADS = str.maketrans({"[": "{[}", "]": "{]}", "|": r"\textbar{}", "*": "{*}"})
_LATEX_MARKS = {
    _LATEX.unicode_to_latex(mark): command
    for mark, command in (("‡", r"\ddagger"), ("†", r"\dagger"), ("§", r"\mathsection"))
}


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_|<>&!#$~]|\](?=[(\[:]))", r"\\\1", " ".join(text.splitlines()))


def latex_text(text: str) -> str:
    encoded = _LATEX.unicode_to_latex(" ".join(text.splitlines())).translate(_LATEX_MISREADS)
    # The text font's marks are bitmaps in a small TeX installation, which publishers refuse.
    for text_mark, math_mark in _LATEX_MARKS.items():
        encoded = encoded.replace(text_mark, rf"\ensuremath{{{math_mark}}}")
    return re.sub(r"(?<![\w)-])-(?=\d)", "$-$", encoded)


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
    """Return the Markdown for a picture, on a page in that folder."""
    alternative = markdown_text(caption).replace("[", "(").replace("]", ")")
    return f"![{alternative}]({quote(os.path.relpath(path, folder))})"


def latex(caption: str, rows: Rows) -> str:
    lines = [" & ".join(map(latex_text, row)) + r" \\" for row in rows]
    return "\n".join(
        [
            r"\begin{table}\centering",
            rf"\caption{{{latex_text(caption)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"),
            r"\end{tabular}\end{table}",
        ]
    )


@dataclass(frozen=True)
class PaperTable:
    """A table with its caption, ready for a paper."""

    rows: Rows
    caption: str
    label: str
    """The key for LaTeX's `\\ref`."""
    bold: Collection[tuple[int, int]] = ()
    """The (row, column) of each cell in bold."""
    rules: Collection[int] = ()
    """The rows that have a line above them."""
    notes: Sequence[str] = ()
    """Footnotes and citations."""

    def _cells(self, escape: Callable[[str], str], bold: str) -> Rows:
        return [
            [
                bold % escape(cell) if (i, j) in self.bold else escape(cell)
                for j, cell in enumerate(row)
            ]
            for i, row in enumerate(self.rows)
        ]

    def markdown(self, picture: str = "") -> str:
        """Return the table and its caption. A picture goes between those and the notes."""
        table = markdown(self._cells(markdown_text, "**%s**"), escape=str)
        parts = [table, markdown_text(self.caption), picture, bullets(self.notes)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        """Return a float. A wide table is broken into blocks, which shrink to fit with graphicx."""
        cells = self._cells(latex_text, r"\textbf{%s}")
        cells[0] = [_stacked(title) for title in self.rows[0]]
        columns = len(cells[0]) - 1
        size = math.ceil(columns / math.ceil(columns / _MOST_LATEX_COLUMNS))
        lines = [r"\toprule"]
        for start in range(1, columns + 1, size):
            for place, row in enumerate(cells):
                if place == 1 or place in self.rules:
                    lines.append(r"\midrule")
                lines.append(" & ".join([row[0], *row[start : start + size]]) + r" \\")
            lines.append(r"\bottomrule" if start + size > columns else r"\midrule[\heavyrulewidth]")
        return "\n".join(
            [
                r"% Needs \usepackage{booktabs,graphicx}.",
                r"\begin{table*}\centering\small\setlength{\tabcolsep}{4pt}",
                rf"\caption{{{latex_text(self.caption)}}}\label{{{self.label}}}\smallskip",
                rf"\sbox0{{\begin{{tabular}}{{@{{}}l{'r' * size}@{{}}}}",
                *lines,
                r"\end{tabular}}",
                r"\ifdim\wd0>\linewidth\ifdefined\resizebox",
                r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0\par\smallskip",
                *(rf"{{\scriptsize\raggedright {latex_text(note)}\par}}" for note in self.notes),
                "\\end{table*}\n",
            ]
        )


def title_lines(title: str, width: int) -> list[str]:
    """Break a column's title into short lines, at spaces and inside names such as LeadingOnes."""
    pieces = WORD_IN_A_NAME.sub("\0 ", title)
    lines = textwrap.wrap(pieces, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0 ", "").replace("\0", "") for line in lines]


def _stacked(title: str) -> str:
    lines = title_lines(title, max(_TITLE_LETTERS, len(title) // 3))
    if len(lines) < 2:
        return latex_text(title)
    stack = r"\\".join(map(latex_text, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{stack}\end{{tabular}}"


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
