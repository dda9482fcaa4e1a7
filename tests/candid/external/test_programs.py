"""A program, and a library's callback, as benchmarks."""

import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from helpers import candid, is_running, wait_for

from baselines import evaluate, export, train
from baselines.acband import read_space
from baselines.runs.store import Store
from dacbench_candid import benchmark
from dacbench_candid.external import HEADER, ProgramError, program

SOLVER = """
#include "candid.h"
int main(int count, char **arguments) {
    double values[] = {0.5, 0, 2}, total = 0, reward = 0, aim = 0;
    FILE *file = fopen(arguments[count - 1], "r");
    if (!file || fscanf(file, "%lf", &aim) != 1) return 1;
    candid_control control = candid_open("aim", "x move=flip,swap width");
    for (int step = 0; step < 5; step++) {
        printf("chatter");
        candid_step(&control, reward, &aim, values);
        reward = values[1] + values[2] / 8 - (values[0] - aim) * (values[0] - aim);
        total += reward;
    }
    candid_done(&control, reward, "total", &total);
    printf(" %.17g", total);
}"""
SPACE = "x real [0, 1] [0.5]\nmove categorical {swap, flip} [flip]\nwidth ordinal {1, 2, 8} [2]\n"
START = "echo candid step reward=0 a=1; read reply; "


@pytest.fixture
def solver(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "solver.c").write_text(SOLVER)
    (tmp_path / "space.pcs").write_text(SPACE)
    for name, aims in (("train", (0.1, 0.5, 0.9)), ("near", (0.3,)), ("far", (0.0, 1.0))):
        (tmp_path / name).mkdir()
        for aim in aims:
            (tmp_path / name / f"aim {aim}; $x.txt").write_text(str(aim))
    build("solver")
    return tmp_path


def build(name, *flags, compiler="cc"):
    warnings = ["-O2", "-Wall", "-Wextra", "-Werror"]
    command = [
        compiler,
        *warnings,
        "-I.",
        "-I",
        HEADER.parent,
        *flags,
        "solver.c",
        "-o",
        name,
        "-lm",
    ]
    subprocess.run(command, check=True)


def played(binary, instance):
    return float(subprocess.check_output([binary, instance]).split()[-1])


def test_one_source_runs_under_training_with_a_policy_and_on_its_own(solver, in_process):
    flags = ["--command", "./solver {instance}", "--space", "space.pcs", "--instances", "train"]
    flags += ["--test-instances", "near=near", "--test-instances", "far=far/*.txt"]
    flags += ["--preset", "auto", "--episodes", 96, "--set", "eval_episodes=1", "--seeds", 1]
    output = candid("train", "default", "linear", *flags, "--out", "out")
    assert "final near return" in output and "final far return" in output
    runs = {folder.settings().learner: folder.run(0) for folder in Store("out")}
    export(runs["linear"].path, "policy.h")
    build("tuned", '-DCANDID_POLICY="policy.h"')
    (instance,) = (solver / "near").iterdir()
    returns = {name: run.result()["final_returns"]["near"][0] for name, run in runs.items()}
    assert played("./solver", instance) == pytest.approx(returns["default"])
    assert played("./tuned", instance) == pytest.approx(returns["linear"])
    assert returns["linear"] > returns["default"] + 3

    instance.write_text("0.4")  # Instances count by their content.
    assert "near.sha256" in candid("train", "default", *flags, "--out", "out", status=2)


def shell(script, **options):
    space = ConfigurationSpace({"x": (0.0, 1.0)})
    return program(lambda *_: ["sh", "-c", script], space, ["the-instance"], timeout=0.5, **options)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo last words >&2; exit 3", "status 3(.|\n)*last words"),
        ("exec sleep 60", "does it flush"),
        ("cat /dev/zero", "floods"),
        ("echo candid step reward=0 b=1", r"were \['a'\], and are now \['b'\]"),
        ("echo candid step reward=nan a=1", "reward is nan"),
        ("echo candid step reward=0 a=1e+999", "a is inf"),
        ("echo candid step reward=1,5 a=1", "not key=number"),
    ],
)
def test_a_failure_names_its_instance_seed_and_step_or_gets_the_worst_return(script, cause):
    with pytest.raises(
        ProgramError, match=rf"the-instance, with the seed \d+, at step 1: .*{cause}"
    ):
        evaluate(lambda _: {"x": 0.5}, shell(START + script), episodes=1)
    score = evaluate(lambda _: {"x": 0.5}, shell(START + script, worst=-7.0), episodes=1)
    assert (score.mean, score.info) == (-7, {"failed": 1})


@pytest.mark.parametrize("echo", ["echo ", "echo noise >&2; echo chatter; echo "])
def test_a_step_reads_the_same_among_other_output(echo):
    lines = ["reward=-2.5 a=1e-07", "reward=3 a=-40", "reward=.5 a=+2."]
    steps = "".join(f"{echo}candid step {line}; read reply; " for line in lines)
    env = shell(f"{START}{steps}echo candid done reward=9")().get_environment()
    env.reset(seed=0)
    played = [env.step({"x": 0.5}) for _ in range(4)]
    expected = [([1e-7], -2.5), ([-40], 3), ([2], 0.5), ([2], 9)]
    assert [(seen.tolist(), reward) for seen, reward, *_ in played] == expected


def test_no_child_outlives_its_episode(tmp_path):
    pids = tmp_path / "pids"
    script = f"sleep 60 & echo $! >> {shlex.quote(str(pids))}; {START} echo candid done reward=1"
    assert evaluate(lambda _: {"x": 0.5}, shell(script), episodes=2).mean == 1
    assert wait_for(lambda: not any(map(is_running, map(int, pids.read_text().split()))), 20)


def test_a_program_that_is_not_repeatable_is_pointed_out(solver):
    script = f"{START} echo candid done reward=$$"
    source = {"command": shlex.join(["sh", "-c", script]), "space": "space.pcs"}
    with pytest.warns(UserWarning, match="repeat"):
        train("default", source, episodes=2, eval_episodes=1, out="out")


@pytest.mark.slow
def test_the_numbers_do_not_depend_on_the_workers(solver):
    slow = 'sleep 0.03; exec ./solver "$0"'
    command = f"sh -c {shlex.quote(slow)} {{instance}}"
    source = {"command": command, "space": "space.pcs", "instances": "train"}
    how = {"preset": "auto", "episodes": 48, "eval_episodes": 1, "eval_every": 48}
    (alone,), (spread,) = (train("linear", source, workers=n, **how) for n in (1, 2))
    assert alone.policy.digest() == spread.policy.digest()


def test_pymoo_is_controlled_through_its_callback():
    pytest.importorskip("pymoo")
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    @benchmark({"inertia": (0.2, 1.2)}, train=["sphere"], observations=["log_best"])
    def Swarm(name, rng, control):
        def callback(swarm):
            swarm.w = control([np.log10(swarm.opt[0].F[0])])["inertia"]

        swarm, seed = PSO(10, adaptive=False), int(rng.integers(2**31))
        result = minimize(get_problem(name), swarm, ("n_gen", 15), seed=seed, callback=callback)
        return [0.0], -np.log10(result.F[0])

    calm, wild = (evaluate(lambda _, w=w: {"inertia": w}, Swarm, episodes=4) for w in (0.4, 1.2))
    assert calm.mean > wild.mean + 0.2


def test_an_abandoned_episode_unwinds_the_library_s_loop():
    ends = []

    @benchmark({"x": (0.0, 1.0)}, train=[0])
    def Endless(instance, rng, control):
        try:
            while True:
                control([0.0], 1.0)
        finally:
            ends.append(sys.exc_info()[0])

    assert evaluate(lambda _: {"x": 0.5}, Endless, episodes=2, max_episode_steps=3).mean == 3
    assert len(ends) >= 2


def test_a_failed_episode_has_the_worst_return_whatever_it_earned_before():
    script = START + "echo candid step reward=7 a=1; read reply; exit 3"
    space = ConfigurationSpace({"x": (0.0, 1.0)})
    crashing = program(lambda *_: ["sh", "-c", script], space, ["a"], worst=-100)
    assert evaluate(lambda _: {"x": 0.5}, crashing).mean == -100


def score_script(script):
    made = program(lambda instance, seed: ["sh", "-c", script], {"x": (0.0, 1.0)}, [0], timeout=20)
    return evaluate(lambda observation: {"x": 0.5}, made).mean


@pytest.mark.parametrize("progress", ["...", "50%%\\r"])
def test_a_step_is_read_after_progress_without_a_line_end(progress):
    assert score_script(f"printf '{progress}'; {START} echo candid done reward=2") == 2


def test_the_torn_last_line_of_a_killed_program_is_no_result():
    with pytest.raises(ProgramError):
        score_script(f"{START} printf 'candid done reward=-12'; kill -9 $$")


@pytest.mark.skipif(not shutil.which("localedef"), reason="needs localedef")
def test_the_header_speaks_the_protocol_under_a_decimal_comma(solver):
    definition = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    (solver / "comma.def").write_text(definition)
    subprocess.run(["localedef", "-c", "-i", "./comma.def", "./comma"], capture_output=True)
    in_locale = 'if (!setlocale(LC_NUMERIC, "comma")) return 1;\n    candid_control control'
    (solver / "solver.c").write_text(SOLVER.replace("candid_control control", in_locale))
    build("localised")
    space = read_space("space.pcs")

    def score(*words):
        made = program(lambda instance, seed: [*words, instance], space, "near")
        return evaluate(lambda seen: {"x": 0.75, "move": "swap", "width": "2"}, made).mean

    assert score("env", f"LOCPATH={solver}", "./localised") == score("./solver")
