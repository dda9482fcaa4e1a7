"""The four learners on 2D Piecewise Linear, each tuned by four searches at the same budget.

Usage: python benchmarks/tuning/learners.py FOLDER. The same command again carries on.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import sem

from baselines import train, tune

LEARNERS = ("ddqn", "iql", "saql", "simsdqn")
SEARCHES = {
    "AC-Band, the paper's epochs": {"method": "ac-band", "n0": "paper"},
    "AC-Band, one epoch": {"method": "ac-band"},
    "Random search, 30 × 3": {"method": "random", "repeats": 3, "statistic": "median"},
    "`guided`, the default": {},
}
RUNS = 90
BENCHMARK = {"name": "piecewise-linear", "dim": 2}
SEARCH_EPISODES = 600
RETRAINING = {SEARCH_EPISODES: 10, 3_000: 3}
"""The seeds, by the episodes of a run."""


def incumbents(learner: str, folder: Path) -> dict[str, dict]:
    found = {"The paper's preset": {}}
    for number, (name, options) in enumerate(SEARCHES.items()):
        out = folder / learner / f"search-{number}"
        size = {"runs": RUNS, "episodes": SEARCH_EPISODES, "fresh_seeds": 0}
        found[name] = tune(learner, BENCHMARK, out=out, workers=None, **size, **options).incumbent
    return found


def test_return(learner: str, settings: dict, episodes: int, out: Path) -> str:
    length = {"episodes": episodes, "eval_every": episodes, "seeds": RETRAINING[episodes]}
    runs = train(learner, BENCHMARK, out=out, workers=None, **length, **settings)
    returns = [np.nan if run.failure else run.final_return() for run in runs]
    return f"{np.mean(returns):.2f} ± {sem(returns):.2f}"


def main(folder: Path) -> None:
    found = {learner: incumbents(learner, folder) for learner in LEARNERS}
    for episodes in RETRAINING:
        print(f"\n| {episodes:,} episodes | {' | '.join(LEARNERS)} |\n|---|---|---|---|---|")
        for number, name in enumerate(found[LEARNERS[0]]):
            cells = [
                test_return(
                    each, found[each][name], episodes, folder / each / f"{episodes}-{number}"
                )
                for each in LEARNERS
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
