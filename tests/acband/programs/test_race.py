import math
import subprocess
import sys
from pathlib import Path

import pytest
from ConfigSpace import Categorical, Configuration, ConfigurationSpace, EqualsCondition
from helpers import is_running, wait_for

from baselines.acband import CSE, CappedRace, Failed, RecordedRace, Stopped

# `hang` starts a child and notes both ids; `win` burns CPU time, once `hang` has done so.
SOLVER = """
import os, pathlib, subprocess, sys, time
how, note = sys.argv[1], pathlib.Path(sys.argv[2])
if how == "crash":
    sys.exit(3)
if how == "hang":
    child = subprocess.Popen(["sleep", "600"])
    note.with_suffix(".part").write_text(f"{os.getpid()} {child.pid}")
    note.with_suffix(".part").rename(note)
    time.sleep(600)
while not note.exists() or time.process_time() < 0.3:
    pass
"""


@pytest.fixture
def command(tmp_path):
    (tmp_path / "solver.py").write_text(SOLVER)
    return [sys.executable, str(tmp_path / "solver.py"), "{how}", "{instance}"]


def assert_gone(note):
    pids = list(map(int, note.read_text().split()))
    wait_for(lambda: not any(map(is_running, pids)), seconds=30)


def test_the_first_to_finish_stops_the_rest_and_a_crash_does_not(command, tmp_path):
    race = CappedRace(command, cap=120)
    crash, hang, win = race([{"how": how} for how in ("crash", "hang", "win")], tmp_path / "note")
    assert (crash, hang, type(win)) == (Failed("exit status 3"), Stopped(), float)
    assert race.cpu_seconds >= 0.3
    assert_gone(tmp_path / "note")


def test_at_the_cap_all_tie(command, tmp_path):
    assert CappedRace(command, cap=0.1)([{"how": "win"}] * 2, tmp_path / "never") == [Stopped()] * 2


def test_no_process_outlives_a_killed_configurator(command, tmp_path):
    note = tmp_path / "note"
    code = (
        "from baselines.acband import CappedRace\n"
        f"CappedRace({command!r}, cap=600)([{{'how': 'hang'}}], {str(note)!r})"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as configurator:
        wait_for(note.exists)
        configurator.kill()
    assert_gone(note)


def test_values_reach_the_program_as_single_arguments(tmp_path):
    name = tmp_path / "a b; $(echo c) {instance} 'd"
    CappedRace("touch {file}", cap=60)([{"file": name}], "unused")
    assert list(tmp_path.iterdir()) == [name]


def test_an_inactive_parameter_s_argument_is_left_out_and_an_unknown_one_refused():
    space, kind, extra = ConfigurationSpace(), Categorical("kind", "ab"), Categorical("extra", "xy")
    space.add(kind, extra, EqualsCondition(extra, kind, "a"))
    race = CappedRace("true --kind={kind} --extra={extra} {instance}", cap=1)
    assert race.arguments(Configuration(space, {"kind": "b"}), 7) == ["true", "--kind=b", "7"]
    with pytest.raises(ValueError, match="extra"):
        race.arguments({"kind": "b"}, 7)


def test_a_recorded_race_costs_the_set_s_size_times_its_length():
    race = RecordedRace([[2, 10, math.nan], [5, 12, 4], [2, math.inf, 6]], cap=10)
    assert race([0, 1, 2], 0) == [2, Stopped(), 2]
    assert race([0, 1, 2], 1) == [Stopped()] * 3
    assert race([0, 1], 2)[1] == 4
    assert race.cpu_seconds == 3 * 2 + 3 * 10 + 2 * 4


def test_races_find_the_fastest_and_need_win_frequency():
    race = RecordedRace([[9 - arm + i for i in range(8)] for arm in range(6)])
    assert (
        CSE(range(6), range(8), k=3, statistic="win-frequency").optimize_races(race).incumbent == 5
    )
    with pytest.raises(ValueError, match="win-frequency"):
        CSE(range(6), range(8), k=3).optimize_races(race)


def test_the_sat_example():
    pytest.importorskip("pysat")
    script = Path(__file__).parents[3] / "examples" / "sat_race.py"
    command = [sys.executable, script, "--variables", "30", "--formulas", "6"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Incumbent: {" in output and "failed runs: 0" in output
