"""The usual mistakes are refused before the slow imports, and nothing right is refused."""

import dacbench.benchmarks
import gymnasium
import pytest
from helpers import python

from baselines.cli.names import refuse_typos
from baselines.methods.registry import find_method
from baselines.settings.catalogue import ENTRIES, benchmark_rules
from baselines.settings.config import RUN_KEYS
from dacbench_candid import registry

MISTAKES = {
    "train saqll": "did you mean 'saql'",
    "train shadee --benchmark de": "did you mean 'shade'",
    "train sadn --set value_widht=1": "did you mean 'value_width'",
    "train saql --set lrr=1": "did you mean 'lr'",
    "train saql --set lr=-1": "greater than 0",
    "train saql --benchmark piecewise-linaer": "did you mean 'piecewise-linear'",
    "train saql --preset tuend": "the preset is",
    "train saql --instances missing.csv": "no instance file",
    "tune saql --dim 0": "--dim",
    "tune saql --method random --k 3": "option of ac-band",
}


def test_they_are_refused_without_dacbench_scipy_or_torch(tmp_path):
    code = f"""
import sys
from helpers import candid
for line, cause in {MISTAKES!r}.items():
    assert cause in candid(*line.split(), "--out", "out", status=2), line
print(sys.modules.keys() & {{"dacbench", "scipy", "torch"}})
"""
    assert python(code, cwd=tmp_path) == "set()"


def test_every_setting_of_every_method_passes():
    pytest.importorskip("stable_baselines3")
    for name, entry in ENTRIES.items():
        method = find_method(name)
        assert method.rung == entry.rung
        refuse_typos([name], {}, "paper", {**dict.fromkeys(RUN_KEYS), **method.own_defaults()})


def test_each_benchmark_s_entry_names_its_rules():
    rules = {entry.name: list(entry.benchmark.rules) for entry in registry.entries()}
    assert rules == benchmark_rules()


def test_no_other_package_s_benchmark_is_taken_for_a_typo():
    specs = gymnasium.registry.values()
    for name in (*dacbench.benchmarks.__all__, *(spec.id for spec in specs), "one_max_ga"):
        refuse_typos(["saql"], {"name": name}, "auto", {"squash": True})
