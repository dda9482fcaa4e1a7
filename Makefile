PYTHON ?= python3
OUT ?= out/demo

.PHONY: demo test test-all test-irace test-slurm docs install

TOX = .tox/.runner/bin/tox

# The README's example, and the paper's four learning curves on the two-dimensional benchmark.
demo: install
	PYTHONPATH=examples .venv/bin/candid train static linear csa --benchmark my_es:MyES \
		--preset auto --episodes 1000 --seeds 5 --out $(OUT)/es
	PYTHONPATH=examples .venv/bin/candid explain $(OUT)/es
	.venv/bin/candid train ddqn iql saql simsdqn --dim 2 --episodes 2000 --seeds 2 --out $(OUT)/paper

# Lint, types and all tests, in one environment.
test: $(TOX)
	$(TOX) run -e full $(TOXFLAGS)

# Also every interpreter, without torch, and DACBench's own suite. Missing ones are reported as SKIP.
test-all: $(TOX)
	$(TOX) run-parallel --parallel 2 --parallel-no-spinner $(TOXFLAGS)

# It needs micromamba.
test-irace: $(TOX)
	$(TOX) run -e irace

test-slurm: $(TOX)
	$(TOX) run -e slurm

# The manual, with its references of the commands and the API, in site/.
docs: install
	.venv/bin/pip install --quiet -c constraints.txt -e ".[docs]"
	.venv/bin/mkdocs build

install: .venv/.installed

.venv/.installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -c constraints.txt -e ".[baselines]"
	touch $@

$(TOX):
	$(PYTHON) -m venv .tox/.runner
	.tox/.runner/bin/pip install --quiet "tox>=4.11"
