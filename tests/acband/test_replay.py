"""A journal never answers for a target that has changed, and stops at no harmless edit."""

import json
import math
import random
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from baselines.acband import CSE, configure
from baselines.acband.core.outcomes import Reported
from baselines.acband.programs.program import ProgramSearch
from baselines.api.configuration import make_scenario
from baselines.executors import InProcess
from baselines.formats import fingerprints

SPACE = [{"x": x} for x in range(10)]
search = partial(configure, space=SPACE, instances=range(3), runs=40, journal="journal.jsonl")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPTIMUM", "2")


def unseen(config, instance):
    """No digest sees the environment, so only a replay can notice a change."""
    import os

    return abs(config["x"] - int(os.environ["OPTIMUM"]))


def counting(cost, calls, stop_after=math.inf):
    calls[:] = [stop_after]

    def counted(config, instance):
        if len(calls) > calls[0]:
            raise KeyboardInterrupt
        calls.append((config["x"], instance))
        return cost(config, instance)

    return counted


def stored_runs(path="journal.jsonl"):
    return [line for line in Path(path).read_text().splitlines() if line.startswith('{"run"')]


@pytest.mark.parametrize("stop_after", [math.inf, 2, 13, 25])
def test_a_change_is_shown_and_no_run_is_lost(stop_after, monkeypatch):
    calls = []
    try:
        search(counting(unseen, calls, stop_after))
    except KeyboardInterrupt:
        assert len(stored_runs()) < 40
    before = stored_runs()
    monkeypatch.setenv("OPTIMUM", "20")
    with pytest.raises(ValueError, match=r"\{'x': \d\} on the instance \d cost \d, and now costs"):
        search(counting(unseen, calls))
    assert stored_runs() == before and len(calls[1:]) <= 3
    monkeypatch.setenv("OPTIMUM", "2")
    assert search(counting(unseen, calls)).incumbent == {"x": 2}


def test_three_runs_are_repeated_in_each_call_outside_the_budget():
    calls = []
    first = search(counting(unseen, calls))
    assert len(calls[1:]) == first.spent + 3 == len(stored_runs()) + 3
    again = search(counting(unseen, calls))
    assert len({x for x, _ in calls[1:]}) == len(calls[1:]) == 3 and again.spent == first.spent


def test_the_cheapest_runs_are_repeated():
    calls = []
    cost = counting(lambda config, _: Reported.of(1.0, seconds=10.0 - config["x"]), calls)
    search(cost)
    quickest = sorted(x for x, _ in calls[1:13])[-3:]
    assert sorted(x for x, _ in calls[13:16]) == quickest


def test_a_change_is_accepted_once_and_the_next_one_is_seen(monkeypatch):
    search(unseen)
    monkeypatch.setenv("OPTIMUM", "20")
    assert search(unseen, accept_changes=True).incumbent == search(unseen).incumbent == {"x": 2}
    monkeypatch.setenv("OPTIMUM", "30")
    with pytest.raises(ValueError, match="and now costs"):
        search(unseen)


@pytest.mark.parametrize("stop_after", [5, 20])
def test_noise_is_no_change(stop_after):
    calls = []
    noise = random.Random(0).random
    with pytest.raises(KeyboardInterrupt):
        search(counting(lambda *_: noise(), calls, stop_after))
    result = search(counting(lambda *_: noise(), calls))
    assert len(result.history) == len(stored_runs())
    search(counting(lambda *_: noise(), calls))
    assert not calls[1:]


def test_a_repeat_that_meets_an_accident_proves_nothing(monkeypatch):
    search(unseen)
    monkeypatch.delenv("OPTIMUM")
    with pytest.warns(UserWarning, match="could not be repeated.*KeyError"):
        assert search(unseen).incumbent == {"x": 2}


def test_a_value_that_the_repeated_runs_do_not_reach_is_seen():
    def penalised(penalty):
        return lambda config, instance: config["x"] + penalty * (instance == 99)

    search(penalised(1))
    search(penalised(1), runs=60)
    with pytest.raises(ValueError, match="penalty has changed"):
        search(penalised(2), runs=60)


def test_a_tournament_repeats_runs_too(monkeypatch):
    CSE(SPACE, range(30)).optimize(unseen, "journal.jsonl")
    monkeypatch.setenv("OPTIMUM", "20")
    with pytest.raises(ValueError, match="and now costs"):
        CSE(SPACE, range(30)).optimize(unseen, "journal.jsonl")


@pytest.mark.parametrize(
    ("before", "after"),
    [(range(3), range(5)), (list(range(0, 200, 2)), list(range(200)))],
    ids=["a range", "mostly unused"],
)
def test_added_instances_take_part_once_the_budget_is_raised(before, after):
    first = search(unseen, instances=before)
    with pytest.raises(ValueError, match="instances"):
        search(unseen, instances=after, runs=80)
    with pytest.raises(ValueError, match="raise it"):
        search(unseen, instances=after, accept_changes=True)
    grown = search(unseen, instances=after, runs=80, accept_changes=True)
    played = [trial.instance for trial, _ in grown.history]
    assert played[: len(first.history)] == [trial.instance for trial, _ in first.history]
    assert set(played) - set(before) and len(stored_runs()) == len(played) <= 80
    assert [t.instance for t, _ in search(unseen, instances=after, runs=80).history] == played
    with pytest.raises(ValueError, match="missing now"):
        search(unseen, instances=before, runs=80, accept_changes=True)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(0o755 if text.startswith("#!") else 0o644)


def configure_solver(script, command="./solve {instance} {x} {seed}", **fields):
    write("solve", f"#!/bin/sh\n{script}\n")
    write("space.pcs", "x {2, 6} [2]\n")
    write("list", "a\nb\n")
    fields = {"space": "space.pcs", "instances": "list", "runs": 6, **fields}
    program = ProgramSearch(make_scenario(command=command, **fields), Path("out"))
    return program.run(InProcess()).search.incumbent["x"]


def test_a_program_is_replayed(monkeypatch):
    assert configure_solver("echo $(($2 + OPTIMUM))") == "2"
    monkeypatch.setenv("OPTIMUM", "3")
    with pytest.raises(ValueError, match="cost 4, and now costs 5"):
        configure_solver("echo $(($2 + OPTIMUM))")


def test_a_validation_is_replayed(monkeypatch):
    write("space.pcs", "x {2, 6} [2]\n")
    command = ["sh", "-c", "echo $(($0 + OPTIMUM))", "{x}", "{instance}", "{seed}"]
    scenario = make_scenario(command=command, space="space.pcs", instances=["a", "b"], runs=1)
    program = ProgramSearch(scenario, Path("out"))
    validate = partial(program.validate, {"default": program.default}, InProcess())
    assert validate()["training"]["default"].cost == 4
    monkeypatch.setenv("OPTIMUM", "3")
    with pytest.raises(ValueError, match="cost 4, and now costs 5"):
        validate()


TIMED = {"objective": "runtime", "cutoff": 9}


@pytest.mark.parametrize("objective", [{}, TIMED], ids=["quality", "runtime"])
def test_comments_and_the_program_s_own_output_are_no_change(objective):
    for name in ("run.log", "a/input", "a/result", "b/input"):
        write(name, "old")
    script = 'echo "$2 # $3" | tee -a "${4#--log=}" >> "$1/result"; echo $2'
    command = "./solve {instance} {x} {seed} --log=run.log"
    configure_solver(script, command, **objective)
    configure_solver(f"# It's a comment.\n\n{script}  # And another.", command, **objective)
    with pytest.raises(ValueError, match="the code in solve has changed"):
        configure_solver(script.replace("# $3", "# $1"), command, **objective)


@pytest.mark.parametrize("edited", ["settings.ini", "a/input"])
def test_a_timed_program_s_inputs_count(edited):
    for name in ("settings.ini", "a/input", "b/input"):
        write(name, "old")
    solve = partial(configure_solver, "", "./solve {instance} {x} --with=settings.ini", **TIMED)
    solve()
    write(edited, "new")
    with pytest.raises(ValueError, match=f"{Path(edited).name}.* has changed"):
        solve()


@pytest.mark.parametrize(
    ("command", "runner", "edited"),
    [
        ([sys.executable, "-m", "solver"], "", "solver.py"),
        (["./runner"], "#!/usr/bin/python3\nfrom package import part", "package/part.py"),
        (["./runner"], "#!/bin/sh\nBIN=build\nexec $BIN/solve", "build/solve"),
        (["./runner"], "#!\0libcore.so.1\0libcore.so\0", "libcore.so"),
        (["sh", "-c", "nice build/solve $0"], "", "build/solve"),
    ],
)
def test_the_digest_follows_a_command_to_its_solver_and_no_further(command, runner, edited):
    write("runner", runner)
    write(edited, "#!/bin/sh\nx=1")
    before = fingerprints.of_command(command)
    write("plots.py", "import solver")
    assert fingerprints.of_command(command) == before
    write(edited, "#!/bin/sh\nx=2")
    changed = fingerprints.changes(before, fingerprints.of_command(command))
    assert changed == [f"the code in {Path(edited).name}"]


@pytest.mark.parametrize("version", ["release-4-solver", "journal-5"])
def test_a_stored_program_s_journal_goes_on_and_is_guarded(version, data, monkeypatch):
    monkeypatch.chdir(shutil.copytree(data / version, "copy"))
    expected = json.loads(Path("out/incumbent.json").read_text())
    files = {"space": "space.pcs", "instances": "train", "test_instances": "test"}

    def go_on(runs):
        command = "sh solver.sh {instance} {x} {seed}"
        program = ProgramSearch(make_scenario(command=command, runs=runs, **files), Path("out"))
        return program.run(InProcess())

    before = stored_runs("out/journal.jsonl")
    script = Path("solver.sh").read_text()
    write("solver.sh", f"[ $2 = 99 ] && exit\n{script}")
    with pytest.raises(ValueError, match=r"solver\.sh has changed"):
        go_on(16)
    write("solver.sh", script)
    monkeypatch.setenv("OFFSET", "1")
    with pytest.raises(ValueError, match="and now costs"):
        go_on(16)
    monkeypatch.delenv("OFFSET")
    found = go_on(16)
    assert dict(found.search.incumbent) == expected["configuration"]
    assert {name: score.cost for name, score in found.test.items()} == expected["test"]
    assert stored_runs("out/journal.jsonl") == before
    assert len(go_on(30).search.history) > len(found.search.history)
    write("train/1", "9\n")
    with pytest.raises(ValueError, match="the training set has changed"):
        go_on(30)
