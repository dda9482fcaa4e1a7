#!/usr/bin/env bash
# The searches behind the `tuned` presets of seven learners on Piecewise Linear. Resumable.
# Usage: tracking.sh OUT; each preset is OUT/<benchmark>.<learner>/incumbent.toml.
set -euo pipefail
here=$(dirname "$0")
search=(--budget quick --episodes 1500 --fresh-seeds 0 --include-start
        --preset "$here/tracking-start.toml" --space "$here/tracking-space.yaml")
for learner in saql saql-vdn simsdqn ddqn iql vdn qmix; do
  candid tune "$learner" "${search[@]}" --out "$1/piecewise-linear.$learner"
done
