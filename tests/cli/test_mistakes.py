"""The usual mistakes are refused before the slow imports, and nothing right is refused."""

import dacbench.benchmarks
import gymnasium
import pytest
from helpers import python

from baselines.cli import mistakes
from baselines.methods.registry import ENTRIES, find_method
from baselines.settings.config import RUN_KEYS
from dacbench_candid import registry

MISTAKES = {
    "train saqll": "did you mean 'saql'",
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


def test_its_lists_are_the_registries():
    pytest.importorskip("stable_baselines3")
    own = {key for name in ENTRIES for key in find_method(name).own_defaults()}
    assert set(mistakes.METHODS) == set(ENTRIES)
    assert set(mistakes.FURTHER_SETTINGS) == {*RUN_KEYS, *own}
    rules = {entry.name: tuple(entry.benchmark.rules) for entry in registry.entries()}
    assert rules == mistakes.RULES


def test_no_other_package_s_benchmark_is_taken_for_a_typo():
    specs = gymnasium.registry.values()
    for name in (*dacbench.benchmarks.__all__, *(spec.id for spec in specs), "one_max_ga"):
        mistakes.refuse_mistakes(["saql"], {"name": name}, "auto", {"squash": True})
