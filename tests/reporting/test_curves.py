"""Figures, tested by the data of their lines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import results, series

from baselines.reporting.curves import draw_curves, seed_curves
from baselines.reporting.efforts import draw_cost_profiles
from baselines.reporting.results import UNFINISHED
from baselines.reporting.writing import write_report


def with_curves(*seeds, learner="saql"):
    """Each seed maps episodes to returns."""
    made = series(learner, test=[0] * len(seeds))
    for seed, points in enumerate(seeds):
        made.curves[seed] = [
            {"episode": at, "step": 10 * at, "split": "test", "mean_return": value}
            for at, value in points.items()
        ]
    return made


def drawn(*all_series):
    (axes,) = draw_curves([("toy", list(all_series), [])]).axes
    return axes


@given(st.lists(st.sets(st.integers(1, 50), min_size=1), min_size=2, max_size=5))
def test_seeds_that_never_change_give_a_level_curve_wherever_they_were_evaluated(clocks):
    made = with_curves(*(dict.fromkeys(sorted(own), seed) for seed, own in enumerate(clocks)))
    _, values = seed_curves(made, "test", "episode", "mean_return")
    assert set(values.mean(0)) == {(len(clocks) - 1) / 2}


def test_a_curve_interpolates_each_seed_and_ends_at_the_table_s_mean():
    made = with_curves({10: 0, 30: 4}, {20: 10, 29: 20})
    (line,) = drawn(made).lines
    assert line.get_xydata() == pytest.approx(np.array([[20, 6], [29, 11.9], [30, 12]]))
    assert made.finals("test").mean() == 12


def test_final_evaluations_alone_are_drawn_close_together():
    axes = drawn(with_curves({998: 1}, {998: 2}), with_curves({1000: 3}, {1000: 4}, learner="iql"))
    first, last = axes.get_xlim()
    assert first < 900 < 1000 < last


def test_the_band_is_one_standard_deviation_of_the_seeds():
    (band,) = drawn(with_curves({1: 1, 2: 10}, {1: 3, 2: 20}, {1: 5, 2: 30})).collections
    corners = {tuple(point) for point in band.get_paths()[0].vertices.round(9)}
    assert corners == {(1, 3 - 2), (1, 3 + 2), (2, 20 - 10), (2, 20 + 10)}


def test_an_unfinished_seed_makes_no_step_in_a_curve():
    made = with_curves({1: 1, 2: 1, 3: 1}, {1: 9, 2: 9})
    made.states[1] = UNFINISHED
    assert drawn(made).lines[0].get_xydata().tolist() == [[1, 1], [2, 1], [3, 1]]
    made.states[0] = UNFINISHED
    assert drawn(made).lines[0].get_xydata().tolist() == [[1, 5], [2, 5]]


def test_a_reference_is_a_level_line_at_its_final_mean():
    (line,) = drawn(with_curves({1: 0, 2: 4}, {1: 0, 2: 6}, learner="static")).lines
    assert list(line.get_ydata()) == [5, 5]


def test_a_label_that_begins_with_an_underscore_is_in_every_legend(figures, tmp_path):
    made = series("static", test=[[1, 2]])
    made.label = "_mine"
    made.cost = "nodes"
    made.instances[0]["test"]["mean_solved"] = [1, 1]
    draw_cost_profiles([made], tmp_path / "profile.png")
    draw_curves([("toy", [made], [])], tmp_path / "curves.png")
    legends = [[text.get_text() for text in figure.legends[0].texts] for figure in figures]
    assert legends == [["_mine"], ["_mine"]]


def test_a_training_s_own_report_draws_one_picture_but_leaves_no_stale_pdf(figures, tmp_path):
    made = results(series("saql", test=[1, 2]))
    write_report(made, tmp_path)
    assert len(figures) == 1 and not (tmp_path / "curves.pdf").exists()
    (tmp_path / "curves.pdf").write_text("stale")
    write_report(made, tmp_path)
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")


def test_a_curve_has_no_point_where_a_policy_never_finishes():
    made = with_curves({1: -1e6, 2: -5, 3: -3}, {1: -9, 2: -7, 3: -5})
    made.curves[0][0]["mean_never_finishes"] = 1.0
    assert drawn(made).lines[0].get_ydata() == pytest.approx([np.nan, -6, -4], nan_ok=True)
