"""MOEA/D through the verbs."""

import numpy as np
import pytest
from helpers import TINY, candid, untimed

from baselines import evaluate, make_settings, report, train
from baselines.methods.q.loop import Trainer
from dacbench_candid.moead import minimise

pytest.importorskip("numba")
SHORT = {"name": "moead", "dim": 4, "options": {"cutoff": 18, "actions": "wide", "state": "blind"}}


@pytest.mark.parametrize("n_envs", [1, 3])
def test_a_run_resumes_exactly_in_mid_episode(n_envs):
    length = {"steps": 90, "eval_every": 60, "eval_episodes": 1, "use_test_set": False}
    settings = make_settings("sadn", SHORT, n_envs=n_envs, **length, **TINY)
    whole, resumed = Trainer(settings, [0]), Trainer(settings, [0])
    next(event for event in whole if event.evaluated)
    arrays, facts = whole.export(0)
    resumed.restore(0, {name: array.copy() for name, array in arrays.items()}, facts)
    list(whole), list(resumed)
    assert untimed(whole.logs[0].curve) == untimed(resumed.logs[0].curve)
    assert np.array_equal(whole.policy(0).layers[0], resumed.policy(0).layers[0])


@pytest.mark.slow
def test_a_report_gives_igd_by_problem_and_the_policy_runs_on_an_own_function(tmp_path):
    settings = {"steps": 60, "eval_episodes": 9, "common_episodes": True, **TINY}
    (run,) = train("saql", SHORT, out=tmp_path, **settings)
    same = evaluate(run.policy.act, SHORT, "train", out=tmp_path, label="as a callable")
    report(tmp_path, export=tmp_path / "all.json")
    table = report(tmp_path / "all.json", out=tmp_path).by_instance
    rows = table[(table.instance == "WFG4") & (table.figure == "best_igd")]
    values = same.figures["best_igd"][:, 1]
    assert len(set(values)) == 3 and table.instance.nunique() == 8
    expected = [3, values.mean(), np.median(values)]
    np.testing.assert_allclose(rows[["episodes", "mean", "median"]], [expected] * 2, rtol=1e-3)
    assert "WFG9 (test)" in (tmp_path / "summary.md").read_text(encoding="utf-8")
    (folder,) = tmp_path.glob("runs/saql-*")
    candid("evaluate", folder, "--episodes", 1, "--draw", 1, "--out", tmp_path / "drawn")
    assert (tmp_path / "drawn/episode-0.png").exists()

    front = minimise(
        lambda x: (x - np.eye(3)) ** 2 @ np.ones(3), [(-4, 4)] * 3, run.policy, generations=20
    )
    assert np.median(abs(front.variables.sum(1) - 1)) < 0.2  # The front is the corners' triangle.
    run.policy.origin["settings"]["benchmark"]["options"] = {}
    with pytest.raises(ValueError, match="state=blind"):
        minimise(lambda x: x, [(0, 1)] * 3, run.policy)
