#!/usr/bin/env bash
# The searches behind the `tuned` presets of Piecewise Linear and Sigmoid. Resumable.
# Usage: tracking.sh OUT; each preset is OUT/<benchmark>.<learner>/incumbent.toml.
set -euo pipefail
here=$(dirname "$0")
search=(--budget quick --episodes 1500 --fresh-seeds 0 --include-start
        --preset "$here/tracking-start.toml" --space "$here/tracking-space.yaml")
for learner in saql saql-vdn simsdqn ddqn iql vdn qmix; do
  candid tune "$learner" "${search[@]}" --out "$1/piecewise-linear.$learner"
done
# Sigmoid's learners overfit, so they are scored on training instances that they never play.
for learner in iql saql; do
  candid tune "$learner" --benchmark sigmoid --holdout 0.2 "${search[@]}" --out "$1/sigmoid.$learner"
done
