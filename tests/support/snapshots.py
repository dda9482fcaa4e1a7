"""Results as short texts that rounding does not change, to compare with a stored snapshot."""

import hashlib
import re

import numpy as np
import pandas as pd

_DECIMAL = re.compile(r"-?\d+(\.\d+)?e[-+]\d+|-?\d+\.\d+")
_TIMES = ("cpu_seconds", "seconds")


def _short(number):
    return f"{round(float(number[0]), 7) + 0:.4g}"


def rounded(value):
    return _DECIMAL.sub(_short, str(value))


def digest(value):
    """It stands for what is too long to read."""
    return hashlib.sha256(rounded(value).encode()).hexdigest()[:8]


def _numbers(values):
    return np.asarray(values, float).tolist()


def _line(line):
    style = line.get_color(), line.get_linestyle(), line.get_marker(), line.get_linewidth()
    return _numbers(line.get_xydata()), style, line.get_drawstyle(), line.get_alpha()


def _collection(drawn):
    paths = [_numbers(path.vertices) for path in drawn.get_paths()]
    return paths, _numbers(drawn.get_offsets()), _numbers(drawn.get_facecolor())


def _axes(axes):
    legend = axes.get_legend()
    texts = [*axes.texts, *(legend.get_texts() if legend else ())]
    ticks = [
        [label.get_text() for label in axis.get_ticklabels()]
        for axis in (axes.xaxis, axes.yaxis)
        if type(axis.get_major_locator()).__name__ == "FixedLocator"
    ]
    marks = (
        [_line(line) for line in axes.lines],
        [_collection(each) for each in axes.collections],
        [
            _numbers(patch.get_extents().transformed(axes.transData.inverted()))
            for patch in axes.patches
        ],
        [(text.get_text(), _numbers(text.get_position())) for text in texts],
        ticks,
        _numbers([axes.get_xlim(), axes.get_ylim()]),
    )
    labels = f"{axes.get_title()!r}: {axes.get_ylabel()!r} by {axes.get_xlabel()!r}"
    scales = f"{axes.get_yscale()} by {axes.get_xscale()}"
    return f"{labels}, {scales}, {len(axes.lines)} lines, {digest(marks)}"


def described(figure):
    legends = [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    head = f"{figure.get_size_inches().round(2).tolist()} {figure.get_suptitle()!r} {legends}"
    return "\n  ".join([head, *(_axes(axes) for axes in figure.axes if axes.get_visible())])


def written(folder, figures=()):
    """A folder's pages, a digest of each of its other texts, and the figures that were saved."""
    texts = {}
    for path in sorted(folder.iterdir()):
        if path.suffix == ".csv":
            table = pd.read_csv(path).drop(columns=[*_TIMES], errors="ignore")
            texts[path.name] = f"{len(table)} × {','.join(table)} {digest(table.to_csv())}"
        elif path.name in ("summary.md", "explanation.md"):
            texts[path.name] = path.read_text(encoding="utf-8")
        elif path.stem == "incumbent":
            texts[path.name] = rounded(path.read_text(encoding="utf-8"))
        elif path.suffix in (".md", ".tex"):
            texts[path.name] = digest(path.read_text(encoding="utf-8"))
    parts = [f"== {name}\n{text.strip()}" for name, text in texts.items()]
    return "\n".join([*parts, "== figures", *dict.fromkeys(map(described, figures))])
