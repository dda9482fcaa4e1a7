"""Scores, their aggregate, and the table and the figure that show them."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import results, series

from baselines import report
from baselines.reporting.results import UNFINISHED
from baselines.reporting.score_figures import draw_scoreboard
from baselines.reporting.scoreboard import scoreboard
from baselines.reporting.scores import aggregate, profile
from baselines.reporting.sources import read_results
from baselines.reporting.verdicts import Verdicts
from baselines.settings.config import BenchmarkSettings

TASKS = {
    "small": ({"name": "sigmoid", "dim": 2}, 2.0, 4.0),
    "large": ({"name": "sigmoid", "dim": 3}, -500.0, -300.0),
    "PL 5D": ({"name": "piecewise-linear"}, 3.0, 10.0),
    "GA 100": ({"name": "onemax-ga"}, -450.0, -350.0),
}


def scoring(learner, task, scores, steps=100_000):
    """Return runs with these scores."""
    benchmark, constant, optimum = TASKS[task]
    made = series(learner, test=[constant + score * (optimum - constant) for score in scores])
    benchmark = BenchmarkSettings(**benchmark)
    made.settings = made.settings.replace(benchmark=benchmark, episodes=None, steps=steps)
    made.references["test"] = {"best static": constant, "optimal": optimum}
    return made


def two_methods():
    return [
        scoring("saql", "small", [0.0, 0.2, 0.4]),
        scoring("saql", "large", [1.0, 1.0]),
        scoring("iql", "small", [0.6, 0.8, 1.0]),
        scoring("iql", "large", [-30.0, 0.5]),
    ]


def board_of(*all_series):
    return scoreboard(Verdicts(results(*all_series)))


def cells(table):
    return {row[0]: dict(zip(table.rows[0], row, strict=True)) for row in table.rows[1:]}


def test_tasks_count_equally_and_a_negative_score_is_shown_but_counts_as_zero():
    board = board_of(*two_methods())
    table = aggregate(board.standings).set_index("learner")
    assert table["mean"].to_dict() == pytest.approx(
        {"saql": (0.2 + 1) / 2, "iql": (0.8 + 0.25) / 2}
    )
    assert table["rank"].tolist() == [1, 2] and table.mean_rank.tolist() == [1.5, 1.5]
    assert board.frame().loc["iql"].tolist() == pytest.approx([0.8, -14.75])
    assert board.table.rows[2][-2:] == ["0.80", "-15"]
    assert board.table.bold == {(1, 1), (2, 5), (1, 6)}
    shares = profile(board.standings[0].counted, np.array([-1, 0.1, 0.9, 1]))
    assert shares == pytest.approx([1, (2 / 3 + 1) / 2, 0.5, 0])


@settings(max_examples=15)
@given(
    st.dictionaries(
        st.sampled_from(list(TASKS)), st.lists(st.floats(-50, 2), min_size=1, max_size=3)
    )
)
def test_adding_a_method_changes_no_other_method_s_score(added):
    before = board_of(*two_methods())
    after = board_of(*two_methods(), *(scoring("ppo", *each) for each in added.items()))
    old = before.frame()
    pd.testing.assert_frame_equal(after.frame().loc[old.index, old.columns], old)
    old, new = (aggregate(each.standings).set_index("learner") for each in (before, after))
    columns = ["mean", "low", "high", "median"]
    pd.testing.assert_frame_equal(new.loc[old.index, columns], old[columns])


def test_a_learner_with_other_settings_gets_one_row_of_its_own(tmp_path):
    for name, score, budgets in (("theirs", 0.2, (10, 20)), ("mine", 0.7, (30, 40))):
        made = map(scoring, ["saql"] * 2, ["small", "large"], [[score]] * 2, budgets)
        results(*made).export(tmp_path / name)
    both = read_results([tmp_path / "theirs", tmp_path / "mine"])
    table = scoreboard(Verdicts(both)).frame()
    assert list(table.index) == [f"SAQL [{tmp_path / 'mine'}]", "SAQL"]
    assert table.to_numpy() == pytest.approx(np.array([[0.7, 0.7], [0.2, 0.2]]))


def test_a_method_that_lacks_a_task_has_no_rank():
    rows = cells(board_of(*two_methods(), scoring("ddqn", "small", [1, 1])).table)
    assert list(rows)[:3] == ["saql", "iql", "ddqn (1 task)"]
    assert list(rows["ddqn (1 task)"].values())[3:] == ["-", "-", "1.00", "-"]


@pytest.mark.parametrize(
    ("mishap", "cell", "mean"),
    [
        ("never", "never 1/2", 0.35),
        ("diverged", "1.00 (1 seed)", 0.35),
        (UNFINISHED, "1.00 (1 seed)", 0.6),
    ],
)
def test_a_seed_that_never_finishes_or_fails_counts_as_zero(mishap, cell, mean):
    small, large, *_ = two_methods()
    if mishap == "never":
        large.curves[0][-1]["mean_never_finishes"] = 1.0
    else:
        large.states[0] = mishap
    board = board_of(small, large)
    assert board.table.rows[1][-1] == cell
    assert draw_scoreboard(board).axes[1].texts[-1].get_text().split() == cell.split()
    assert board.standings[0].mean == pytest.approx(mean)


@pytest.mark.parametrize(("steps", "mark"), [(100_000, ""), (5_000, " ‡")])
def test_a_published_result_is_a_cited_row_that_is_marked_if_its_budget_differs(steps, mark):
    board = board_of(
        scoring("saql", "PL 5D", [0.5], steps), scoring("saql", "GA 100", [0.5], 200_000)
    )
    row = cells(board.table)["Best published learner"]
    assert row["PL 5D"] == f"{(8.89 - 3) / 7:.2f}{mark}" and row["rank"] == ""
    notes = " ".join(board.table.notes)
    assert "Bordne" in notes and ("100,000 steps on PL 5D" in notes) == bool(mark)
    assert "GA 100 §" in row and "§ The optimum holds on the grid" in notes


def test_a_budget_in_episodes_counts_by_the_steps_that_they_took():
    made = scoring("saql", "PL 5D", [0.5])
    made.settings = made.settings.replace(steps=None, episodes=10_000)
    made.curves[0][-1]["step"] = 100_000
    assert "‡" not in board_of(made, scoring("saql", "small", [0.5])).table.markdown()


def test_a_method_with_another_budget_than_the_rest_is_marked():
    table = board_of(*two_methods(), scoring("ppo", "small", [1], steps=900_000)).table
    assert [row[-2] for row in table.rows[1:4]] == ["0.20", "0.80", "1.00 ‡"]
    assert "ppo, 900,000 steps on sigmoid 2D" in table.notes[0]


def test_a_task_without_an_optimum_is_set_against_the_constant_and_the_tuned_rule():
    others = [
        series("static", test=[0.0, 0.1, 0.2]),
        series("rule-tuned", rung="tuned rule", test=[5.0, 5.2, 5.1]),
        series("saql", test=[3.0, 3.2, 3.1]),
        series("iql", test=[9.0, 9.2, 9.1]),
    ]
    board = board_of(*two_methods(), *others)
    assert len(board.tasks) == 2
    assert dict(board.tables[1].rows[1:]) == {
        "static": "0.10 ± 0.10",
        "rule-tuned": "5.10 ± 0.10 *",
        "saql": "3.10 ± 0.10 *",
        "iql": "9.10 ± 0.10 * †",
    }


def test_the_figure_shows_the_table_s_numbers():
    board = board_of(*two_methods())
    overall, by_task = draw_scoreboard(board).axes
    table = aggregate(board.standings)
    drawn = [list(line.get_xdata()) for line in overall.lines]
    assert drawn[1::2] == [[mean] for mean in table["mean"]]
    assert drawn[::2] == table[["low", "high"]].to_numpy().tolist()
    assert [label.get_text() for label in overall.get_yticklabels()] == ["saql", "iql"]
    assert [text.get_text() for text in by_task.texts] == ["0.20", "1.00", "0.80", "-15"]


@pytest.mark.slow
def test_a_report_opens_with_the_scoreboard_and_has_it_ready_for_a_paper(tmp_path):
    made = [*two_methods(), scoring("saql", "GA 100", [0.5]), scoring("iql", "GA 100", [0.4])]
    results(*made, series("static", test=[1, 2])).export(tmp_path / "runs.json")
    done = report(tmp_path / "runs.json", out=tmp_path, labels={"saql": "[a_1] & 50%"})
    page = (tmp_path / "summary.md").read_text(encoding="utf-8")
    marks = ("| method | mean score", "scoreboard.png", "Tasks without", "## Verdict")
    assert [page.index(mark) for mark in marks] == sorted(page.index(mark) for mark in marks)
    assert "of optimum on the grid" in page and "| optimum on the grid |" in page
    summary = pd.read_csv(tmp_path / "summary.csv").set_index("learner")
    assert sorted(summary.score["IQL"]) == pytest.approx([-14.75, 0.4, 0.8])
    assert np.isnan(summary.score["static"])
    assert list(done.aggregate.learner) == ["[a_1] & 50%", "IQL"]
    assert (tmp_path / "profiles.pdf").exists()
    assert "tab:scores" in (tmp_path / "table.tex").read_text()
    if shutil.which("pdflatex"):
        (tmp_path / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
            r"\input{table}\input{returns}\end{document}"
        )
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
        latex = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert latex.returncode == 0 and "Overfull" not in latex.stdout, latex.stdout
