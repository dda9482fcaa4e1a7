"""Whole reports, with their tables and what their figures show."""

from pathlib import Path

import numpy as np
import pytest
from made_up import results, series
from snapshots import written

from baselines import report
from baselines.reporting.writing import write_report

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("onemax", {"metric": "evaluations:min", "log": "xy", "labels": {"iql": "Independent"}}),
        ("tuned", {"learners": ["iql", "saql"], "width": 5.5, "font_size": 7, "title": False}),
        ("moead", {"learners": ["saql", "linear"], "metric": "best_igd"}),
    ],
    ids=["a metric", "for a paper", "by instance"],
)
def test_shipped_results(source, options, figures, snapshot):
    assert written(report(source, out="out", **options).folder, figures) == snapshot


def test_a_ladder_on_which_one_instance_decides(figures, snapshot):
    rng = np.random.default_rng(0)
    sizes = np.array([1000, *[1] * 9])
    made = [
        series(
            name,
            train=sizes * rng.normal(gain, 0.3, (4, 10)),
            test=sizes * rng.normal(gain, 0.3, (4, 10)),
        )
        for name, gain in (("random", 1), ("static", 3), ("schedule", 3), ("linear", 6), ("ppo", 9))
    ]
    made[-1].states[3] = "diverged"
    write_report(results(*made), Path())
    assert written(Path(), figures) == snapshot


def test_other_people_s_logs(figures, snapshot):
    rows = [
        f"{name},{seed},{step},{seed + gain * step / 100}"
        for name, gain in (("Theirs", 1), ("Others", 2))
        for seed in range(3)
        for step in range(100, 401 if seed < 2 or gain == 1 else 301, 100)
    ]
    Path("theirs.csv").write_text("\n".join(["learner,seed,step,mean_return", *rows]))
    episodes = "".join(f"{number % 7},10,0.1\n" for number in range(450))
    Path("ppo_3.monitor.csv").write_text(f'#{{"t_start": 0}}\nr,l,t\n{episodes}\n')
    for source in ("theirs.csv", "ppo_3.monitor.csv"):
        figures.clear()
        assert written(report(source, out=Path(source).stem).folder, figures) == snapshot
