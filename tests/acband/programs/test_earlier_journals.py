"""A journal from before a correction is refused where its runs would now mean something else."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import candid

SMAC = "algo = ./target-runner\nparamfile = space.pcs\nrun_obj = quality\ncutoff = 9\n"
TIMEOUT = {"run": 0, "instance": "a", "failure": "it reached the cutoff"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, data):
    monkeypatch.chdir(shutil.copytree(data / "release-3/scenarios/sorted", tmp_path / "scenario"))
    Path("space.pcs").write_text("depth integer [1, 9] [5]\nwidth integer [1, 9] [5]\n")


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("parameters.txt", 'width "" i (1, 9)\ndepth "" i (1, 9)\n', "sorted by name"),
        (
            "scenario.txt",
            'trainInstancesFile = "train.txt"\nmaxTime = 99\nboundMax = 2\n',
            "the first number",
        ),
        ("scenario.txt", f"{SMAC}runcount_limit = 20\n", "SMAC keeps their quality"),
    ],
    ids=["by position", "irace's objective", "SMAC's timeouts"],
)
def test_it_is_refused_with_the_cause_before_any_run(file, text, cause):
    Path(file).write_text(text)
    with Path("out/journal.jsonl").open("a") as journal:
        print(json.dumps(TIMEOUT), file=journal)
    output = candid("configure", "--scenario", "scenario.txt", "--out", "out", status=2)
    causes = [line for line in output.splitlines() if line.startswith("  it")]
    assert len(causes) == 1 and cause in causes[0] and not Path("calls").exists()
