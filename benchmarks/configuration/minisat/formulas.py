"""Write random 3-SAT formulas at the phase transition.

Usage: python formulas.py FOLDER --variables 200 --count 300 --seed 0
"""

import argparse
import random
from pathlib import Path


def write_formulas(folder: Path, variables: int, count: int, seed: int) -> list[Path]:
    rng, paths = random.Random(seed), [folder / f"{number:04d}.cnf" for number in range(count)]
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        triples = [rng.sample(range(1, variables + 1), 3) for _ in range(round(4.26 * variables))]
        clauses = [" ".join(str(rng.choice([v, -v])) for v in triple) + " 0" for triple in triples]
        path.write_text("\n".join([f"p cnf {variables} {len(clauses)}", *clauses, ""]))
    return paths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--variables", type=int, default=200)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    write_formulas(**vars(parser.parse_args()))
