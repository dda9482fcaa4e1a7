#!/usr/bin/env bash
# The searches behind the `tuned` presets. Resumable.
# Usage: search.sh OUT; each preset is OUT/<benchmark>.<learner>/incumbent.toml.
set -euo pipefail
here=$(dirname "$0") out=$1
search() { candid tune "${@:2}" --fresh-seeds 0 --out "$out/$1"; }
tracking=(--preset "$here/tracking-start.toml" --set n_envs=32)

linear=("${tracking[@]}" --set batch_size=256 --set update_every=8 --runs 28 --episodes 1500
  --space "$here/tracking-space.yaml")
search piecewise-linear.saql-messages saql-messages "${linear[@]}" --set depth=3
for learner in ddqn iql saql vdn qmix saql-vdn sadn; do
  search "piecewise-linear.$learner" "$learner" "${linear[@]}"
done
# Of simSDQN's two searches, the second ships: its training return is higher at full length.
search simsdqn-guided simsdqn "${linear[@]}"
search piecewise-linear.simsdqn simsdqn --budget quick --episodes 1500 --include-start \
  --preset "$here/tracking-start.toml" --space "$here/tracking-space.yaml"

# Sigmoid's learners overfit, so they are scored on training instances that they never play.
for learner in iql saql sadn; do
  search "sigmoid.$learner" "$learner" --benchmark sigmoid --holdout 0.2 "${tracking[@]}" \
    --set batch_size=1024 --set update_every=32 --set replay_size=100000 --set start_e=0.9 \
    --runs 12 --episodes 10000 --space "$here/sigmoid.pcs"
done

# SAQL's result here ships as onemax-common-start.toml.
ga=(--benchmark onemax-ga --runs 12 --steps 2000000)
for learner in iql saql vdn saql-vdn; do
  search "onemax-ga.$learner" "$learner" "${ga[@]}" \
    --preset "$here/onemax-start.toml" --space "$here/onemax.pcs"
done
# SAQL's `tuned`. The shipped preset has eval_episodes = 2000 and eval_every = 1000000.
search onemax-own-start saql "${ga[@]}" \
  --preset "$here/onemax-saql-start.toml" --space "$here/onemax-saql.pcs"

# The shipped presets have eval_episodes = 200 again.
moead=(saql --benchmark moead --space "$here/moead.pcs")
search moead.saql "${moead[@]}" --runs 10 --episodes 78 --set eval_episodes=18 \
  --preset "$here/moead-start.toml"
search moead-held "${moead[@]}" --runs 12 --episodes 102 --set eval_episodes=24 \
  --option hold=10 --option reward=log --option state=blind --preset "$here/moead-held-start.toml"
