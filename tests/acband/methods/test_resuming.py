"""A search that is stopped anywhere goes on to the runs and the incumbent of a straight one."""

import math
import random

import pytest
from ConfigSpace import ConfigurationSpace

from baselines.acband import CSE, ACBand, RandomSearch, configure
from baselines.acband.methods.registry import METHODS
from baselines.formats.plain import plain
from baselines.settings.searches import COST_SEARCHES, SEARCHES

SPACES = {
    "space": ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0), "kind": ["a", "b"]}),
    "list": [{"x": i / 40, "y": i * 7 % 40 / 40, "kind": "ab"[i % 2]} for i in range(40)],
}
SECONDS = {"seconds": 260, "cutoff": 6, "penalty": 10}
STOPS = 2


def quality(config, instance):
    noise = random.Random(f"{config['x']:.6f} {instance}").random()
    if noise < 0.03:
        return math.nan
    distance = (config["x"] - 0.3) ** 2 + (config["y"] - 0.6) ** 2 + 0.3 * (config["kind"] == "a")
    return 0.2 + (1 + instance % 3) * 3 * distance + 0.1 * noise


def runtime(config, instance, cap):
    seconds = quality(config, instance)
    return math.inf if seconds >= cap else seconds


def course(result):
    runs = [(t.arm, plain(t.config), t.instance, t.seed, t.cap, cost) for t, cost in result.history]
    return plain(result.incumbent), runs


def check_resumes(search, path, seed):
    """A kill leaves some first lines of the journal. Each resumed search is stopped again."""
    straight = course(search(path))
    whole = path.read_text().splitlines(keepends=True)
    for kept in sorted(random.Random(seed).sample(range(2, len(whole)), STOPS)):
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:kept]))
        assert course(search(path)) == straight
        # A run that was made again would have a second line.
        assert len(path.read_text().splitlines()) == len(whole)


@pytest.fixture(autouse=True)
def without_syncing(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)


def test_the_names_are_those_of_the_registry():
    assert set(SEARCHES) == set(METHODS)


@pytest.mark.parametrize(
    ("method", "unit", "space"),
    [
        *((name, "runs", "space") for name in COST_SEARCHES),
        *((name, "seconds", "list") for name in SEARCHES),
        ("anytime", "runs", "list"),
        ("anytime", "seconds", "space"),
    ],
)
def test_a_search_with_a_budget_resumes_to_the_same_runs(method, unit, space, tmp_path):
    cost, budget = (quality, {"runs": 200}) if unit == "runs" else (runtime, SECONDS)

    def search(path):
        return configure(cost, SPACES[space], range(9), method=method, journal=path, **budget)

    check_resumes(search, tmp_path / "journal.jsonl", f"{method} {unit} {space}")


def test_a_search_that_polishes_resumes_to_the_same_runs(tmp_path):
    def cost(config, instance):
        return abs(config["x"] - 0.3141) * (1 + instance)

    def search(path):
        return configure(
            cost, ConfigurationSpace({"x": (0.0, 1.0)}), [0, 1], runs=400, journal=path
        )

    check_resumes(search, tmp_path / "journal.jsonl", seed=0)


def test_a_raised_budget_resumes_to_the_same_runs(tmp_path):
    def search(path, runs=240):
        return configure(quality, SPACES["space"], range(9), runs=runs, journal=path)

    search(tmp_path / "journal.jsonl", runs=30)
    check_resumes(search, tmp_path / "journal.jsonl", seed=0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ACBand(SPACES["space"], range(40), alpha=0.2, k=3, n0="paper"),
        lambda: CSE(SPACES["list"], range(60), k=4, keep="halving"),
        lambda: RandomSearch(SPACES["space"], range(9), runs=30, repeats=3),
    ],
    ids=["ACBand", "CSE", "RandomSearch"],
)
def test_a_published_plan_resumes_to_the_same_runs(make, tmp_path):
    check_resumes(lambda path: make().optimize(quality, path), tmp_path / "journal.jsonl", seed=0)
