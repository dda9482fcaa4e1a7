"""Configure a real SAT solver by capped races. Needs `pip install python-sat`.

The portfolio has one process a run: PySAT's solvers, with a choice of initial phases and of
clause order, on generated random 3-SAT formulas near the phase transition.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path


def solve(solver: str, phase: str, order: str, path: str) -> None:
    """The target algorithm. Like any SAT solver it exits with 10 or 20."""
    from pysat.solvers import Solver

    clauses = [
        list(map(int, line.split()[:-1])) for line in Path(path).read_text().splitlines()[1:]
    ]
    if order == "sorted":
        clauses.sort(key=lambda clause: min(map(abs, clause)))
    with Solver(name=solver, bootstrap_with=clauses) as search:
        if phase != "default":
            variables = {abs(literal) for clause in clauses for literal in clause}
            search.set_phases([v if phase == "true" else -v for v in variables])
        sys.exit(10 if search.solve() else 20)


def write_formula(path: Path, variables: int, rng: random.Random) -> Path:
    clauses = [
        " ".join(str(rng.choice([v, -v])) for v in rng.sample(range(1, variables + 1), 3)) + " 0"
        for _ in range(round(4.26 * variables))
    ]
    path.write_text("\n".join([f"p cnf {variables} {len(clauses)}", *clauses]))
    return path


def main(variables: int, formulas: int) -> None:
    from ConfigSpace import ConfigurationSpace

    from baselines.acband import ACBand, CappedRace

    space = ConfigurationSpace(
        {
            "solver": ["minisat22", "glucose3", "glucose4", "maplesat", "maplechrono", "lingeling"],
            "phase": ["default", "true", "false"],
            "order": ["given", "sorted"],
        }
    )
    command = [sys.executable, __file__, "solve", "{solver}", "{phase}", "{order}", "{instance}"]
    race, rng = CappedRace(command, cap=30, success_codes=(10, 20)), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_formula(Path(folder, f"{i}.cnf"), variables, rng) for i in range(formulas)]
        tuner = ACBand(space, paths, alpha=0.2, delta=0.2, k=3, statistic="win-frequency")
        print(f"{tuner.plan.configurations} configurations, {tuner.plan.plays} races")
        result = tuner.optimize_races(race)
    print("Incumbent:", {name: str(value) for name, value in result.incumbent.items()})
    print(f"CPU time: {race.cpu_seconds:.1f} s; failed runs: {result.failures}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["solve"]:
        solve(*sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variables", type=int, default=200)
    parser.add_argument("--formulas", type=int, default=36)
    main(**vars(parser.parse_args()))
