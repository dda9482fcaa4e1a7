"""What `candid configure` says of its incumbent, on the terminal and on the page."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import candid
from snapshots import written

from baselines import configure_program

SOLVER = """#!/bin/sh
level=${2#*=} mode=${3#*=}
cost=$(((level - 7) * (level - 7) + $1 + ${#mode}))
echo "Result for SMAC: SAT, $cost, 0, $cost, 1"
"""
COMMAND = "sh solver {instance} {mode} {seed}"
FLAGS = ["--command", COMMAND, "--space", "space.pcs", "--instances", "train", "--workers", 1]
BY_FAMILY = 'case "$2 $1" in plain*) echo 100;; *small/*) echo 470;; *) echo 10;; esac'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.pcs").write_text("mode categorical {plain, cuts} [plain]\n")
    for name, count in (("train", 3), ("small", 2), ("large", 12)):
        Path(name).mkdir()
        for number in range(count):  # The sets' files have the same names.
            Path(name, str(number)).write_text(name)


def configure(solver, *flags, status=0):
    Path("solver").write_text(solver)
    return candid("configure", *FLAGS, *flags, status=status)


def page():
    return Path("out/report.html").read_text(encoding="utf-8")


def test_each_named_set_is_reported_and_one_that_got_worse_is_named(figures):
    sets = ["--test-instances", "small=small", "--test-instances", "large=large"]
    for _ in range(2):  # The second time, the journal gives the test runs.
        figures.clear()
        output = configure(BY_FAMILY, *sets, "--runs", 6, "--out", "out")
        for text in (output, page()):
            assert "on small (2 instances): worse." in text and "on large" not in text
            assert "4.7 [4.7, 4.7]" in text and "0.1 [0.1, 0.1]" in text
    table = pd.read_csv("out/test_sets.csv").set_index("set")
    assert dict(table.ratio) == pytest.approx({"all sets": 1060 / 1400, "small": 4.7, "large": 0.1})
    assert list(pd.read_csv("out/test.csv").set) == ["small"] * 2 + ["large"] * 12
    small, large, _ = figures[0].axes[0].lines
    assert small.get_xydata().tolist() == [[100, 470]] * 2 and set(large.get_ydata()) == {10}


def test_a_result_in_python_takes_named_sets_and_displays():
    Path("solver").write_text(BY_FAMILY)
    fields = {"command": COMMAND, "space": "space.pcs", "instances": "train", "workers": 1}
    sets = {"small": "small", "large": Path("large")}
    found = configure_program(out="out", runs=6, test_instances=sets, **fields)
    assert found.comparisons["small"].ratio == 4.7 and found.test["default"].cost == 100
    assert "on small (2 instances): worse." in repr(found)
    assert found._repr_html_().count("<table") == found._repr_html_().count("<img") == 1
    assert configure_program(out="out", runs=6, **fields)._repr_html_().count("<img") == 1


def test_a_timeout_is_counted_as_one_and_leaves_the_comparison_standing():
    solver = """case "$2 $1" in
        cuts*) echo cost=10;; *large/0|*train/1) echo status=TIMEOUT;; *) echo cost=1000;; esac"""
    output = configure(solver, "--test-instances", "large", "--runs", 6, "--out", "out")
    assert "| default | - | 1 | 0 |" in Path("out/summary.md").read_text()
    for text in (output, page()):
        assert "better: 1 fewer unsolved. On the 11 that both finished" in text
        assert "runs reached the cutoff" in text and "runs failed" not in text


def test_failed_runs_are_counted():
    output = configure('[ "$2" = plain ] || exit 3; echo 1', "--runs", 6, "--out", "out")
    runs = pd.read_csv("out/runs.csv")
    sentence = f"{sum(runs.status != 'ok')} of {len(runs)} runs failed"
    assert sentence in output and sentence in page()


def test_an_incumbent_is_validated_by_the_objective_of_its_search():
    configure(BY_FAMILY, "--runs", 6, "--cutoff", 9, "--out", "search")
    flags = ["--cutoff", 9, "--validate", "--initial", "search/incumbent.json", "--out", "out"]
    assert "better" in configure(BY_FAMILY, *flags)
    assert list(pd.read_csv("out/validation.csv")["configuration 1"]) == [10] * 3
    Path("search/journal.jsonl").unlink()
    assert "--objective" in configure(BY_FAMILY, *flags, status=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "budget",
    [["--runs", 200, "--explain"], ["--seconds", 700, "--cutoff", 30, "--method", "guided"]],
    ids=["quality", "runtime"],
)
def test_a_configuration(budget, figures, snapshot):
    Path("solver").write_text(SOLVER)
    Path("space.pcs").write_text("level integer [1, 40] [3]\nmode categorical {a, bbb, cc} [bbb]\n")
    Path("train.txt").write_text("1\n2\n3\n4\n")
    Path("test.txt").write_text("5\n6\n7\n")
    files = ["--space", "space.pcs", "--instances", "train.txt", "--test-instances", "test.txt"]
    command = "sh solver {instance} {parameters}"
    candid("configure", "--command", command, *files, *budget, "--workers", 1, "--out", "out")
    assert written(Path("out"), figures) == snapshot
