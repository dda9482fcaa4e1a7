"""Reports and policies from files of format version 1. None of this needs torch."""

import os
import runpy
import shutil

import pandas as pd
import pytest
from helpers import candid, spawn
from made_up import results, series

from baselines import load
from baselines.reporting.markup import markdown
from baselines.reporting.sources import read_results, shipped_results
from baselines.runs.records import Record
from baselines.runs.store import Store
from dacbench_candid import PiecewiseLinearBenchmark, PiecewiseLinearInstance


@pytest.fixture
def stored(data, tmp_path):
    return shutil.copytree(data / "format-1", tmp_path / "format-1")


def test_a_stored_run_keeps_its_id_and_its_policy_its_score(stored):
    (folder,) = Store(stored / "run")
    assert folder.settings().id == "4e7979f92c83"
    assert "3.2205" in candid("evaluate", stored / "run")
    assert load(stored / "run").origin["seed"] == 0


def test_a_stored_config_opens(stored):
    env = PiecewiseLinearBenchmark(config_path=stored / "config.json").get_environment()
    assert (env.dynamics.n_actions, env.dynamics.importances.tolist()) == ((4, 2), [1, 0.3])
    assert env.test_set == {5: PiecewiseLinearInstance(1.5, 0.25, True)}


@pytest.mark.parametrize("source", ["run", "results.json"])
@pytest.mark.slow
def test_a_report_on_an_unfinished_study_says_so(stored, source, tmp_path):
    out = tmp_path / "report"
    assert "Unfinished: 1 of 2 seeds" in candid("report", stored / source, "--out", out)
    for name in ("summary.md", "summary.tex"):
        assert "Unfinished: 1 of 2 seeds" in (out / name).read_text(encoding="utf-8")
    table = pd.read_csv(out / "summary.csv").set_index("split")
    assert table.loc["test", "mean"] == pytest.approx(3.2205, abs=1e-4)
    assert table.loc["test", "share_of_optimum"] == pytest.approx(0.616, abs=1e-3)
    assert table.loc["test", "optimum"] != table.loc["train", "optimum"]
    assert pd.read_csv(out / "curves.csv").groupby("seed").episode.max().tolist() == [12, 8]
    assert {"study.png", "study.pdf", "curves.pdf"} <= {path.name for path in out.iterdir()}


def test_a_run_in_two_sources_counts_once_and_a_comparison_is_kept_apart(stored):
    sources = [stored / "run", stored / "results.json"]
    (series,) = read_results(sources).series.values()
    assert len(series.finals("test")) == 1
    compared = read_results(sources[:1], compare=[*sources[1:], *shipped_results()])
    assert [series.label for series in compared.series.values()] == ["SAQL", "SAQL [results]"]


@pytest.mark.slow
def test_an_export_does_not_pool_the_compared_seeds_with_the_user_s(stored, tmp_path):
    other = stored / "results.json"
    other.write_text(other.read_text().replace('"0": {"state"', '"7": {"state"'))
    assert [7, 1] in [list(series.states) for series in read_results([other]).series.values()]
    candid("report", stored / "run", "--compare", other, "--export", tmp_path / "mine.json")
    (series,) = read_results([tmp_path / "mine.json"]).series.values()
    assert list(series.states) == [0, 1]


def test_a_newer_format_and_an_empty_folder_are_refused(stored, tmp_path):
    path = stored / "results.json"
    path.write_text(path.read_text().replace('"format_version": 1', '"format_version": 99'))
    assert "format version 99" in candid("report", path, status=2)
    assert "no runs" in candid("report", tmp_path / "nothing", status=2)


@pytest.mark.slow
def test_tensorboard_gets_every_evaluation_once(stored):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    for _ in range(2):
        candid("report", stored / "run", "--tensorboard")
    (folder,) = (stored / "run/report/tensorboard").glob("*/seed-0")
    events = reader.EventAccumulator(str(folder)).Reload().Tensors("return/test")
    assert [event.step for event in events] == [4, 8, 12]


@pytest.mark.slow
def test_a_log_in_a_legacy_encoding_gets_the_whole_report(stored):
    process = spawn("report", stored / "run", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0 and "Figures and tables are in" in output, output


@pytest.mark.parametrize(("name", "script"), [("moead", "moead/table.py"), ("tuned", "tuned.py")])
def test_a_page_s_table_is_that_of_the_shipped_runs(data, name, script):
    root = data.parents[1]
    rows = runpy.run_path(str(root / "benchmarks" / script))["rows"](read_results([name]))
    assert markdown(rows) in (root / f"docs/{name}.md").read_text(encoding="utf-8")


def on_code(learner, benchmark_code, method_code="m", seed=0):
    made = series(learner, test=[1.0] * (seed + 1)).with_seeds([seed])
    made.label = ""
    made.record = Record({"the env": benchmark_code}, {"the method": method_code})
    return made


def test_an_export_is_kept_apart_from_runs_of_edited_code_as_its_folder_is(tmp_path):
    results(on_code("static", "old")).export(tmp_path / "old.json")
    results(on_code("static", "new"), on_code("linear", "new")).export(tmp_path / "new.json")
    both = read_results([tmp_path / "old.json", tmp_path / "new.json"])
    both.export(tmp_path / "both.json")
    for read in (both, read_results([tmp_path / "both.json"])):
        labels = [[each.label for each in group] for group in read.by_benchmark().values()]
        assert labels == [["static"], ["linear", "static"]]


def test_seeds_are_pooled_only_with_those_of_the_same_code():
    codes = [("a", "m"), ("b", "m"), ("a", "edited"), ("b", "m"), ("a", "edited"), ("a", "m")]
    read = read_results([on_code("saql", *code, seed) for seed, code in enumerate(codes)])
    assert [(each.label, each.version, list(each.states)) for each in read.series.values()] == [
        ("SAQL", "", [0, 5]),
        ("SAQL", " [version 2]", [1, 3]),
        ("SAQL [version 2]", "", [2, 4]),
    ]


def test_a_study_that_is_run_task_by_task_has_one_figure_in_the_study_s_order(tmp_path):
    def panel(benchmark, learner):
        return {
            "benchmark": benchmark,
            "series": [{"id": learner, "learner": learner, "label": None}],
        }

    made = results(series("saql", test=[1.0]))
    made.figures = {
        "suite": {"title": "Suite", "panels": [panel("b", "iql")]},
        "suite-2": {"title": "Suite", "panels": [panel("a", "saql"), panel("b", "saql")]},
        "suite-3": {"title": "Suite", "panels": [panel("c", "iql")]},
        "other": {"title": "Other", "panels": [panel("a", "saql")]},
    }
    made.export(tmp_path / "made")
    figures = read_results([tmp_path / "made"]).figures
    assert figures.keys() == {"suite", "other"}
    joined = {p["benchmark"]: [s["id"] for s in p["series"]] for p in figures["suite"]["panels"]}
    assert list(joined.items()) == [("a", ["saql"]), ("b", ["saql", "iql"]), ("c", ["iql"])]


def test_two_runs_of_one_study_share_its_figure(tmp_path):
    for learner in ("static", "saql"):
        made = results(series(learner, test=[1.0]))
        ((key, own),) = made.series.items()
        cells = [{"id": key, "learner": learner, "label": None}]
        made.figures["suite"] = {"panels": [{"benchmark": own.benchmark, "series": cells}]}
        made.export(tmp_path / learner)
    (layout,) = read_results([tmp_path / "static", tmp_path / "saql"]).figures.values()
    assert [cell["learner"] for cell in layout["panels"][0]["series"]] == ["static", "saql"]
