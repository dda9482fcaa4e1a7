PYTHON ?= python3
OUT ?= out/demo

.PHONY: demo test docs install

# Four learning curves on the two-dimensional benchmark, with the paper's hyperparameters.
demo: install
	.venv/bin/candid train ddqn iql saql simsdqn --dim 2 --episodes 2000 --seeds 2 --out $(OUT)

# Lint, types and tests. Interpreters that this machine lacks are reported as SKIP.
test: .tox/.runner/bin/tox
	.tox/.runner/bin/tox run-parallel --parallel 2 --parallel-no-spinner $(TOXFLAGS)

# The manual, with its references of the commands and the API, in site/.
docs: install
	.venv/bin/pip install --quiet -c constraints.txt -e ".[docs]"
	.venv/bin/mkdocs build

install: .venv/.installed

.venv/.installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -c constraints.txt -e ".[baselines]"
	touch $@

.tox/.runner/bin/tox:
	$(PYTHON) -m venv .tox/.runner
	.tox/.runner/bin/pip install --quiet "tox>=4.11"
