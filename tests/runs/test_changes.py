"""A folder never gives the results of other code, another program or other instances."""

import json
import sys
from pathlib import Path

import pytest
from helpers import candid

from baselines import train
from dacbench_candid import benchmark

pytestmark = pytest.mark.usefixtures("in_process")
ALGORITHM = """
from dacbench_candid import benchmark

@benchmark({"x": (0.0, 1.0)}, train=[0])
def Walk(instance, rng):
    yield [0.0], 0.0
    return [0.0], 11.0
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("space.pcs").write_text("x real [0, 1] [0.5]\n")


def train_walk(source, *flags, status=0):
    Path("walk.py").write_text(source)
    sys.modules.pop("walk", None)
    return candid("train", *flags, "--benchmark", "walk:Walk", "--out", "out", status=status)


def stored():
    return {path: path.read_bytes() for path in Path("out/runs").rglob("result.json")}


def test_an_edited_algorithm_stops_the_command_and_nothing_is_lost():
    train_walk(ALGORITHM, "default")
    before = stored()
    said = train_walk(ALGORITHM.replace("11.0", "41.0"), "default", "random", status=2)
    assert all(word in said for word in ("walk", "new folder", "--accept-changes"))
    assert stored() == before


def test_a_change_is_accepted_once_and_repeats_no_run():
    train_walk(ALGORITHM, "default")
    before = stored()
    edited = ALGORITHM.replace("11.0", "10.0 + 1")
    train_walk(edited, "default", "--accept-changes")
    train_walk(edited, "default")
    assert stored() == before


def test_a_comment_is_no_change():
    train_walk(ALGORITHM, "default")
    assert "11.0" in train_walk(f"# A walk.\n{ALGORITHM}", "default")


@pytest.mark.parametrize(
    ("command", "script"),
    [
        (
            ["train", "default", "--instances", "list"],
            "echo candid step reward=0 a=1; read x; echo candid done reward=11",
        ),
        (["configure", "--runs", 4, "--instances", "list", "--workers", 1], "echo 11"),
    ],
)
def test_a_rebuilt_program_stops_the_command(command, script):
    Path("list").write_text("a\n")
    line = "sh solver.sh {instance} {seed}" + " {x}" * (command[0] == "configure")
    flags = ["--command", line, "--space", "space.pcs", "--out", "out"]
    Path("solver.sh").write_text(script)
    candid(*command, *flags)
    Path("solver.sh").write_text(script.replace("11", "77"))
    assert "solver.sh" in candid(*command, *flags, status=2)
    candid(*command, *flags, "--accept-changes")


def test_an_edited_instance_file_stops_a_configuration():
    Path("set").mkdir()
    Path("set/a").write_text("1")
    line = "sh -c 'echo $0' {x} {instance} {seed}"
    flags = ["--command", line, "--space", "space.pcs", "--instances", "set", "--out", "out"]
    candid("configure", *flags, "--runs", 4, "--workers", 1)
    found = json.loads(Path("out/incumbent.json").read_text())
    Path("set/a").write_text("2")
    assert "training set" in candid("configure", *flags, "--runs", 4, status=2)
    assert json.loads(Path("out/incumbent.json").read_text()) == found


class Sized:
    def __init__(self, size):
        self.size = size


def pay_the_size(instance, rng):
    yield [0.0], 0.0
    return [0.0], float(instance.size)


def test_instances_of_a_plain_class_count_by_their_content(monkeypatch):
    def run(size):
        made = benchmark({"x": (0.0, 1.0)}, [Sized(size)])(pay_the_size)
        monkeypatch.setitem(globals(), "Paying", made)
        return train("default", made, out="out")[0].final_return("train")

    assert run(3) == run(3) == 3
    with pytest.raises(ValueError, match="instances"):
        run(700)
