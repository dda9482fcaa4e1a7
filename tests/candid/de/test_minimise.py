import numpy as np
import pytest

pytest.importorskip("numba")

from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import Bounds, rosen

from baselines.policies.linear import LinearPolicy
from baselines.policies.units import Standardiser
from baselines.problems.problem import Problem
from dacbench_candid.de import DEBenchmark, minimise
from dacbench_candid.de.minimising import shipped_controller

BOX = [(-2, 3)] * 5


def test_it_solves_rosenbrock_s_function_in_each_of_scipy_s_forms():
    result = minimise(rosen, BOX, 15_000, seed=0)
    assert result.fun == rosen(result.x) < 1e-10
    assert result.success and result.nfev == 15_000
    box = Bounds([-2] * 5, [3] * 5)
    again = minimise(lambda x, k: k * rosen(x), box, 15_000, 0, args=(1,), vectorized=True)
    np.testing.assert_allclose(again.x, result.x, atol=1e-5)


@settings(max_examples=25)
@given(st.integers(1, 6), st.integers(1, 700), st.sampled_from([0.0, 1.0, np.nan, np.inf, -np.inf]))
def test_it_spends_its_budget_exactly_and_stays_in_the_box(dimension, budget, corner):
    points = []

    def function(x):
        points.append(x.copy())
        return corner if x[0] > 0.2 else x.sum()

    result = minimise(function, [(0.1, 0.3)] * dimension, budget, seed=budget)
    assert len(points) == result.nfev == budget
    assert np.min(points) >= 0.1 and np.max(points) <= 0.3
    assert not np.isnan(result.fun)


def test_scale_offset_and_box_change_nothing():
    plain = minimise(rosen, BOX, 1500, seed=1)
    for scale, offset, size in ((2.0**-60, 0, 2.0**20), (1e9, -3e9, 1e-3)):
        box = np.array(BOX) * size
        other = minimise(
            lambda x, s=scale, o=offset, z=size: s * rosen(x / z) + o, box, 1500, seed=1
        )
        np.testing.assert_allclose(other.x / size, plain.x, rtol=1e-4)


def test_nan_is_the_worst_value():
    result = minimise(lambda x: np.nan if x[0] < 1 else x @ x, BOX, seed=0)
    assert result.fun == pytest.approx(1, abs=1e-6)
    assert not minimise(lambda _: np.nan, BOX, 500).success


def test_a_callback_stops_it():
    result = minimise(rosen, BOX, seed=0, callback=lambda so_far: so_far.nit == 3)
    assert result.nit == 3 and not result.success


@pytest.mark.parametrize(
    "bounds", [[], [(1, 0)], [(0, np.inf)], [(0, None)], [0, 1], [(0, 1), (2,)]]
)
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(ValueError, match="bounds"):
        minimise(rosen, bounds)


def test_the_shipped_controller_acts_as_the_policy_that_it_came_from():
    shipped, problem = shipped_controller(), Problem(DEBenchmark)
    scale = Standardiser(shipped._centre, shipped._gain)
    policy = LinearPolicy(shipped._weights, scale, problem.observation_space, problem.action_space)
    for step, seen in enumerate(np.random.default_rng(0).normal(size=(50, 9))):
        np.testing.assert_allclose(shipped.act(seen, step), policy.act(seen, step))


def test_it_goes_on_exploring_while_no_value_is_finite():
    def cost(x):
        return np.where(np.abs(x - 2).max(0) < 0.5, x.sum(0), np.nan)

    found = [minimise(cost, [(0, 10)] * 3, 8000, seed, vectorized=True).fun for seed in range(8)]
    assert np.isfinite(found).all()


def test_fun_is_the_value_at_x_though_the_function_reuses_its_output():
    buffers = {}

    def cost(x):
        return np.sum(x * x, 0, out=buffers.setdefault(x.shape[1], np.empty(x.shape[1])))

    result = minimise(cost, [(-5, 5)] * 3, 900, seed=0, vectorized=True)
    assert result.fun == pytest.approx(result.x @ result.x)


def test_scipy_s_classic_arguments_are_taken():
    def stop(xk, convergence):
        return xk.shape == (2,)

    result = minimise(np.sum, [(0, 1)] * 2, evaluations=1e3, seed=0, args=None, callback=stop)
    assert result.nfev < 1000 and "stopped the run" in result.message
