"""`candid configure` beside irace and a plain random race on real solvers, from the same files.

Usage: python benchmarks/configuration/solvers/compare.py FOLDER [--solver cadical|minisat|highs]
It needs the solvers, and Rscript with irace, on the PATH. The same command again carries on.
The costs are counts, so a busy machine changes nothing.
"""

import argparse
import itertools
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from baselines.acband.programs.program import ProgramSearch
from baselines.api.configuration import make_scenario, validate_program

REPEATS = 24
INSTANCES = 100
IRACE = """
library(irace)
scenario <- readScenario("scenario.txt")
scenario[c("seed", "logFile", "quiet", "nbIterations")] <- list({seed}, "", TRUE, {iterations})
write.table(removeConfigurationsMetaData(irace(scenario))[1, ], "{answer}", row.names = FALSE)
"""


def cnf(variables: int, clauses: list) -> str:
    lines = "".join(" ".join(map(str, clause)) + " 0\n" for clause in clauses)
    return f"p cnf {variables} {len(clauses)}\n{lines}"


def colouring(rng: np.random.Generator, nodes: int = 50, colours: int = 4) -> str:
    """Of a random graph, near the threshold at which so many colours stop being enough."""
    uses = 1 + np.arange(nodes * colours).reshape(nodes, colours)
    pairs = np.array(list(itertools.combinations(range(nodes), 2)))
    edges = rng.choice(pairs, round(4.3 * nodes), replace=False)
    differ = [(-uses[a, c], -uses[b, c]) for a, b in edges for c in range(colours)]
    return cnf(uses.size, [*uses, *differ])


def four_sat(rng: np.random.Generator, variables: int = 50) -> str:
    """Random 4-SAT at the threshold."""
    clauses = [
        (1 + rng.choice(variables, 4, replace=False)) * rng.choice([-1, 1], 4)
        for _ in range(round(9.93 * variables))
    ]
    return cnf(variables, clauses)


def knapsack(rng: np.random.Generator, items: int = 13, limits: int = 3) -> str:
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


SOLVERS = {"cadical": (colouring, "cnf"), "minisat": (four_sat, "cnf"), "highs": (knapsack, "lp")}


def prepare(solver: str, folder: Path) -> None:
    shutil.copytree(Path(__file__).with_name(solver), folder, dirs_exist_ok=True)
    make, suffix = SOLVERS[solver]
    for seed, split in enumerate(("train", "test")):
        (folder / split).mkdir(exist_ok=True)
        rng = np.random.default_rng(seed)
        for number in range(INSTANCES):
            (folder / split / f"{number}.{suffix}").write_text(make(rng))


def irace(iterations: int, folder: Path, seed: int) -> Path:
    """With one iteration it is a race among random configurations; 0 is its own choice."""
    answer = folder / f"irace-{iterations}-{seed}.txt"
    if not answer.exists():
        script = IRACE.format(seed=seed, iterations=iterations, answer=answer.name)
        subprocess.run(["Rscript", "-e", script], cwd=folder, check=True, capture_output=True)
    return answer


def ours(folder: Path, seed: int) -> Path:
    out = folder / f"configure-{seed}"
    if not (out / "incumbent.json").exists():
        flags = ["--scenario", "scenario.txt", "--seed", str(seed), "--out", out]
        subprocess.run(["candid", "configure", *flags], cwd=folder, check=True, capture_output=True)
    return out / "incumbent.json"


CONFIGURATORS = {
    "Random race": partial(irace, 1),
    "irace": partial(irace, 0),
    "`configure`": ours,
}


def compare(solver: str, folder: Path, workers: int) -> None:
    prepare(solver, folder)
    searches = itertools.product(range(1, REPEATS + 1), CONFIGURATORS.values())
    with ThreadPoolExecutor(workers) as pool:
        answers = list(pool.map(lambda search: search[1](folder, search[0]), searches))
    tests = {"test_instances": folder / "test", "initial": answers, "workers": workers}
    program = ProgramSearch(make_scenario(folder / "scenario.txt", **tests), folder / "validation")
    by_set = validate_program(program, folder / "validation", None, lambda *_: None)
    default, *scores = by_set["test"].values()
    shares = np.reshape([score.cost / default.cost for score in scores], (REPEATS, -1)).T
    cells = [f"{own.mean():.3f} ± {stats.sem(own):.3f}" for own in shares]
    welch = stats.ttest_ind(np.log(shares[-1]), np.log(shares[-2]), equal_var=False)
    low, high = np.expm1(welch.confidence_interval())
    gap = np.expm1(np.log(shares[-1]).mean() - np.log(shares[-2]).mean())
    print(f"| {solver} | {' | '.join(cells)} | {gap:+.1%} [{low:+.1%}, {high:+.1%}] |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--solver", action="append", choices=SOLVERS)
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    print(f"| Solver | {' | '.join(CONFIGURATORS)} | Against irace |\n|---|---|---|---|---|")
    for name in given.solver or SOLVERS:
        compare(name, given.folder.absolute() / name, given.workers)
