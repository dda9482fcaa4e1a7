"""A search's figures show what its runs show."""

import math
import random

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace

from baselines.acband import configure
from baselines.acband.core.budget import Budget
from baselines.acband.methods.anytime.analysis import Analysis
from baselines.reporting.searches.progress import draw_progress
from baselines.reporting.searches.view import SearchView

SPACE = ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})
DEFAULT = {"x": 0.45, "y": 0.45}


def bowl(config):
    return 1 + 20 * ((config["x"] - 0.3) ** 2 + (config["y"] - 0.3) ** 2)


def searched(cost, instances=30, method="guided", seed=0, **budget):
    budget = budget or {"runs": 100}
    how = {"default": DEFAULT, "method": method, "seed": seed, **budget}
    result = configure(cost, SPACE, range(instances), **how)
    return SearchView(method, result, SPACE, Budget(**budget), "cost", default="default")


def lines_of(view):
    (axes,) = draw_progress(view).axes
    return {line.get_label(): line for line in axes.lines}


def heights(lines):
    return [float(lines[name].get_ydata()[-1]) for name in ("default", "incumbent")]


@pytest.mark.parametrize(("method", "runs"), [("guided", 100), ("anytime", 200), ("ac-band", 100)])
def test_equal_instances_leave_the_costs_as_they_are(method, runs):
    view = searched(lambda config, _: bowl(config), method=method, runs=runs)
    lines = lines_of(view)
    assert heights(lines) == pytest.approx([bowl(DEFAULT), bowl(view.result.incumbent)], rel=1e-3)
    costs = [cost for _, cost in view.result.history]
    assert lines["a run"].get_ydata() == pytest.approx(costs, rel=1e-3)


@pytest.mark.parametrize("method", ["guided", "hyperband", "random"])
def test_an_instance_s_difficulty_is_taken_out(method):
    view = searched(lambda config, instance: 1.3**instance * bowl(config), method=method)
    lines = lines_of(view)
    truth = [bowl(trial.config) for trial, _ in view.result.history]
    factors = lines["a run"].get_ydata() / truth
    assert factors.max() / factors.min() < 1.02
    default, incumbent = heights(lines)
    assert default / incumbent == pytest.approx(bowl(DEFAULT) / bowl(view.result.incumbent))


def test_negative_costs_are_levelled_by_a_factor_too():
    view = searched(lambda c, instance: 1e9 if c["x"] > 0.8 else -(1.3**instance) / bowl(c))
    default, incumbent = heights(lines_of(view))
    assert incumbent / default == pytest.approx(bowl(DEFAULT) / bowl(view.result.incumbent))
    assert incumbent < default < 0


def test_costs_of_both_signs_keep_their_gap():
    view = searched(lambda config, instance: bowl(config) + 50 * (instance - 15))
    default, incumbent = heights(lines_of(view))
    assert default - incumbent == pytest.approx(bowl(DEFAULT) - bowl(view.result.incumbent))


def test_a_default_s_timeouts_count_against_it():
    def runtime(config, instance, cap):
        seconds = bowl(config)
        if dict(config) == DEFAULT:
            seconds = math.inf if instance % 2 else 0.1
        return seconds if seconds < cap else math.inf

    view = searched(runtime, 4, "random", seconds=1500, cutoff=20, penalty=10)
    lines = lines_of(view)
    assert heights(lines) == pytest.approx([100.05, bowl(view.result.incumbent)], rel=1e-2)
    assert len(lines["timed out (2)"].get_xdata()) == 2


@pytest.mark.parametrize("instances", [1, 6])
@pytest.mark.parametrize("offset", [-10, 0, 1000])
def test_huge_costs_are_marked_at_the_edge_and_flatten_nothing(offset, instances):
    view = searched(lambda c, _: 1e9 if c["x"] > 0.8 else offset + bowl(c), instances, runs=60)
    lines = lines_of(view)
    axes = lines["default"].axes
    low, high = (axes.transData - axes.transAxes).transform([(1, y) for y in heights(lines)])[
        ::-1, 1
    ]
    assert 0 < low < high - 0.04 and high < 1
    (marks,) = (line for label, line in lines.items() if label.startswith("above the axis"))
    huge = {place + 1 for place, (_, cost) in enumerate(view.result.history) if cost == 1e9}
    assert huge and huge <= set(marks.get_xdata())


def test_a_race_draws_no_stopped_configuration_below_its_winner():
    def runtime(config, instance, cap):
        return bowl(config) if bowl(config) < cap else math.inf

    view = searched(runtime, method="ac-band", seconds=300, cutoff=20)
    default, incumbent = heights(lines_of(view))
    assert incumbent == pytest.approx(bowl(view.result.incumbent)) == view.means.min()
    assert incumbent < default <= bowl(DEFAULT) * (1 + 1e-6)


def test_failed_runs_are_counted_and_marked_where_they_were_made():
    view = searched(lambda config, _: math.nan if config["x"] > 0.6 else bowl(config))
    history = view.result.history
    failed = [place + 1 for place, (trial, _) in enumerate(history) if trial.config["x"] > 0.6]
    assert list(lines_of(view)[f"failed ({len(failed)})"].get_xdata()) == failed
    assert view.result.remarks()[0].startswith(f"{len(failed)} of {len(history)} runs failed")


def importance(cost, seed=0):
    result = searched(cost, method="random", seed=seed, runs=60).result
    return Analysis(SPACE, result.history, DEFAULT, result.incumbent).importance()


def test_no_parameter_matters_where_only_the_instance_does():
    assert importance(lambda config, instance: instance) == {}


@pytest.mark.parametrize("varies", [1, 0], ids=["between runs", "between configurations"])
def test_pure_noise_seldom_gives_a_parameter_a_share(varies):
    def noise(config, instance):
        return random.Random(f"{config['x']} {varies * instance}").random()

    assert np.sum([bool(importance(noise, seed)) for seed in range(6)]) <= 1


def test_a_parameter_that_matters_gets_most_of_the_shares():
    assert importance(lambda config, instance: (config["y"] - 0.4) ** 2 + instance)["y"] > 0.9
