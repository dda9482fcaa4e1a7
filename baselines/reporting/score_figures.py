"""The scoreboard as a figure, and performance profiles (Agarwal et al., 2021)."""

from __future__ import annotations

import textwrap
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from baselines.reporting.markup import title_lines
from baselines.reporting.scoreboard import Scoreboard, published_score
from baselines.reporting.scores import optimum_note, profile
from baselines.reporting.style import COLOURS, PAGE_WIDTH, Look, drawing, series_styles

_BELOW_ZERO = "#F6D7C3"
_DARK = 0.65
"""The score above which a cell needs white text."""
_PLAIN = Look()


def draw_scoreboard(board: Scoreboard, *paths: Path, look: Look = _PLAIN) -> Figure:
    """Draw each method's mean score with its interval, beside its score on each task."""
    labels = [each.label for each in board.standings]
    labels += list(board.cited)
    width = look.width or min(PAGE_WIDTH, 5 + 0.9 * len(board.tasks))
    height = (1.2 + 0.27 * len(labels)) * look.font_size / 9
    with drawing((width, height), *paths, font_size=look.font_size) as figure:
        ratios = [3, max(2, len(board.tasks))]
        overall, by_task = figure.subplots(1, 2, sharey=True, width_ratios=ratios)
        _draw_task_scores(by_task, board)
        _draw_means(overall, board)
        overall.set_yticks(range(len(labels)), [textwrap.fill(label, 28) for label in labels])
    return figure


def _draw_means(axes: Axes, board: Scoreboard) -> None:
    for row, standing in enumerate(board.standings):
        is_complete = len(standing.scores) == len(board.tasks)
        axes.plot(standing.interval, [row, row], color=COLOURS[0], linewidth=1.5)
        face = COLOURS[0] if is_complete else "white"
        axes.plot(standing.mean, row, "o", color=COLOURS[0], mfc=face, ms=5, label=standing.label)
    axes.set_xticks([0, 0.5, 1], ["0\nbest\nconstant", "0.5", "1\noptimum"])
    axes.set_xlim(-0.06, 0.06 + max(1, *(each.mean for each in board.standings)))
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.set_title("mean score, 95% CI")


def _draw_task_scores(axes: Axes, board: Scoreboard) -> None:
    cells = [[each.scores.get(task.title) for task in board.tasks] for each in board.standings]
    for results in board.cited.values():
        found = [(results.get(task.title), task) for task in board.tasks]
        cells.append([published_score(own, task) if own else None for own, task in found])
    means = np.full((len(cells), len(board.tasks)), np.nan)
    for row, column in np.ndindex(means.shape):
        scores = cells[row][column]
        if scores is None:
            axes.text(column, row, "-", ha="center", va="center", size="small")
        else:
            # The colour is the same for all that is below the best constant.
            means[row, column] = max(-1, scores.mean().round(2)) if len(scores) else -1
            colour = "white" if means[row, column] > _DARK else "black"
            text = board.cell(row, column).replace("never ", "never\n").replace(" (", "\n(")
            axes.text(
                column,
                row,
                text,
                ha="center",
                va="center",
                color=colour,
                size="small",
                linespacing=0.9,
            )
    colours = matplotlib.colormaps["Blues"].with_extremes(under=_BELOW_ZERO)
    axes.imshow(means, cmap=colours, vmin=0, vmax=1.15, aspect="auto", interpolation="nearest")
    letters = max(9, 90 // len(board.tasks))
    titles = [f"{task.title} {optimum_note(task.group)}" for task in board.tasks]
    wrapped = ["\n".join(title_lines(title, letters)) for title in titles]
    axes.set_xticks(range(len(wrapped)), wrapped, size="small")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title("score on each task")


def draw_profiles(board: Scoreboard, *paths: Path, look: Look = _PLAIN) -> Figure | None:
    """Draw the share of each ranked method's runs that score above a threshold."""
    scores = {each.label: each.counted for each in board.standings if not np.isnan(each.rank)}
    if not scores:
        return None
    every = np.concatenate([np.concatenate(groups) for groups in scores.values()])
    thresholds = np.unique([0, *every, 1])
    styles = series_styles(board.verdicts.results.series.values())
    width = look.width or 5.5
    with drawing((width, 0.55 * width + 0.6), *paths, font_size=look.font_size) as figure:
        axes = figure.subplots()
        for label, groups in scores.items():
            shares = profile(groups, thresholds)
            axes.step(
                thresholds, shares, where="post", label=label, markevery=0.15, **styles[label]
            )
        axes.set(xlabel="score τ", ylabel="share of runs above τ")
        look.legend(figure, dict(zip(scores, axes.lines, strict=True)))
    return figure
