"""`qp.solve`, judged on the raw data and against the stock solver."""

import numpy as np
import pytest
from helpers import python
from scipy import io, sparse

osqp = pytest.importorskip("osqp")

from small_qps import CERTIFICATES, verdicts  # noqa: E402

from baselines import train  # noqa: E402
from dacbench_candid.qp import levels, read_problem, residuals, solve, stock  # noqa: E402
from dacbench_candid.qp.generators import FAMILIES, instances  # noqa: E402
from dacbench_candid.qp.solving import effort  # noqa: E402

FRESH = instances(range(900_000, 900_000 + 4 * len(FAMILIES)), tuple(FAMILIES))
SMALL = {"P": [[4, 1], [1, 2]], "q": [1, 1], "A": [[1, 1], [1, 0], [0, 1]]}
SMALL |= {"l": [1, 0, 0], "u": [1, 0.7, 0.7]}


def stock_effort(problem, eps):
    solver = osqp.OSQP()
    solver.setup(*problem, verbose=False, eps_abs=eps, eps_rel=eps)
    info = solver.solve(raise_error=False).info
    return effort(info.iter, info.rho_updates)


def effort_ratio(controller):
    ratios = []
    for each in FRESH:
        found = solve(*each.problem(), eps=each.eps, controller=controller)
        own = effort(found.iterations, found.refactorisations)
        ratios.append(own / stock_effort(each.problem(), each.eps))
    return np.exp(np.log(ratios).mean())


def test_a_problem_that_can_be_solved_by_hand():
    found = solve(**SMALL, eps=1e-8)
    assert found.status == "solved"
    assert [*found.x, found.objective] == pytest.approx([0.3, 0.7, 1.88], abs=1e-6)
    assert found.y == pytest.approx([-2.9, 0, 0.2], abs=1e-5)


def test_without_constraints_it_solves_the_linear_system():
    assert solve([[4, 1], [1, 2]], [1, 1], eps=1e-8).x == pytest.approx([-1 / 7, -3 / 7], abs=1e-6)


@pytest.mark.parametrize("instance", FRESH, ids=str)
def test_what_is_called_solved_meets_the_three_criteria_on_the_raw_data(instance):
    triangle, q, A, lower, upper = problem = instance.problem()
    found = solve(*problem, eps=instance.eps)
    assert found.status == "solved"
    x, y = found.x, found.y
    Px = (triangle + sparse.triu(triangle, 1).T) @ x

    def is_small(error, *scales):
        return np.abs(error).max() <= 1.001 * instance.eps * (1 + np.abs(np.hstack(scales)).max())

    z = np.clip(A @ x, lower, upper)
    support = upper[y > 0] @ y[y > 0] + lower[y < 0] @ y[y < 0]
    assert is_small(A @ x - z, A @ x, z)
    assert is_small(Px + q + A.T @ y, Px, q, A.T @ y)
    assert is_small(x @ Px + q @ x + support, x @ Px, q @ x, support)


def test_with_its_weights_at_zero_it_is_the_stock_solver():
    assert effort_ratio({}) == pytest.approx(1, abs=0.1)


def test_the_shipped_controller_saves_effort():
    assert effort_ratio(None) < 0.7


@pytest.mark.parametrize(
    ("problem", "status", "objective"),
    [
        (([[1]], [0], [[1], [1]], [2, None], [3, 1]), "primal infeasible", np.inf),
        (([[0, 0], [0, 1]], [-1, 0], [[1, 1]], [0], [np.inf]), "dual infeasible", -np.inf),
    ],
)
def test_a_problem_without_a_solution_is_reported_in_osqp_s_words(problem, status, objective):
    *rest, lower, upper = problem
    found = solve(*rest, [-np.inf if each is None else each for each in lower], upper)
    assert (found.status, found.objective) == (status, objective)
    assert np.isnan(found.x).all()


def test_no_status_is_untrue_and_none_that_the_stock_solver_finds_is_missed():
    """`benchmarks/qp/differential.py` does the same on thousands of problems."""
    found = {seed: verdicts(seed) for seed in range(120)}
    assert {seed: each for seed, each in found.items() if each[2]} == {}
    assert {ours for ours, *_ in found.values()} == {"solved", *CERTIFICATES}


@pytest.mark.parametrize(
    ("problem", "status"),
    [
        ((None, None, [[1, -1], [-1, 1]], [1, 1], None), "primal infeasible"),
        (([[2]], [0], [[0]], [1], [3]), "primal infeasible"),
        ((None, [1, -1], np.eye(2), [0, 0], None), "dual infeasible"),
        (
            (
                None,
                [1],
            ),
            "dual infeasible",
        ),
    ],
    ids=["opposite rows", "empty row", "open orthant", "no constraint"],
)
def test_an_exact_certificate_is_reported_at_once(problem, status):
    found = solve(*problem)
    assert found.status == status and found.iterations <= 200
    assert np.isnan(found.x).all()


def test_the_stock_solver_s_placeholder_is_no_point():
    result = stock.run(stock.set_up(None, np.ones(1), None, None, None))
    assert (result.info.status, result.x, result.y) == ("dual infeasible", None, None)


def test_an_empty_row_that_misses_its_bound_by_rounding_costs_nothing():
    plain = solve(**SMALL, eps=1e-6)
    row = {"A": [*SMALL["A"], [0, 0]], "l": [*SMALL["l"], 1e-16], "u": [*SMALL["u"], 1]}
    found = solve(**SMALL | row, eps=1e-6)
    assert found.status == "solved" and found.iterations <= 2 * plain.iterations
    assert found.x == pytest.approx(plain.x, abs=1e-5)


@pytest.mark.parametrize("controller", [None, {}], ids=["formula", "one step size"])
def test_every_factorisation_after_the_first_is_counted(controller, monkeypatch):
    calls = []

    def watch(name, keyword):
        original = getattr(osqp.OSQP, name)

        def watched(solver, **changes):
            calls.append(keyword in changes)
            return original(solver, **changes)

        monkeypatch.setattr(osqp.OSQP, name, watched)

    watch("update", "Ax")
    watch("update_settings", "rho")
    found = [solve(*each.problem(), eps=1e-4, controller=controller) for each in FRESH[:4]]
    assert sum(each.refactorisations for each in found) == sum(calls) > 0


def test_a_refactorisation_costs_ten_iterations():
    assert effort(iterations=100, refactorisations=3) == 130


def test_long_solves_compile_nothing_beyond_the_first_short_one():
    kernels = levels.update_levels, residuals.is_infeasible, residuals.is_unbounded
    solve([[1]], [1])
    solve(*FRESH[0].problem(), eps=1e-12, max_iter=200)
    assert [len(kernel.signatures) for kernel in kernels] == [1, 1, 1]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"A": (1, 3), "l": (1,), "u": (2,)}, {"A": [[1, 3]], "l": [1], "u": [2]}),
        ({"A": ((1, 1), (1, 0), (0, 1))}, {}),
        ({"q": None}, {"q": [0, 0]}),
        ({"A": [], "l": [], "u": []}, {"A": None, "l": None, "u": None}),
        ({"P": np.array([[4, 1], [1.0000001, 2]], np.float32)}, {}),
    ],
    ids=["a row as a tuple", "tuples", "no q", "empty lists", "single precision"],
)
def test_other_spellings_of_a_problem_mean_the_same(given, meant):
    assert solve(**SMALL | given).x.tolist() == solve(**SMALL | meant).x.tolist()


def test_convexity_is_decided_quietly_where_the_diagonal_does_not_dominate(capsys):
    assert solve(np.ones((3, 3)), [1, 1, 1]).status == "solved"
    with pytest.raises(ValueError, match="not convex"):
        solve(np.ones((3, 3)) - 0.01 * np.eye(3), [1, 1, 1], np.eye(3), [0] * 3, [1] * 3)
    assert capsys.readouterr().out == ""


def test_an_empty_matlab_matrix_is_a_missing_one(tmp_path):
    io.savemat(tmp_path / "free.mat", SMALL | dict.fromkeys("Alu", np.zeros((0, 0))))
    found = solve(*read_problem(tmp_path / "free.mat"), eps=1e-8)
    assert found.x == pytest.approx([-1 / 7, -3 / 7], abs=1e-6)


def test_one_matlab_file_is_an_instance_set(tmp_path):
    file = str(tmp_path / "small.mat")
    io.savemat(file, SMALL)
    benchmark = {"name": "qp", "instances": file, "test_instances": file}
    (run,) = train("osqp", benchmark, preset="auto", eval_episodes=1)
    found = solve(**SMALL, controller={})
    assert np.exp(-run.final_return("train")) == pytest.approx(
        effort(found.iterations, found.refactorisations)
    )


def test_a_run_that_is_cut_short_is_not_called_solved():
    found = solve(*FRESH[0].problem(), eps=1e-12, max_iter=30)
    assert (found.status, found.iterations) == ("maximum iterations reached", 30)


def test_after_a_stall_the_stock_solver_gets_a_try():
    found = solve(**SMALL, eps=1e-6, controller={"level.bias": -12, "tolerance": 1e30})
    assert found.status == "solved" and found.iterations > 1500


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"q": [1, 1, 1]}, "shape"),
        ({"q": [1, np.nan]}, "finite"),
        ({"A": [[1, 1, 1]]}, "columns"),
        ({"A": [[1, np.inf]] * 3}, "finite"),
        ({"l": [1, 0]}, "3 rows"),
        ({"l": [1, 0.8, 0]}, "above u in row 1"),
        ({"u": [1, np.nan, 1]}, "row 1"),
        ({"P": [[1, 2], [2, 1]]}, "not convex"),
        ({"P": [[4, 1], [2, 2]]}, "not symmetric"),
        ({"eps": 0}, "eps"),
        ({"max_iter": 1.5}, "max_iter"),
        ({"controller": {"level.gain": 1}}, "level.gain"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        solve(**{**SMALL, **change})


def test_a_matlab_file_is_read_whole_or_refused(tmp_path):
    io.savemat(tmp_path / "whole.mat", {**SMALL, "u": [1, 0.7, 1e20]})
    assert read_problem(tmp_path / "whole.mat").u.tolist() == [1, 0.7, np.inf]
    io.savemat(tmp_path / "part.mat", {"P": SMALL["P"]})
    (tmp_path / "text.mat").write_text("P = 1")
    for name, cause in (("part.mat", "lacks q"), ("text.mat", "no MATLAB file")):
        with pytest.raises(ValueError, match=cause):
            read_problem(tmp_path / name)


def test_a_problem_too_large_to_be_dense_is_solved_without_torch():
    code = """
import sys, numpy as np, scipy.sparse as sp
from dacbench_candid.qp import solve
n = 100_000
found = solve(sp.eye(n), np.linspace(-2, 2, n), sp.eye(n), np.zeros(n), np.ones(n))
print(found.status, round(found.x.mean(), 2), 'torch' in sys.modules)
"""
    assert python(code) == "solved 0.38 False"
