"""A folder replays stored episodes, so it sees a change wherever that was made."""

import itertools
import os
import sys
import types

import gymnasium
import numpy as np
import pytest

from baselines import evaluate, train, tune
from baselines.reporting.caveats import caveats
from baselines.reporting.sources import read_results
from baselines.runs.store import Store
from baselines.runs.tasks import Task

CELL = """
import os
from dacbench_candid import benchmark

BONUS = 0.0
SEEDS = 1
calls = []

@benchmark({"x": (0.0, 1.0)}, train=[1, 2, 3, 4], test=[5, 6], observations=["noise"])
def Algo(instance, rng):
    calls.append(instance)
    for _ in range(3):
        chosen = yield [rng.random()], 0.0
    rare = 7.0 if instance == 2 else 0.0
    return [0.0], BONUS + rare + float(os.environ.get("HIDDEN", 0)) - chosen["x"]
"""
SHORT = {"eval_episodes": 2, "out": "out"}


@pytest.fixture(autouse=True)
def notebook(tmp_path, monkeypatch):
    """Gives a function that runs a cell in a fresh module without a file."""
    monkeypatch.chdir(tmp_path)

    def run(cell=CELL):
        module = types.ModuleType("cells")
        monkeypatch.setitem(sys.modules, "cells", module)
        exec(cell, vars(module))
        return module.Algo

    return run


def test_a_change_outside_the_code_is_shown_as_a_difference(notebook, monkeypatch):
    train("default", notebook(), **SHORT)
    monkeypatch.setenv("HIDDEN", "10")
    with pytest.raises(ValueError, match=r"the return at the end was -0\.\d+, and is now 9\.\d+"):
        train("random", notebook(), **SHORT)
    assert len(list(Store("out"))) == 1


def test_an_accepted_change_is_the_new_record(notebook, monkeypatch):
    train("default", notebook(), **SHORT)
    monkeypatch.setenv("HIDDEN", "10")
    train("default", notebook(), accept_changes=True, dry_run=True, **SHORT)
    with pytest.raises(ValueError, match="has changed"):
        train("default", notebook(), **SHORT)
    train("default", notebook(), accept_changes=True, **SHORT)
    train("default", notebook(), **SHORT)
    (note,) = caveats(read_results(["out"]))
    assert "a change was accepted" in note and "and is now 9." in note
    monkeypatch.delenv("HIDDEN")
    with pytest.raises(ValueError, match="has changed"):
        train("default", notebook(), **SHORT)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("BONUS = 0.0", "BONUS = 9.0", "the value of BONUS"), ("7.0", "8.0", "the benchmark's code")],
)
def test_an_edit_in_a_notebook_is_named_also_where_no_probe_goes(old, new, named, notebook):
    train("default", notebook(), **SHORT)
    with pytest.raises(ValueError, match=named):
        train("random", notebook(CELL.replace(old, new)), **SHORT)


def test_a_counter_and_an_edit_beside_the_algorithm_are_no_change(notebook):
    algorithm = notebook()
    first = train("default", algorithm, **SHORT)[0].final_return()
    for again in (lambda: algorithm, lambda: notebook(CELL.replace("SEEDS = 1", "SEEDS = 2"))):
        assert train("default", again(), **SHORT)[0].final_return() == first


def test_probes_are_shared_by_runs_with_other_bins_and_holdouts(notebook):
    train("default", notebook(), **SHORT)
    train("random", notebook(), bins=3, holdout=0.5, **SHORT)
    first, second = (folder.description()["probes"] for folder in Store("out"))
    assert first == second and len(first) == 3


def test_a_search_replays_before_it_trusts_its_trials(notebook, monkeypatch):
    how = {"episodes": 32, "runs": 2, "fresh_seeds": 0, "method": "random", **SHORT}
    tune("schedule", notebook(), **how)
    monkeypatch.setenv("HIDDEN", "10")
    with pytest.raises(ValueError, match="is now"):
        tune("schedule", notebook(), **how)


def test_a_score_is_not_stored_beside_runs_of_another_behaviour(notebook, monkeypatch):
    (run,) = train("default", notebook(), **SHORT)
    evaluate(run.policy, notebook(), out="out", label="Mine")
    monkeypatch.setenv("HIDDEN", "10")
    with pytest.raises(ValueError, match="is now"):
        evaluate(run.policy, notebook(), out="out", label="Mine")


RULE = """
GAIN = 0.5

@Algo.rule()
def follow(seen):
    return {"x": GAIN * seen["noise"]}
"""


def test_an_edited_rule_stops_its_own_runs_and_no_others(notebook):
    train(["default", "follow"], notebook(CELL + RULE), **SHORT)
    edited = CELL + RULE.replace("0.5", "0.6")
    train("default", notebook(edited), seeds=2, **SHORT)
    with pytest.raises(ValueError, match="follow: the value of GAIN"):
        train("follow", notebook(edited), seeds=2, **SHORT)


def test_a_program_s_own_log_and_a_comment_are_no_change(tmp_path):
    script = 'echo ran >> "$1"; echo candid step reward=0 a=1; read x; echo candid done reward=11'
    (tmp_path / "space.pcs").write_text("x real [0, 1] [0.5]\n")
    (tmp_path / "run.log").write_text("A trial by hand.")
    program = {"command": "sh solver.sh run.log {seed}", "space": "space.pcs"}
    for comment in ("", "# Logs each run.\n"):
        (tmp_path / "solver.sh").write_text(comment + script)
        assert train("default", program, **SHORT)[0].final_return("train") == 11


def test_a_worker_that_imports_edited_code_makes_no_run(notebook):
    train("default", notebook(), **SHORT)
    (folder,) = Store("out")
    folder.plan_seeds([1])
    notebook(CELL.replace("BONUS = 0.0", "BONUS = 9.0"))
    with pytest.raises(ValueError, match="edited after"):
        Task(Store("out").root, folder.settings(), (1,))()
    assert not folder.run(1).holds_work()


def test_a_report_keeps_the_two_behaviours_apart(notebook, monkeypatch):
    for out, hidden in (("a", "0"), ("b", "0"), ("c", "10")):
        monkeypatch.setenv("HIDDEN", hidden)
        train("default", notebook(), eval_episodes=2, out=out)
    assert len(read_results(["a", "b"]).by_benchmark()) == 1
    assert len(read_results(["a", "c"]).by_benchmark()) == 2


def test_added_instances_go_on_when_accepted(notebook):
    train("static", notebook(), episodes=12, **SHORT)
    more = CELL.replace("[5, 6]", "[5, 6, 7]")
    with pytest.raises(ValueError, match="set of instances"):
        train("random", notebook(more), **SHORT)
    (run,) = train("random", notebook(more), accept_changes=True, **SHORT)
    assert len(run.final_returns["test"]) == 3


def test_another_instance_file_is_accepted_as_another_benchmark(notebook, tmp_path):
    notebook()
    benchmark = {"name": "cells:Algo", "instances": "list"}
    (tmp_path / "list").write_text("a\n")
    train("default", benchmark, **SHORT)
    (tmp_path / "list").write_text("a\nb\n")
    with pytest.raises(ValueError, match="other settings"):
        train("default", benchmark, **SHORT)
    train("default", benchmark, accept_changes=True, **SHORT)
    assert len(read_results(["out"]).by_benchmark()) == 2


class Pay(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 9, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, wage=1.0):
        self.wage = wage

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        return self.observe(), {}

    def observe(self):
        return np.array([self.age], np.float32)

    def step(self, action):
        self.age += 1
        return self.observe(), self.wage * action, self.age == 3, False, {}


CLOCK = itertools.count()


class Timed(Pay):
    def step(self, action):
        seen, reward, *rest = super().step(action)
        return seen + float(os.environ.get("HIDDEN", 0)), reward + next(CLOCK), *rest


@pytest.mark.filterwarnings("ignore:the env plays another episode")
def test_a_reward_that_never_repeated_is_left_out_and_the_rest_is_compared(monkeypatch):
    for _ in range(2):
        train("random", Timed(), **SHORT)
    monkeypatch.setenv("HIDDEN", "1")
    with pytest.raises(ValueError, match="the observation after step 1"):
        train("random", Timed(), **SHORT)


@pytest.mark.parametrize(
    "given",
    [Pay, lambda wage: lambda: gymnasium.wrappers.TimeLimit(Pay(wage), 3)],
    ids=["env", "function"],
)
def test_a_live_env_resumes_and_gets_a_report(given, tmp_path):
    how = {"episodes": 8, **SHORT}
    train("static", given(1.0), **how)
    (result,) = tmp_path.glob("out/runs/*/seed-0/result.json")
    before = result.read_bytes()
    assert [run.final_return("train") for run in train("static", given(1.0), seeds=2, **how)] == [
        3,
        3,
    ]
    assert result.read_bytes() == before
    assert "Pay (live)" in (tmp_path / "out/summary.csv").read_text()
    with pytest.raises(ValueError, match="wage"):
        train("static", given(2.0), **how)


def test_a_benchmark_object_is_told_from_one_with_another_config():
    from dacbench_candid import PiecewiseLinearBenchmark

    def made(decay):
        benchmark = PiecewiseLinearBenchmark()
        benchmark.get_benchmark(dimension=2, importance_decay=decay)
        return benchmark

    for _ in range(2):
        train("random", made(0.5), **SHORT)
    with pytest.raises(ValueError, match="importance_decay"):
        train("random", made(0.4), **SHORT)
