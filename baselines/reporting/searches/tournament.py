"""AC-Band's tournament: its epochs, rounds and groups, and who went on."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from baselines.reporting.searches.scale import fit_axis, mark_at_edge
from baselines.reporting.searches.view import SearchView
from baselines.reporting.style import COLOURS, drawing

_MOST_LABELLED_GROUPS = 40
_GROUP = ["epoch", "round", "group"]


def entries(view: SearchView) -> pd.DataFrame:
    """One row for each configuration in each group, with its `value` there and its place `x`."""
    runs = view.runs.assign(value=view.sign * view.runs.cost)
    if view.is_race:
        has_won = runs.cost == runs.groupby("play").cost.transform("min")
        runs["value"] = has_won / has_won.groupby(runs.play).transform("sum").clip(lower=1)
    table = runs.groupby([*_GROUP, "arm"], as_index=False).agg(
        value=("value", lambda values: values.mean(skipna=False)), eliminated=("eliminated", "all")
    )
    groups = table.groupby(_GROUP)
    table["column"] = groups.ngroup()
    table["x"] = table.column + 0.6 * (groups.cumcount() + 0.5) / groups.arm.transform("size") - 0.3
    return table


def _mark_stages(axes: Axes, table: pd.DataFrame) -> None:
    columns = table.groupby("column").first()
    is_labelled = len(columns) <= _MOST_LABELLED_GROUPS
    axes.set_xticks(columns.index if is_labelled else [], columns.group if is_labelled else [])
    rounds = table.groupby("round").column.agg(["min", "max"])
    below = axes.secondary_xaxis(-0.09)
    below.set_xticks(rounds.mean(axis=1), rounds.index)
    below.tick_params(length=0)
    below.spines["bottom"].set_visible(False)
    for height, text in ((-0.05, "group"), (-0.135, "round")):
        axes.text(-0.01, height, text, transform=axes.transAxes, ha="right", va="center")
    for first in rounds["min"].iloc[1:]:
        axes.axvline(first - 0.5, color="0.85", lw=0.6, zorder=0)
    epochs = table.groupby("epoch").column.agg(["min", "max"])
    above = axes.secondary_xaxis("top")
    above.set_xticks(epochs.mean(axis=1), [f"epoch {number}" for number in epochs.index])
    above.tick_params(length=0)
    for _, first, last in epochs.iloc[1::2].itertuples():
        axes.axvspan(first - 0.5, last + 0.5, color="0.95", zorder=-1)
    axes.set_xlim(-0.5, len(columns) - 0.5)


def draw_tournament(view: SearchView, path: Path) -> None:
    table = entries(view)
    groups = table.column.nunique()
    out = table[table.eliminated]
    on = table[~table.eliminated]
    own = table[table.arm == view.result.arm]
    failed = table[table.value.isna()]
    with drawing((min(14, max(6.4, 2 + 0.55 * groups)), 4.4), path) as figure:
        axes = figure.subplots()
        axes.plot(out.x, out.value, "x", ms=4, color="0.5", label="eliminated")
        axes.plot(on.x, on.value, "o", ms=4, color=COLOURS[0], label="goes on")
        for _, rows in table.groupby("arm"):
            axes.plot(rows.x, rows.value, lw=0.7, color=COLOURS[0], alpha=0.6)
        label = f"the incumbent's path (#{view.result.arm})"
        axes.plot(own.x, own.value, "o-", ms=6, lw=2, color=COLOURS[3], label=label)
        if groups <= _MOST_LABELLED_GROUPS:
            for row in on.dropna().itertuples():
                offset: dict[str, Any] = {"xytext": (0, 5), "textcoords": "offset points"}
                axes.annotate(
                    f"#{row.arm}", (row.x, row.value), ha="center", size="small", **offset
                )
        is_higher_worse = view.sign > 0 and not view.is_race
        mark_at_edge(axes, failed.x, is_higher_worse, "failed", marker="s", color="black")
        axes.set(ylabel="share of the races won" if view.is_race else view.objective)
        axes.margins(y=0.08)
        if not view.is_race:
            fit_axis(axes, table.x, table.value, table.arm == view.result.arm, [own.value.median()])
        _mark_stages(axes, table)
        figure.suptitle(f"{view.title}: the tournament", size="medium")
        figure.legend(loc="outside lower center", ncols=4)
