"""Searches that release 0.4.0 began, and that are built otherwise today, go on as they began."""

import json
import math
import shutil

import pytest

from baselines import tune
from baselines.acband import configure

pytestmark = pytest.mark.usefixtures("in_process")


def runs_in(path):
    entries = map(json.loads, path.read_text().splitlines())
    return {entry.pop("run"): entry for entry in entries if "run" in entry}


def cut_copy(source, folder):
    """Copy the journal without its last two runs."""
    path = folder / "journal.jsonl"
    shutil.copy(source, path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))
    return path


def runtime(arm, instance, cap):
    seconds = 1 + (arm * 7 + instance) % 5
    return seconds if seconds < cap else math.inf


def test_ac_band_under_seconds_keeps_its_plan_and_its_caps(data, tmp_path):
    source = data / "release-4/searches/ac-band-seconds.jsonl"
    path = cut_copy(source, tmp_path)
    how = {"seconds": 200, "cutoff": 10, "method": "ac-band", "journal": path}
    found = configure(runtime, range(30), range(9), **how)
    assert (found.incumbent, found.spent) == (23, 30.0)
    assert runs_in(path) == runs_in(source)


@pytest.mark.parametrize(
    ("name", "how", "arms"),
    [
        ("both", {"method": ["ac-band", "random"], "runs": 10, "include_start": True}, [3, 6]),
        ("random", {"method": "random", "runs": 4}, [0]),
    ],
)
def test_a_tuning_keeps_its_random_search(name, how, arms, data, tmp_path):
    source = data / "release-4/searches" / name / "journal.jsonl"
    path = cut_copy(source, tmp_path)
    small = {"episodes": 6, "learning_starts": 20, "width": 4, "fresh_seeds": 0}
    found = tune("iql", {"dim": 1}, **small, **how, out=tmp_path)
    assert [result.arm for result in found.results.values()] == arms
    assert len(list((tmp_path / "search").rglob("seed-*"))) == 2
    made, recorded = runs_in(path), runs_in(source)
    assert made.keys() == recorded.keys()
    for run, entry in recorded.items():
        assert made[run] == {**entry, "cost": pytest.approx(entry["cost"], abs=0.05)}
