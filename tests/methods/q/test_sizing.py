"""A run's size, against counts made by hand."""

import pytest

from baselines import make_settings, memory
from baselines.engines.stacked.engine import StackedEngine
from baselines.learners import get_learner
from baselines.methods.q import method, sizing
from baselines.problems.problem import Problem


def sized(learner, benchmark, **values):
    settings = make_settings(learner, benchmark, width=10, batch_size=4, **values)
    with Problem.of(settings) as problem:
        layout = sizing.make_layout(get_learner(learner), problem, settings)
        return layout, settings, sizing.largest_stack(layout, problem, settings, "cpu")


def test_the_products_of_an_update():
    layout, settings, _ = sized("saql", {"dim": 2})
    first, later = (6 + 7) * 10, 2 * (10 * 7 + 7 * 3)
    # The first layer passes no gradient back.
    assert sizing.update_flops(layout, settings) == 2 * 4 * (4 * first + 5 * later)


@pytest.mark.parametrize(
    ("benchmark", "length", "stack"),
    [
        ("piecewise-linear", {"episodes": 5}, 8),
        ("onemax-ga", {"episodes": 5}, 1),
        ("onemax-ga", {"steps": 50}, 8),
    ],
)
def test_seeds_step_together_only_if_they_end_together(benchmark, length, stack):
    assert sized("iql", benchmark, **length)[2] == stack


@pytest.mark.parametrize(("order", "expected"), [("reversed", (2, 1, 0)), ((1, 2, 0), (1, 2, 0))])
def test_the_order_of_choosing(order, expected):
    assert sized("saql", {"dim": 3}, order=order)[0].order == expected


@pytest.mark.parametrize(
    ("learner", "advice"), [("ddqn", "need 27 outputs"), ("iql", "Lower width")]
)
def test_a_run_is_refused_once_it_does_not_fit(monkeypatch, learner, advice):
    layout, settings, _ = sized(learner, {"dim": 9})
    needed = sizing.memory_needed(layout, settings)
    assert needed > 4 * (13 * layout.n_parameters + 3 * 2500 * 2 * 13)
    monkeypatch.setattr(memory, "available_to_one", lambda: needed)
    sizing.check_memory(layout, settings)
    monkeypatch.setattr(memory, "available_to_one", lambda: needed - 1)
    sizing.check_memory(layout, settings, here=False)
    with pytest.raises(ValueError, match=advice):
        sizing.check_memory(layout, settings)


def test_the_estimate_falls_with_fewer_updates(monkeypatch):
    monkeypatch.setattr(method, "_product_rate", lambda: 1e6)
    seconds = [
        method._step_seconds(*sized("iql", {"dim": 2}, update_every=n)[:2], StackedEngine)
        for n in (1, 2, 4)
    ]
    assert seconds[0] - seconds[1] == pytest.approx(2 * (seconds[1] - seconds[2]))
    assert seconds[0] > seconds[2]
