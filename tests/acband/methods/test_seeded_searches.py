"""A seed fixes every trial of a search. A change here changes what users can repeat."""

import json
import math
import random

import pytest
from ConfigSpace import (
    Categorical,
    ConfigurationSpace,
    EqualsCondition,
    Float,
    ForbiddenAndConjunction,
    ForbiddenEqualsClause,
    Integer,
    OrdinalHyperparameter,
)
from snapshots import outline, rounded

from baselines.acband import configure

pytestmark = pytest.mark.slow
LIST = [{"x": 0.7**i, "kind": kind, "size": 2 + i % 9} for i in range(30) for kind in "abc"]


def mixed():
    kind, extra = Categorical("kind", ["a", "b", "c"]), Float("extra", (0, 1))
    depth = OrdinalHyperparameter("depth", [1, 2, 4])
    space = ConfigurationSpace()
    space.add(kind, extra, depth, Float("x", (1e-4, 1), log=True), Integer("size", (2, 200)))
    space.add(EqualsCondition(extra, kind, "a"))
    pair = ForbiddenEqualsClause(kind, "c"), ForbiddenEqualsClause(depth, 4)
    space.add(ForbiddenAndConjunction(*pair))
    return space


def noise(config, instance):
    return random.Random(f"{config['x']:.5g} {config['size']} {instance}").random()


def valley(config, instance):
    height = abs(math.log10(config["x"]) + 3) + abs(math.log(config["size"] / 7)) / 3
    return height + (config["kind"] != "b") + noise(config, instance)


def fragile(config, instance):
    if config["kind"] == "c":
        return math.nan
    if noise(config, instance) < 0.03:
        raise OSError("the disk is full")
    return valley(config, instance)


def runtime(config, instance, cap):
    seconds = (1 + instance % 7) * 2 ** valley(config, instance)
    return seconds if seconds < cap and noise(config, -instance) > 0.02 else math.inf


def ridge(config, instance):
    """Neither parameter can be judged without the other."""
    x, y = config["x"] - 0.5, config["y"] - 0.5
    return -8 * x * y + (x - 0.1) ** 2 + 4 * y**2 + 20 * x**4


def course(result):
    def plain(config):
        return config and {name: rounded(value) for name, value in dict(config).items()}

    trials = [trial for trial, _ in result.history]
    costs = [cost for _, cost in result.history if isinstance(cost, float)]
    lines = [
        f"{result.method}: arm {result.arm}, {plain(result.incumbent)}",
        f"{len(trials)} trials, {result.spent} spent, α = {result.alpha}",
        f"arms: {outline([trial.arm for trial in trials])}",
        f"instances: {outline([trial.instance for trial in trials])}",
        f"rounds: {outline([trial.round for trial in trials])}",
        f"caps: {outline([trial.cap for trial in trials if trial.cap])}",
        f"costs: {outline(costs)}",
        f"screened costs: {outline([cost for *_, cost in result.screening])}",
        f"x of the elites: {[dict(config)['x'] for config in result.elites]}",
        f"new leaders at: {outline([spent for spent, _ in result.trajectory])}",
        result.guarantee,
        str(result.caveat()),
    ]
    return rounded("\n".join(lines))


RUNS = {"runs": 240}
SECONDS = {"seconds": 6000, "cutoff": 60, "penalty": 10}


@pytest.mark.filterwarnings("ignore:.*runs met an error")
@pytest.mark.parametrize("method", ["anytime", "guided", "ac-band", "random", "hyperband"])
@pytest.mark.parametrize("space", ["mixed", "list"])
@pytest.mark.parametrize(
    ("cost", "budget"), [(fragile, RUNS), (runtime, SECONDS)], ids=["runs", "seconds"]
)
def test_a_search(method, space, cost, budget, snapshot):
    space = mixed() if space == "mixed" else LIST
    default = LIST[0] if space is LIST else space.get_default_configuration()
    found = configure(cost, space, range(40), method=method, default=default, **budget)
    assert course(found) == snapshot


@pytest.mark.parametrize(
    "options",
    [
        {"method": "coup", "seconds": 40_000, "cutoff": 200},
        {"method": "ac-band", "runs": 400, "n0": "paper", "k": 2},
        {"method": "ac-band", "runs": 150, "alpha": 0.2},
        {"method": "random", "runs": 50, "repeats": 3},
        {"method": "guided", "runs": 20},
        {"method": "anytime", "runs": 200, "deterministic": True, "initial": LIST[:6]},
        {"runs": 3},
    ],
    ids=["coup", "epochs", "a given alpha", "repeats", "short", "with starts", "tiny"],
)
def test_a_search_s_options(options, snapshot):
    cost = runtime if "seconds" in options else valley
    assert course(configure(cost, LIST, range(12), seed=1, **options)) == snapshot


@pytest.mark.parametrize("method", ["anytime", "guided", "hyperband", "ac-band"])
def test_a_space_that_is_soon_exhausted(method, snapshot):
    assert course(configure(valley, LIST[:4], range(3), runs=60, method=method)) == snapshot


def test_a_long_search_learns_a_pair_and_polishes(snapshot):
    space = ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})
    found = configure(ridge, space, range(5), runs=700)
    assert ridge(found.incumbent, 0) < ridge({"x": 0.8, "y": 0.8}, 0) + 1e-3
    assert course(found) == snapshot


@pytest.mark.parametrize(
    ("cost", "unit", "totals"),
    [(valley, "runs", (40, 140, 150)), (runtime, "seconds", (900, 3000))],
    ids=["runs", "seconds"],
)
def test_a_raised_budget(cost, unit, totals, tmp_path, snapshot):
    how = {"journal": tmp_path / "journal.jsonl", "cutoff": 60 if unit == "seconds" else None}
    for total in totals:
        found = configure(cost, mixed(), range(40), **how, **{unit: total})
    assert course(found) == snapshot


@pytest.mark.filterwarnings("ignore:no run finished within its limit")
@pytest.mark.parametrize("method", ["anytime", "guided", "hyperband", "coup"])
def test_budgets_that_end_in_mid_round(method, snapshot):
    how = {"cutoff": 60, "penalty": 10, "method": method, "default": LIST[40]}
    found = [
        configure(runtime, LIST, range(40), seconds=seconds, seed=seconds, **how)
        for seconds in range(100, 2000, 170)
    ]
    courses = [f"arm {each.arm}, {len(each.history)} runs, {each.spent:.1f} s" for each in found]
    assert "\n".join(courses) == snapshot


@pytest.mark.filterwarnings("ignore:every run failed")
@pytest.mark.parametrize("method", ["anytime", "guided"])
def test_a_search_in_which_every_run_fails(method, snapshot):
    starts = {"initial": LIST[1:3]} if method == "anytime" else {}
    found = configure(
        lambda *_: math.nan, LIST, [0, 1], runs=60, default=LIST[0], method=method, **starts
    )
    assert found.incumbent is None and course(found) == snapshot


@pytest.mark.parametrize("method", ["anytime", "guided", "ac-band", "random", "hyperband", "coup"])
def test_what_a_journal_records_of_a_search(method, tmp_path, snapshot):
    path = tmp_path / "journal.jsonl"
    configure(runtime, mixed(), range(9), seconds=900, cutoff=60, method=method, journal=path)
    head, *lines = map(json.loads, path.read_text().splitlines())
    del head["settings"]["space"]["rules"]  # A digest.
    runs = [line for line in lines if "run" in line]
    assert rounded(f"{head['settings']}\n{len(runs)} runs, the last {runs[-1]}") == snapshot
