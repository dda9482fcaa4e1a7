"""Short real runs against the shipped `paper` curves, and those curves against our own page."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from baselines import make_settings
from baselines.methods.q.loop import Trainer
from baselines.reporting.markup import markdown
from baselines.reporting.sources import read_results

ROOT = Path(__file__).parents[2]
EPISODES = 900


@pytest.fixture(scope="module")
def paper():
    return read_results(["paper"])


@pytest.mark.parametrize("learner", ["ddqn", "iql", "saql", "simsdqn"])
def test_the_start_of_a_real_run_follows_the_shipped_curves(paper, learner):
    """Another processor rounds otherwise, so it is the seed's level that must agree."""
    settings = make_settings(learner, {"dim": 2})
    trainer = Trainer(settings, [0])
    next(event for event in trainer if trainer.clock == EPISODES)
    ours, shipped = (
        np.array([row["mean_return"] for row in curve if row["split"] == "test"])[: EPISODES // 100]
        for curve in (trainer.logs[0].curve, paper.series[settings.id].curves[0])
    )
    assert ours[:2] == pytest.approx(shipped[:2], abs=2e-3)  # Before any update.
    assert ours[-4:].mean() == pytest.approx(shipped[-4:].mean(), abs=0.2)
    assert shipped[-4:].mean() > shipped[0] + 0.6


def test_the_page_s_table_is_that_of_the_shipped_runs(paper):
    script = runpy.run_path(str(ROOT / "benchmarks/reproduction.py"))
    table = markdown(script["short_rows"](script["compare"](paper)))
    assert table in (ROOT / "docs/reproduction.md").read_text(encoding="utf-8")
