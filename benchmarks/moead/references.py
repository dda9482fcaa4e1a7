"""Score MOEA/D's reference policies into a folder of runs, on the learners' evaluation episodes.

Usage: python benchmarks/moead/references.py OUT [LABEL ...]
"""

import sys

from baselines import evaluate
from dacbench_candid.moead import reference

RUNS_A_PROBLEM = 40
SEEDS = range(100, 110)
"""No search for a preset has seen them."""
# Holding a constant action changes nothing, but spares the state's statistics.
BENCHMARK = {"name": "moead", "options": {"hold": 10, "reward": "log"}}
REFERENCES = {
    "MOEA/D": (reference("MOEA/D"), range(1)),
    "classical": (reference("classical"), range(3)),
    "best static": (reference("best static"), SEEDS),
}
"""By label: the setting, and its seeds."""

if __name__ == "__main__":
    out, *labels = sys.argv[1:]
    for label in labels or REFERENCES:
        setting, seeds = REFERENCES[label]
        for seed in seeds:
            for split, problems in (("train", 3), ("test", 5)):
                where = {"out": out, "label": label, "episodes": RUNS_A_PROBLEM * problems}
                score = evaluate(lambda _, held=setting: held, BENCHMARK, split, seed, **where)
                print(label, seed, split, f"{score.info['best_igd']:.5f}", flush=True)
