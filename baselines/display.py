"""Results as they display at a prompt and in a notebook: a few lines, short tables and figures."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 30


@dataclass(frozen=True)
class Table:
    """A table whose first row is the header. A long one displays only its first rows."""

    caption: str
    rows: Sequence[Sequence[object]]

    def _cells(self) -> list[list[str]]:
        cells = [[_cell(value) for value in row] for row in self.rows[: 1 + _MOST_ROWS]]
        if hidden := len(self.rows) - len(cells):
            cells.append([f"and {hidden:,} more", *[""] * (len(cells[0]) - 1)])
        return cells

    def text(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [self.caption] if self.caption else []
        for first, *others in cells:
            padded = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
            lines.append("  ".join(padded).rstrip())
        return "\n".join(lines)

    def html(self) -> str:
        header, *body = self._cells()
        rows = "".join(_html_row(row, "td") for row in body)
        table = f"<table><thead>{_html_row(header, 'th')}</thead><tbody>{rows}</tbody></table>"
        return f"<p>{html.escape(self.caption)}</p>{table}" if self.caption else table


def _cell(value: object) -> str:
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def _html_row(cells: Sequence[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


Part: TypeAlias = "str | Table"


class Displayed:
    """A mixin for results. Give a dataclass `repr=False`, or it replaces this `__repr__`."""

    def _parts(self) -> Iterable[Part]:
        """Return the sentences and tables to display."""
        raise NotImplementedError

    def _figures(self) -> Iterable[Figure]:
        """Return the figures to display below them. Only a notebook asks for these."""
        return ()

    def __repr__(self) -> str:
        return "\n".join(part if isinstance(part, str) else part.text() for part in self._parts())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # IPython would otherwise print a subclass of list item by item.
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        parts = [
            f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.html()
            for part in self._parts()
        ]
        body = "".join([*parts, *map(_html_image, self._figures())])
        # With these classes, Jupyter does not read a user's dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _html_image(figure: Figure) -> str:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=90)
    encoded = base64.b64encode(data.getvalue()).decode()
    return f'<img src="data:image/png;base64,{encoded}" style="max-width: 100%">'
