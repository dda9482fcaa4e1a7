PYTHON ?= python3
OUT ?= out/demo

.PHONY: demo test test-all test-minimum test-irace test-slurm docs install

TOX = .tox/.runner/bin/tox

# The paper's four learners and fpi on two-dimensional Piecewise Linear, SAQL tuned by AC-Band, and one report.
demo: install
	.venv/bin/candid train ddqn iql saql simsdqn fpi --dim 2 --episodes 600 --seeds 3 --out $(OUT)/learners
	.venv/bin/candid tune saql --dim 2 --episodes 600 --method ac-band --runs 40 --out $(OUT)/search
	.venv/bin/candid report $(OUT)/learners $(OUT)/search --out $(OUT) \
		--label "paper preset=SAQL" --label "AC-Band incumbent=SAQL, tuned by AC-Band"

# Lint, types and all tests, in one environment.
test: $(TOX)
	$(TOX) run -e full $(TOXFLAGS)

# Also every interpreter, without torch, and DACBench's own suite. Missing ones are reported as SKIP.
test-all: $(TOX)
	$(TOX) run-parallel --parallel 2 --parallel-no-spinner $(TOXFLAGS)

# Python 3.10, with each requirement at its stated minimum.
test-minimum: $(TOX)
	$(TOX) run -e minimum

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
