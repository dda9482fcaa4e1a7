"""`candid configure` and the programs that it runs. None of this needs torch."""

import json
import math
import shlex
import sys

import pandas as pd
import pytest
from helpers import candid, spawn, wait_for

from baselines.acband import AbortError, Failed
from baselines.acband.programs.command import Command
from baselines.formats.template import Template


def run(script, objective="runtime", cap=60, **options):
    return Command(Template(["sh", "-c", script]), objective, **options)({}, "i", cap)


@pytest.mark.parametrize(
    ("output", "objective", "cost"),
    [
        ("Result for SMAC: SAT, 1.5, 0, 7, 3", "runtime", 1.5),
        ("Result for ParamILS: SUCCESS, 1.5, 0, -7e2, 3, note\nbye", "quality", -700),
        ("Result of this algorithm run: TIMEOUT, 1.5, 0, 7, 3", "runtime", math.inf),
        (
            'Result of this algorithm run: {"status": "SUCCESS", "cost": 2, "runtime": 3}',
            "quality",
            2,
        ),
        ("run 1 of 2\nbest cost: 12.5\n", "quality", 12.5),
    ],
)
def test_what_a_program_reports_is_read(tmp_path, output, objective, cost):
    (tmp_path / "out").write_text(output)
    assert run(f"cat {tmp_path / 'out'}", objective) == cost


@pytest.mark.parametrize(
    ("script", "objective", "reason"),
    [
        ("echo no licence >&2; exit 3", "runtime", "exit status 3: no licence"),
        ("echo Result for SMAC: CRASHED, 0, 0, 0, 1", "runtime", "it reported CRASHED"),
        ("echo Result for SMAC: SAT, nan, 0, 0, 1", "runtime", "has no runtime"),
        ("echo cost 3 after 7", "quality", "must hold one number"),
        ("echo 1,5", "quality", "must hold one number"),
    ],
)
def test_a_failed_run_is_named_and_its_output_kept(tmp_path, script, objective, reason):
    outcome = run(script, objective, failures=tmp_path)
    assert reason in outcome.reason and not outcome.accident
    (kept,) = tmp_path.iterdir()
    assert script in kept.read_text() and str(kept) in outcome.reason


def test_limits_signals_and_exit_codes():
    assert isinstance(run("exit 20"), float)
    assert run("sleep 600", cap=0.05) == math.inf
    assert run("sleep 600", cap=None, cutoff=0.05) == 0.5
    assert isinstance(run("sleep 600", "quality", cap=None, cutoff=0.05), Failed)
    hog = f"{sys.executable} -c 'import time; x = b\"x\" * 10**8; time.sleep(600)'; true"
    assert "memory limit" in run(hog, memory=5 * 10**7).reason
    assert run("kill -9 $$").accident and not run("kill -SEGV $$").accident
    with pytest.raises(AbortError):
        run("echo Result for SMAC: ABORT, 0, 0, 0, 1")


@pytest.fixture
def scenario(tmp_path):
    """A solver that reports its runtime, is fastest at level 7, and crashes in one mode."""
    (tmp_path / "solver").write_text(
        'test "$5" = bad && { echo "mode bad is broken" >&2; exit 1; }\n'
        'test -e "$0.gate" -a "$3" != 1 && sleep 600\n'
        'echo "Result for SMAC: SAT, $((1 + ($3 - 7) * ($3 - 7) + $1)), 0, $((9 - $3)), 0"\n'
    )
    (tmp_path / "p.pcs").write_text("level [1, 9] [1]i\nmode {good, bad} [good]\n")
    (tmp_path / "train.txt").write_text("0\n1\n2\n")
    (tmp_path / "test.txt").write_text("3\n100\n")
    return [
        *("configure", "--command", f"sh {tmp_path / 'solver'} {{instance}} {{parameters}}"),
        *("--switch", "-{name} {value}", "--space", tmp_path / "p.pcs", "--cutoff", 60),
        *("--instances", tmp_path / "train.txt", "--test-instances", tmp_path / "test.txt"),
    ]


def test_it_ends_with_the_command_line_the_comparison_and_a_plot(scenario, tmp_path):
    out = tmp_path / "out"
    output = candid(*scenario, "--seconds", 2500, "--workers", 3, "--out", out)
    assert shlex.split(output.split("Incumbent: ")[1].split("\nThe report")[0])[2:] == [
        "{instance}",
        "-level",
        "7",
        "-mode",
        "good",
    ]
    assert all(word in output for word in ("PAR10", "mode bad is broken"))
    scores = json.loads((out / "incumbent.json").read_text())["test"]
    assert scores == {"default": (40 + 600) / 2, "incumbent": (4 + 600) / 2}
    assert (out / "progress.png").read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv(out / "runs.csv").level[0] == 1
    candid(*scenario, "--runs", 30, "--out", tmp_path / "quality")
    assert (
        json.loads((tmp_path / "quality/incumbent.json").read_text())["configuration"]["level"] == 9
    )


@pytest.mark.slow
def test_a_killed_search_carries_on_to_the_same_result(scenario, tmp_path):
    command, journal = [*scenario, "--runs", 30, "--out"], tmp_path / "out/journal.jsonl"
    (tmp_path / "solver.gate").touch()
    process = spawn(*command, tmp_path / "out")
    wait_for(lambda: journal.exists() and journal.read_text().count('"cost"') >= 1)
    process.kill()
    process.communicate()
    (tmp_path / "solver.gate").unlink()
    candid(*command, tmp_path / "out", "--workers", 1)
    candid(*command, tmp_path / "whole", "--workers", 4)
    one, other = (
        pd.read_csv(tmp_path / name / "runs.csv").drop(columns="status")
        for name in ("out", "whole")
    )
    pd.testing.assert_frame_equal(one, other)


def test_a_default_that_cannot_run_stops_it_and_does_not_block_the_mended_command(
    scenario, tmp_path
):
    command = [*scenario, "--runs", 9, "--out", tmp_path / "out"]
    assert "does not run: exit status 1: mode bad is broken" in candid(
        *command, "--default", "mode=bad", status=1
    )
    assert len(list(tmp_path.glob("out/failures/*"))) == 3
    candid(*command)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--seconds"),
        (["--runs", 9, "--command", "true {instance} {level}"], "no place for mode"),
        (["--runs", 9, "--command", "true {instanse} {parameters}"], "instanse"),
        (["--runs", 9, "--command", "sh -c 'true {instance} {parameters}'"], "of its own"),
        (["--runs", 9, "--command", "no-such-solver {parameters}"], "was not found"),
        (["--runs", 9, "--default", "level=12"], "level"),
        (["--seconds", 9, "--cutoff", "nan"], "--cutoff is nan"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(scenario, tmp_path, flags, message):
    assert message in candid(*scenario, *flags, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()
