"""A digest covers what its target reaches, and nothing else."""

import sys
from functools import partial

import numpy as np
import pytest

from baselines.formats.fingerprints import (
    changes,
    of_code,
    of_instances,
    reconciled,
    without_outputs,
)

CELL = """
import types
RUNS = 40
WEIGHTS = {"a": [1, 2]}
args = types.SimpleNamespace(shift=3, budget=50)

class Model:
    scale = 4
    def __init__(self, size):
        self.size = size
        self.label = "first"
    @property
    def area(self):
        return self.size * self.scale
    def show(self):
        return self.label

model = Model(5)

def helper(x, power=2):
    total = x
    if x:
        total += 1
        total **= power
    return total

def target(x):
    return sum(helper(w) for w in WEIGHTS["a"]) + args.shift + model.area

def main():
    return target(RUNS)
"""


def digested(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    return of_code(scope["target"])


def edited(old, new):
    assert old in CELL
    return changes(digested(CELL), digested(CELL.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("[1, 2]", "[1, 3]", "the value of WEIGHTS"),
        ("shift=3", "shift=4", "the value of SimpleNamespace.shift"),
        ("scale = 4", "scale = 5", "the value of Model.scale"),
        ("Model(5)", "Model(6)", "the value of Model.size"),
        ("power=2", "power=3", "the code of helper"),
        ("total += 1", "total += 2", "the code of helper"),
        ("        total **=", "    total **=", "the code of helper"),
        ("+ args.shift", "- args.shift", "the target"),
    ],
)
def test_an_edit_that_the_target_reaches_is_named(old, new, part):
    assert edited(old, new) == [part]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("RUNS = 40", "RUNS = 60"),
        ("budget=50", "budget=60"),
        ("return target(RUNS)", "print(target(2 * RUNS))"),
        ("return self.label", "return self.label.upper()"),
        ("total", "result"),
        ("    total = x", '    """Help."""\n\n    # Start here.\n    total = (\n        x\n    )'),
    ],
)
def test_any_other_edit_is_no_change(old, new):
    assert edited(old, new) == []


@pytest.mark.parametrize(
    "source",
    [
        "import solver\ndef target(): return solver.solve()",
        "from solver import solve\ndef target(): return solve()",
        "def target():\n    from solver import solve\n    return solve()",
    ],
)
def test_imports_are_followed(source, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def with_solver(used, unused):
        (tmp_path / "solver.py").write_text(f"def solve(): return {used}\nOTHER = {unused}")
        try:
            return digested(source)
        finally:
            sys.modules.pop("solver")

    assert changes(with_solver(1, 1), with_solver(2, 1))
    assert not changes(with_solver(1, 1), with_solver(1, 2))


def test_arrays_count_by_their_content():
    def holding(array):
        return lambda: array.sum()

    zeros, ones = np.zeros((2, 3)), np.ones((2, 3))
    assert of_instances([zeros]) == of_instances([zeros.copy()]) != of_instances([ones])
    assert changes(of_code(holding(zeros)), of_code(holding(ones))) == ["the value of array"]


def test_what_a_partial_binds_counts():
    def cost(optima):
        return optima[0]

    assert changes(of_code(partial(cost, optima=[2])), of_code(partial(cost, optima=[7])))


def test_a_data_file_counts_by_its_content_and_not_by_its_place(tmp_path):
    def reading(name, text):
        path = tmp_path / name
        path.write_text(text)
        return of_code(lambda: path.read_text())

    assert reading("a", "1") == reading("b", "1") != reading("a", "2")


def test_what_the_runs_themselves_change_is_never_compared_again(tmp_path):
    calls = []

    def cost():
        calls.append(1)

    before = of_code(cost)
    cost()
    stored = without_outputs(before, of_code(cost))
    for _ in range(2):
        cost()
        stored = reconciled(stored, of_code(cost), tmp_path, accept_changes=False)
    assert changes(stored, of_code(lambda: calls.pop())) == ["the target"]


def test_bytecode_of_another_python_is_not_compared():
    assert changes({"the target": "3.9:a"}, {"the target": "3.9:b"})
    assert not changes({"the target": "3.9:a"}, {"the target": "3.99:b"})


def test_deep_and_circular_values_are_read_whole():
    def holding(leaf):
        nested = {"a": {"b": {"c": {"d": {"e": [leaf]}}}}}
        nested["again"] = [nested] * 50
        return of_code(lambda: nested)

    assert holding(1) == holding(1) != holding(2)


def test_an_object_that_raises_for_unknown_names_is_read():
    class Strict:
        __slots__ = ("size", "unset")

        def __getattr__(self, name):
            raise KeyError(name)

        @staticmethod
        def twice(x):
            return 2 * x

    def holding(size):
        box = Strict()
        box.size = size
        return of_code(lambda: box.twice(box.size))

    assert changes(holding(1), holding(2)) == ["the value of Strict.size"]
