"""The commands and the code of the README and of every how-to page run, at small budgets."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from helpers import TINY, TINY_FLAGS, candid

import baselines

pytestmark = pytest.mark.renders
ROOT = Path(__file__).parents[2]
SHORT = ["--episodes", 8, "--set", "eval_every=8", "--set", "eval_episodes=1", *TINY_FLAGS]
SEARCH = ["--episodes", 32, "--set", "eval_every=32", "--set", "eval_episodes=1"]
FITTING = ["--set", "rounds=6", "--set", "updates=1", "--set", "eval_episodes=1", "--seeds", 1]
SMALL = {
    "configure": ["--workers", 1],
    "explain": ["--episodes", 2],
    "importance": ["--samples", 10],
    "study": [*SHORT, "--seeds", 1],
    "train": [*SHORT, "--seeds", 1],
    "tune": [*SHORT, "--runs", 12, "--fresh-seeds", 1],
}
BY_BENCHMARK = {
    "my_ga:MyGA": ["--option", "size=10"],
    "my_de:MyDE": ["--option", "generations=2"],
    "my_es:MyES": ["--option", "generations=2"],
    "my_swarm:MySwarm": ["--option", "generations=2"],
    "qp": ["--instances", "train", "--test-instances", "test"],
}


@pytest.fixture(autouse=True)
def in_the_examples(tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))


@pytest.fixture
def solver(monkeypatch):
    """Its cost is its parameter, and it is named as the pages name a user's own."""
    Path("solver").write_text('#!/bin/sh\necho "${*##*restarts=}" | awk "{ print \\$NF }"\n')
    Path("solver").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    Path("p.pcs").write_text("restarts integer [20, 40] [20]\n")
    Path("train.txt").write_text("a\nb\n")


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def lines(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


def run_small(line):
    command = shlex.split(line.replace("--seconds 36000", "--runs 6"), comments=True)[1:]
    flags = [*SEARCH, "--seeds", 1] if "auto" in command else SMALL.get(command[0], [])
    if command[:2] == ["train", "fpi"]:
        flags = ["--steps", 600, *FITTING]
    elif command[:2] == ["train", "optimal"]:
        flags = ["--seeds", 1]
    elif "fpi" in command:
        flags = [*flags, *FITTING, "--episodes", 250]
    return candid(*command, *flags, *(f for word in command for f in BY_BENCHMARK.get(word, ())))


def run_commands(page):
    commands = [line for line in lines(page) if line.startswith("candid ")]
    return [run_small(line) for line in commands if "$" not in line]


def run_code(page):
    names = {"__name__": __name__}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


def test_the_readme(solver):
    pytest.importorskip("osqp")
    from scipy.io import savemat

    for name, q in (("train", -1.0), ("test", -2.0)):
        Path(name).mkdir()
        savemat(f"{name}/one.mat", {"P": [[1.0]], "q": [q], "A": [[1.0]], "l": [0.0], "u": [0.5]})
    trained, tuned, fitted, formula, configured = run_commands("README.md")
    assert "simSDQN" in trained and "AC-Band: " in tuned and "FPI" in fitted
    assert "level = " in formula and "--restarts=" in configured
    assert run_code("README.md")["env"].action_space.nvec.tolist() == [3] * 5


def test_the_tutorial_and_its_explanation(capsys):
    pytest.importorskip("stable_baselines3")
    ladder, swarm, _ = run_commands("docs/tutorial.md")
    assert "csa-tuned, seed 0" in ladder and "(for each element, within [0, 1])" in swarm
    assert "my\\_ga:MyGA" in Path("ga/summary.md").read_text(encoding="utf-8")
    run_code("docs/tutorial.md")
    printed = capsys.readouterr().out
    assert printed.startswith("change = ") and int(printed.split()[-1]) > 1
    explained, _ = run_commands("docs/explain.md")
    assert "Held at its median" in explained and "policy_act" in Path("policy.h").read_text()


def test_the_examples_that_the_pages_only_link():
    ga = ["--benchmark", "my_ga:MyGA", "--option", "size=10", "--preset", "my_ga.toml"]
    search = ["--space", "my_ga_space.yaml", "--include-start", "--runs", 4, "--fresh-seeds", 0]
    candid("tune", "saql", *ga, *search, "--steps", 60, *TINY_FLAGS, "--out", "search")
    assert "reward_shift" in Path("search/runs.csv").read_text(encoding="utf-8")
    run_small("candid train static --benchmark my_de:MyDE --preset auto --out de")
    run_small("candid report de --metric best_cost:min")
    assert "mean best cost" in Path("de/report/summary.md").read_text(encoding="utf-8")


def test_designing():
    (ranked,) = run_commands("docs/designing.md")
    assert "Most important first: --order" in ranked and Path("importance.png").exists()


def test_programs_from_c_source_to_a_controlled_binary(monkeypatch):
    monkeypatch.chdir("tsp")
    script = Path("make_instances.py")
    script.write_text(script.read_text().replace(", 50,", ", 2,"))
    for line in lines("docs/programs.md"):
        if line.startswith("candid "):
            output = run_small(line.replace("--command", "--workers 1 --command"))
        else:
            line = line.replace("python", shlex.quote(sys.executable))
            output = subprocess.check_output(line, shell=True, text=True)
    assert 12_000 < int(output.removeprefix("length ")) < 60_000


def test_programs_with_a_callback():
    pytest.importorskip("pymoo")
    env = run_code("docs/programs.md")["Swarm"]().get_environment()
    assert env.reset(seed=0)[0] >= env.step({"inertia": 0.5})[0]


def test_configure(solver):
    Path("parameters.txt").write_text('restarts "--restarts=" i (20, 40)\n')
    scenario = 'targetRunner = "./solver"\ntrainInstancesFile = "train.txt"\nmaxExperiments = 30\n'
    Path("scenario.txt").write_text(f'{scenario}trainInstancesDir = ""\n')
    Path("test").write_text("c\n")
    from_the_scenario, from_flags = run_commands("docs/configure.md")
    assert "--restarts=2" in from_the_scenario and "--restarts=20" in from_flags
    assert 20 <= run_code("docs/configure.md")["result"].incumbent["restarts"] <= 40


def test_tuning(monkeypatch):
    *_, both = run_commands("docs/tuning.md")
    assert "AC-Band incumbent" in both and "random search incumbent" in both
    for verb, more in (("train", {}), ("tune", {"fresh_seeds": 0})):
        small = partial(getattr(baselines, verb), episodes=8, eval_every=8, **TINY, **more)
        monkeypatch.setattr(baselines, verb, small)
    names = run_code("docs/tuning.md")
    assert "lr" in names["found"].incumbent and names["runs"][0].final_return() > 0


def test_studies():
    """`make test-slurm` runs the recipes for a cluster."""
    Path("mine.toml").write_text(*blocks("docs/studies.md", "toml"))
    _, studied = run_commands("docs/studies.md")
    assert "Max" in studied and len(list(Path("out/mine").rglob("result.json"))) == 8


def test_reports(capsys):
    (reported,) = run_commands("docs/reports.md")
    run_code("docs/reports.md")
    assert "-400.3 ± 14.98" in reported and "Ramp" in capsys.readouterr().out


def test_minimise(capsys):
    pytest.importorskip("osqp")
    front = run_code("docs/minimise.md")["front"]
    assert capsys.readouterr().out.startswith(*blocks("docs/minimise.md", "text"))
    assert front.objectives.sum(1).mean() == pytest.approx(2, abs=0.05)


def test_extending():
    online, suite, paper, q_learner = lines("docs/extending.md")
    short = ["--seeds", 1, "--set", "eval_episodes=1"]
    assert "OnlineQ" in candid(*shlex.split(online)[1:], *short, "--steps", 400)
    assert "Scoreboard" in candid(*shlex.split(suite)[1:], *short, "--set", "steps=32")
    assert "HystereticSAQL" in run_small(q_learner)
    run_small(paper)
    assert "OnlineQ" in Path("out/paper/table.tex").read_text(encoding="utf-8")


def test_evaluating():
    training, *evaluations = (shlex.split(line)[1:] for line in lines("docs/evaluate.md"))
    candid(*training, "--size", 16, "--episodes", 8)
    assert all("exactly" in candid(*command) for command in evaluations)
    assert run_code("docs/evaluate.md")["score"].returns.size == 300


def test_the_tables_of_settings_are_those_of_the_code():
    pytest.importorskip("stable_baselines3")
    generate = runpy.run_path(str(ROOT / "docs/generate.py"))
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert page == generate["settings_page"](), "run `python docs/generate.py`"


def test_fpi():
    (trained,) = run_commands("docs/fpi.md")
    assert "the data chose" in trained


def test_suite():
    *_, reported, optimal, _, sizes = run_commands("docs/suite.md")
    assert "HystereticSAQL" in reported and "-925.9" in optimal and "200" in sizes


def test_the_pages_of_the_benchmarks():
    assert all(run_commands("docs/dacbench.md"))
    run_code("docs/onemax.md")


def test_instances():
    *_, trained = run_commands("docs/instances.md")
    assert "mine.csv" in trained


def test_the_code_of_the_reference_pages():
    assert run_code("docs/searches.md")["tuner"].plan.runs == 140
    assert 0 < run_code("docs/piecewise-linear.md")["reward"] <= 1
