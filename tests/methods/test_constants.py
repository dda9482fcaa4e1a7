"""Strong constants, and formulas that say what is played."""

import re

import pytest
from helpers import candid
from toy_control import Follow

from baselines import export, train
from dacbench_candid import benchmark

AIMS = {f"x{number}": 0.1 + number / 10 for number in range(8)}


@benchmark(dict.fromkeys(AIMS, (0.0, 1.0)), train=[0])
def Bowl(instance, rng):
    chosen = yield [0.0], 0.0
    return [0.0], -sum((chosen[name] - aim) ** 2 for name, aim in AIMS.items())


@benchmark({"x": (0.0, 1.0)}, train=[0])
def Needle(instance, rng):
    chosen = yield [0.0], 0.0
    return [0.0], float(chosen["x"] == 0.5)


@benchmark({"x": (0.0, 1.0)}, train=[0], observations=["first", "last_x"])
def Alternate(instance, rng):
    """x should be large at first, and then far from what it was."""
    last = 0.5
    reward = 0.0
    for step in range(20):
        chosen = yield [step == 0, last], reward
        reward = abs(chosen["x"] - last) if step else 10 * chosen["x"]
        last = chosen["x"]
    return [0.0, last], reward


@Alternate.rule(level=(0.0, 0.6))
def steady(seen, level=0.2):
    return {"x": level}


def test_static_finds_many_continuous_constants_closely():
    (run,) = train("static", Bowl, episodes=1000, preset="auto")
    assert run.final_return("train") > -0.01


def test_static_keeps_a_default_that_no_draw_can_find():
    (run,) = train("static", Needle, episodes=200, preset="auto")
    assert run.final_return("train") == 1


def test_a_flag_counts_in_full_and_an_observation_that_stood_still_is_used():
    (run,) = train("linear", Alternate, episodes=1000, preset="auto")
    formula = run.policy.formula()
    assert "*last_x" in formula and not re.search(r"first within \[\S+, 0", formula)


def test_a_constant_at_its_bound_is_named_and_exported(tmp_path, in_process):
    (run,) = train("steady-tuned", Alternate, episodes=200, preset="auto", out=tmp_path / "out")
    assert re.search(r"level.*(bound|range)", candid("report", tmp_path / "out"))
    header = export(run.policy, tmp_path / "rule.h").read_text()
    assert float(re.search(r"#define POLICY_LEVEL \((.*)\)", header)[1]) > 0.59


def test_a_policy_that_uses_the_step_refuses_to_act_without_it():
    (run,) = train("schedule", Follow, episodes=40, preset="auto")
    with pytest.raises((TypeError, ValueError), match="step"):
        run.policy.act([0.5, 0.5])


@pytest.mark.parametrize(
    ("method", "benchmark", "setting"),
    [
        ("static", Follow, {"lr": 0.1}),
        ("random", {"name": "Luby", "options": {"noise": 1}}, {}),
        ("random", {"name": "Luby", "options": {"the": 1}}, {}),
    ],
)
def test_what_nothing_would_read_is_refused(method, benchmark, setting):
    with pytest.raises(ValueError, match=r"lr|noise|the"):
        train(method, benchmark, episodes=40, **setting)
