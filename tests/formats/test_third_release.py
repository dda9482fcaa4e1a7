"""The files of release 0.3.0 open, and its begun work ends as it would have."""

import json
import shutil

import pytest
from ConfigSpace import ConfigurationSpace
from helpers import candid
from toy_control import Follow

from baselines import load, make_settings, train
from baselines.acband import configure
from baselines.runs.store import Store

KINDS = ["constant", "random", "schedule", "linear", "network", "rule", "mlp", "module"]
ITEMS = [{"x": n / 39} for n in range(40)]


@pytest.fixture
def release(data, tmp_path):
    return shutil.copytree(data / "release-3", tmp_path / "release")


@pytest.fixture
def expected(data):
    return json.loads((data / "release-3/expected.json").read_text())


def begun_with(calls):
    """The cost of the stored journals. Each call repeats three of their runs, to check it."""

    def cost(config, instance, cap=None):
        calls.append(config)
        if cap:
            return 1 + config["x"] + 0.1 * instance
        return (config["x"] - 0.3) ** 2 + (config.get("mode") == "a") + 0.01 * instance

    return cost


@pytest.mark.parametrize("kind", KINDS)
def test_a_policy_plays_as_it_did(kind, data, expected):
    code = "shared_trunk:SharedTrunk" if kind == "module" else Follow
    policy = load(data / f"release-3/policies/{kind}.safetensors", code)
    assert policy.kind == kind
    assert policy.values([0.7, 0.2], 3)["x"] == pytest.approx(expected["values"][kind])


@pytest.mark.filterwarnings("ignore:.*begun with")
@pytest.mark.parametrize("method", ["linear", "static", "halfway-tuned"])
def test_a_begun_search_for_a_policy_ends_as_it_would_have(method, release, expected):
    out = release / "begun"
    (run,) = train(method, "toy_control:Follow", episodes=200, preset="auto", out=out)
    assert run.final_return() == pytest.approx(expected["final_returns"][method], abs=1e-9)
    assert len(list(Store(out))) == 3


@pytest.mark.parametrize(
    ("name", "space", "budget"),
    [
        ("anytime", ConfigurationSpace({"x": (0.0, 1.0), "mode": ["a", "b"]}), {"runs": 120}),
        ("anytime-list", ITEMS, {"runs": 80}),
        ("guided-list", ITEMS[:4], {"seconds": 150, "cutoff": 20}),
    ],
)
def test_a_journal_gives_its_incumbent_without_a_new_run(name, space, budget, release, expected):
    calls, journal = [], release / f"{name}.jsonl"
    result = configure(begun_with(calls), space, range(5), journal=journal, **budget)
    assert dict(result.incumbent) == expected[name] and len(calls) == 3


def test_half_a_journal_repeats_none_of_its_runs(release):
    journal = release / "anytime.jsonl"
    lines = journal.read_text().splitlines(keepends=True)[:60]
    journal.write_text("".join(lines))
    made = []
    space = ConfigurationSpace({"x": (0.0, 1.0), "mode": ["a", "b"]})
    configure(begun_with(made), space, range(5), runs=120, journal=journal)
    assert 40 < len(made) - 3 <= 120 - sum('"run"' in line for line in lines)


def test_a_scenario_s_journal_goes_on(release, monkeypatch):
    monkeypatch.chdir(release / "scenarios/sorted")
    candid("configure", "--scenario", "scenario.txt", "--out", "out")
    assert len((release / "scenarios/sorted/calls").read_text().splitlines()) == 3


@pytest.mark.usefixtures("in_process")
def test_a_tuning_gives_its_incumbent_without_a_run(release, data):
    flags = [
        "--dim",
        1,
        "--episodes",
        6,
        "--runs",
        5,
        "--method",
        "auto,random",
        "--fresh-seeds",
        0,
    ]
    candid("tune", "iql", *flags, "--set", "learning_starts=20", "--out", release / "tuning")
    assert not (release / "tuning/search").exists()
    assert make_settings("iql", preset=release / "tuning/incumbent.toml") == make_settings(
        "iql", preset=data / "release-3/tuning/incumbent.toml"
    )
