"""From what a program prints to its cost."""

import math

import pytest

from baselines.acband.core.outcomes import Failed
from baselines.acband.programs import protocols
from baselines.acband.programs.command import Command
from baselines.formats.template import Template


def command(script, objective, **options):
    return Command(Template(["sh", "-c", script, "{cutoff}"]), objective, cutoff=8.0, **options)


@pytest.mark.parametrize(
    ("script", "objective", "options", "cap", "expected"),
    [
        ("echo 3 2", "runtime", {"protocol": "irace"}, 5, 3),
        ("echo 0", "runtime", {"protocol": "irace"}, 5, 0),
        ("echo 5 5", "runtime", {"protocol": "irace"}, 5, math.inf),
        ("echo 6 2", "runtime", {"protocol": "irace"}, 5, 6),
        ("echo 8 2", "runtime", {"protocol": "irace"}, 5, 80),
        ("echo 9 2", "runtime", {"protocol": "irace", "penalty": 1}, 8, 9),
        ("echo 8 8", "runtime", {"protocol": "irace"}, 8, math.inf),
        ("echo Inf", "runtime", {"protocol": "irace"}, None, 80),
        ("echo 3 -1", "runtime", {"protocol": "irace"}, 5, "no runtime of 0 or more"),
        ("echo Result for SMAC: SAT, 0, 0, 7, 1", "runtime", {}, 5, 0),
        ("echo Result for SMAC: SAT, 5, 0, 7, 1", "runtime", {}, 5, math.inf),
        ("echo Result for SMAC: TIMEOUT, 8, 0, 7, 1", "quality", {"protocol": "smac"}, None, 7),
        ("echo Result for SMAC: CRASHED, 1, 0, 7, 1", "quality", {}, None, "reported CRASHED"),
        ("echo Result for SMAC: SAT, 1, 0, nan, 1", "quality", {}, None, "has no quality"),
        ("echo Result for SMAC: SAT, 1, 0", "quality", {}, None, "needs status, runtime"),
        ("echo Result for SMAC: FINE, 1, 0, 7", "quality", {}, None, "its status is none of"),
        ("echo Result for SMAC: SAT, 1, 0, 7; exit 3", "quality", {}, None, 7),
        ("echo 7; exit 3", "quality", {}, None, "exit status 3"),
        ("exit 3", "quality", {"crash_cost": 99}, None, 99),
        ("echo cost=1; echo 4", "quality", {}, None, 4),
        ("echo cost=1; echo value 4", "quality", {}, None, 4),
        ("echo 'cost=1; status=SUCCESS'; echo 4", "quality", {}, None, 1),
        ("echo 'cots=1; status=SUCCESS'", "quality", {}, None, "SMAC3's keys are"),
        ("echo 1 2", "quality", {"protocol": "number"}, None, "must be one number"),
        ("echo size=4 ok", "quality", {"protocol": "labelled"}, None, 4),
    ],
)
def test_the_cost(script, objective, options, cap, expected):
    cost = command(script, objective, **options)({}, "instance", cap)
    assert expected in cost.reason if isinstance(cost, Failed) else cost == expected


@pytest.mark.parametrize(("status", "expected"), [("TIMEOUT", "SUCCESS"), ("CRASHED", "CRASHED")])
def test_irace_takes_the_cost_of_an_aclib_timeout(status, expected):
    line = f'Result of this algorithm run: {{"status": "{status}", "cost": 4}}'.encode()
    report = protocols.read_report("irace-aclib", b"Starting.\n" + line, b"", True)
    assert (report.status, report.quality, report.line) == (expected, 4, line.decode())


@pytest.mark.parametrize(("retries", "has_failed"), [(1, True), (2, False)])
def test_a_failed_run_is_made_again_as_often_as_asked(tmp_path, retries, has_failed):
    third_time = 'echo >> tries; [ "$(wc -l < tries)" -ge 3 ] && echo 1'
    cost = command(third_time, "quality", retries=retries, folder=tmp_path)({}, "instance")
    assert isinstance(cost, Failed) == has_failed


def test_a_wrapper_gets_as_long_beyond_its_cap_as_others_have_needed():
    wrapper = command("echo 1", "runtime", protocol="irace")
    assert (wrapper._grace(5), wrapper._grace(100)) == (2, 10)
    wrapper.overhead.seconds = 0.2
    assert wrapper._grace(5) == pytest.approx(0.4)
    assert Command(Template("true"), "runtime", cutoff=8.0)._grace(5) == 0
