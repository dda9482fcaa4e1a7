"""The table and the figures of a search."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.acband import Failed, Result, SearchResult, Stopped
from baselines.acband.core.outcomes import win_frequencies
from baselines.acband.core.search import by_play
from baselines.reporting.style import COLOURS, drawing

_COLUMNS = (
    "method",
    "round",
    "query_set",
    "arm",
    "seed",
    "instance",
    "cap",
    "cost",
    "status",
    "incumbent",
)


def _printable(value: Any) -> Any:
    """A file's name need not be valid text."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _status(outcome: Any) -> str:
    return (
        "stopped" if isinstance(outcome, Stopped) else _printable(getattr(outcome, "reason", "ok"))
    )


def runs_table(results: Mapping[str, Result], instance: str = "seed") -> pd.DataFrame:
    """One row a run. Rounds, sets and arms count from 0."""
    return pd.DataFrame(
        {
            "method": method,
            "round": trial.round,
            "query_set": trial.query_set,
            "arm": trial.arm,
            instance: _printable(trial.instance),
            **({} if trial.cap is None else {"cap": trial.cap}),
            "cost": float(outcome) if isinstance(outcome, float) else np.nan,
            "status": _status(outcome),
            "incumbent": trial.arm == result.arm,
            **{f"parameter {k}" if k in _COLUMNS else k: v for k, v in trial.config.items()},
        }
        for method, result in results.items()
        for trial, outcome in result.history
    )


def draw_search(result: Result, path: Path, racing: bool = False) -> None:
    """Of a search over a learner's settings."""
    if isinstance(result, SearchResult):
        draw_costs(result, path, "runs", "minus the return on the tuning split")
    else:
        draw_tournament(result, path, racing)


def draw_costs(
    result: SearchResult, path: Path, budget: str, cost: str, has_default: bool = False
) -> None:
    """Each configuration's mean cost on the first instances, against the budget spent by then."""
    if result.method != "guided":
        draw_standings(result, path, budget)
        return
    spent, arms, costs = np.array(result.screening, float).reshape(-1, 3).T
    costs = np.where(np.isfinite(costs), costs, np.nan)
    with drawing((6.4, 3.8), path) as figure:
        axes = figure.subplots()
        axes.plot(spent, costs, ".", color="0.65", label="a configuration")
        axes.step(spent, np.fmin.accumulate(costs), where="post", label="the best so far")
        if has_default:
            axes.axhline(costs[0], color="black", linestyle="--", lw=0.8, label="default")
        won = arms == result.arm
        axes.plot(spent[won], costs[won], "*", ms=11, color=COLOURS[3], label="incumbent")
        axes.axvspan(spent.max(initial=0), result.spent, color="0.93", label="playoff of the best")
        axes.set(xlabel=budget, ylabel=f"{cost}, first instances", xlim=(0, None))
        if np.isfinite(costs).any() and 0 < 20 * np.nanmin(costs) < np.nanmax(costs):
            axes.set_yscale("log")
        figure.legend(loc="outside lower center", ncols=5, columnspacing=1)


def draw_standings(result: SearchResult, path: Path, budget: str) -> None:
    """Where runs meet different instances: each cost over the lowest on its instance."""
    lowest: dict[str, float] = {}
    finished = [(trial, cost) for trial, cost in result.history if isinstance(cost, float)]
    for trial, cost in finished:
        lowest[str(trial.instance)] = min(cost, lowest.get(str(trial.instance), cost))
    is_ratio = all(cost > 0 for cost in lowest.values())
    paid = [1 if t.cap is None else c if isinstance(c, float) else t.cap for t, c in result.history]
    spent = np.cumsum(paid)[[isinstance(cost, float) for _, cost in result.history]]
    bests = np.array([lowest[str(trial.instance)] for trial, _ in finished])
    costs = np.array([cost for _, cost in finished])
    gaps = costs / bests if is_ratio else costs - bests
    arms = np.array([trial.arm for trial, _ in finished])
    with drawing((6.4, 3.8), path) as figure:
        axes = figure.subplots()
        axes.plot(spent, gaps, ".", ms=2, color="0.7", label="a run", rasterized=True)
        running = pd.Series(gaps).rolling(max(1, len(gaps) // 15), center=True, min_periods=1)
        axes.plot(spent, running.median(), label="running median")
        axes.plot(spent[arms == 0], gaps[arms == 0], "kx", ms=4, label="default")
        won = arms == result.arm
        axes.plot(spent[won], gaps[won], "*", ms=6, color=COLOURS[3], label="incumbent")
        relation = "over" if is_ratio else "less"
        axes.set(
            xlabel=budget, ylabel=f"cost {relation} the lowest on its instance", xlim=(0, None)
        )
        if is_ratio and gaps.max(initial=0) > 20:
            axes.set_yscale("log")
        figure.legend(loc="outside lower center", ncols=4)


def draw_tournament(result: Result, path: Path, racing: bool) -> None:
    """One column a query set; a line follows each arm that plays again."""
    outcomes = dict(result.history)
    sets = defaultdict(list)
    for play in by_play(list(outcomes)):
        sets[play[0].round, play[0].query_set].append(play)
    paths = defaultdict(list)
    failed = []
    for column, plays in enumerate(sets.values()):
        table = [[outcomes[trial] for trial in play] for play in plays]
        wins = win_frequencies(table)
        for place, trial in enumerate(plays[0]):
            x = column + 0.6 * (place + 0.5) / len(plays[0]) - 0.3
            own = [row[place] for row in table]
            if any(isinstance(outcome, Failed) for outcome in own):
                failed.append(x)
            else:
                paths[trial.arm].append((x, wins[place] if racing else -np.array(own).mean()))
    with drawing((max(6.0, 2 + 0.45 * len(sets)), 3.8), path) as figure:
        axes = figure.subplots()
        for arm, points in paths.items():
            won = arm == result.arm
            colour = COLOURS[3 if won else 0]
            label = f"incumbent (arm {arm})" if won else None
            axes.plot(
                *zip(*points, strict=True),
                "o-",
                ms=4,
                lw=0.8,
                label=label,
                c=colour,
                zorder=2 + won,
            )
        if failed:
            bottom = axes.get_xaxis_transform()
            axes.plot(failed, [0.02] * len(failed), "kx", transform=bottom, label="failed")
        axes.set_xticks(range(len(sets)), [f"{r + 1}.{s + 1}" for r, s in sets])
        score = "win frequency" if racing else "mean return on the tuning split"
        axes.set(xlabel="round.query set", ylabel=score, title="AC-Band tournament")
        if failed or result.arm in paths:
            figure.legend(loc="outside lower center", ncols=2)
