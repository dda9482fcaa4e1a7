#!/usr/bin/env bash
# 15 minutes of `candid configure` on minisat. Resumable. Usage: configure.sh OUT
set -euo pipefail
here=$(dirname "$0")
python "$here/formulas.py" "$1/train" --variables 210 --count 300 --seed 1
python "$here/formulas.py" "$1/test" --variables 210 --count 100 --seed 2
exec candid configure --command 'minisat -verb=0 -rnd-seed={seed} {parameters} {instance}' \
  --space "$here/parameters.txt" --instances "$1/train" --test-instances "$1/test" \
  --default var_decay=0.95 --default cla_decay=0.999 --default rnd_freq=0 --default rinc=2 \
  --default rfirst=100 --default gc_frac=0.2 --default grow=0 \
  --cutoff 10 --seconds 900 --workers 1 --out "$1/search"
