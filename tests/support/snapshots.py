"""Results as short, readable texts that rounding does not change, to compare with a snapshot."""

import re

import numpy as np
import pandas as pd

_DECIMAL = re.compile(r"-?\d+(\.\d+)?e[-+]\d+|-?\d+\.\d+")
_TIMES = ("cpu_seconds", "seconds")
_IDS = ("id", "run", "run_id")
_MOST_LINES = 8


def _short(number):
    return f"{round(float(number[0]), 7) + 0:.4g}"


def rounded(value):
    return _DECIMAL.sub(_short, str(value))


def outline(values):
    """Describe many numbers by their count, the first, the last and the mean of the finite ones."""
    numbers = np.asarray(values, float).ravel()
    if len(numbers) <= 4:
        return rounded(numbers.tolist())
    finite = numbers[np.isfinite(numbers)]
    mean = finite.mean() if len(finite) else np.nan
    return rounded(f"{len(numbers)} from {numbers[0]} to {numbers[-1]}, mean {mean}")


def _line(line):
    label = line.get_label()
    name = "a line" if label.startswith("_child") else repr(label)
    x, y = np.asarray(line.get_xydata(), float).T
    return f"{name}: x {outline(x)}; y {outline(y)}"


def _band(collection):
    points = [path.vertices for path in collection.get_paths()]
    if len(collection.get_offsets()) > 1 or not points:
        points = [np.asarray(collection.get_offsets(), float)]
    heights = np.concatenate(points)[:, 1]
    heights = heights[np.isfinite(heights)]
    return rounded(f"{heights.min()} to {heights.max()}") if len(heights) else "empty"


def _axes(axes):
    labels = f"{axes.get_title()!r}: {axes.get_ylabel()!r} by {axes.get_xlabel()!r}"
    scales = f"{axes.get_yscale()} by {axes.get_xscale()}"
    lines = list(axes.lines)
    if len(lines) > _MOST_LINES:
        lines = [line for line in lines if not line.get_label().startswith("_child")] or lines
    parts = [f"{labels}, {scales}, {len(axes.lines)} lines", *map(_line, lines[:_MOST_LINES])]
    if axes.collections:
        parts.append("bands: " + ", ".join(map(_band, axes.collections[:_MOST_LINES])))
    for bars in axes.containers:
        if getattr(bars, "datavalues", None) is not None:
            parts.append(f"bars: {outline(bars.datavalues)}")
    if legend := axes.get_legend():
        parts.append(f"legend: {[text.get_text() for text in legend.get_texts()]}")
    return "\n    ".join(parts)


def described(figure):
    """Describe a figure by its texts, and by the data of its lines, bands and bars."""
    legends = [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    head = f"{figure.get_size_inches().round(2).tolist()} {figure.get_suptitle()!r} {legends}"
    return "\n  ".join([head, *(_axes(axes) for axes in figure.axes if axes.get_visible())])


def _table(path):
    table = pd.read_csv(path).drop(columns=[*_TIMES, *_IDS], errors="ignore")
    ends = table.iloc[[0, -1]] if len(table) > 2 else table
    return f"{len(table)} rows\n{rounded(ends.to_csv(index=False))}"


def written(folder, figures=()):
    """Describe a folder: its texts, the ends of its tables, and the figures that were saved."""
    texts = {}
    for path in sorted(folder.iterdir()):
        if path.suffix == ".csv":
            texts[path.name] = _table(path)
        elif path.stem == "incumbent":
            texts[path.name] = rounded(path.read_text(encoding="utf-8"))
        elif path.suffix in (".md", ".tex"):
            texts[path.name] = path.read_text(encoding="utf-8")
    parts = [f"== {name}\n{text.strip()}" for name, text in texts.items()]
    return "\n".join([*parts, "== figures", *dict.fromkeys(map(described, figures))])
