import runpy

import numpy as np
import pytest
from helpers import candid

from baselines import evaluate, load, train
from baselines.reporting.sources import read_results
from baselines.settings.config import BenchmarkSettings
from baselines.study.grid import read_study
from baselines.study.published import published_for, task_name

pytestmark = pytest.mark.usefixtures("in_process")


def test_the_suite_has_thirteen_named_tasks_with_their_budgets():
    firsts = [cells[0].settings for cells in read_study("suite", learners="random").panels]
    budgets = {task_name(settings.benchmark): settings.steps for settings in firsts}
    assert len(budgets) == 13 and None not in budgets
    assert {name: steps for name, steps in budgets.items() if steps != 100_000} == {
        "LeadingOnes 100": 1_400_000,
        "LeadingOnes 200": 250_000,
        "GA 100": 200_000,
        "GA 200": 200_000,
        "CMAES": 12_000,
    }


def test_a_published_figure_belongs_to_its_task_alone():
    def published(**benchmark):
        return [(p.value, p.mean_return) for p in published_for(BenchmarkSettings(**benchmark))]

    assert published(name="theory", size=50, options={"state": "scale-free"}) == [(993, -943)]
    assert published(name="onemax-ga") == [(432, -381)]
    assert published(name="onemax-ga", size=500) == [(2407, -2156)]
    assert published(name="Theory", size=100) == []  # The paper has other radii there.
    assert published(name="piecewise-linear", importance_decay=0.3) == []


def test_another_learner_runs_in_place_of_the_study_s_on_the_chosen_tasks(tmp_path):
    tasks = ["--task", "leadingones-50", "--task", "Luby"]
    command = ["study", "suite", "--learner", "optimal", *tasks, "--seeds", 1, "--out", tmp_path]
    assert "2 runs to make" in candid(*command, "--dry-run")
    candid(*command)
    ran = [series.settings for series in read_results([tmp_path]).series.values()]
    assert {(each.learner, task_name(each.benchmark)) for each in ran} == {
        ("optimal", "LeadingOnes 50"),
        ("optimal", "Luby"),
    }
    mistyped = candid("study", "suite", "--task", "Luby2", "--out", tmp_path / "no", status=2)
    assert "did you mean 'Luby'" in mistyped and not (tmp_path / "no").exists()


def test_a_benchmark_s_own_learners_run_on_it_alone(tmp_path):
    (file := tmp_path / "mine.toml").write_text(
        'learners = ["random"]\n[[benchmarks]]\nname = "Theory"\nalso = ["optimal"]\n'
        'instances = "lo_rls_50_easy.csv"\n[[benchmarks]]\nname = "Luby"'
    )
    panels = read_study(file).panels
    assert [[cell.settings.learner for cell in cells] for cells in panels] == [
        ["random", "optimal"],
        ["random"],
    ]


@pytest.mark.parametrize(
    ("method", "benchmark", "expected"),
    [
        ("optimal", {"name": "piecewise-linear"}, 9.718),
        ("optimal", {"name": "FunctionApproximation"}, 9.858),
        ("optimal", {"name": "Theory", "size": 50}, -925.885),
        ("ga-co-design", {"name": "onemax-ga"}, -335.293),
    ],
)
def test_a_reference_is_a_method(method, benchmark, expected):
    (run,) = train(method, benchmark)
    assert np.mean(list(run.final_returns.values())[-1]) == pytest.approx(expected, abs=1e-3)


def test_a_saved_optimal_policy_plays(tmp_path):
    train("optimal", "Luby")[0].policy.save(file := tmp_path / "policy.safetensors")
    assert evaluate(load(file).act, "Luby", episodes=1).mean == 0


@pytest.mark.parametrize(
    ("method", "benchmark", "message"),
    [
        ("optimal", "CartPole-v1", "optimal is not known for CartPole-v1"),
        ("optimal", {"name": "onemax-ga", "size": 202}, "known up to 200"),
        ("ga-hand", "Luby", "known on onemax-ga"),
    ],
)
def test_a_reference_that_is_not_known_is_refused_before_any_work(
    tmp_path, method, benchmark, message
):
    with pytest.raises(ValueError, match=message):
        train(method, benchmark, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_command_finds_dacbench_s_own_instance_file_by_name(tmp_path):
    flags = ["--benchmark", "Theory", "--instances", "lo_rls_50_random.csv", "--dry-run"]
    assert "lo_rls_50_random.csv" in candid("train", "optimal", *flags, "--out", tmp_path)


def test_theory_s_constant_is_shown_as_its_radius():
    benchmark = {"name": "Theory", "size": 8, "options": {"action_choices": [4, 1]}}
    (run,) = train("static", benchmark, episodes=20)
    assert run.policy.formula().split() == ["radius", "=", "1"]


def test_the_page_s_table_is_that_of_the_shipped_runs(data):
    root = data.parents[1]
    table = runpy.run_path(str(root / "benchmarks/suite.py"))["table"]()
    assert table in (root / "docs/suite.md").read_text(encoding="utf-8")
