"""irace and `candid configure` on two real solvers, from the same scenario files.

Usage: python benchmarks/configuration/solvers/compare.py FOLDER [--solver cadical|cbc]
It needs cadical, cbc and Rscript with irace on the PATH. The same command again carries on.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
from scipy import stats

from baselines.acband.programs.program import Program
from baselines.acband.programs.scenario_files import read_configurations
from baselines.api.configuration import make_scenario, validate_program

REPEATS, INSTANCES = 5, 100
IRACE = """
library(irace)
scenario <- readScenario("scenario.txt")
scenario[c("seed", "logFile", "quiet")] <- list({seed}, "", TRUE)
scenario[c("testInstances", "testInstancesDir")] <- list(NULL, "")
write.table(removeConfigurationsMetaData(irace(scenario))[1, ], "{answer}", row.names = FALSE)
"""


def formula(rng: np.random.Generator, variables: int = 180) -> str:
    """Random 3-SAT at the threshold."""
    clauses = round(4.26 * variables)
    rows = (
        (1 + rng.choice(variables, 3, replace=False)) * rng.choice([-1, 1], 3)
        for _ in range(clauses)
    )
    return f"p cnf {variables} {clauses}\n" + "".join(f"{a} {b} {c} 0\n" for a, b, c in rows)


def knapsack(rng: np.random.Generator, items: int = 60, limits: int = 8) -> str:
    """With several limits, and values that go with the weights (Chu and Beasley, 1998)."""
    weights = rng.integers(1, 1001, (limits, items))
    values = (weights.mean(0) + 500 * rng.random(items)).astype(int)
    lines = [
        "Minimize",
        "value: " + " ".join(f"- {v} x{i}" for i, v in enumerate(values)),
        "Subject To",
    ]
    for number, row in enumerate(weights):
        terms = " + ".join(f"{weight} x{i}" for i, weight in enumerate(row))
        lines.append(f"limit{number}: {terms} <= {row.sum() // 4}")
    return "\n".join([*lines, "Binary", " ".join(f"x{i}" for i in range(items)), "End\n"])


SOLVERS = {"cadical": (formula, "cnf"), "cbc": (knapsack, "lp")}


def prepare(solver: str, folder: Path) -> None:
    shutil.copytree(Path(__file__).with_name(solver), folder, dirs_exist_ok=True)
    make, suffix = SOLVERS[solver]
    for seed, split in enumerate(("train", "test")):
        (folder / split).mkdir(exist_ok=True)
        rng = np.random.default_rng(seed)
        for number in range(INSTANCES):
            (folder / split / f"{number}.{suffix}").write_text(make(rng))


def compare(solver: str, folder: Path) -> None:
    prepare(solver, folder)
    answers = {"irace": [], "ours": []}
    for seed in range(1, REPEATS + 1):
        theirs = folder / f"irace-{seed}.txt"
        if not theirs.exists():
            script = IRACE.format(seed=seed, answer=theirs.name)
            subprocess.run(["Rscript", "-e", script], cwd=folder, check=True)
        flags = ["--scenario", "scenario.txt", "--seed", str(seed), "--out", f"ours-{seed}"]
        subprocess.run(["candid", "configure", *flags], cwd=folder, check=True, capture_output=True)
        answers["irace"].append(theirs)
        answers["ours"].append(folder / f"ours-{seed}/incumbent.json")
    # Side by side, so that a change in the machine's speed falls on both.
    scenario = make_scenario(folder / "scenario.txt")
    pairs = zip(*answers.values(), strict=True)
    starts = [read_configurations(path, scenario.space)[0] for pair in pairs for path in pair]
    program = Program(make_scenario(scenario, initial=starts), folder / "validation")
    default, *costs = (
        s.cost
        for s in validate_program(program, folder / "validation", None, lambda *_: None).values()
    )
    irace, ours = np.reshape(costs, (-1, 2)).T
    (folder / "costs.json").write_text(
        json.dumps({"default": default, "irace": [*irace], "ours": [*ours]})
    )
    cells = [f"{each.mean():.6g} ± {stats.sem(each):.2g}" for each in (irace, ours)]
    p_value = stats.ttest_ind(irace, ours, equal_var=False).pvalue
    print(f"| {solver} | {default:.6g} | {' | '.join(cells)} | {p_value:.3f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--solver", action="append", choices=SOLVERS)
    given = parser.parse_args()
    print("| Solver | Default | irace | `candid configure` | Welch's p |\n|---|---|---|---|---|")
    for name in given.solver or SOLVERS:
        compare(name, given.folder.absolute() / name)
