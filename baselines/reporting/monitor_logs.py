"""Stable-Baselines3's monitor files: logs of the training episodes of one env each."""

from __future__ import annotations

import csv
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baselines.formats.text import at_line, read_text
from dacbench_candid.instance_files import parse_number, parse_whole_number

_ONE_OF_SEVERAL_ENVS = re.compile(r"((env|rank|worker)[._-]?)?\d+(\.\d+)?\.monitor\.csv", re.I)
_NAMES_THAT_END_IN_A_DIGIT = ("td3", "c51")
_EPISODES_IN_A_MEAN = 100
_MOST_POINTS = 200


@dataclass(frozen=True)
class _Log:
    start: float
    episodes: list[tuple[float, float, int]]
    """Each episode's time of ending, return and length."""


def is_monitor(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.readline(10_000)
    return head.lstrip(b'\xef\xbb\xbf"').startswith(b"#{") and b"t_start" in head


def files_of_run(path: Path) -> list[Path]:
    """Return all the files of the run that this one belongs to.

    A vector env writes `0.monitor.csv`, `1.monitor.csv` and so on into the folder of its run.
    """
    path = path.absolute()
    if not _ONE_OF_SEVERAL_ENVS.fullmatch(path.name):
        return [path]
    return sorted(
        each for each in path.parent.iterdir() if _ONE_OF_SEVERAL_ENVS.fullmatch(each.name)
    )


def monitor_rows(path: Path) -> list[dict[str, Any]]:
    """Return the curve of a file's whole run, smoothed as Stable-Baselines3's own logs are."""
    files = files_of_run(path)
    logs = [_read_log(file, is_timed=len(files) > 1) for file in files]
    played = [log for log in logs if log.episodes]
    if not played:
        raise ValueError(f"{path} has no episode")
    if len(files) > 1 and max(log.start for log in logs) > min(p.episodes[-1][0] for p in played):
        raise ValueError(
            f"the monitor files in {path.parent} are numbered as the envs of one run, but were not "
            "written at the same time. If they are seeds, name them as in ppo_0.monitor.csv"
        )
    episodes = sorted((each for log in logs for each in log.episodes), key=lambda each: each[0])
    _, returns, lengths = zip(*episodes, strict=True)
    means = pd.Series(returns).rolling(_EPISODES_IN_A_MEAN, min_periods=1).mean()
    steps = np.cumsum(lengths).tolist()
    kept = sorted({*range(0, len(steps), 1 + len(steps) // _MOST_POINTS), len(steps) - 1})
    label, seed = _label_and_seed(path.absolute())
    row = {"learner": label, "seed": seed, "split": "train"}
    return [{**row, "step": steps[i], "mean_return": float(means[i])} for i in kept]


def _read_log(path: Path, is_timed: bool) -> _Log:
    """Read one file. Its times matter only if it is merged with others."""
    header, columns, *lines = [*read_text(path).splitlines(), "", ""]
    keys = columns.split(",")
    needed = ("r", "l", "t") if is_timed else ("r", "l")
    if not set(needed) <= set(keys):
        raise ValueError(f"{path} needs the columns {', '.join(needed)} on line 2")
    start = _start_time(path, header) if is_timed else 0.0
    episodes = []
    for number, line in enumerate(lines, start=3):
        if not line.strip():
            continue
        with at_line(number, line):
            cells = dict(zip(keys, next(csv.reader([line])), strict=True))
            end = start + parse_number(cells["t"]) if is_timed else number
            episodes.append((end, parse_number(cells["r"]), parse_whole_number(cells["l"])))
    return _Log(start, episodes)


def _start_time(path: Path, header: str) -> float:
    try:
        return float(json.loads(header.removeprefix("#"))["t_start"])
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} needs a monitor's header with t_start on line 1") from None


def _label_and_seed(path: Path) -> tuple[str, int]:
    """Read both from the file's name, or else from its folders': `ppo_3`, or `ppo/seed_3`."""
    stem = path.name.casefold().partition("monitor")[0].strip("._-")
    if _ONE_OF_SEVERAL_ENVS.fullmatch(path.name):
        stem = ""
    seed = None
    for name in (stem, path.parent.name, path.parent.parent.name):
        found = re.fullmatch(r"(.*?)[\s._-]*(?:seed|run)?[\s._-]*(\d+)", name, re.I)
        if found and seed is None and not name.casefold().endswith(_NAMES_THAT_END_IN_A_DIGIT):
            name = found[1]
            seed = int(found[2])
        if name:
            return name, seed or 0
    return "monitor", seed or 0
