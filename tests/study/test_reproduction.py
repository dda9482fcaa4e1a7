"""The shipped `paper` results, against the studies, the paper's findings and our own page."""

import runpy
from pathlib import Path

import pytest

from baselines import make_settings
from baselines.report.results import FINISHED, read_results
from baselines.report.tables import markdown
from baselines.study.grid import read_study, wanted_runs

ROOT = Path(__file__).parents[2]
LEARNERS = ("ddqn", "iql", "saql", "simsdqn")


@pytest.fixture(scope="module")
def paper():
    return read_results(["paper"])


def final(paper, learner, order="given", **benchmark):
    return paper.series[make_settings(learner, benchmark, order=order).id].finals("test").mean()


@pytest.mark.parametrize(("figure", "least"), [(2, 5), (3, 3), (8, 3), (9, 3)])
def test_each_run_of_a_figure_is_shipped_with_no_seed_left_out(paper, figure, least):
    wanted, _ = wanted_runs([read_study(f"figure{figure}")], include_slow=False)
    for settings, _ in wanted:
        states = paper.series[settings.id].states
        assert len(states) >= least and states == dict.fromkeys(range(len(states)), FINISHED)


@pytest.mark.parametrize(
    "setting",
    [
        *({"dim": dim} for dim in (2, 5)),
        *({"n_actions": count} for count in (5, 10)),
        *({"importance_decay": decay} for decay in (0.3, 0.7)),
    ],
    ids=str,
)
def test_sequential_learners_beat_iql_on_piecewise_linear(paper, setting):
    iql, saql, simsdqn = (final(paper, learner, **setting) for learner in LEARNERS[1:])
    assert iql < min(saql, simsdqn)


def test_iql_is_first_on_sigmoid_and_saql_at_ten_dimensions(paper):
    assert max(LEARNERS, key=lambda learner: final(paper, learner, name="sigmoid")) == "iql"
    assert max(LEARNERS[1:], key=lambda learner: final(paper, learner, dim=10)) == "saql"


@pytest.mark.parametrize("learner", ["saql", "simsdqn"])
def test_the_reversed_order_is_worse(paper, learner):
    assert final(paper, learner, "reversed") < final(paper, learner)


def test_the_page_s_table_is_that_of_the_shipped_runs(paper):
    script = runpy.run_path(str(ROOT / "benchmarks/reproduction.py"))
    table = markdown(script["final_rows"](script["compare"](paper)))
    assert table in (ROOT / "docs/reproduction.md").read_text(encoding="utf-8")
