"""The configurator's methods, against published runs and against their budgets."""

import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace

from baselines.acband import configure

MINISAT = Path(__file__).parents[3] / "benchmarks/configuration/minisat/runtimes.csv"
SPACE = ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0), "kind": ["a", "b", "c"]})


@pytest.fixture(scope="module")
def tables():
    """In milliseconds, with the time slice of each."""
    rng = np.random.RandomState(0)
    speed, hardness = rng.random_sample((1000, 1)), rng.standard_normal(5000)
    noise = np.exp(0.8 * hardness + 0.6 * rng.standard_normal((1000, 5000)) - 0.5)
    return {
        "minisat": (pd.read_csv(MINISAT).filter(regex=r"^\d+$").to_numpy(), 20),
        "synthetic": (np.minimum(10_000, 10 * (1 + 9 * speed) * noise), 50),
    }


def on_table(times, **options):
    def runtime(row, column, cap):
        return times[row, column] if times[row, column] < cap else math.inf

    return configure(runtime, range(len(times)), range(times.shape[1]), cutoff=1e6, **options)


# The expected values are those of the authors' own implementations on the same draws.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "seed", "method", "row", "seconds"),
    [
        ("minisat", 0, "car++", 48, 7054.254),
        ("minisat", 0, "icar", 48, 8242.758),
        ("minisat", 2, "icar", 48, 7398.822),
        ("synthetic", 0, "car++", 262, 9454.279),
        ("synthetic", 1, "icar", 757, 5688.106),
    ],
)
def test_caps_and_runs_costs_what_its_authors_code_does(tables, table, seed, method, row, seconds):
    times, time_slice = tables[table]
    result = on_table(times, method=method, seed=seed, time_slice=time_slice)
    assert result.incumbent == row
    assert result.spent / 1000 == pytest.approx(seconds, abs=0.001)


@pytest.mark.parametrize(
    ("table", "seed", "phases", "position", "seconds"),
    [
        ("minisat", 0, 2, 3, 8.926),
        ("minisat", 0, 6, 25, 90.145),
        ("minisat", 1, 4, 11, 34.083),
        ("synthetic", 0, 4, 18, 30.589),
        ("synthetic", 2, 6, 42, 52.497),
    ],
)
def test_coup_costs_what_its_authors_code_does(tables, table, seed, phases, position, seconds):
    times, _ = tables[table]
    options = {"utility_scale": 20, "first_cap": 1, "phases": phases}
    result = on_table(times, method="coup", seed=seed, seconds=1e9, **options)
    assert result.incumbent == np.random.RandomState(seed).permutation(len(times))[position]
    assert result.spent / 1000 == pytest.approx(seconds, abs=0.001)


def bowl(values, instance):
    return 0.1 + (values["x"] - 0.3) ** 2 + (values["y"] - 0.8) ** 2 + (values["kind"] != "b")


@pytest.mark.parametrize("method", ["anytime", "guided", "hyperband", "ac-band", "coup"])
@pytest.mark.filterwarnings("ignore:.*met an error")
def test_under_accidents_the_seconds_reported_are_those_spent(method, monkeypatch):
    rng, clock = random.Random(0), [0.0]
    for name in ("monotonic", "perf_counter"):
        monkeypatch.setattr(f"time.{name}", lambda: clock[0])

    def runtime(values, instance, cap):
        seconds = bowl(values, instance)
        clock[0] += min(seconds, cap)
        if rng.random() < 0.1:
            raise OSError("passing")
        return seconds if seconds < cap else math.inf

    result = configure(runtime, SPACE, range(30), seconds=300, cutoff=2, method=method)
    assert result.spent == pytest.approx(clock[0]) and 40 < result.spent <= 300
    assert result.incumbent["kind"] == "b"


@pytest.mark.parametrize("method", ["anytime", "guided", "hyperband"])
@pytest.mark.filterwarnings("ignore:.*met an error")
def test_under_accidents_the_runs_reported_are_those_made(method):
    rng, calls = random.Random(0), []

    def cost(*run):
        calls.append(run)
        return bowl(*run) / (rng.random() > 0.1)

    result = configure(cost, SPACE, range(30), runs=250, method=method)
    assert 200 < len(calls) == result.spent <= 250


def test_a_budget_can_be_raised_after_the_end(tmp_path):
    calls = []

    def search(runs):
        def cost(*run):
            calls.append(run)
            return bowl(*run)

        return configure(cost, SPACE, range(9), runs=runs, journal=tmp_path / "journal.jsonl")

    first, second = search(200), search(600)
    assert 550 < len(calls) - 6 <= 600  # Each call repeats three runs, to check its journal.
    assert bowl(second.incumbent, 0) <= min(bowl(first.incumbent, 0), 0.102)


def test_a_deterministic_target_is_never_asked_the_same_twice():
    calls = []

    def cost(values, instance):
        calls.append((*values.values(), instance))
        return bowl(values, instance)

    configure(cost, SPACE, range(3), runs=200, deterministic=True)
    assert len(set(calls)) == len(calls) > 150
