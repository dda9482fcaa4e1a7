"""irace's and SMAC's scenarios, with their runners."""

import json
import re

import pandas as pd
import pytest
from helpers import candid

RUNNERS = {
    # Ids, the seed, the instance, and then the switches.
    "irace": 'echo "$@" >> calls; shift 4; echo $((($2 - 7) * ($2 - 7))) 0.01',
    # The instance, its arguments, the cutoff, a length, the seed, and then the parameters.
    "smac": 'echo "$@" >> calls; shift 5; '
    'echo "Result for SMAC: SAT, 1, 0, $((($2 - 7) * ($2 - 7))), 1"',
}
SCENARIOS = {
    "irace": 'parameterFile = "parameters.txt"\ntargetRunner = "./runner"\n'
    'trainInstancesDir = "train"\n'
    'testInstancesDir = "test"\nmaxExperiments = 60\nsoftRestart = 0\n',
    "smac": "algo = ./runner\nparamfile = space.pcs\nrun_obj = quality\ninstance_file = train.txt\n"
    "test_instance_file = test.txt\nruncount_limit = 60\nintensification_percentage = 0.3\n",
}


@pytest.fixture(params=SCENARIOS)
def scenario(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runner").write_text(f"#!/bin/sh\n{RUNNERS[request.param]}\n")
    (tmp_path / "runner").chmod(0o755)
    (tmp_path / "parameters.txt").write_text('level "--level " i (1, 9)\n')
    (tmp_path / "space.pcs").write_text("level integer [1, 9] [1]\n")
    for split in ("train", "test"):
        (tmp_path / split).mkdir()
        (tmp_path / f"{split}.txt").write_text("".join(f"{split}/{i}\n" for i in range(4)))
        for number in range(4):
            (tmp_path / split / str(number)).write_text(split)
    (tmp_path / "scenario.txt").write_text(SCENARIOS[request.param])
    return tmp_path / "scenario.txt"


def test_a_scenario_runs_unchanged_and_its_incumbent_is_explained_and_validated(scenario):
    command = ["configure", "--scenario", scenario, "--workers", 1]
    output = candid(*command, "--explain", "--out", "out")
    assert re.search("no effect here: (softRestart|intensification_percentage)", output)
    found = json.loads((scenario.parent / "out/incumbent.json").read_text())
    assert found["configuration"] == {"level": 7} and found["test"]["incumbent"] == 0
    pictures = {path.stem for path in scenario.parent.glob("out/*.png")}
    page = (scenario.parent / "out/report.html").read_text(encoding="utf-8")
    assert "progress" in pictures and page.count("<img") == len(pictures)
    candid(*command, "--validate", "--initial", "out/incumbent.json", "--out", "again")
    table = pd.read_csv(scenario.parent / "again/validation.csv")
    assert list(table["configuration 1"]) == [0] * 4 and set(table.default) in ({4}, {36})


def test_a_missing_file_is_refused_with_its_line_before_any_run(scenario):
    for name in ("parameters.txt", "space.pcs"):
        (scenario.parent / name).unlink()
    assert "line" in candid("configure", "--scenario", scenario, "--out", "out", status=2)
    assert not (scenario.parent / "calls").exists()
