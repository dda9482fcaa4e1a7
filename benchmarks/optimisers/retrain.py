"""Trains the controller of `minimise` anew. Usage: python benchmarks/optimisers/retrain.py DIR

Of five seeds it ships the one with the best return on the training instances.
"""

import json
import sys
from pathlib import Path

from baselines import load, train
from baselines.runs.store import Store
from dacbench_candid.de.minimising import CONTROLLER_FILE

SETTINGS = {"preset": "auto", "episodes": 8000, "eval_every": 8000}
EVOLUTION = {"constant_share": 0.45, "race_share": 0.05, "clip": 3, "spread": 0.25, "rate": 3}
"""The best of four trials on the training instances."""


def training_return(result: dict) -> float:
    return next(row["mean_return"] for row in result["curve"][::-1] if row["split"] == "train")


def main(out: str) -> None:
    train("linear", "de", seeds=5, out=out, **SETTINGS, **EVOLUTION)
    train(["static", "schedule", "shade-tuned"], "de", out=out, **SETTINGS, **EVOLUTION)
    (linear,) = (folder for folder in Store(out) if folder.settings().learner == "linear")
    best = max(linear.runs(), key=lambda run: training_return(run.result()))
    policy = load(best.path)
    arrays = {"weights": policy.weights, **vars(policy.standardiser)}
    content = {"format_version": 1, "seed": best.seed, **{k: v.tolist() for k, v in arrays.items()}}
    path = Path(__file__).parents[2] / "dacbench_candid" / "de" / CONTROLLER_FILE
    path.write_text(json.dumps(content) + "\n")
    print(f"Wrote seed {best.seed} to {path}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
