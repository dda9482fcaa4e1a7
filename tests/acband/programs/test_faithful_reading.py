"""Outputs, spaces and instance lists keep the meaning that their own tools give them."""

import json
import math
import os
import shutil
from pathlib import Path

import pytest
from helpers import candid, is_running, python, wait_for

from baselines.acband import Failed, read_instance_list, read_space
from baselines.acband.programs.command import Command
from baselines.formats.template import Template
from baselines.spaces.reading import parse_space


def run(script, objective="quality", cap=60):
    return Command(Template(["sh", "-c", script]), objective)({}, "i", cap)


@pytest.mark.parametrize(
    ("script", "cost"),
    [
        ("echo Result of algorithm run: SAT, 1, 0, 7, 12345", 7),
        ("echo Result for this wrapper: SAT, 1, 0, 7, 12345", 7),
        ("echo Result for SMAC: SAT, 1, 0, 7, 1; seq 100000", 7),
        ("echo 'cost=7; status=SUCCESS'", 7),
        ("echo 7 0.25", 7),
    ],
)
def test_a_cost_is_found(script, cost):
    assert run(script) == cost


@pytest.mark.parametrize(
    ("script", "objective"),
    [
        ("echo 'cost=0; status=CRASHED'", "quality"),
        ("echo Result of algorithm run: CRASHED, 0, 0, 0, 1", "runtime"),
        ("echo Result for SMAC: SAT, -1, 0, 0, 1", "runtime"),
    ],
)
def test_what_is_no_result_never_becomes_a_cost(script, objective):
    assert isinstance(run(script, objective), Failed)


def test_a_solver_that_is_killed_under_its_wrapper_is_an_accident():
    assert run("sh -c 'kill -9 $$'; exit $?", "runtime").accident


@pytest.mark.skipif(not shutil.which("timeout"), reason="needs GNU timeout")
def test_a_solver_in_a_process_group_of_its_own_ends_with_its_run(tmp_path):
    script = f"timeout 60 sh -c 'echo $$ > {tmp_path}/pid; exec sleep 60'; true"
    assert run(script, "runtime", cap=1.5) == math.inf
    assert wait_for(lambda: not is_running(int((tmp_path / "pid").read_text())), 20)


def samples(text):
    space = parse_space(text)
    space.seed(0)
    return [dict(each) for each in space.sample_configuration(200)]


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ('a "" i (1, 9)\nb "" i (1, 9)\n[forbidden]\na + 1 > 2 * b', lambda c: c["a"] < 2 * c["b"]),
        ('a "" i (1, 9)\nb "" i (1, "a")', lambda c: c["b"] <= c["a"]),
        ('a "" i (1, 9)\nb "" c (x, y) | a > 20', lambda c: "b" not in c),
        ('a "" i (1, 9)\nb "" c (x, y)\n[forbidden]\na < 20 & b == "x"', lambda c: c["b"] == "y"),
        ('a "" i (1, 9)\n[forbidden]\na == 5', lambda c: c["a"] != 5),
        ('a "" r (.1, 1.)\n[global]\ndigits = 1', lambda c: c["a"] == round(c["a"], 1)),
        ("a {10, 0.5} [10]#no blank before it", lambda c: str(c["a"]) in ("10", "0.5")),
        ("a integer [1, 9] [1]\nb integer [1, 9] [2]\n{a > b}", lambda c: c["a"] <= c["b"]),
    ],
)
def test_a_rule_holds_in_every_sample(text, holds):
    assert all(map(holds, samples(text)))


@pytest.mark.parametrize(
    "text",
    [
        'a "" i (1, 9)\n[forbiden]\na == 5',
        "a {x, y} [x]\nb {x, y} [x]\n{a=y, b=y",
        "a {x, y} [x]\nb {x, y} [x]\nb | a in {x} or so",
    ],
)
def test_a_space_that_is_read_only_in_part_is_refused_with_its_line(text):
    with pytest.raises(ValueError, match=r"line [23]"):
        parse_space(text)


@pytest.mark.parametrize("text", ["", "# A comment\n", "[forbidden]\n", "Conditionals:\n", "{a=1}"])
def test_a_space_without_parameters_is_refused(text, tmp_path):
    (tmp_path / "p.pcs").write_text(text)
    with pytest.raises(ValueError, match=r"p\.pcs"):
        read_space(tmp_path / "p.pcs")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_choices_stay_whole(encoding, tmp_path):
    (tmp_path / "p.pcs").write_text("rule {ε-greedy, plain} [plain]\n", encoding=encoding)
    assert "ε-greedy" in read_space(tmp_path / "p.pcs")["rule"].choices


def test_a_folder_s_hidden_files_are_no_instances_and_its_links_are(tmp_path):
    (tmp_path / "set/.git").mkdir(parents=True)
    for name in ("set/.git/HEAD", "set/a", "elsewhere"):
        (tmp_path / name).touch()
    (tmp_path / "set/b").symlink_to(tmp_path / "elsewhere")
    assert [str(each)[-5:] for each in read_instance_list(tmp_path / "set")] == ["set/a", "set/b"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    (root / "train").mkdir(parents=True)
    for name in ("a", "b", os.fsdecode(b"caf\xe9")):
        (root / "train" / name).touch()
    (root / "p.pcs").write_text("level {1, 2, 3} [1]\n")
    monkeypatch.chdir(root)
    return root


def configure_script(script, *flags):
    Path("solver.sh").write_text(f"echo >> calls\n{script}\n")
    command = ["--command", "sh solver.sh {level} {instance}", "--space", "p.pcs"]
    return candid(
        "configure", *command, "--instances", "train", "--workers", 1, "--out", "out", *flags
    )


def test_a_moved_search_with_a_latin1_instance_resumes_without_a_new_run(project, monkeypatch):
    configure_script("echo $((9 - $1))", "--runs", 12)
    calls = (project / "calls").read_text()
    moved = project.rename(project.with_name("moved"))
    monkeypatch.chdir(moved)
    configure_script("echo $((9 - $1))", "--runs", 12)
    assert (moved / "calls").read_text() == calls + "\n" * 3  # These check the journal.


def test_a_fast_wrong_answer_does_not_win(project):
    script = '[ $1 = 3 ] && a=UNSAT || a=SAT; echo "Result for SMAC: $a, $((4 - $1)), 0, 0, 1"'
    configure_script(script, "--seconds", 200, "--cutoff", 10)
    assert json.loads((project / "out/incumbent.json").read_text())["configuration"] == {
        "level": "2"
    }


def test_configuring_imports_neither_torch_nor_a_broken_smac(project):
    (project / "smac.py").write_text("import omegaconf_that_is_missing")
    code = "import sys, logging, baselines.api.configuration, dacbench.benchmarks as b;"
    code += "print(b.PiecewiseLinearBenchmark.__name__, 'smac' in sys.modules, logging.root.level)"
    assert python(code) == "PiecewiseLinearBenchmark False 30"
    assert (
        python("import sys, baselines.api.configuration; print('torch' in sys.modules)") == "False"
    )


def test_a_run_that_prints_its_rounded_cap_has_not_finished():
    command = Command(Template("echo {cutoff} {cutoff}"), "runtime", cutoff=2.0, protocol="irace")
    caps = [1.5 * (milliseconds / 1000) for milliseconds in range(20, 60)]
    assert {command({}, "instance", cap) for cap in caps} == {math.inf}
