"""A `Formula`, from its declaration to C."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from toy_control import SHARE, Match

from baselines import export, train
from dacbench_candid import Formula, benchmark
from dacbench_candid.algorithm.formula import Weighted
from dacbench_candid.external import HEADER, program

STRICT = ["cc", "-Wall", "-Wextra", "-Werror", "-pedantic", "-I.", f"-I{HEADER.parent}"]
SOLVER = """
#include "candid.h"
int main(void) {
    double seen = 0, cost = 0.01;
    candid_control control = candid_open("seen", "");
    candid_step(&control, 0, &seen, NULL);
    candid_formula share = candid_formula_of(&control, "share", "noise size");
    for (int i = 0; i < 9; i++) {
        double inputs[] = {i % 2, i / 4.0 - 1};
        double miss = candid_apply(&share, inputs) - inputs[1];
        cost += miss * miss;
    }
    candid_done(&control, 0, "cost", &cost);
    printf("%.17g", cost);
}"""


@pytest.fixture(scope="module")
def learned():
    (run,) = train("static", Match, episodes=1500, preset="auto")
    return run.policy


def test_it_is_a_clipped_sum_for_each_element():
    formula = Weighted(1, {"a": 2, "b": -1}, (0, 4))
    assert formula(a=[0, 1, 5, -5], b=0.5).tolist() == [0.5, 2.5, 4, 0]
    with pytest.raises(ValueError, match="takes"):
        formula(a=1)
    with pytest.raises(ValueError, match=r"\['b'\] are not all finite"):
        formula(a=1, b=np.nan)


@pytest.mark.parametrize(
    "arguments",
    [
        ("size", (0, 1)),
        (["a", "a"], (0, 1)),
        (["bias"], (0, 1)),
        (["a"], (1, 0)),
        (["a"], (0, 1), {"b": 1}),
        (["a"], (0, 1), {"bias": 2}),
    ],
)
def test_a_bad_declaration_is_refused(arguments):
    with pytest.raises(ValueError, match=r"formula|within|starts at"):
        Formula(*arguments)


def test_its_weights_begin_at_start_and_the_others_at_zero():
    formula = Formula(["a", "b"], (-4, 4), start={"bias": 1, "a": -0.5})

    @benchmark({"value": formula}, train=[0])
    def Once(instance, rng):
        chosen = yield [0.0], 0.0
        return [0.0], float(chosen["value"](a=6, b=100))

    (run,) = train("default", Once, preset="auto", eval_episodes=1)
    assert run.final_return("train") == 1 - 0.5 * 6


def test_its_weights_are_learned_from_zero_and_an_idle_term_is_dropped(learned):
    weights = learned.formula_values
    assert [weights["share.bias"], weights["share.size"]] == pytest.approx([0.5, -1], abs=0.1)
    assert weights["share.noise"] == 0 and "noise" not in learned.formula()


def test_a_q_learner_refuses_it():
    pytest.importorskip("torch")
    with pytest.raises(ValueError, match=r"(?i)formula"):
        train("saql", Match, preset="auto")


def test_the_exported_function_equals_python_s(learned, tmp_path):
    export(learned, tmp_path / "policy.h")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "policy.h"\nint main(void) {\n'
        'for (int i = -4; i < 5; i++) printf("%.17g ", policy_share(i, 0.3));\n}\n'
    )
    subprocess.run([*STRICT, "main.c", "-lm"], cwd=tmp_path, check=True)
    weights = {term: learned.formula_values[f"share.{term}"] for term in ("size", "noise")}
    in_python = Weighted(learned.formula_values["share.bias"], weights, SHARE.within)
    in_c = list(map(float, subprocess.check_output(tmp_path / "a.out").split()))
    assert in_c == pytest.approx(in_python(size=range(-4, 5), noise=0.3), abs=1e-12)


def test_a_program_plays_it_in_training_and_compiled_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("solver.c").write_text(SOLVER)
    subprocess.run([*STRICT, "solver.c", "-o", "solver"], check=True)
    solver = program(lambda instance, seed: ["./solver"], {"share": SHARE}, [0], cost="cost")
    (run,) = train("static", solver, episodes=200, preset="auto")
    export(run.policy, "policy.h")
    subprocess.run([*STRICT, '-DCANDID_POLICY="policy.h"', "solver.c", "-lm"], check=True)
    controlled, plain = (float(subprocess.check_output(name)) for name in ("./a.out", "./solver"))
    assert controlled == pytest.approx(np.exp(-run.final_return("train")))
    assert controlled < plain / 3
