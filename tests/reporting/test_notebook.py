"""Runs and reports from Python: as sources, at a prompt, in a notebook and in TensorBoard."""

import sys

import pytest
from made_up import series

from baselines import report, train
from baselines.display import Displayed, Table
from baselines.reporting.runs import Run, Runs

SMALL = {"benchmark": {"name": "sigmoid", "dim": 1}, "preset": "auto", "episodes": 32}


def runs_of(learner, returns):
    record = series(learner, test=returns)
    return Runs(
        Run(seed, None, record.curves[seed], {"test": [value]}, None, learner, "", record)
        for seed, value in enumerate(returns)
    )


def test_a_report_takes_runs_and_only_the_seeds_that_it_is_given(tmp_path):
    mine = runs_of("saql", [1.0, 2.0, 90.0])
    made = report(mine[:2], runs_of("static", [5.0])[0], out=tmp_path, labels={"saql": "Mine"})
    assert made.summary.set_index("learner")["mean"].to_dict() == {"Mine": 1.5, "static": 5}
    assert "31.00" in repr(mine) and "Mine" not in repr(mine)


@pytest.mark.parametrize("source", [3, {"saql": 1.0}, [None]])
def test_any_other_object_is_refused_by_its_type(source, tmp_path):
    with pytest.raises(ValueError, match=r"cannot read a (int|dict|NoneType); give runs"):
        report(source, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_runs_are_short_as_text_and_a_table_with_curves_as_html():
    runs = runs_of("saql", [1.0, 3.0]) + runs_of("static", [0.5])
    assert repr(runs[1]).endswith("seed 1: test return 3>") and len(repr(runs)) < 400
    page = runs._repr_html_()
    assert "<td>2.00 ± 1.41</td>" in page and "<td>static</td>" in page
    assert page.count("<img") == 1
    assert repr(Runs()) == "No runs."


def test_a_displayed_table_is_cut_short_and_its_text_stays_text():
    class Many(Displayed):
        def _parts(self):
            return ["<i>", Table("<b>", [["name"], *(["<script>"] for _ in range(100))])]

    page = Many()._repr_html_()
    assert page.count("&lt;script&gt;") == 30 and "and 70 more" in page
    assert not any(tag in page for tag in ("<i>", "<b>", "<script>"))


@pytest.mark.slow
def test_tensorboard_gets_each_evaluation_while_training_goes_on(tmp_path):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    logged = []

    def look(row):
        (folder,) = (tmp_path / "tensorboard").glob("*/seed-0")
        last = reader.EventAccumulator(str(folder)).Reload().Tensors(f"return/{row['split']}")[-1]
        logged.append(last.step == row["step"] and not (tmp_path / "report.html").exists())

    (run,) = train("schedule", **SMALL, out=tmp_path, tensorboard=True, callback=look)
    assert logged == [True] * len(run.curve)


@pytest.mark.slow
def test_results_display_as_tables_and_figures_in_a_jupyter_kernel(tmp_path):
    nbclient = pytest.importorskip("nbclient")
    from nbformat.v4 import new_code_cell, new_notebook

    cells = [
        f"import baselines\nruns = baselines.train(['static', 'schedule'], **{SMALL})\nruns",
        "runs[0]",
        "baselines.report(runs)",
        f"baselines.evaluate(runs[0].policy, {SMALL['benchmark']})",
    ]
    notebook = new_notebook(cells=[new_code_cell(cell) for cell in cells])
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.km = client.create_kernel_manager()
    client.km.kernel_spec.argv[0] = sys.executable
    client.execute(cleanup_kc=True)
    shown = [cell.outputs[-1].data for cell in notebook.cells]
    assert all("<table>" in data["text/html"] and len(data["text/plain"]) < 3000 for data in shown)
    assert all("<img" in data["text/html"] for data in shown[:3])
